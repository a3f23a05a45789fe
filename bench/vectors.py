"""Benchmarks of polygons and zone tables."""

import csv
import json
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from class_maps import SIDE, class_map, fields, holes, speckle, zones
from harness import ROOT, Bench, Run, Word, cropmap, fastest, print_header, print_row, read_raster, timed
from osgeo import ogr

LEAST_PIXELS = 32


def vectorize(bench: Bench, raster: Path, least_pixels: int = LEAST_PIXELS) -> Run:
    settings: list[Word] = ["--min-area", max(0, least_pixels - 0.5), "--simplify", 1]
    return cropmap("vectorize", raster, *settings, "-o", bench.work / "own.gpkg")


def with_gdal(bench: Bench, raster: Path) -> Run:
    sieved, stepped, simple = (bench.work / name for name in ("sieved.tif", "stepped.gpkg", "peer.gpkg"))
    for old in (sieved, stepped, simple):
        old.unlink(missing_ok=True)
    runs = [
        timed("gdal", "raster", "sieve", "--size-threshold", LEAST_PIXELS, raster, sieved),
        timed("gdal", "raster", "polygonize", sieved, stepped),
        timed("gdal", "vector", "simplify-coverage", "--tolerance", 1, stepped, simple),
    ]
    with ogr.Open(simple) as file:
        count = file.GetLayer().GetFeatureCount()
    return Run(sum(run.seconds for run in runs), max(run.peak_megabytes for run in runs), f'{{"polygons": {count}}}')


def polygons(bench: Bench) -> None:
    """Sieve, trace and simplify made-up maps to a GeoPackage, against GDAL's three commands."""
    ogr.UseExceptions()
    print_header("Map", "Pixels", "GDAL's polygons", "Seconds", "MB", "cropmap's polygons", "Seconds", "MB", "Speed")
    for paint, side in ((fields, 1024), (fields, SIDE), (holes, SIDE // 2)):
        raster = class_map(bench, paint, side)
        runs = fastest(partial(with_gdal, bench, raster), partial(vectorize, bench, raster))
        cells = (f"{run.report['polygons']:,} | {run.seconds:.2f} | {run.peak_megabytes}" for run in runs)
        print_row(paint.__name__, f"{side}²", *cells, f"{runs[0].seconds / runs[1].seconds:.1f}x")


def growth(bench: Bench) -> None:
    """Vectorize ever larger made-up maps."""
    print_header("Map", "Least pixels", "Pixels", "Features", "Seconds", "Seconds a gigapixel", "Peak MB")
    for paint, least, sides in (
        (fields, LEAST_PIXELS, (SIDE, 32384)),
        (holes, LEAST_PIXELS, (SIDE, 32384)),
        (speckle, LEAST_PIXELS, (3238, SIDE)),
        (speckle, 0, (1024, 3238)),
    ):
        for side in sides:
            run = vectorize(bench, class_map(bench, paint, side), least)
            times = f"{run.seconds:.1f}", f"{run.seconds / side**2 * 1e9:.0f}"
            print_row(paint.__name__, least, f"{side}²", f"{run.report['polygons']:,}", *times, run.peak_megabytes)


def zonal(bench: Bench) -> None:
    """Measure each class in each zone of the made-up fields, against exactextract."""
    raster, ours, theirs = class_map(bench, fields), bench.work / "own.csv", bench.work / "peer.json"
    print_header("Zones", "Vertices each", "exactextract", "cropmap", "Speed", "Largest difference")
    for count, vertices in ((100_000, 12), (25, 20_000)):
        shapes = zones(bench, count, vertices)
        peers = (
            partial(timed, sys.executable, ROOT / "bench/exact_zones.py", raster, shapes, theirs, strategy)
            for strategy in ("feature-sequential", "raster-sequential")
        )
        own = partial(timed, ROOT / "build/bin/cropmap", "stats", raster, "--zones", shapes, "--overwrite", "-o", ours)
        peer, run = fastest(min(peers, key=lambda peer: peer().seconds), own)
        timed(sys.executable, ROOT / "bench/exact_zones.py", raster, shapes, theirs, "feature-sequential")
        own("--pixels")
        worst = 0.0
        with ours.open(encoding="utf-8") as file:
            for row, (pixels, values, shares) in zip(
                csv.DictReader(file), json.loads(theirs.read_bytes()), strict=True
            ):
                errors = (
                    abs(float(row[f"{value}_share"]) - share) for value, share in zip(values, shares, strict=True)
                )
                worst = max(worst, abs(float(row["mapped_pixels"]) / pixels - 1), *errors)
        times = f"{peer.seconds:.2f} s", f"{run.seconds:.2f} s", f"{peer.seconds / run.seconds:.1f}x"
        print_row(f"{count:,}", f"{vertices:,}", *times, f"{worst:.0e}")


def cleanup(bench: Bench) -> None:
    """Weigh the least patch size on Ag-Net's val split, and count the labelled plants of a UAV mosaic that it takes."""
    labels = read_raster(bench.data / "weedmap-uav-sugarbeet/field001_labels.tif")[0]
    plants = np.concatenate(
        [
            cv2.connectedComponentsWithStats((labels == kind).astype("uint8"), connectivity=4)[2][1:, 4]
            for kind in (1, 2)
        ]
    )
    out = bench.work / "map"
    print_header("Least pixels", "Polygons at 30 m", "val mIoU", "Patches of plants at 1 cm that are smaller")
    for least in (0, 2, 4, 8, 16, 32, 128):
        scene: list[Word] = [bench.agnet("val_image.tif"), "--model", bench.model("lite")]
        count = cropmap("map", *scene, "--min-area", 900 * least, "-o", out).report["polygons"]
        score = cropmap("evaluate", out / "classes.tif", *bench.labels("val")).report["mean_iou"]
        print_row(least, f"{count:,}", f"{score:.4f}", f"{(plants < least).mean():.0%}")
