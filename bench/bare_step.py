"""Prints the seconds of one training step in PyTorch, on a batch that is already in memory."""

import argparse
import time

import torch
from networks import ALL_NETWORKS
from torch.nn import functional as F


def seconds_a_step(name: str, bands: int, classes: int, chip: int, batch: int, steps: int, device: str) -> float:
    network = ALL_NETWORKS[name](bands, classes).to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    images = torch.randn(batch, bands, chip, chip).to(device, memory_format=torch.channels_last)
    labels = torch.randint_like(network(images)[:, 0], classes, dtype=torch.long)

    def run(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            optimiser.zero_grad()
            with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
                loss = F.cross_entropy(network(images), labels)
            loss.backward()
            optimiser.step()
        loss.item()  # waits for a GPU
        return (time.perf_counter() - start) / count

    run(2 + steps // 10)
    return run(steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=ALL_NETWORKS)
    for number in ("bands", "classes", "chip", "batch", "steps"):
        parser.add_argument(number, type=int)
    torch.set_flush_denormal(True)
    print(seconds_a_step(**vars(parser.parse_args()), device="cpu"))
