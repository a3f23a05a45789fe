"""The peer for cropmap_gpu_check: eager PyTorch with autocast, from tiles in host memory to classes there.

It needs only PyTorch, timm and a GPU. It does not blend, which favours it.
"""

import time

import torch
from bare_step import seconds_a_step
from networks import ALL_NETWORKS, NETWORKS
from photo_networks import CanNet, RfdafNet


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


@torch.inference_mode()
def patches_a_second(network: torch.nn.Module, shape: tuple[int, ...] = (256, 4, 16, 16)) -> float:
    patches = torch.randn(shape).pin_memory()

    def run(batches: int) -> float:
        start = time.perf_counter()
        for _ in range(batches):
            network(patches.cuda(non_blocking=True).contiguous(memory_format=torch.channels_last)).softmax(1).cpu()
        return batches * len(patches) / (time.perf_counter() - start)

    run(5)
    return run(20)


if __name__ == "__main__":
    torch.backends.cudnn.allow_tf32 = False
    for name, chip, chips in (("lite", 32, 32), ("maf-recnet", 64, 8), ("acmix-resnet50", 16, 64)):
        print(f"{name}: training: {1000 * seconds_a_step(name, 4, 3, chip, chips, 100, 'cuda'):.2f} ms a step")
        network = ALL_NETWORKS[name](4, 3).eval().cuda().to(memory_format=torch.channels_last)
        if name in NETWORKS:
            speed, batch = max((megapixels_a_second(network, batch), batch) for batch in (16, 32, 64, 128))
            print(f"{name}: {speed:.0f} Mpx/s at a batch of {batch}")
        else:
            print(f"{name}: {patches_a_second(network):.0f} patches/s")
    for build in (CanNet, RfdafNet):
        network = build(3, 3).eval().cuda().to(memory_format=torch.channels_last)
        print(f"{build.__name__}: {patches_a_second(network, (16, 3, 224, 224)):.0f} photos/s")
