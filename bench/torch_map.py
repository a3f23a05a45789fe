"""The peer: a PyTorch and rasterio script that maps a scene with a cropmap model, as an analyst would write it.

It streams strips, skips empty tiles, batches the rest and blends them with cropmap's weights.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import rasterio
import torch
from networks import NETWORKS
from rasterio.windows import Window
from safetensors import safe_open
from torch import Tensor


def spans(length: int, tile: int, overlap: int) -> list[tuple[int, int, Tensor]]:
    """For each tile along an axis: where it is read, where its used part starts, and that part's weights."""
    margin = overlap // 8
    ramp = ((torch.arange(overlap) + 0.5 - margin) / (overlap - 2 * margin)).clamp(0, 1)
    fade = ramp * ramp * (3 - 2 * ramp)
    result = []
    for start in range(0, length - overlap, tile - overlap):
        weights = torch.ones(min(tile, length - start))
        if start > 0:
            weights[:overlap] = fade
        if start + tile < length:
            weights[tile - overlap :] = 1 - fade
        result.append((min(start, length - tile), start, weights))
    return result


@torch.inference_mode()
def map_scene(scene: Path, model: Path, out: Path, overlap: int, batch: int, layout: torch.memory_format) -> None:
    with safe_open(model, "pt") as stored:
        contract = json.loads(stored.metadata()["cropmap"])
        weights = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118 (it is no dictionary)
    values = np.array([entry["value"] for entry in contract["legend"]], np.uint8)
    network = NETWORKS[contract["network"]["name"]](len(contract["bands"]), len(values))
    network.load_state_dict(weights)
    network.eval().to(memory_format=layout)
    mean, deviation = (
        torch.tensor([b[key] for b in contract["bands"]])[:, None, None] for key in ("mean", "deviation")
    )
    tile = contract["tile"]

    out.mkdir(exist_ok=True)
    with rasterio.open(scene) as source:
        profile = source.profile | {"count": 1, "dtype": "uint8", "nodata": 255, "compress": "deflate", "zlevel": 1}
        columns = spans(source.width, tile, overlap)
        carried = torch.zeros(len(values), 0, source.width)
        with (
            rasterio.open(out / "classes.tif", "w", **profile) as classes,
            rasterio.open(out / "confidence.tif", "w", **profile) as confidence,
        ):
            for top, y, down in spans(source.height, tile, overlap):
                strip = source.read(window=Window(0, top, source.width, tile), out_dtype="float32")
                valid = (strip != source.nodata).all(0)
                image = (torch.from_numpy(strip) - mean) / deviation * torch.from_numpy(valid)
                total = torch.zeros(len(values), len(down), source.width)
                total[:, : carried.shape[1]] = carried
                filled = [span for span in columns if valid[:, span[0] : span[0] + tile].any()]
                for first in range(0, len(filled), batch):
                    group = filled[first : first + batch]
                    tiles = torch.stack([image[:, :, left : left + tile] for left, _, _ in group])
                    predictions = network(tiles.contiguous(memory_format=layout)).contiguous().softmax(1)
                    for (left, x, across), prediction in zip(group, predictions, strict=True):
                        total[:, :, x : x + len(across)] += (
                            prediction[:, y - top :, x - left :] * down[:, None] * across
                        )

                height = len(down) if y + tile >= source.height else tile - overlap
                best, winner = total[:, :height].max(0)
                carried = total[:, height:]
                seen = valid[y - top : y - top + height]
                window = Window(0, y, source.width, height)
                classes.write(np.where(seen, values[winner.numpy()], 255), 1, window=window)
                confidence.write(np.where(seen, (best * 100).round().byte().numpy(), 255), 1, window=window)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scene", "model", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--overlap", type=int, required=True)
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--layout", choices=["channels_last", "contiguous_format"], required=True)
    options = parser.parse_args()
    map_scene(options.scene, options.model, options.out, options.overlap, options.batch, getattr(torch, options.layout))


if __name__ == "__main__":
    main()
