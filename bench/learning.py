"""Benchmarks of training: what it reaches on ground that it has not seen, and what it costs."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from harness import ROOT, Bench, Word, area_ratios, cropmap, print_header, print_row, timed, write_raster
from quality import DENMARK_LEGEND


def scores_of(report: dict[str, Any], *keys: str) -> list[str]:
    return [f"{report[key]:.3f}" for key in keys]


def weedmap(bench: Bench) -> None:
    """Train on WeedMap's field 001 and score on field 003: lite at its defaults, the others against the clock."""
    folder, model = bench.data / "weedmap-uav-sugarbeet", bench.work / "weedmap.safetensors"

    def field(number: str) -> list[Word]:
        image, labels = (folder / f"field{number}_{kind}.tif" for kind in ("cir", "labels"))
        return [image, "--bands", "nir,green,red", "--labels", labels, "--classes", folder / "classes.csv"]

    print_header("Network", "Seconds", "Steps", "Held-out mIoU", "003 mIoU", "Accuracy", "Mapped / true")
    for network in ("lite", "maf-recnet", "unet", "ob-rf"):
        length: list[Word] = [] if network in ("lite", "ob-rf") else ["--minutes", 0.8 * bench.minutes]
        run = cropmap("train", *field("001"), "--network", network, *length, "-o", model)
        test = cropmap("evaluate", *field("003"), "--model", model).report
        trained = (f"{run.seconds:.0f}", run.report["steps"], *scores_of(run.report["validation"], "mean_iou"))
        print_row(network, *trained, *scores_of(test, "mean_iou", "overall_accuracy"), area_ratios(test))


def agnet_training(bench: Bench) -> list[Word]:
    validation: list[Word] = ["--val", bench.agnet("val_image.tif"), "--val-labels", bench.agnet("val_cdl.tif")]
    return [bench.agnet("train_image.tif"), *bench.labels("train"), *validation]


def agnet_test(bench: Bench, model: Path, *more: Word) -> dict[str, Any]:
    return cropmap("evaluate", bench.agnet("test_image.tif"), *bench.labels("test"), "--model", model, *more).report


def ablation(bench: Bench) -> None:
    """Train MAF-RecNet and its ablations on Ag-Net for the same number of steps."""
    model, steps = bench.work / "ablation.safetensors", round(120 * bench.minutes)
    print_header("Network", "Parameters", "Seconds", "val mIoU", "test mIoU", "test accuracy")
    for network in ("maf-recnet", "ma-recnet", "m-recnet", "unet"):
        run = cropmap("train", *agnet_training(bench), "--network", network, "--steps", steps, "-o", model)
        trained = (
            f"{run.report['parameters']:,}",
            f"{run.seconds:.0f}",
            *scores_of(run.report["validation"], "mean_iou"),
        )
        print_row(network, *trained, *scores_of(agnet_test(bench, model), "mean_iou", "overall_accuracy"))


def robustness(bench: Bench) -> None:
    """Score lite on Ag-Net's test split under each corruption."""
    print_header("Corruption", "Strength", "mIoU lost")
    for row in agnet_test(bench, bench.model("lite"), "--robustness")["robustness"]:
        print_row(row["corruption"], row["strength"], *scores_of(row, "mean_iou_lost"))


def classifiers(bench: Bench) -> None:
    """Compare the classifiers of patches and objects on Ag-Net, by their maps of the test split."""
    model, out = bench.work / "classifier.safetensors", bench.work / "classified"
    steps: list[Word] = ["--steps", round(80 * bench.minutes)]
    contenders: list[list[Word]] = [["acmix-resnet50", *steps], ["resnet50", *steps], ["ob-rf"], ["ob-svm"]]
    contenders += [[learner, "--use-bands", "red,green,blue"] for learner in ("ob-rf", "ob-svm")]
    print_header("Network", "Training, s", "Mapping, s", "Patches", "Accuracy", "Kappa", "mIoU")
    for words in contenders:
        run = cropmap("train", *agnet_training(bench), "--network", *words, "-o", model)
        mapped = cropmap("map", bench.agnet("test_image.tif"), "--model", model, "-o", out)
        test = cropmap("evaluate", out / "classes.tif", *bench.labels("test")).report
        cost = (f"{run.seconds:.0f}", f"{mapped.seconds:.1f}", mapped.report.get("patches", ""))
        print_row(" ".join(map(str, words)), *cost, *scores_of(test, "overall_accuracy", "kappa", "mean_iou"))


def denmark(bench: Bench) -> None:
    """Train the same classifiers on the western 60% of the Denmark parcels, and score them on the rest."""
    folder, legend, model = bench.data / "denmark-s2-parcels", bench.work / "crops.csv", bench.work / "west.safetensors"
    legend.write_text(DENMARK_LEGEND.replace("0,background,#bdbdbd,\n", ""), encoding="utf-8")
    with rasterio.open(folder / "RGB_small.tif") as source:
        west = (np.arange(source.width) < 0.6 * source.width) & np.ones((1, source.height, 1), bool)
        for name, mask in (("west", west), ("east", ~west)):
            write_raster(bench.work / f"{name}.tif", mask.astype("uint8"), crs=source.crs, transform=source.transform)
    parcels = folder / "marker2016_small.shp"
    scene: list[Word] = [
        folder / "RGB_small.tif",
        "--bands",
        "blue,green,red",
        "--labels",
        parcels,
        "--classes",
        legend,
    ]
    scene += ["--label-field", "AfgKode", "--unlabelled", "ignore", "--clip"]
    steps: list[Word] = ["--steps", round(30 * bench.minutes)]
    contenders: list[list[Word]] = [["acmix-resnet50", *steps], ["resnet50", *steps], ["ob-rf"], ["ob-svm"]]
    print_header("Network", "Training, s", "Accuracy", "Kappa", "Accuracy with --parcels", "Kappa")
    for words in contenders:
        run = cropmap("train", *scene, bench.work / "west.tif", "--network", *words, "-o", model)
        east: list[Word] = [*scene, bench.work / "east.tif", "--model", model]
        tests = (cropmap("evaluate", *east).report, cropmap("evaluate", *east, "--parcels", parcels).report)
        print_row(
            words[0], f"{run.seconds:.0f}", *(s for test in tests for s in scores_of(test, "overall_accuracy", "kappa"))
        )


def six_bands(bench: Bench) -> None:
    """Train on one simulated six-band UAV mosaic, and map and score another."""
    model, out = bench.work / "uav.safetensors", bench.work / "uav-map"
    first, second = folders = [bench.work / f"uav-{seed}" for seed in (1, 2)]
    for seed, folder in enumerate(folders, 1):
        cropmap("simulate", "--sensor", "uav", "--size", 1536, "--seed", seed, "-o", folder)
    labels: list[Word] = ["--labels", first / "labels.tif", "--classes", first / "classes.csv"]
    contenders: list[list[Word]] = [["acmix-resnet50", "--steps", round(20 * bench.minutes)], ["ob-rf"], ["ob-svm"]]
    print_header("Network", "Training, s", "Mapping, s", "Patches", "Accuracy", "Kappa")
    for words in contenders:
        run = cropmap("train", first / "mosaic.tif", *labels, "--network", *words, "-o", model)
        mapped = cropmap("map", second / "mosaic.tif", "--model", model, "-o", out / str(words[0]))
        test = cropmap("evaluate", out / str(words[0]) / "classes.tif", "--labels", second / "labels.tif").report
        cost = (f"{run.seconds:.0f}", f"{mapped.seconds:.1f}", mapped.report.get("patches", ""))
        print_row(words[0], *cost, *scores_of(test, "overall_accuracy", "kappa"))


def points(bench: Bench) -> None:
    """Train on 12 random points of each class of Ag-Net's train split, and score on all of that and on test."""
    table, model = bench.work / "points.csv", bench.work / "points.safetensors"
    with rasterio.open(bench.agnet("train_cdl.tif")) as source:
        codes, random = source.read(1), np.random.default_rng(0)
        crops = [np.isin(codes, listed) for listed in ([1], [5], [21, 22, 23, 24, 28])]
        rows = ["x,y,crop"]
        for mask in (*crops, (codes > 0) & ~np.any(crops, 0)):
            for row, column in random.choice(np.argwhere(mask), 12, replace=False):
                rows.append("{},{},{}".format(*source.xy(row, column), codes[row, column]))
    table.write_text("\n".join(rows), encoding="utf-8")
    labels: list[Word] = ["--labels", table, "--classes", bench.agnet("classes.csv")]
    print_header("Network", "Seconds", "train accuracy", "train mIoU", "test accuracy", "test mIoU")
    for network in ("ob-rf", "ob-svm", "lite"):
        run = cropmap("train", bench.agnet("train_image.tif"), *labels, "--network", network, "-o", model)
        own = cropmap("evaluate", bench.agnet("train_image.tif"), *bench.labels("train"), "--model", model).report
        scores = (
            s for test in (own, agnet_test(bench, model)) for s in scores_of(test, "overall_accuracy", "mean_iou")
        )
        print_row(network, f"{run.seconds:.0f}", *scores)


def step(bench: Bench) -> None:
    """Time a training step, chips and augmentation included, against the bare step in PyTorch."""
    model = bench.work / "timed.safetensors"
    print_header("Network", "PyTorch, ms", "cropmap, ms", "Ratio", "With --augment paper, ms", "Ratio")
    for network, steps in (("lite", 400), ("maf-recnet", 40), ("unet", 40), ("acmix-resnet50", 20)):
        words: list[Word] = [*agnet_training(bench), "--network", network, "--steps", steps, "--precision", "fp32"]
        words += ["--balance-areas", "none", "--pretrained", "none", "-o", model]
        reports = [cropmap("train", *words).report, cropmap("train", *words, "--augment", "paper").report]
        shape = (4, 4, reports[0]["recipe"]["chip"], reports[0]["recipe"]["batch"], steps // 2)
        peer = json.loads(timed(sys.executable, ROOT / "bench/bare_step.py", network, *shape).output)
        own = [report["seconds_a_step"] for report in reports]
        print_row(
            network, f"{1000 * peer:.1f}", *(cell for s in own for cell in (f"{1000 * s:.1f}", f"{peer / s:.2f}"))
        )


def streaming(bench: Bench) -> None:
    """Measure the peak memory of training on one copy of Ag-Net's train split, and on ten and thirty."""
    print_header("Scenes", "Labelled Mpx", "Seconds", "Peak MB")
    for count in (1, 10, 30):
        scenes: list[Word] = [bench.agnet("train_image.tif")] * (count - 1)
        recipe: list[Word] = ["--network", "lite", "--steps", 100, "-o", bench.work / "timed.safetensors"]
        run = cropmap("train", *scenes, *agnet_training(bench), *recipe)
        print_row(count, f"{3.54 * count:.0f}", f"{run.seconds:.1f}", run.peak_megabytes)
