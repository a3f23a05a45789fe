"""Prints the probabilities that tests/inference/networks_test.cpp expects, as PyTorch computes them."""

import torch
from networks import NETWORKS
from torch import Tensor


def wave(shape: torch.Size, phase: int) -> Tensor:
    index = torch.arange(shape.numel())
    return (index * index % 10007 + phase).double().sin().view(shape)


def main() -> None:
    for name, build in NETWORKS.items():
        network = build(4, 3).double()
        for key, tensor in network.state_dict().items():
            is_kernel = tensor.ndim > 1
            centre = not is_kernel and key.endswith("weight")
            spread = (2 * len(tensor) / tensor.numel()) ** 0.5 if is_kernel else 0.2
            tensor.copy_(0 if "running_" in key else centre + spread * wave(tensor.shape, len(key)))
        for _ in range(100):
            network(2 * wave(torch.Size([1, 4, 64, 96]), 0))
        probabilities = network.eval()(2 * wave(torch.Size([1, 4, 64, 96]), 0)).softmax(1).flatten()[::2333]
        print(name, ", ".join(f"{value:.6f}" for value in probabilities.tolist()))


if __name__ == "__main__":
    main()
