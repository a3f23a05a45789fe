"""The peer for cropmap predict: the loop that a user of PyTorch and Pillow would write, with the same weights."""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
import torch
from photo_networks import load_classifier
from PIL import Image, ImageOps
from safetensors import safe_open


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("folder", "model", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--tuned", action="store_true", help="decode at reduced size, in worker processes")
    options = parser.parse_args()
    with safe_open(options.model, "pt") as file:
        contract = json.loads(file.metadata()["cropmap"])
    network = load_classifier(options.model, contract).to(memory_format=torch.channels_last)
    size = (contract["photo_size"],) * 2
    mean, deviation = (torch.tensor([band[key] for band in contract["bands"]]) for key in ("mean", "deviation"))

    def read(path: Path) -> torch.Tensor:
        image = Image.open(path)
        if options.tuned:
            image.draft("RGB", size)
        ImageOps.exif_transpose(image, in_place=True)
        small = (image if image.mode == "RGB" else image.convert("RGB")).resize(size, Image.Resampling.BOX)
        return (torch.from_numpy(np.array(small)) - mean) / deviation

    files = sorted(options.folder.rglob("*.jpg"))
    batches = torch.utils.data.DataLoader(
        files,
        8,
        num_workers=torch.get_num_threads() if options.tuned else 0,
        collate_fn=lambda paths: torch.stack([read(path) for path in paths]),
    )
    if options.tuned:
        # Beside the workers, a team of threads would mostly wait for each other.
        torch.set_num_threads(1)
    answers = torch.cat([network(batch.permute(0, 3, 1, 2)).flatten(1).softmax(1) for batch in batches])
    with options.output.open("w", newline="") as table:
        writer = csv.writer(table)
        writer.writerow(["file", "class", "probability"])
        for path, answer in zip(files, answers, strict=True):
            writer.writerow([path, contract["legend"][int(answer.argmax())]["name"], float(answer.max())])


if __name__ == "__main__":
    main()
