"""The classifiers of photos as plain PyTorch modules on timm's backbones, written from the papers' formulas.

They load cropmap's model files by parameter name, so they are both the speed peer and an independent check.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import timm
import torch
from networks import ConvNorm, CoordinateAttention
from torch import Tensor, nn
from torch.nn import functional as F

BACKBONES = {
    "mobilenetv2": "mobilenetv2_100.ra_in1k",
    "resnet18": "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    "convnext-tiny": "convnext_tiny.fb_in1k",
    "convnext-base": "convnext_base.fb_in22k_ft_in1k",
    "swin-tiny": "swin_tiny_patch4_window7_224.ms_in1k",
    "swin-base": "swin_base_patch4_window7_224.ms_in22k_ft_in1k",
}


def pooled(x: Tensor) -> Tensor:
    return x.mean((2, 3), keepdim=True)


class Expand(nn.Conv2d):
    """Nine filters for each channel. cropmap stores them filter by filter, and PyTorch channel by channel."""

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__(channels, 9 * channels, 3, stride, 1, groups=channels, bias=False)
        self.norm = nn.BatchNorm2d(9 * channels)

    def forward(self, x: Tensor) -> Tensor:
        order = torch.arange(self.out_channels, device=x.device).view(9, -1).t().flatten()
        wide = F.conv2d(x, self.weight[order], None, self.stride, 1, groups=self.groups)
        mean, variance = self.norm.running_mean[order], self.norm.running_var[order]
        wide = F.batch_norm(wide, mean, variance, self.norm.weight[order], self.norm.bias[order], self.training)
        if self.training:
            self.norm.running_mean.data[order], self.norm.running_var.data[order] = mean, variance
        return F.pixel_shuffle(wide.relu_(), 3)


class Rfsc(nn.Module):
    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.expand = Expand(channels, stride)
        self.squeeze = nn.Conv2d(channels, 16, 1, bias=False)
        self.channels = nn.Conv2d(16, channels, 1)
        self.places = nn.Conv2d(1, 1, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        fields = self.expand(x)
        by_place = self.places(fields.mean(1, keepdim=True) * fields.amax(1, keepdim=True)).sigmoid()
        return fields * self.channels(self.squeeze(pooled(x)).relu()).sigmoid() * by_place


class Pca(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.coordinate = CoordinateAttention(width, 8, F.relu)
        self.upper = nn.Conv2d(width // 2, width // 4, 1, bias=False)
        self.lower = nn.Conv2d(width // 2, width // 4, 1, bias=False)
        self.filter = nn.Conv2d(width // 4, width, 3, padding=1)
        self.rich = nn.Conv2d(width // 4, width, 1, bias=False)
        self.cheap = nn.Conv2d(width // 4, 3 * width // 4, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        attended = self.coordinate(x)
        informative = F.group_norm(attended, 16) >= 0
        strong, weak = (attended * informative).chunk(2, 1), (attended * ~informative).chunk(2, 1)
        upper, lower = self.upper(strong[0] + weak[1]), self.lower(strong[1] + weak[0])
        both = torch.cat([self.filter(upper) + self.rich(upper), self.cheap(lower), lower], 1)
        rich, cheap = (both * pooled(both).softmax(1)).chunk(2, 1)
        return x + rich + cheap


class Kan(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(8 * inputs, outputs, 1, bias=False)
        self.base = nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """The splines come from de Boor's recursion."""
        knots, at = torch.linspace(-2.2, 2.2, 12).to(x), x.flatten(1).unsqueeze(2)
        splines = ((at >= knots[:-1]) & (at < knots[1:])).to(x)
        for order in (1, 2, 3):
            rising, falling = at - knots[: -order - 1], knots[order + 1 :] - at
            splines = (rising * splines[..., :-1] + falling * splines[..., 1:]) / (0.4 * order)
        return super().forward(splines.reshape(len(x), -1, 1, 1)) + self.base(F.silu(x))


class CanNet(nn.Module):
    def __init__(self, bands: int, classes: int, without: Collection[str] = ()) -> None:
        super().__init__()
        self.encoder = timm.create_model("resnet18", in_chans=bands, num_classes=0)
        self.rfsc = nn.ModuleDict()
        for name in () if "rfsc" in without else ("layer1", "layer2", "layer3", "layer4"):
            firsts = [block.conv1 for block in getattr(self.encoder, name)]
            self.rfsc[name] = nn.ModuleList(Rfsc(first.in_channels, first.stride[0]) for first in firsts)
            for first, rfsc in zip(firsts, self.rfsc[name], strict=True):
                first.stride, first.padding = (3, 3), (0, 0)
                first.register_forward_pre_hook(lambda _, inputs, rfsc=rfsc: rfsc(inputs[0]))
        self.pca = nn.ModuleList(nn.Identity() if "pca" in without else Pca(width) for width in (64, 128, 256, 512))
        self.hidden = nn.Identity() if "kan" in without else Kan(512, 128)
        self.head = nn.Conv2d(512, classes, 1) if "kan" in without else Kan(128, classes)

    def penalty(self) -> Tensor | int:
        return sum(1e-4 * layer.weight.abs().sum() / 8 for layer in (self.hidden, self.head) if isinstance(layer, Kan))

    def forward(self, x: Tensor) -> Tensor:
        x = self.encoder.maxpool(self.encoder.bn1(self.encoder.conv1(x)).relu_())
        for stage, pca in enumerate(self.pca):
            x = pca(getattr(self.encoder, f"layer{stage + 1}")(x))
        return self.head(self.hidden(pooled(x)))


def decouple(x: Tensor, scores: Tensor) -> tuple[Tensor, Tensor]:
    """The enhanced and the suppressed map."""
    side = x.shape[2]
    strip_of = torch.arange(side, device=x.device) * min(7, side) // side
    sizes = strip_of.bincount().tolist()
    weights = [
        torch.stack([strip.mean((1, 2)) for strip in scores[:, axis].split(sizes, 1 + axis)], 1).softmax(1)
        for axis in (0, 1)
    ]
    dimmed = [1 - 0.5 * (weight == weight.amax(1, keepdim=True)).to(x) for weight in weights]
    rows, columns = (slice(None), None, strip_of, None), (slice(None), None, None, strip_of)
    return x * (1 + weights[0][rows] + weights[1][columns]), x * dimmed[0][rows] * dimmed[1][columns]


class RfdafNet(nn.Module):
    """On MobileNetV2, with both modules."""

    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.encoder = timm.create_model("mobilenetv2_100", in_chans=bands, num_classes=0)
        self.decoupling = nn.ModuleList(ConvNorm(width, 2, 1) for width in (32, 96, 1280))
        self.fusion = nn.ModuleDict({str(depth): ConvNorm(width, 256, 1) for depth, width in enumerate((32, 96, 1280))})
        self.fusion["gate"] = nn.Conv2d(3 * 256, 3, 1)
        self.head = nn.Conv2d(256, classes, 1)

    def fused(self, x: Tensor) -> Tensor:
        encoder, blocks = self.encoder, list(self.encoder.blocks)
        depths = (
            [encoder.conv_stem, encoder.bn1, *blocks[:3]],
            blocks[3:5],
            [*blocks[5:], encoder.conv_head, encoder.bn2],
        )
        aligned = []
        for depth, layers in enumerate(depths):
            for layer in layers:
                x = layer(x)
            enhanced, x = decouple(x, self.decoupling[depth](x).relu())
            aligned.append(self.fusion[str(depth)](enhanced).relu_())
            for _ in range(depth):
                aligned[-1] = F.interpolate(aligned[-1], scale_factor=2, mode="bilinear")
        weights = self.fusion["gate"](torch.cat(aligned, 1)).sigmoid().chunk(3, 1)
        return sum(weight * one for weight, one in zip(weights, aligned, strict=True))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(pooled(self.fused(x)))


class PlainBackbone(nn.Module):
    def __init__(self, bands: int, classes: int, backbone: str) -> None:
        super().__init__()
        self.encoder = timm.create_model(BACKBONES[backbone], in_chans=bands, num_classes=0)
        self.head = nn.Conv2d(self.encoder.num_features, classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.encoder(x)[:, :, None, None])


def load_classifier(model: Path, contract: dict[str, Any]) -> nn.Module:
    from safetensors.torch import load_file

    name, classes = contract["network"]["name"], len(contract["legend"])
    if name == "plain-backbone":
        network: nn.Module = PlainBackbone(3, classes, contract["network"]["backbone"])
    else:
        without = contract["network"].get("without", [])
        network = RfdafNet(3, classes) if name == "rfdaf-net" else CanNet(3, classes, without)
    shapes = {key: tensor.shape for key, tensor in network.state_dict().items()}
    network.load_state_dict({key: tensor.view(shapes[key]) for key, tensor in load_file(model).items()})
    return network.eval()
