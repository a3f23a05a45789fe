"""Benchmarks of the time and memory that mapping takes."""

import json
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

from exports import peer_exports, quantised
from harness import ROOT, Bench, Run, Word, cropmap, fastest, print_header, print_row, read_classes, timed
from networks import NETWORKS
from toolkit_map import write_torchscript

SAME_OUTPUTS = ("--only", "classes,confidence", "--min-area", 0, "--device", "cpu")


def script(scene: Path, model: Path, out: Path, *settings: Word) -> Run:
    return timed(sys.executable, ROOT / "bench/script_map.py", scene, model, out, "--overlap", 16, *settings)


def agreement(first: Path, second: Path) -> float:
    """Over the pixels that both have mapped."""
    own, other = read_classes(first), read_classes(second)
    return float((own == other)[(own != 255) & (other != 255)].mean())


def race(bench: Bench, network: str, scenes: list[Path]) -> None:
    model, out = bench.model(network), bench.work / "race"
    out.mkdir(exist_ok=True)

    def best(option: str, choices: list[Word]) -> tuple[Word, ...]:
        settings = [(option, choice, "--batch", batch) for choice, batch in product(choices, (1, 2, 4))]
        return min(settings, key=lambda words: script(scenes[1], model, out / "trial", *words).seconds)

    exports = peer_exports(bench, model)
    peers = {
        "PyTorch": best("--layout", ["channels_last", "contiguous_format"]),
        "ONNX Runtime": best("--onnx", [*exports]),
        "ONNX Runtime, int8": best("--onnx", [quantised(bench, model, exports[0])]),
    }
    own: dict[str, tuple[Word, ...]] = {
        "cropmap, fp32": (*SAME_OUTPUTS, "--precision", "fp32"),
        "cropmap": SAME_OUTPUTS,
        "cropmap, all outputs": ("--device", "cpu"),
    }
    print(f"\n{network}:", "; ".join(f"{name} {Path(str(s[1])).name}, batch {s[3]}" for name, s in peers.items()), "\n")
    print_header("Scene", *peers, *own, "Default", "Agreement: ONNX int8, fp32, default")
    for scene in scenes:
        contenders: list[Callable[[], Run]] = [
            partial(script, scene, model, out / name, *s) for name, s in peers.items()
        ]
        contenders += [
            partial(cropmap, "map", scene, "--model", model, "-o", out / name, *s) for name, s in own.items()
        ]
        runs = fastest(*contenders)
        to_beat = min(runs[0].seconds, runs[1].seconds)
        cells = [f"{run.seconds:.2f} s" for run in runs[:3]]
        cells += [f"{run.seconds:.2f} s ({to_beat / run.seconds:.2f}x)" for run in runs[3:]]
        shares = (agreement(out / "PyTorch", out / name) for name in ("ONNX Runtime, int8", "cropmap, fp32", "cropmap"))
        report = runs[-1].report
        print_row(
            f"{report['width']} x {report['height']}",
            *cells,
            report["precision"],
            ", ".join(f"{s:.3%}" for s in shares),
        )


def speed(bench: Bench) -> None:
    """Map file to file against a script on PyTorch and on ONNX Runtime, with the same weights, tile and overlap."""
    small = bench.agnet("test_image.tif")
    race(bench, "maf-recnet", [small, bench.mosaic(1700), bench.mosaic(4000)])
    race(bench, "lite", [small, bench.mosaic(4000), bench.mosaic(11000)])


def toolkits(bench: Bench) -> None:
    """Map with geoai and geo-inference, at cropmap's tiling and at their own defaults, once each."""
    python, theirs, ours = bench.work / "toolkits/bin/python", bench.work / "peer", bench.work / "map"
    # They bring some hundreds of packages, so they get an environment on top of this one, with the same PyTorch.
    timed(sys.executable, "-m", "venv", "--system-site-packages", python.parent.parent)
    timed(python, "-m", "pip", "install", "geoai-py==0.40.1", "geo-inference==3.2.4", "hydra-core", "torch==2.10.*")
    print_header("Network", "Toolkit", "Tile, overlap", "Seconds", "After imports", "MB", "cropmap", "MB", "Agreement")
    # geo-inference always overlaps by half a tile.
    tilings = [
        ("geoai", 256, 16, False),
        ("geoai", 256, 64, True),
        ("geo-inference", 256, 128, False),
        ("geo-inference", 1024, 512, True),
    ]
    for network, size in (("maf-recnet", 2048), ("lite", 6144)):
        model, scene = bench.model(network), bench.mosaic(size)
        write_torchscript(model)
        for toolkit, tile, overlap, is_default in tilings:
            tiling: list[Word] = [] if is_default else ["--tiling", tile, overlap]
            peer = timed(python, ROOT / "bench/toolkit_map.py", toolkit, scene, model, theirs, *tiling)
            working = json.loads(peer.output.splitlines()[-1])["seconds"]
            own = cropmap(
                "map", scene, "--model", model, "--tile", tile, "--overlap", overlap, *SAME_OUTPUTS, "-o", ours
            )
            print_row(
                f"{network}, {size}²",
                toolkit,
                f"{tile}, {overlap}{' (its default)' if is_default else ''}",
                *(f"{seconds:.1f}" for seconds in (peer.seconds, working)),
                peer.peak_megabytes,
                f"{own.seconds:.1f} s ({working / own.seconds:.1f}x)",
                own.peak_megabytes,
                f"{agreement(ours, theirs):.1%}",
            )


def tile(bench: Bench) -> None:
    """Time one tile of each network on one core, as the best of ten."""
    print_header("Network", "Parameters", "Milliseconds in fp32", "In int8")
    for network in NETWORKS:
        model = bench.model(network)
        plan = partial(
            cropmap, "info", bench.agnet("test_image.tif"), "--model", model, "--device", "cpu", "--precision"
        )
        seconds = (min(plan(kind).report["mapping"]["tile_seconds"] for _ in range(10)) for kind in ("fp32", "int8"))
        print_row(network, f"{cropmap('info', model).report['parameters']:,}", *(f"{1000 * s:.1f}" for s in seconds))


def startup(bench: Bench) -> None:
    """Time the commands that should answer at once."""
    scene, model, exported = bench.agnet("test_image.tif"), bench.model("maf-recnet"), bench.work / "exported.onnx"
    cropmap("export", model, "-o", exported)
    commands: dict[str, list[Word]] = {
        "`--help`": ["--help"],
        "`info SCENE`": ["info", scene],
        "`info MODEL`": ["info", model],
        "`info MODEL.onnx`": ["info", exported],
        "`info SCENE --model MODEL`": ["info", scene, "--model", model],
    }
    print_header("Command", "Seconds")
    for title, words in commands.items():
        print_row(title, f"{fastest(partial(timed, ROOT / 'build/bin/cropmap', *words))[0].seconds:.2f}")


def memory(bench: Bench) -> None:
    """Map ever larger scenes with lite, to all outputs."""
    print_header("Scene", "Polygons", "Seconds", "Peak MB")
    for size in (4000, 11000, 30000):
        run = cropmap("map", bench.mosaic(size), "--model", bench.model("lite"), "-o", bench.work / "map")
        print_row(f"{size} x {size}", f"{run.report['polygons']:,}", f"{run.seconds:.1f}", run.peak_megabytes)
