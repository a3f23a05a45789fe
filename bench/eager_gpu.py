"""The peer for cropmap_gpu_check: eager PyTorch with autocast, from tiles in host memory to classes there.

It needs only PyTorch and a GPU. It does not blend, which favours it.
"""

import time

import torch
from networks import NETWORKS


@torch.inference_mode()
def megapixels_a_second(network: torch.nn.Module, batch: int) -> float:
    tiles = torch.randn(batch, 4, 256, 256).pin_memory()

    def run(batches: int) -> float:
        start = time.perf_counter()
        for _ in range(batches):
            with torch.autocast("cuda"):
                scores = network(tiles.cuda(non_blocking=True).contiguous(memory_format=torch.channels_last))
            scores.softmax(1).argmax(1).byte().cpu()
        return batches * tiles[:, 0].numel() / 1e6 / (time.perf_counter() - start)

    run(5)
    return run(2048 // batch)


if __name__ == "__main__":
    for name, build in NETWORKS.items():
        network = build(4, 3).eval().cuda().to(memory_format=torch.channels_last)
        speed, batch = max((megapixels_a_second(network, batch), batch) for batch in (16, 32, 64, 128))
        print(f"{name}: {speed:.0f} Mpx/s at a batch of {batch}")
