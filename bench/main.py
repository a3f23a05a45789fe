"""Measures cropmap on real data and prints the tables of docs/performance.md. Run it as ./run bench."""

import argparse
import warnings
from pathlib import Path

from chain import chain, scene
from cost import memory, speed, startup, tile, toolkits
from exports import export
from geometry import control, geometry
from harness import ROOT, Bench
from learning import ablation, classifiers, denmark, points, robustness, six_bands, step, streaming, weedmap
from photos import album, backbones, corn, cotton, diagnosis, duplicates, lesions, rice
from preparation_cost import prepare, scaling
from quality import accuracy, distillation, overlap, parcels, precision
from radiometry import atmosphere, clouds, haze
from rasterio.errors import NotGeoreferencedWarning
from regions import full, kills, region, sparse
from sharpening import registration, sharpening
from vectors import cleanup, growth, polygons, zonal

MAPPING = (
    accuracy,
    precision,
    distillation,
    overlap,
    parcels,
    export,
    tile,
    startup,
    speed,
    toolkits,
    chain,
    scene,
    memory,
)
LEARNING = (weedmap, ablation, robustness, classifiers, denmark, six_bands, points, step, streaming)
PHOTOS = (corn, cotton, rice, lesions, duplicates, backbones, diagnosis, album)
PREPARING = (geometry, control, registration, sharpening, atmosphere, haze, clouds, prepare, scaling)
BENCHMARKS = {
    run.__name__: run
    for run in (*MAPPING, *LEARNING, *PHOTOS, *PREPARING, cleanup, polygons, growth, zonal, region, sparse, full, kills)
}


def main() -> None:
    listing = "\n".join(f"  {name:14}{run.__doc__}" for name, run in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        "./run bench", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of data sets")
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench", help="where models and scenes are kept")
    parser.add_argument("--minutes", type=float, default=5, help="how long each network trains")
    options = parser.parse_args()
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    bench = Bench(options.data, options.work, options.minutes)
    if not bench.agnet("train_image.tif").exists():
        parser.error(f"{bench.agnet('')} has no data; docs/performance.md says what --data must hold")
    bench.work.mkdir(parents=True, exist_ok=True)
    for name in options.names or BENCHMARKS:
        print(f"\n## {BENCHMARKS[name].__doc__}\n")
        BENCHMARKS[name](bench)


if __name__ == "__main__":
    main()
