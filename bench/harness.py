"""What the benchmarks share: the data, a folder to work in, and timed runs."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

ROOT = Path(__file__).resolve().parent.parent
Word = str | int | float | Path


@dataclass
class Run:
    seconds: float
    peak_megabytes: int
    output: str

    @property
    def report(self) -> dict[str, Any]:
        return dict(json.loads(self.output))


def timed(*words: Word) -> Run:
    """Times a program from its start to its exit."""
    command = [str(word) for word in words]
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        # A child of this process would inherit its peak memory, so GNU time stands between.
        result = subprocess.run(["time", "-f", "%M", "-o", peak.name, *command], capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if result.returncode != 0:
            raise SystemExit(f"This failed: {' '.join(command)}\n{result.stderr}")
        return Run(seconds, int(peak.read()) // 1024, result.stdout)


def cropmap(*words: Word) -> Run:
    return timed(ROOT / "build/bin/cropmap", *words, "--json", "--quiet", "--overwrite")


def fastest(*contenders: Callable[[], Run]) -> list[Run]:
    """The best of three for each. They take turns, so that a slow spell of the machine hits all alike."""
    rounds = [[contender() for contender in contenders] for _ in range(3)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def write_raster(path: Path, pixels: np.ndarray, **profile: object) -> Path:
    count, height, width = pixels.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype=pixels.dtype, **profile) as target:
        target.write(pixels)
    return path


def read_raster(path: Path) -> np.ndarray:
    """Scaled, with NaN for nodata."""
    with rasterio.open(path) as raster:
        return raster.read(masked=True, out_dtype="float64").filled(np.nan) * raster.scales[0]


def read_classes(folder: Path) -> np.ndarray:
    with rasterio.open(folder / "classes.tif") as raster:
        return raster.read(1)


def area_ratios(report: dict[str, Any]) -> str:
    return ", ".join(f"{row['area_ratio']:.2f}" for row in report["classes"])


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print_row(*titles)
    print("|" + "---|" * len(titles))


@dataclass
class Bench:
    data: Path
    work: Path
    minutes: float

    def delivery(self, name: str, *options: Word) -> Path:
        """A folder with a simulated GF-2 delivery, made once."""
        folder = self.work / name
        if not folder.exists():
            cropmap("simulate", "-o", folder, "--unpacked", *options)
        return folder

    def agnet(self, name: str) -> Path:
        return self.data / "agnet-landsat-cdl" / name

    def labels(self, split: str) -> list[Word]:
        return ["--labels", self.agnet(f"{split}_cdl.tif"), "--classes", self.agnet("classes.csv")]

    def train(self, network: str) -> Run:
        validation: list[Word] = ["--val", self.agnet("val_image.tif"), "--val-labels", self.agnet("val_cdl.tif")]
        recipe: list[Word] = ["--network", network, "--minutes", self.minutes]
        model = self.work / f"{network}.safetensors"
        return cropmap("train", self.agnet("train_image.tif"), *self.labels("train"), *validation, *recipe, "-o", model)

    def model(self, network: str) -> Path:
        """The last model trained on Ag-Net, or a new one if there is none."""
        path = self.work / f"{network}.safetensors"
        if not path.exists():
            self.train(network)
        return path

    def mosaic(self, size: int) -> Path:
        """A square scene of real pixels: Ag-Net's test image repeated, and given a CRS."""
        path = self.work / f"mosaic-{size}.tif"
        if path.exists():
            return path
        with rasterio.open(self.agnet("test_image.tif")) as source:
            pixels, names = source.read(), source.descriptions
            profile = source.profile | {"width": size, "height": size, "crs": "EPSG:5070", "bigtiff": "if_safer"}
        unfinished = path.with_suffix(".part")
        with rasterio.open(unfinished, "w", **profile, zlevel=1, predictor=2, num_threads="all_cpus") as target:
            target.descriptions = names
            columns = np.arange(size) % pixels.shape[2]
            for top in range(0, size, 256):
                rows = np.arange(top, min(size, top + 256)) % pixels.shape[1]
                target.write(pixels[:, rows].take(columns, 2), window=((top, top + len(rows)), (0, size)))
        return unfinished.rename(path)
