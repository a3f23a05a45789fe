"""ONNX files for the peers, and checks of cropmap's own against PyTorch."""

import json
from pathlib import Path

import numpy as np
import onnx
import rasterio
import torch
from harness import Bench, cropmap, print_header, print_row, read_classes
from networks import NETWORKS, load_network
from onnxruntime import quantization
from script_map import map_scene, normalised, read_contract, with_onnx, with_torch
from segmentation_models_pytorch import Unet


def sample_tiles(bench: Bench, model: Path, split: str) -> np.ndarray:
    with rasterio.open(bench.agnet(f"{split}_image.tif")) as source:
        values = source.read(out_dtype="float32")
        image = normalised(values, read_contract(model)) * (values != source.nodata)
    corners = [(y, x) for y in range(0, image.shape[1] - 255, 256) for x in range(0, image.shape[2] - 255, 256)]
    return np.stack([image[:, y : y + 256, x : x + 256] for y, x in corners[:: 1 + len(corners) // 32]])


def export_with_torch(network: torch.nn.Module, bands: int, path: Path) -> Path:
    example = (torch.zeros(1, bands, 256, 256),)
    torch.onnx.export(network.eval(), example, path, input_names=["image"], dynamic_axes={"image": [0]}, dynamo=False)
    return path


def peer_exports(bench: Bench, model: Path) -> list[Path]:
    """Two ways to float32 ONNX, of which the peer takes the faster."""
    contract = read_contract(model)
    network = torch.nn.Sequential(load_network(model, contract), torch.nn.Softmax(1))
    own = model.with_suffix(".cropmap.onnx")
    cropmap("export", model, "-o", own)
    return [export_with_torch(network, len(contract["bands"]), model.with_suffix(".torch.onnx")), own]


def quantised(bench: Bench, model: Path, exported: Path) -> Path:
    """ONNX Runtime's own int8 for the convolutions, in the reduced range that a processor without VNNI needs."""

    class Tiles(quantization.CalibrationDataReader):
        feeds = iter({"image": tile[None]} for tile in sample_tiles(bench, model, "train"))

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.feeds, None)

    path = model.with_suffix(".int8.onnx")
    quantization.quantize_static(
        exported,
        path,
        Tiles(),
        op_types_to_quantize=["Conv", "Relu", "MaxPool", "Resize", "Add", "Concat"],
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    return path


def export(bench: Bench) -> None:
    """Check each export against PyTorch, and map with a U-Net from segmentation_models.pytorch."""
    print_header("Network", "Largest difference in a probability")
    for name in NETWORKS:
        model, path = bench.model(name), bench.work / "exported.onnx"
        cropmap("export", model, "-o", path)
        onnx.checker.check_model(path, full_check=True)
        tiles = sample_tiles(bench, model, "test")[:3, :, :, :160].copy()
        print_row(name, f"{np.abs(with_onnx(path)(tiles) - with_torch(model, 'contiguous_format')(tiles)).max():.0e}")

    contract, scene = read_contract(model), bench.agnet("test_image.tif")
    torch.manual_seed(0)
    unet = Unet("resnet18", encoder_weights=None, in_channels=4, classes=len(contract["legend"]))
    path = export_with_torch(unet, 4, bench.work / "unet.onnx")
    keys = {"bands": "name", "mean": "mean", "std": "deviation"}
    side_file = {key: [band[own] for band in contract["bands"]] for key, own in keys.items()}
    path.with_suffix(".contract.json").write_text(json.dumps(side_file), encoding="utf-8")
    cropmap("map", scene, "--model", path, "--min-area", 0, "-o", bench.work / "map")
    contract["legend"] = [{"value": index} for index in range(len(contract["legend"]))]
    with torch.inference_mode():
        map_scene(scene, contract, lambda x: unet(torch.from_numpy(x)).softmax(1).numpy(), bench.work / "peer", 16, 1)
    own, theirs = (read_classes(bench.work / folder) for folder in ("map", "peer"))
    print(
        f"\nAn untrained U-Net's map, of {len(np.unique(own)) - 1} classes, is {(own == theirs).mean():.4%} PyTorch's."
    )
