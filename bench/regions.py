"""Benchmarks of batches: many simulated deliveries to one regional map."""

import csv
import os
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from chain import gaofen_model, own
from harness import ROOT, Bench, Run, Word, cropmap, print_header, print_row, timed
from osgeo import gdal, ogr, osr
from preparation_cost import archive_of
from rasterio.warp import Resampling, reproject, transform

PROGRAM = ROOT / "build/bin/cropmap"
METRES_PER_DEGREE = (88_430, 110_990)


@dataclass
class Delivery:
    folder: Path
    bias: tuple[float, float]

    @property
    def archive(self) -> Path:
        return next(self.folder.glob("GF2_*.tar.gz"))


def deliveries(bench: Bench, name: str, size: int, places: Iterable[tuple[float, float]]) -> list[Delivery]:
    """At metres east and north of 114° E, where two UTM zones meet. Each is 10 to 50 m off."""
    chance = random.Random(size)
    made = []
    for index, (east, north) in enumerate(places):
        bias = chance.uniform(10, 50) * np.exp(1j * chance.uniform(0, 2 * np.pi))
        folder = bench.work / name / f"{index:03}"
        place = f"{114 + east / METRES_PER_DEGREE[0]},{37.5 + north / METRES_PER_DEGREE[1]}"
        options: list[Word] = ["--size", size, "--seed", 7, "--place", place, f"--bias={bias.real},{bias.imag}"]
        if not folder.exists():
            cropmap("simulate", "-o", folder, *options, "--relief", 0, "--date", f"2021-04-{1 + index % 28:02}")
            (folder / "truth.tif").unlink()
        made.append(Delivery(folder, (bias.real, bias.imag)))
    return made


def block_of(bench: Bench, size: int, count: int = 103) -> list[Delivery]:
    """Rows of eleven along the satellite's track, which overlap by a fifth of their side."""
    step = 0.8 * 0.81 * size * np.exp(-1j * np.radians(12))
    places = [(index % 11 - 5 + 1j * (index // 11)) * step for index in range(count)]
    return deliveries(bench, f"region-{size}", size, [(place.real, place.imag) for place in places])


def batch_words(bench: Bench, scenes: list[Delivery], out: Path) -> list[Word]:
    model = gaofen_model(bench, "surface")
    options: list[Word] = ["--height", 200, "--model", model, "--device", "cpu", "--settle", 0, "--json", "--quiet"]
    return [PROGRAM, "batch", *(scene.archive for scene in scenes), *options, "-o", out]


def batch(bench: Bench, scenes: list[Delivery], out: Path, anew: bool = False) -> Run:
    if anew:
        shutil.rmtree(out, ignore_errors=True)
    os.sync()
    return timed(*batch_words(bench, scenes, out))


def single_map(bench: Bench, scene: Delivery) -> Run:
    shutil.rmtree(bench.work / "map", ignore_errors=True)
    options: list[Word] = ["--height", 200, "--model", gaofen_model(bench, "surface"), "--device", "cpu"]
    return cropmap("map", scene.archive, *options, "-o", bench.work / "map")


def peak_of_all(words: list[Word]) -> int:
    """The most megabytes that a run and its children hold together, looked at every 20 ms."""
    process = subprocess.Popen([str(word) for word in words], stdout=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        try:
            children = [path.read_text().split() for path in Path(f"/proc/{process.pid}/task").glob("*/children")]
            ids = [process.pid, *(child for some in children for child in some)]
            peak = max(peak, sum(int(Path(f"/proc/{one}/statm").read_text().split()[1]) for one in ids))
        except OSError:
            pass
        time.sleep(0.02)
    return peak * os.sysconf("SC_PAGE_SIZE") >> 20


def counted_hectares(path: Path) -> np.ndarray:
    """By class, with each square of 512 pixels measured as a geodesic polygon."""
    hectares = np.zeros(256)
    degrees = osr.SpatialReference(osr.SRS_WKT_WGS84_LAT_LONG)
    degrees.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    with rasterio.open(path) as raster:
        for _, window in raster.block_windows(1):
            left, bottom, right, top = raster.window_bounds(window)
            xs, ys = transform(raster.crs, 4326, [left, right, right, left, left], [top, top, bottom, bottom, top])
            ring = ",".join(f"{x} {y}" for x, y in zip(xs, ys, strict=True))
            square_metres = ogr.CreateGeometryFromWkt(f"POLYGON(({ring}))", degrees).GeodesicArea()
            pixels = raster.read(1, window=window)
            hectares += np.bincount(pixels.ravel(), minlength=256) * square_metres / pixels.size / 1e4
    return hectares


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def shift_errors(scenes: list[Delivery], out: Path) -> np.ndarray:
    """How far each scene still lies from the others, in metres. The mosaic as a whole has no control."""
    rows = {row["scene"]: row for row in rows_of(out / "scenes.csv")}
    shifts = [rows[scene.archive.name.removesuffix(".tar.gz")] for scene in scenes]
    # True north and the grid's differ by the meridian convergence.
    with rasterio.open(out / "classes.vrt") as raster:
        xs, ys = transform(4326, raster.crs, [114, 114.01], [37.5, 37.5])
    turn = np.exp(1j * np.arctan2(ys[1] - ys[0], xs[1] - xs[0]))
    left = np.array([complex(*scene.bias) * turn for scene in scenes])
    left += [complex(float(row["shift_east_m"]), float(row["shift_north_m"])) for row in shifts]
    return np.abs(left - left.mean())


def observed_by_gdal(out: Path) -> float:
    """The share of pixels that the mosaic and GDAL's warp of the shifted scenes agree are observed."""
    with rasterio.open(out / "classes.vrt") as region:
        observed = region.read(1) != 255
        union = np.zeros(observed.shape, np.uint8)
        for row in rows_of(out / "scenes.csv"):
            moved = rasterio.Affine.translation(-float(row["shift_east_m"]), -float(row["shift_north_m"]))
            with rasterio.open(out / "scenes" / row["scene"] / "classes.tif") as scene:
                source = {"src_transform": scene.transform, "src_crs": scene.crs, "src_nodata": 0}
                target = {"dst_transform": moved * region.transform, "dst_crs": region.crs, "init_dest_nodata": False}
                reproject(scene.read_masks(1), union, **source, **target, resampling=Resampling.nearest)
    return float(observed.sum() / np.count_nonzero(union))


def region(bench: Bench) -> None:
    """Map and mosaic up to 103 deliveries over two UTM zones, against the sum of their single maps."""
    gdal.UseExceptions()
    out = bench.work / "batch"
    print_header("Scenes", "Single maps, s", "Batch, s", "Ratio", "Batch per scene, s", "Nothing to do, s")
    for size, counts in ((1024, (26, 103)), (2048, (26, 52, 103))):
        scenes = block_of(bench, size)
        singles = np.cumsum([single_map(bench, scene).seconds for scene in scenes])
        for count in counts:
            whole, idle = (batch(bench, scenes[:count], out, anew).seconds for anew in (True, False))
            alone = singles[count - 1]
            cells = f"{alone:.1f}", f"{whole:.1f}", f"{whole / alone:.2f}", f"{whole / count:.2f}", f"{idle:.2f}"
            print_row(f"{count} of {size}²", *cells)
    shutil.rmtree(out)
    print(f"\nPeak memory of all processes: {peak_of_all(batch_words(bench, scenes, out))} MB")
    counted = counted_hectares(out / "classes.tif")
    worst = max(abs(float(row["area_ha"]) / counted[int(row["class_value"])] - 1) for row in rows_of(out / "areas.csv"))
    print(f"{counted[:255].sum():.1f} ha; the classes' areas differ from a geodesic count by at most {worst:.1e}")
    print(f"Observed pixels over those of GDAL's union of the scenes: {observed_by_gdal(out):.6f}")
    errors = shift_errors(scenes, out)
    print(f"Shifts left: {np.sqrt(np.mean(errors**2)):.2f} m RMS, {errors.max():.2f} m at most")
    stored = sum(path.stat().st_size for path in (out / "scenes").rglob("*"))
    everything = sum(path.stat().st_size for path in out.rglob("*") if not path.is_symlink())
    print(
        f"scenes/ holds {stored / len(scenes) / size**2:.2f} bytes a pixel, the folder {everything / stored:.1f}x that"
    )


def stray_scene(bench: Bench, like: Delivery) -> Delivery:
    """The same delivery, with RPCs that put it 2,000 km to the west."""
    folder = bench.work / "stray"
    if not folder.exists():
        shutil.unpack_archive(like.archive, folder / "files")
        for path in sorted((folder / "files").iterdir()):
            if path.suffix == ".rpb":
                head, tail = path.read_text().split("longOffset = ")
                path.write_text(f"{head}longOffset = 91.4;{tail.split(';', 1)[1]}")
            path.rename(path.with_name(f"GF2_PMS1_E91.4_N37.5_20210420_L1A0000000001-{path.name.split('-')[-1]}"))
        shutil.make_archive(str(folder / "GF2_stray"), "gztar", folder / "files")
    return Delivery(folder, (0, 0))


def sparse(bench: Bench) -> None:
    """Add one scene to a region of 262,000 x 379,000 pixels that has a stray scene 2,000 km off."""
    places = [(column * 208_000 / 4 - 104_000, row * 301_000 / 5 - 150_000) for row in range(6) for column in range(5)]
    out = bench.work / "batch"
    print_header("Region", "Scenes before", "Pixels", "New scene alone, s", "Adding it, s", "Ratio", "Cells written")
    for size in (2048, 8192):
        spread = deliveries(bench, "sparse", 2048, places)
        before = {"sparse": [*spread, stray_scene(bench, spread[0])], "dense": block_of(bench, 2048)}
        [added] = deliveries(bench, f"added-{size}", size, [(2000, -0.3 * size)])
        alone = min(single_map(bench, added).seconds for _ in range(3))
        for name, scenes in before.items():
            batch(bench, scenes, out, anew=True)
            run = batch(bench, [*scenes, added], out)
            with rasterio.open(out / "classes.vrt") as raster:
                pixels = f"{raster.width:,} x {raster.height:,}"
            times = f"{alone:.2f}", f"{run.seconds:.2f}", f"{run.seconds / alone:.2f}"
            print_row(f"{name}, adding {size}²", len(scenes), pixels, *times, run.report["cells_written"])


def full(bench: Bench) -> None:
    """Map a simulated delivery of the real size as one scene of a large region, once."""
    folder = bench.delivery("gf2-29200", "--size", "29200x27620", "--no-truth")
    archive, out = archive_of(folder), bench.work / "batch"
    alone = own(bench, archive, folder / "dem.tif", "surface").seconds
    shutil.rmtree(out, ignore_errors=True)
    os.sync()
    options: list[Word] = ["--dem", folder / "dem.tif", "--model", gaofen_model(bench, "surface"), "--settle", 0]
    run = cropmap("batch", archive, *options, "--device", "cpu", "--single-file", 0, "-o", out)
    sizes = [sum(path.stat().st_size for path in (out / name).rglob("*")) for name in ("scenes", "cells")]
    sizes.append((out / "fields.gpkg").stat().st_size)
    print_header("map, s", "batch, s", "Of that, the scene", "Ratio", "Peak MB", "scenes/, cells/ and fields.gpkg, MB")
    times = f"{alone:.0f}", f"{run.seconds:.0f}", f"{run.report['scenes'][0]['seconds']:.0f}"
    print_row(*times, f"{run.seconds / alone:.2f}", run.peak_megabytes, ", ".join(str(size >> 20) for size in sizes))


def contents_of(out: Path) -> list[bytes]:
    """Reads every published file and every scene's rasters to the end, so damage raises an error."""
    for path in (out / "scenes").glob("*/*.tif"):
        gdal.Open(path).ReadRaster()
    if not (out / "classes.vrt").exists():
        return []
    names = ("classes.vrt", "confidence.vrt", "source.vrt", "classes.tif")
    with gdal.OpenEx(out / "fields.gpkg") as fields:
        shapes = sorted(bytes(feature.GetGeometryRef().ExportToWkb()) for feature in fields.GetLayer("fields"))
    return [*(bytes(gdal.Open(out / name).ReadRaster()) for name in names), *shapes, (out / "areas.csv").read_bytes()]


def kills(bench: Bench) -> None:
    """Kill a batch 50 times at random moments, and compare its map with that of an unbroken one."""
    gdal.UseExceptions()
    scenes = block_of(bench, 2048)[:17]
    out = bench.work / "batch"
    batch(bench, scenes[:5], out, anew=True)
    first = contents_of(out)
    batch(bench, scenes, out)
    final = contents_of(out)
    chance = random.Random(1)
    killed = rounds = 0
    while killed < 50:
        batch(bench, scenes[:5], out, anew=True)
        words = [str(word) for word in batch_words(bench, scenes, out)] + ["--checkpoint", "0.1"]
        while True:
            process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
            try:
                if process.wait(chance.uniform(0, 3.5)) == 0:
                    break
                raise SystemExit("A run failed.")
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGKILL)
                process.wait()
                killed += 1
            if contents_of(out) not in (first, final):
                raise SystemExit(f"After kill {killed}, the map is neither the old one nor the new.")
        rounds += 1
        if contents_of(out) != final:
            raise SystemExit("The final map differs.")
    print(f"{killed} kills in {rounds} batches left the old map or the new one, and the same final map.")
