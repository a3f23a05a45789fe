"""Prints the values that tests/inference/networks_test.cpp expects, as PyTorch computes them."""

import torch
from networks import ALL_NETWORKS, AcmixResNet50
from torch import Tensor, nn
from torch.nn import functional as F


def wave(shape: torch.Size, phase: int) -> Tensor:
    index = torch.arange(shape.numel())
    return (index * index % 10007 + phase).double().sin().view(shape)


def formula_network(name: str) -> nn.Module:
    network = ALL_NETWORKS[name](4, 3).double()
    for key, tensor in network.state_dict().items():
        is_kernel = tensor.ndim > 1
        centre = not is_kernel and key.endswith(("weight", "share"))
        spread = (2 * len(tensor) / tensor.numel()) ** 0.5 if is_kernel else 0.2
        strength = 0.2 if key.endswith("bn3.weight") else 1
        tensor.copy_(0 if "running_" in key else strength * (centre + spread * wave(tensor.shape, len(key))))
    return network


def loss_of(scores: Tensor, labels: Tensor) -> Tensor:
    truth, probabilities = F.one_hot(labels, 3).permute(0, 3, 1, 2), scores.softmax(1)
    dice = (2 * (probabilities * truth).sum((0, 2, 3)) + 1) / ((probabilities + truth).sum((0, 2, 3)) + 1)
    return 0.7 * F.cross_entropy(scores, labels) + 0.3 * (1 - dice.mean())


def falls_in_loss(name: str, images: Tensor) -> list[float]:
    """Adam's first step moves each weight by the sign of its gradient, and the loss then falls by their sizes."""
    network = formula_network(name)
    optimiser = torch.optim.AdamW(network.parameters(), 1e-6, weight_decay=0)
    centre = images.shape[2] // 2
    labels = (images[:, 0, centre, centre, None, None] if isinstance(network, AcmixResNet50) else images[:, 0]) > 0
    losses = []
    for _ in range(2):
        optimiser.zero_grad()
        loss = loss_of(network(images), labels.long())
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    return [losses[0], losses[0] - losses[1]]


def main() -> None:
    for name in ALL_NETWORKS:
        network = formula_network(name)
        of_patches = isinstance(network, AcmixResNet50)
        images = 2 * wave(torch.Size([8, 4, 16, 16] if of_patches else [1, 4, 64, 96]), 0)
        for _ in range(100):
            network(images)
        probabilities = network.eval()(images).softmax(1).flatten()[:: 3 if of_patches else 2333]
        print(name, "probabilities", ", ".join(f"{value:.6f}" for value in probabilities.tolist()))
        chips = images if of_patches else 2 * wave(torch.Size([2, 4, 64, 64]), 0)
        print(name, "loss and its fall", ", ".join(f"{value:.6g}" for value in falls_in_loss(name, chips)))


if __name__ == "__main__":
    main()
