"""Benchmarks of time and memory."""

import sys
from functools import partial
from itertools import product
from pathlib import Path

from harness import ROOT, Bench, Run, Word, cropmap, fastest, print_header, print_row, read_classes, timed
from networks import NETWORKS


def race(bench: Bench, network: str, scenes: list[Path]) -> None:
    model, ours, theirs = bench.model(network), bench.work / "map", bench.work / "peer"
    overlap = cropmap("info", scenes[0], "--model", model).report["mapping"]["overlap"]

    def peer(scene: Path, batch: int, layout: str) -> Run:
        settings: list[Word] = ["--overlap", overlap, "--batch", batch, "--layout", layout]
        return timed(sys.executable, ROOT / "bench/torch_map.py", scene, model, theirs, *settings)

    choices = product((1, 2, 4, 8), ("channels_last", "contiguous_format"))
    batch, layout = min(choices, key=lambda choice: peer(scenes[1], *choice).seconds)
    for scene in scenes:
        everything = partial(cropmap, "map", scene, "--model", model, "--precision", "fp32", "--device", "cpu")
        runs = fastest(
            partial(peer, scene, batch, layout),
            partial(everything, "-o", bench.work / "rasters", "--only", "classes,confidence", "--min-area", 0),
            partial(everything, "-o", ours),
        )
        theirs_s, rasters_s, all_s = (run.seconds for run in runs)
        first, second = read_classes(bench.work / "rasters"), read_classes(theirs)
        agreement = (first == second)[(first != 255) | (second != 255)].mean()
        times = (f"{seconds:.2f} s ({theirs_s / seconds:.2f}x)" for seconds in (rasters_s, all_s))
        size = f"{first.shape[1]} x {first.shape[0]}"
        print_row(network, size, f"{theirs_s:.2f} s (batch {batch}, {layout})", *times, f"{agreement:.4%}")


def speed(bench: Bench) -> None:
    """Map file to file against PyTorch and rasterio, with the same weights, tile and overlap."""
    print_header("Network", "Scene", "PyTorch script", "cropmap, same outputs", "cropmap, all outputs", "Agreement")
    small = bench.agnet("test_image.tif")
    race(bench, "maf-recnet", [small, bench.mosaic(2500), bench.mosaic(5000)])
    race(bench, "lite", [small, bench.mosaic(5000), bench.mosaic(12000)])


def tile(bench: Bench) -> None:
    """Time one tile of each network on one core, as the best of ten."""
    print_header("Network", "Parameters", "Milliseconds a tile")
    for network in NETWORKS:
        model = bench.model(network)
        plans = [cropmap("info", bench.agnet("test_image.tif"), "--model", model).report["mapping"] for _ in range(10)]
        seconds = min(plan["tile_seconds"] for plan in plans)
        print_row(network, f"{cropmap('info', model).report['parameters']:,}", f"{1000 * seconds:.1f}")


def memory(bench: Bench) -> None:
    """Map ever larger scenes with lite, to all outputs."""
    print_header("Scene", "Polygons", "Seconds", "Peak MB")
    for size in (5000, 12000, 30000):
        run = cropmap("map", bench.mosaic(size), "--model", bench.model("lite"), "-o", bench.work / "map")
        print_row(f"{size} x {size}", f"{run.report['polygons']:,}", f"{run.seconds:.1f}", run.peak_megabytes)
