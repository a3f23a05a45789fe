"""Prints the values that networks_test.cpp and classifiers_test.cpp expect, as PyTorch computes them."""

import torch
from networks import ALL_NETWORKS, AcmixResNet50
from photo_networks import BACKBONES, CanNet, PlainBackbone, RfdafNet, pooled
from torch import Tensor, nn
from torch.nn import functional as F


def wave(shape: torch.Size, phase: int) -> Tensor:
    index = torch.arange(shape.numel())
    return (index * index % 10007 + phase).double().sin().view(shape)


def with_formula_weights(network: nn.Module) -> nn.Module:
    network = network.double()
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
    network = with_formula_weights(ALL_NETWORKS[name](4, 3))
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


def print_values(name: str, values: Tensor) -> None:
    print(name, ", ".join(f"{value:.6g}" for value in values.flatten().tolist()), flush=True)


@torch.no_grad()
def fitted(network: nn.Module, images: Tensor) -> nn.Module:
    has_norms = any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules())
    for _ in range(60 if has_norms else 0):
        network(images)
    return network.eval()


def print_classifiers() -> None:
    images = 2 * wave(torch.Size([2, 3, 96, 96]), 0)
    for backbone in BACKBONES:
        own = 2 * wave(torch.Size([2, 3, 224, 224]), 0) if "swin" in backbone else images
        print_values(backbone, fitted(with_formula_weights(PlainBackbone(3, 3, backbone)), own)(own).softmax(1))
    for build in (CanNet, RfdafNet):
        network = fitted(with_formula_weights(build(3, 3)), images)
        print_values(build.__name__, network(images).softmax(1))
        if isinstance(network, RfdafNet):
            fused = network.fused(images[:1])
            (gradient,) = torch.autograd.grad(network.head(pooled(fused))[0, 2].sum(), fused)
            heat = (pooled(gradient) * fused).sum(1).relu()
            print_values("Grad-CAM", (heat / heat.max()).flatten()[::17])
        loss = F.cross_entropy(network.train()(images).flatten(1), (images[:, 0, 48, 48] > 0).long())
        loss = loss + (network.penalty() if isinstance(network, CanNet) else 0)
        loss.backward()
        sizes = sum(tensor.grad.abs().sum() for tensor in network.parameters())
        print_values("loss, and the sum of the gradients' sizes", torch.stack([loss, sizes]))


def main() -> None:
    for name in ALL_NETWORKS:
        network = with_formula_weights(ALL_NETWORKS[name](4, 3))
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
    print_classifiers()
