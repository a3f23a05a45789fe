"""Benchmarks on photos of leaves: accuracy on those not trained on, and the cost of predicting."""

import csv
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from harness import ROOT, Bench, Run, Word, cropmap, fastest, print_header, print_row, timed
from photo_networks import BACKBONES
from PIL import Image, ImageEnhance, ImageOps
from safetensors.torch import load_file

CLASSIFIERS = ("rfdaf-net", "plain-backbone", "cannet", "resnet18")


def model_path(bench: Bench, name: str, network: str) -> Path:
    return bench.work / f"{name}-{network}.safetensors"


def train(bench: Bench, name: str, network: str, *more: Word) -> dict[str, Any]:
    model = model_path(bench, name, network)
    run = cropmap("train", bench.data / name, "--network", network, "--minutes", 20, *more, "-o", model)
    model.with_suffix(".json").write_text(run.output)
    return run.report


def classify(bench: Bench, name: str) -> None:
    print_header("Network", "Parameters", "Seconds", "Test photos", "Accuracy", "Mean F1", "Calibration error")
    for network in CLASSIFIERS:
        trained = train(bench, name, network)
        test = cropmap("evaluate", bench.data / name, "--model", model_path(bench, name, network)).report
        scores = (f"{test[key]:.3f}" for key in ("overall_accuracy", "mean_f1", "calibration_error"))
        print_row(network, trained["parameters"], f"{trained['seconds']:.0f}", test["photos"], *scores)


def corn(bench: Bench) -> None:
    """Each classifier of photos and its plain backbone on PlantVillage's corn leaves."""
    classify(bench, "corn-plantvillage")


def rice(bench: Bench) -> None:
    """The same on rice leaves."""
    classify(bench, "rice-3class")


def cotton(bench: Bench) -> None:
    """The same on cotton leaves, over five folds."""
    print_header("Network", "Seconds", "Accuracy", "Each fold")
    for network in CLASSIFIERS:
        trained = train(bench, "cotton-6class", network, "--folds", 5)
        scores = trained["folds"]["overall_accuracy"]
        each = ", ".join(f"{score:.3f}" for score in scores["each"])
        print_row(network, f"{trained['seconds']:.0f}", f"{scores['mean']:.3f} ± {scores['deviation']:.3f}", each)


def lesions(bench: Bench) -> None:
    """Disease masks on soybean and wheat leaves, the latter split by scan."""
    print_header("Set", "Network", "Seconds", "Steps", "Lesion IoU", "Mean IoU", "Found / true lesion area")
    for network in ("lite", "maf-recnet", "unet"):
        for name, more in (("soybean-rust-seg", []), ("wheat-leaf-seg", ["--group-by", "scan"])):
            trained = train(bench, name, network, *more)
            test = cropmap("evaluate", bench.data / name, "--model", model_path(bench, name, network)).report
            lesion = test["classes"][-1]
            scores = (f"{score:.3f}" for score in (lesion["iou"], test["mean_iou"], lesion["area_ratio"]))
            print_row(name, network, f"{trained['seconds']:.0f}", trained["steps"], *scores)


def altered(image: Image.Image, kind: str, random: np.random.Generator) -> Image.Image:
    if kind == "shrunk":
        return image.reduce(2)
    if kind == "flipped":
        return image.transpose(Image.Transpose(random.integers(7)))
    if kind == "recoloured":
        return ImageEnhance.Color(ImageEnhance.Brightness(image).enhance(random.uniform(0.6, 1.3))).enhance(1.3)
    if kind == "turned":
        return image.rotate(random.uniform(0, 360), Image.Resampling.BILINEAR)
    return ImageOps.fit(image, image.size, bleed=random.uniform(0.05, 0.17))


def duplicates(bench: Bench) -> None:
    """How many made copies of real photos are found, and how many different photos are taken for copies."""
    kinds, random = ("shrunk", "flipped", "recoloured", "turned", "zoomed"), np.random.default_rng(0)
    print_header("Set", "Photos", *kinds, "Originals joined")
    for name in ("cotton-6class", "rice-3class", "corn-plantvillage", "wheat-leaf-seg"):
        folder = bench.work / "duplicates"
        shutil.rmtree(folder, ignore_errors=True)
        originals = []
        # Two made-up classes will do.
        for number, path in enumerate(sorted((bench.data / name).glob("*/*.jpg"))):
            (folder / str(number % 2)).mkdir(parents=True, exist_ok=True)
            originals.append(shutil.copyfile(path, folder / str(number % 2) / path.name))
        copies = {}
        for number, path in enumerate(originals):
            copies[str(path)] = copy = path.with_suffix(f".{kinds[number % len(kinds)]}.jpg")
            altered(Image.open(path), kinds[number % len(kinds)], random).save(copy, quality=75)
        quick: list[Word] = ["--network", "plain-backbone", "--size", 64, "--steps", 1]
        groups = cropmap("train", folder, *quick, "-o", bench.work / "unused.safetensors").report["duplicate_groups"]
        found = [path for group in groups for path in group if str(copies.get(path)) in group]
        shares = (
            f"{sum(kind in copies[path].name for path in found)} of {sum(kind in c.name for c in copies.values())}"
            for kind in kinds
        )
        joined = sum(max(0, sum(path in copies for path in group) - 1) for group in groups)
        print_row(name, len(originals), *shares, joined)


def read_answers(path: Path) -> list[tuple[str, float]]:
    with path.open(encoding="utf-8-sig") as table:
        return [(row["class"], float(row["probability"])) for row in csv.DictReader(table)]


def largest_gap(first: Path, second: Path) -> str:
    pairs = list(zip(read_answers(first), read_answers(second), strict=True))
    same = [abs(own[1] - other[1]) for own, other in pairs if own[0] == other[0]]
    return f"{len(same)} of {len(pairs)}, within {max(same):.4f}"


def pillow_loop(folder: Path, model: Path, output: Path, *more: Word) -> Run:
    return timed(sys.executable, ROOT / "bench/pillow_loop.py", folder, model, output, *more)


def backbones(bench: Bench) -> None:
    """Each backbone with timm's published weights, against timm, on real photos of the input's size."""
    folder, model = bench.work / "square", bench.work / "backbone.safetensors"
    for path in sorted((bench.data / "cotton-6class").glob("*/*.jpg"))[20:32]:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(path).resize((224, 224)).save(folder / path.parent.name / path.name)
    print_header("Backbone", "Weights", "Largest change on loading", "Same class as timm, and probability")
    for name, published in BACKBONES.items():
        still: list[Word] = ["--network", "plain-backbone", "--size", 224, "--steps", 1, "--batch", 2]
        report = cropmap("train", folder, *still, "--learning-rate", 1e-20, "--backbone", name, "-o", model).report
        change = "-"
        if report["pretrained"] != "none":
            own, theirs = load_file(model), timm.create_model(published, pretrained=True, num_classes=0)
            changes = [own[f"encoder.{key}"].flatten() - value.flatten() for key, value in theirs.named_parameters()]
            change = f"{torch.cat(changes).abs().max():.0e}"
        cropmap("predict", folder, "--model", model, "-o", bench.work / "predicted")
        pillow_loop(folder, model, bench.work / "peer.csv")
        agreement = largest_gap(bench.work / "predicted/predictions.csv", bench.work / "peer.csv")
        print_row(name, report["pretrained"], change, agreement)


def large_photos(bench: Bench, count: int) -> Path:
    """Corn leaves enlarged to 12 megapixels, with a camera's grain, which is what makes a JPEG slow to read."""
    originals, folder = bench.work / "12mp", bench.work / f"12mp-{count}"
    if not originals.exists():
        originals.mkdir()
        random = np.random.default_rng(0)
        for number, path in enumerate(sorted((bench.data / "corn-plantvillage").glob("*/*.jpg"))[::40]):
            pixels = np.array(Image.open(path).resize((4000, 3000))) + random.normal(0, 5, (3000, 4000, 1))
            Image.fromarray(pixels.clip(0, 255).astype("uint8")).save(originals / f"{number}.jpg", quality=92)
    if not folder.exists():
        folder.mkdir()
        for number in range(count):
            (folder / f"{number:05}.jpg").hardlink_to(originals / f"{number % 20}.jpg")
    return folder


def corn_model(bench: Bench, network: str) -> Path:
    path = model_path(bench, "corn-plantvillage", network)
    if not path.exists():
        train(bench, "corn-plantvillage", network)
    return path


def diagnosis(bench: Bench) -> None:
    """predict on 12-megapixel JPEGs, against a plain and a tuned loop of PyTorch and Pillow."""
    print_header("Network", "Photos", "Plain loop", "Tuned loop", "cropmap", "Ratios", "Same class as the plain loop")
    for network, count in (("rfdaf-net", 1), ("rfdaf-net", 100), ("cannet", 100)):
        folder, model = large_photos(bench, count), corn_model(bench, network)
        plain, tuned, own = fastest(
            partial(pillow_loop, folder, model, bench.work / "peer.csv"),
            partial(pillow_loop, folder, model, bench.work / "tuned.csv", "--tuned"),
            partial(cropmap, "predict", folder, "--model", model, "-o", bench.work / "predicted"),
        )
        ratios = f"{plain.seconds / own.seconds:.1f}, {tuned.seconds / own.seconds:.1f}"
        agreement = largest_gap(bench.work / "predicted/predictions.csv", bench.work / "peer.csv")
        print_row(network, count, *(f"{run.seconds:.2f} s" for run in (plain, tuned, own)), ratios, agreement)


def album(bench: Bench) -> None:
    """The time and peak memory of predict on up to 10,000 such photos."""
    model = corn_model(bench, "rfdaf-net")
    print_header("Photos", "Seconds", "Peak MB")
    for count in (100, 1000, 10_000):
        run = cropmap("predict", large_photos(bench, count), "--model", model, "-o", bench.work / "predicted")
        print_row(count, f"{run.seconds:.1f}", run.peak_megabytes)
