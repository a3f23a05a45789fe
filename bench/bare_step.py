"""Prints the seconds of one training step in PyTorch, on a batch that is already in memory."""

import argparse
import time

import torch
from networks import ALL_NETWORKS
from torch.nn import functional as F


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=ALL_NETWORKS)
    for name in ("bands", "classes", "chip", "batch", "steps"):
        parser.add_argument(name, type=int)
    options = parser.parse_args()
    torch.set_flush_denormal(True)
    network = ALL_NETWORKS[options.network](options.bands, options.classes).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    images = torch.randn(options.batch, options.bands, options.chip, options.chip).to(memory_format=torch.channels_last)
    labels = torch.randint_like(network(images)[:, 0], options.classes, dtype=torch.long)

    def seconds_a_step(steps: int) -> float:
        start = time.perf_counter()
        for _ in range(steps):
            optimiser.zero_grad()
            F.cross_entropy(network(images), labels).backward()
            optimiser.step()
        return (time.perf_counter() - start) / steps

    seconds_a_step(2)
    print(seconds_a_step(options.steps))


if __name__ == "__main__":
    main()
