"""Maps a scene with a cropmap model through geoai or geo-inference, and prints the seconds after the imports."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import torch
from networks import load_network
from script_map import normalised, read_contract

# Of the benchmark's scenes. Neither toolkit fills it with the mean, as the models expect.
NODATA = -9999


class Normalising(torch.nn.Module):
    """geo-inference feeds a network the stored numbers."""

    def __init__(self, network: torch.nn.Module, contract: dict[str, Any]) -> None:
        super().__init__()
        self.network = network
        for key in ("mean", "deviation"):
            self.register_buffer(key, torch.tensor([band[key] for band in contract["bands"]])[:, None, None])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network((x.float() - self.mean) / self.deviation * (x != NODATA).all(1, keepdim=True)).softmax(1)


def write_torchscript(model: Path) -> None:
    contract = read_contract(model)
    network = Normalising(load_network(model, contract), contract).eval()
    torch.jit.trace(network, torch.zeros(1, len(contract["bands"]), 256, 256)).save(model.with_suffix(".pt"))


def with_geoai(scene: Path, model: Path, out: Path, tiling: list[int] | None) -> float:
    import geoai.utils  # noqa: F401 (predict_geotiff would import it on the clock)
    from geoai.inference import predict_geotiff

    start = time.perf_counter()
    contract = read_contract(model)
    predict_geotiff(
        load_network(model, contract).to(memory_format=torch.channels_last),
        str(scene),
        str(out / "classes.tif"),
        num_classes=len(contract["legend"]),
        preprocess_fn=lambda values: normalised(values, contract) * (values != NODATA).all(0),
        postprocess_fn=lambda scores: scores.argmax(0),
        output_dtype="uint8",
        output_nodata=255,
        device="cpu",
        verbose=False,
        **({"tile_size": tiling[0], "overlap": tiling[1]} if tiling else {}),
    )
    return time.perf_counter() - start


def with_geo_inference(scene: Path, model: Path, out: Path, tiling: list[int] | None) -> float:
    from geo_inference.geo_inference import GeoInference

    start = time.perf_counter()
    classes = len(read_contract(model)["legend"])
    mapper = GeoInference(model=str(model.with_suffix(".pt")), work_dir=str(out), device="cpu", num_classes=classes)
    name = mapper(inference_input=str(scene), **({"patch_size": tiling[0]} if tiling else {}))
    (out / name).rename(out / "classes.tif")
    return time.perf_counter() - start


def main() -> None:
    toolkits = {"geoai": with_geoai, "geo-inference": with_geo_inference}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toolkit", choices=toolkits)
    for name in ("scene", "model", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--tiling", type=int, nargs=2, metavar=("TILE", "OVERLAP"), help="default: the toolkit's")
    options = parser.parse_args()
    options.out.mkdir(exist_ok=True)
    seconds = toolkits[options.toolkit](options.scene, options.model, options.out, options.tiling)
    print(f"\n{json.dumps({'seconds': seconds})}")


if __name__ == "__main__":
    main()
