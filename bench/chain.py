"""Benchmarks of the whole way from a delivery to a raster and polygons."""

from functools import partial
from pathlib import Path

import preparation_cost
import vectors
from cost import script
from harness import Bench, Run, Word, cropmap, fastest, print_header, print_row
from preparation_cost import afresh, archive_of


def gaofen_model(bench: Bench, values: str) -> Path:
    """`lite`, trained on a small simulated delivery."""
    path = bench.work / f"gf2-{values}.safetensors"
    if not path.exists():
        folder = bench.delivery("gf2-labelled", "--size", 1536, "--seed", 1)
        data: list[Word] = [folder, "--dem", folder / "dem.tif", "--labels", folder / "labels.tif"]
        cropmap("train", *data, "--reflectance", values, "--network", "lite", "--minutes", 0.5, "-o", path)
    return path


def with_peers(bench: Bench, folder: Path, out: Path) -> Run:
    runs = [
        preparation_cost.with_gdal(folder, out, f"RPC_DEM={folder / 'dem.tif'}", "orthority"),
        script(out / "image.tif", gaofen_model(bench, "dn"), out, "--layout", "channels_last", "--batch", 2),
        vectors.with_gdal(bench, out / "classes.tif"),
    ]
    stages = " + ".join(f"{run.seconds:.1f}" for run in runs)
    return Run(sum(run.seconds for run in runs), max(run.peak_megabytes for run in runs), stages)


def own(bench: Bench, scene: Path, dem: Path, values: str) -> Run:
    model = gaofen_model(bench, values)
    work = partial(cropmap, "map", scene, "--dem", dem, "--model", model, "--device", "cpu", "-o", bench.work / "map")
    return afresh(bench.work / "map", work)


def chain(bench: Bench) -> None:
    """Map a delivery to raster and polygons, against gdalwarp, orthority, the PyTorch script and GDAL's polygons."""
    out = bench.work / "prepared"
    print_header(
        "Panchromatic pixels", "Peers: prepare + map + polygons", "MB", "cropmap", "MB", "In surface reflectance"
    )
    for size in (2048, 7000):
        folder = bench.delivery(f"gf2-clear-{size}", "--size", size, "--no-truth", "--cloud", 0)
        peers, *ours = fastest(
            partial(afresh, out, partial(with_peers, bench, folder, out)),
            *(partial(own, bench, folder, folder / "dem.tif", values) for values in ("dn", "surface")),
        )
        same, more = (f"{run.seconds:.2f} s ({peers.seconds / run.seconds:.1f}x)" for run in ours)
        theirs = f"{peers.output} = {peers.seconds:.1f} s"
        print_row(f"{size}²", theirs, peers.peak_megabytes, same, ours[0].peak_megabytes, more)


def scene(bench: Bench) -> None:
    """Map a simulated delivery of the real size from its archive, once."""
    folder = bench.delivery("gf2-29200", "--size", "29200x27620", "--no-truth")
    run = own(bench, archive_of(folder), folder / "dem.tif", "surface")
    report = run.report
    print_header("Map", "Tiles", "Precision", "Polygons", "Seconds", "Peak MB")
    counts = (f"{report['tiles_predicted']:,}", report["precision"], f"{report['polygons']:,}")
    print_row(f"{report['width']} x {report['height']}", *counts, f"{run.seconds:.0f}", run.peak_megabytes)
