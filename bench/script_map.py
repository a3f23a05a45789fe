"""The peer: a rasterio script that maps a scene with PyTorch or ONNX Runtime, as an analyst would write it.

It streams strips, skips empty tiles, batches the rest and blends them with cropmap's weights. It imports only the
runner that it uses.
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window
from safetensors import safe_open

Predict = Callable[[np.ndarray], np.ndarray]


def read_contract(model: Path) -> dict[str, Any]:
    with safe_open(model, "np") as stored:
        return dict(json.loads(stored.metadata()["cropmap"]))


def with_torch(model: Path, layout: str) -> Predict:
    import torch
    from networks import load_network

    memory_format = getattr(torch, layout)
    network = load_network(model, read_contract(model)).to(memory_format=memory_format)

    @torch.inference_mode()
    def predict(tiles: np.ndarray) -> np.ndarray:
        return network(torch.from_numpy(tiles).contiguous(memory_format=memory_format)).contiguous().softmax(1).numpy()

    return predict


def with_onnx(model: Path) -> Predict:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    return lambda tiles: session.run(None, {session.get_inputs()[0].name: tiles})[0]


def normalised(values: np.ndarray, contract: dict[str, Any]) -> np.ndarray:
    mean, deviation = (
        np.array([band[key] for band in contract["bands"]], "float32")[:, None, None] for key in ("mean", "deviation")
    )
    result = values - mean
    result *= 1 / deviation
    return result


def spans(length: int, tile: int, overlap: int) -> list[tuple[int, int, np.ndarray]]:
    """For each tile along an axis: where it is read, where its used part starts, and that part's weights."""
    margin = overlap // 8
    ramp = ((np.arange(overlap) + 0.5 - margin) / (overlap - 2 * margin)).clip(0, 1)
    fade = ramp * ramp * (3 - 2 * ramp)
    result = []
    for start in range(0, length - overlap, tile - overlap):
        weights = np.ones(min(tile, length - start), np.float32)
        if start > 0:
            weights[:overlap] = fade
        if start + tile < length:
            weights[tile - overlap :] = 1 - fade
        result.append((min(start, length - tile), start, weights))
    return result


def most_probable(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Several times as fast as argmax along the first axis."""
    best = probabilities.max(0)
    winner = np.zeros(best.shape, np.uint8)
    for index in range(1, len(probabilities)):
        np.maximum(winner, (probabilities[index] == best) * np.uint8(index), out=winner)
    return best, winner


def map_scene(scene: Path, contract: dict[str, Any], predict: Predict, out: Path, overlap: int, batch: int) -> None:
    values = np.array([entry["value"] for entry in contract["legend"]], np.uint8)
    tile = contract["tile"]
    out.mkdir(exist_ok=True)
    with rasterio.open(scene) as source:
        profile = source.profile | {"count": 1, "dtype": "uint8", "nodata": 255, "compress": "deflate", "zlevel": 1}
        columns = spans(source.width, tile, overlap)
        carried = np.zeros((len(values), 0, source.width), np.float32)
        with (
            rasterio.open(out / "classes.tif", "w", **profile) as classes,
            rasterio.open(out / "confidence.tif", "w", **profile) as confidence,
        ):
            for top, y, down in spans(source.height, tile, overlap):
                strip = source.read(window=Window(0, top, source.width, tile), out_dtype="float32")
                valid = (strip != (source.nodata or 0)).all(0)
                image = normalised(strip, contract)
                image *= valid
                total = np.zeros((len(values), len(down), source.width), np.float32)
                total[:, : carried.shape[1]] = carried
                filled = [span for span in columns if valid[:, span[0] : span[0] + tile].any()]
                for first in range(0, len(filled), batch):
                    group = filled[first : first + batch]
                    predictions = predict(np.stack([image[:, :, left : left + tile] for left, _, _ in group]))
                    for (left, x, across), prediction in zip(group, predictions, strict=True):
                        total[:, :, x : x + len(across)] += prediction[:, y - top :, x - left :] * (
                            down[:, None] * across
                        )

                height = len(down) if y + tile >= source.height else tile - overlap
                best, winner = most_probable(total[:, :height])
                carried = total[:, height:]
                hidden = ~valid[y - top : y - top + height] * np.uint8(255)
                window = Window(0, y, source.width, height)
                classes.write(values.take(winner) | hidden, 1, window=window)
                confidence.write((best * 100 + 0.5).astype(np.uint8) | hidden, 1, window=window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scene", "model", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--overlap", type=int, required=True)
    parser.add_argument("--batch", type=int, required=True)
    runner = parser.add_mutually_exclusive_group(required=True)
    runner.add_argument("--layout", choices=["channels_last", "contiguous_format"], help="run on PyTorch")
    runner.add_argument("--onnx", type=Path, help="run this export of the model on ONNX Runtime")
    options = parser.parse_args()
    predict = with_onnx(options.onnx) if options.onnx else with_torch(options.model, options.layout)
    map_scene(options.scene, read_contract(options.model), predict, options.out, options.overlap, options.batch)


if __name__ == "__main__":
    main()
