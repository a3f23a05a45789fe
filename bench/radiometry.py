"""Benchmarks of surface reflectance and of the cloud mask."""

import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from harness import Bench, Word, cropmap, print_header, print_row, read_raster, write_raster
from make_atmosphere_table import BANDS, run_6s, whole_band
from rasterio.windows import from_bounds


class Overpass:
    """A multispectral delivery at a chosen time and place, whose counts 6S computes for whole bands."""

    def __init__(self, bench: Bench, time: str, latitude: float, height: float, view: float, azimuth: float) -> None:
        self.folder = bench.work / "overpass"
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(bench.delivery("tiny", "--size", 64, "--no-truth"), self.folder)
        self.image = next(self.folder.glob("*MSS1.tiff"))
        xml = self.image.with_suffix(".xml").read_text(encoding="utf-8")
        for field, value in (("CenterTime", time), ("SatelliteZenith", 90 - view), ("SatelliteAzimuth", azimuth)):
            xml = re.sub(f"<{field}>[^<]*", f"<{field}>{value}", xml)
        self.image.with_suffix(".xml").write_text(xml, encoding="utf-8")
        rpb = self.image.with_suffix(".rpb")
        rpb.write_text(re.sub("latOffset = [^;]*", f"latOffset = {latitude}", rpb.read_text()))
        self.scene: list[Word] = [self.folder, "--sharpen", "none", "--height", height, "--clouds", "keep"]
        self.details: dict[str, Any] = cropmap("info", *self.scene).report["details"]
        self.responses = bench.data.parent / "reference/gf2_srf.csv"

    def observe(self, surface: np.ndarray, depth: float) -> None:
        known, air = self.details["calibration"], self.details["atmosphere"]
        angles = known["sun_zenith"], known["view_zenith"], (known["sun_azimuth"] - known["view_azimuth"]) % 360
        counts = []
        for band, ground, gain, esun in zip(BANDS, surface, known["gains"], known["esun"], strict=False):
            run = run_6s(whole_band(self.responses, band), air["altitude_m"] / 1000, depth, angles, air["profile"])
            _, xb, xc = run["coefficients xa xb xc"]
            # 6S prints its first coefficient with only three digits, so it is rebuilt from its factors.
            transmittance = run["global gas. trans."][2] * run["total sca."][2]
            apparent = transmittance * (ground / (1 - xc * ground) + xb)
            radiance = apparent * esun * np.cos(np.radians(angles[0])) / np.pi / known["sun_distance_au"] ** 2
            counts.append(np.nan_to_num(radiance / gain))
        shutil.move(write_raster(self.folder / "new.tif", np.array(counts, "float32")), self.image)


def atmosphere(bench: Bench) -> None:
    """Compare surface reflectance with direct runs of 6S, at 20 random times, places, heights and depths."""
    random = np.random.default_rng(0)
    levels = np.array([0.03, 0.2, 0.45])
    errors = []
    for _ in range(20):
        time = f"2021-{random.integers(1, 13):02}-15 11:10:00"
        latitude, height, view, azimuth, depth = random.uniform((5, 0, 0, 0, 0.02), (47, 3000, 25, 360, 1.2))
        overpass = Overpass(bench, time, latitude, height, view, azimuth)
        overpass.observe(np.broadcast_to(levels.repeat(30), (4, 90, 90)), depth)
        cropmap("prepare", *overpass.scene, "--aot", depth, "-o", bench.work / "own.tif")
        found = read_raster(bench.work / "own.tif").reshape(4, -1)
        errors.append(np.abs(np.nanpercentile(found, [15, 50, 85], axis=1) - levels[:, None]))
    print_header("Surface reflectance", "Mean error", "Largest error")
    for index, level in enumerate(levels):
        print_row(level, f"{np.array(errors)[:, index].mean():.4f}", f"{np.array(errors)[:, index].max():.4f}")


def haze(bench: Bench) -> None:
    """Estimate the aerosol depth of simulated haze, over simulated and over real ground."""
    depths = (0.05, 0.2, 0.4, 0.7, 1.0)

    def estimate(*scene: Word) -> str:
        found = cropmap("info", *scene).report["details"]["atmosphere"]
        return f"{found['aot']:.2f}" + {"assumption": " (assumed)", "water": " (water)"}.get(found["aot_from"], "")

    print_header("Ground", *(f"True {depth}" for depth in depths))
    for title, options in (("Simulated spring farmland", []), ("Simulated bare soil", ["--bare"])):
        folders = (
            bench.delivery(
                f"haze-{depth}-{len(options)}", "--size", 2048, "--no-truth", "--seed", 50, "--aot", depth, *options
            )
            for depth in depths
        )
        print_row(title, *(estimate(folder, "--dem", folder / "dem.tif") for folder in folders))
    overpass = Overpass(bench, "2021-04-20 11:10:00", 37.5, 50, 10, 282)
    surface = (
        read_raster(bench.agnet("train_image.tif"))[:, :900, :900].repeat(4, 1).repeat(4, 2).astype("float32") / 1e4
    )
    cells = []
    for depth in depths:
        overpass.observe(surface, depth)
        cells.append(estimate(*overpass.scene))
    print_row("Landsat 8 surface reflectance (Ag-Net), haze by 6S", *cells)


def read_like(path: Path, other: Path) -> np.ndarray:
    with rasterio.open(path) as raster, rasterio.open(other) as model:
        window = from_bounds(*model.bounds, raster.transform).round()
        return raster.read(1, window=window, boundless=True)


def clouds(bench: Bench) -> None:
    """Measure how much of the simulated cloud, shadow and clear ground is left out, over three scenes each."""
    print_header("Cloud cover", "Aerosol depth", "Clear ground left out", "Cloud left out", "Shadow left out")
    for cover, depth in ((0, 0.2), (0, 1.0), (5, 0.2), (20, 0.2), (20, 1.0)):
        hidden, total = np.zeros(3), np.zeros(3)
        for seed in (61, 62, 63):
            folder = bench.delivery(
                f"cloud-{cover}-{depth}-{seed}", "--size", 4096, "--cloud", cover, "--aot", depth, "--seed", seed
            )
            out, seen = bench.work / "own.tif", []
            for use in ("keep", "detect"):
                cropmap(
                    "prepare", folder, "--dem", folder / "dem.tif", "--clouds", use, "--co", "COMPRESS=NONE", "-o", out
                )
                seen.append(read_like(out, out) > 0)
            marks = read_like(folder / "clouds.tif", out)
            hidden += np.bincount(marks[seen[0] & ~seen[1]], minlength=256)[:3]
            total += np.bincount(marks[seen[0]], minlength=256)[:3]
            shutil.rmtree(folder)
        print_row(
            f"{cover}%",
            depth,
            *(f"{part / whole:.1%}" if whole else "" for part, whole in zip(hidden, total, strict=True)),
        )
