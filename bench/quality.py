"""Benchmarks of how right the maps are."""

import numpy as np
import rasterio
from harness import Bench, Word, area_ratios, cropmap, print_header, print_row, read_classes, write_raster
from matplotlib import pyplot
from networks import NETWORKS


def accuracy(bench: Bench) -> None:
    """Train each network on Ag-Net's train split and score it on test."""
    print_header(
        "Network",
        "Backbone",
        "Precision",
        "Steps",
        "Seconds",
        "val mIoU",
        "test mIoU",
        "test accuracy",
        "Mapped / true",
    )
    for network in NETWORKS:
        run = bench.train(network)
        trained = run.report
        test = cropmap(
            "evaluate", bench.agnet("test_image.tif"), "--model", bench.model(network), *bench.labels("test")
        )
        scores = (trained["validation"]["mean_iou"], test.report["mean_iou"], test.report["overall_accuracy"])
        setting = (trained[key] for key in ("pretrained", "precision", "steps"))
        print_row(
            network, *setting, f"{run.seconds:.0f}", *(f"{score:.3f}" for score in scores), area_ratios(test.report)
        )


def precision(bench: Bench) -> None:
    """Compare what each model records of int8 and half precision on val with what int8 and --tta do on test."""
    print_header(
        "Network", "Recorded for int8", "For fp16", "test mIoU in fp32", "In int8", "Areas within", "With --tta"
    )
    for network in NETWORKS:
        model = bench.model(network)
        costs = cropmap("info", model).report["precision"]
        recorded = (
            f"{-100 * costs[kind]['mean_iou_lost']:+.3f} points, {costs[kind]['area_moved']:.2%}"
            for kind in ("int8", "fp16")
        )
        test: list[Word] = [bench.agnet("test_image.tif"), "--model", model, *bench.labels("test"), "--device", "cpu"]
        exact, lower, averaged = (
            cropmap("evaluate", *test, "--precision", *more).report for more in (["fp32"], ["int8"], ["fp32", "--tta"])
        )
        moved = np.abs(np.sum(lower["confusion_matrix"], 0) / np.sum(exact["confusion_matrix"], 0) - 1).max()
        scores = [f"{report['mean_iou']:.4f}" for report in (exact, lower, averaged)]
        print_row(network, *recorded, *scores[:2], f"{moved:.2%}", scores[2])


def distillation(bench: Bench) -> None:
    """Train lite with labels for only a small part of Ag-Net's train split, with and without MAF-RecNet as teacher."""
    few, model, teacher = bench.work / "few-labels.tif", bench.work / "student.safetensors", bench.model("maf-recnet")
    with rasterio.open(bench.agnet("train_cdl.tif")) as source:
        corner = source.read(window=((0, 256), (0, 256)))
        write_raster(few, corner, transform=source.transform, crs=source.crs, nodata=source.nodata)
    labels: list[Word] = ["--labels", few, "--classes", bench.agnet("classes.csv"), "--unlabelled", "ignore"]
    materials: dict[str, list[Word]] = {
        "256² labelled pixels": labels,
        "Those and the teacher": [*labels, "--teacher", teacher],
        "The teacher alone": ["--teacher", teacher],
    }
    print_header("Learnt from", "test mIoU")
    for title, material in materials.items():
        cropmap(
            "train",
            bench.agnet("train_image.tif"),
            *material,
            "--network",
            "lite",
            "--minutes",
            bench.minutes / 5,
            "-o",
            model,
        )
        test = cropmap("evaluate", bench.agnet("test_image.tif"), "--model", model, *bench.labels("test"))
        print_row(title, f"{test.report['mean_iou']:.3f}")


def seam_ratio(classes: np.ndarray, smooth: np.ndarray, stride: int, overlap: int) -> float:
    """How often the class changes across the rows where tiles meet, over how often it does there in a smooth map."""
    below = np.arange(stride + overlap // 2, len(classes), stride)
    own, usual = (
        (image[below] != image[below - 1])[(image[below] != 255) & (image[below - 1] != 255)].sum()
        for image in (classes, smooth)
    )
    return float(own / usual)


def overlap(bench: Bench) -> None:
    """Weigh accuracy and seams against cost for each overlap, on Ag-Net's val split."""
    tile = 256
    out = bench.work / "map"
    print_header("Network", "Overlap", "Cost", "val mIoU", "Seam ratio", "Pixels unlike overlap 128")
    for network in NETWORKS:
        scene: list[Word] = [bench.agnet("val_image.tif"), "--model", bench.model(network), "--tile", tile]
        maps, scores = {}, {}
        for pixels in (0, 8, 16, 32, 64, 128):
            cropmap("map", *scene, "--overlap", pixels, "--min-area", 0, "-o", out)
            maps[pixels] = read_classes(out)
            scores[pixels] = cropmap("evaluate", out / "classes.tif", *bench.labels("val")).report["mean_iou"]
        for pixels, classes in maps.items():
            cost = (tile / (tile - pixels)) ** 2
            seams = seam_ratio(classes, maps[128], tile - pixels, pixels)
            unlike = (classes != maps[128])[classes != 255].mean()
            print_row(network, pixels, f"{cost:.2f}", f"{scores[pixels]:.4f}", f"{seams:.2f}", f"{unlike:.2%}")


DENMARK_LEGEND = """value,name,color,labels
0,background,#bdbdbd,
1,spring cereals,#e6b422,1|2|3|4
2,winter cereals,#a8642a,10|11|14|15|16
3,maize,#d9480f,5|216
4,grass,#4c9f38,250|251|252|255|260|263|264|267|268|276
5,other crops,#7b5ea7,*
"""


def parcels(bench: Bench) -> None:
    """Train on the Denmark parcels from their shapefile, map the scene and draw it beside the imagery."""
    image = bench.data / "denmark-s2-parcels/RGB_small.tif"
    legend, model, out = (bench.work / name for name in ("denmark.csv", "denmark.safetensors", "denmark"))
    legend.write_text(DENMARK_LEGEND, encoding="utf-8")
    scene: list[Word] = [image, "--bands", "blue,green,red"]
    labels: list[Word] = ["--labels", image.with_name("marker2016_small.shp"), "--unlabelled", "background"]
    recipe: list[Word] = ["--classes", legend, "--network", "lite", "--minutes", bench.minutes / 5]
    held_out = cropmap("train", *scene, *labels, *recipe, "-o", model).report["validation"]
    mapped = cropmap("map", *scene, "--model", model, "-o", out).report
    whole = cropmap("evaluate", out / "classes.tif", *labels).report

    print_header("Ground", "Pixels", "Accuracy", "mIoU")
    for name, scores in (("held-out regions", held_out), ("whole scene, mostly trained on", whole)):
        print_row(name, scores["pixels"], f"{scores['overall_accuracy']:.3f}", f"{scores['mean_iou']:.3f}")
    with rasterio.open(image) as source, rasterio.open(out / "classes.tif") as classes:
        colours = source.read([3, 2, 1]).transpose(1, 2, 0)
        palette = np.array([classes.colormap(1)[value][:3] for value in range(256)]) / 255
        picture = np.hstack([(colours / np.percentile(colours, 99)).clip(0, 1), palette[classes.read(1)]])
    pyplot.imsave(bench.work / "denmark.png", picture)
    print(f"\n{mapped['polygons']} polygons in {out / 'fields.gpkg'}; the picture is {bench.work / 'denmark.png'}")
