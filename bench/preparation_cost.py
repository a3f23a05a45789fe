"""Benchmarks of the time and memory that preparing a delivery takes."""

import os
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Bench, Run, Word, cropmap, fastest, print_header, print_row, timed

UNCOMPRESSED = ("--co", "COMPRESS=NONE")


def afresh(out: Path, work: Callable[[], Run]) -> Run:
    """Nothing of the last contender's is left for this one to write back or delete."""
    for old in out.glob("*"):
        old.unlink()
    out.mkdir(exist_ok=True)
    os.sync()
    return work()


def own(out: Path, *words: Word) -> Callable[[], Run]:
    return partial(afresh, out, partial(cropmap, "prepare", *words, "-o", out / "image.tif"))


def with_gdal(folder: Path, out: Path, ground: str, sharpener: str) -> Run:
    cores = len(os.sched_getaffinity(0))
    warp: list[Word] = ["gdalwarp", "-rpc", "-to", ground, "-r", "cubic", "-et", 0.125, "-t_srs", "EPSG:32650"]
    warp += ["-multi", "-wo", f"NUM_THREADS={cores}", "-wm", 500, "-co", "TILED=YES"]
    pan, colours, image = out / "pan.tif", out / "ms.tif", out / "image.tif"
    sharpen: list[Word] = ["gdal_pansharpen", "-threads", cores, "-co", "TILED=YES", pan, colours, image]
    if sharpener == "orthority":
        sharpen = ["oty", "sharpen", "-p", pan, "-ms", colours, "-of", image, "--no-build-ovw", "-co", "TILED=YES"]
    runs = [
        timed(*warp, "-tr", 0.8, 0.8, next(folder.glob("*PAN1.tiff")), pan),
        timed(*warp, "-tr", 3.2, 3.2, next(folder.glob("*MSS1.tiff")), colours),
        timed(*sharpen),
    ]
    return Run(sum(run.seconds for run in runs), max(run.peak_megabytes for run in runs), "")


def archive_of(folder: Path) -> Path:
    path = folder.with_suffix(".tar.gz")
    if not path.exists():
        with tarfile.open(path.with_suffix(".part"), "w:gz", compresslevel=1) as archive:
            for member in sorted(folder.glob("GF2*")):
                archive.add(member, member.name)
        path.with_suffix(".part").rename(path)
    return path


def prepare(bench: Bench) -> None:
    """Prepare a cloudless delivery of 8,192 x 8,192 pixels, against gdalwarp and two sharpeners."""
    folder, out = bench.delivery("gf2-8192", "--size", 8192, "--no-truth", "--cloud", 0), bench.work / "prepared"
    dem = folder / "dem.tif"

    def peer(ground: str, sharpener: str) -> Callable[[], Run]:
        return partial(afresh, out, partial(with_gdal, folder, out, ground, sharpener))

    flat = {
        "`gdalwarp -rpc` twice, `gdal_pansharpen`": peer("RPC_HEIGHT=200", "gdal"),
        "`gdalwarp -rpc` twice, orthority": peer("RPC_HEIGHT=200", "orthority"),
        "cropmap": own(out, folder, "--height", 200, *UNCOMPRESSED),
    }
    hilly = {
        "`gdalwarp -rpc` twice, `gdal_pansharpen`": peer(f"RPC_DEM={dem}", "gdal"),
        "cropmap": own(out, folder, "--dem", dem, *UNCOMPRESSED),
        "cropmap, from the `.tar.gz`": own(out, archive_of(folder), "--dem", dem, *UNCOMPRESSED),
        "cropmap, to its default DEFLATE": own(out, folder, "--dem", dem),
    }
    print_header("Ground", "Programs", "Seconds", "Speed", "Peak MB")
    for ground, contenders in (("One height", flat), ("DEM", hilly)):
        runs = fastest(*contenders.values())
        for title, run in zip(contenders, runs, strict=True):
            print_row(ground, title, f"{run.seconds:.2f}", f"{runs[0].seconds / run.seconds:.2f}x", run.peak_megabytes)


def scaling(bench: Bench) -> None:
    """Prepare ever larger deliveries over a DEM, uncompressed."""
    out = bench.work / "prepared"
    print_header("Panchromatic pixels", "Seconds", "Seconds a gigapixel", "Peak MB")

    for width, height in ((2048, 2048), (14600, 13812), (29200, 27620)):
        folder = bench.delivery(f"gf2-{width}", "--size", f"{width}x{height}", "--no-truth")
        (run,) = fastest(own(out, folder, "--dem", folder / "dem.tif", *UNCOMPRESSED))
        times = f"{run.seconds:.1f}", f"{run.seconds / (width * height / 1e9):.0f}"
        print_row(f"{width} x {height}", *times, run.peak_megabytes)
