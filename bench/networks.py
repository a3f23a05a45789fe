"""cropmap's networks as plain PyTorch modules, written from the papers' formulas with no folding.

They load cropmap's model files by parameter name, so they are both the speed peer and an independent check.
"""

import math
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class ConvNorm(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__(inputs, outputs, kernel, stride, dilation * ((kernel - 1) // 2), dilation, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(super().forward(x))


class UpConv(nn.ConvTranspose2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 2, 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(self.norm(super().forward(x)))


def resize_like(x: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(x, like.shape[2:], mode="bilinear")


class CoordinateAttention(nn.Module):
    def __init__(self, channels: int, reduction: int = 32, activate: Callable[[Tensor], Tensor] = F.hardswish) -> None:
        super().__init__()
        self.activate = activate
        hidden = max(8, channels // reduction)
        self.squeeze = ConvNorm(channels, hidden, 1)
        self.rows = nn.Conv2d(hidden, channels, 1)
        self.columns = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        strip = torch.cat([x.mean(3, keepdim=True), x.mean(2, keepdim=True).transpose(2, 3)], 2)
        rows, columns = self.activate(self.squeeze(strip)).split(x.shape[2:], 2)
        return x * self.rows(rows).sigmoid() * self.columns(columns).sigmoid().transpose(2, 3)


class ExternalAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query = nn.Conv2d(channels, channels, 1, bias=False)
        self.key = nn.Conv2d(channels, 64, 1, bias=False)
        self.value = nn.Conv2d(64, channels, 1, bias=False)
        self.project = ConvNorm(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        scores = self.key(self.query(x))
        weights = scores.flatten(2).softmax(2).view(scores.shape)
        weights = weights / (1e-9 + weights.sum(1, keepdim=True))
        return F.relu_(x + self.project(self.value(weights)))


class PyramidSplitAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        part = channels // 4
        self.pyramid = nn.ModuleDict(
            {f"k{k}": nn.Conv2d(part, part, k, padding=k // 2, groups=part, bias=False) for k in (3, 5, 7)}
        )
        self.pyramid["norm"] = nn.BatchNorm2d(channels)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        *parts, untouched = x.chunk(4, 1)
        filtered = [self.pyramid[f"k{k}"](part) for k, part in zip((3, 5, 7), parts, strict=True)]
        features = self.pyramid["norm"](F.relu_(torch.cat([*filtered, untouched], 1)))
        return x * self.mix(features.mean((2, 3), keepdim=True)).sigmoid()


class ChannelAttention(nn.Conv1d):
    def __init__(self, channels: int) -> None:
        kernel = max(3, int((math.log2(channels) + 1) / 2) | 1)
        super().__init__(1, 1, kernel, padding=kernel // 2, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return x * super().forward(x.mean((2, 3))[:, None])[:, 0, :, None, None].sigmoid()


class HybridAttention(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.coordinate = CoordinateAttention(channels)
        self.external = ExternalAttention(channels)
        self.split = PyramidSplitAttention(channels)
        self.channel = ChannelAttention(channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.channel(self.split(self.external(self.coordinate(x))))


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        shortcut = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*(shortcut if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(self.bn2(self.conv2(F.relu_(self.bn1(self.conv1(x))))) + self.downsample(x))


class GatedSkip(nn.Module):
    def __init__(self, channels: int, guide_channels: int) -> None:
        super().__init__()
        self.guide = nn.Conv2d(guide_channels, channels // 2, 1, bias=False)
        self.skip = nn.Conv2d(channels, channels // 2, 1)
        self.score = nn.Conv2d(channels // 2, 1, 1)
        self.channel = ChannelAttention(channels)

    def forward(self, x: Tensor, guide: Tensor) -> Tensor:
        return self.channel(x * self.score(F.relu_(self.skip(x) + self.guide(resize_like(guide, x)))).sigmoid())


class DecoderStage(nn.Module):
    def __init__(self, inputs: int, skip_channels: int, outputs: int, without: Collection[str]) -> None:
        super().__init__()
        self.gate = None if "skip-gates" in without else GatedSkip(skip_channels, inputs)
        self.up = UpConv(inputs, outputs)
        self.conv1 = ConvNorm(outputs + skip_channels, outputs, 3)
        self.conv2 = ConvNorm(outputs, outputs, 3)
        self.attention = nn.Identity() if "decoder-attention" in without else HybridAttention(outputs)

    def forward(self, x: Tensor, skip: Tensor) -> Tensor:
        x = torch.cat([self.up(x), self.gate(skip, x) if self.gate else skip], 1)
        return self.attention(F.relu_(self.conv2(F.relu_(self.conv1(x)))))


class Preprocessing(nn.Module):
    def __init__(self, bands: int) -> None:
        super().__init__()
        self.reduce = ConvNorm(bands, 32, 3, stride=2)
        self.dilated = ConvNorm(32, 64, 3, dilation=2)
        self.mix = ConvNorm(64, 64, 1)
        self.coordinate = CoordinateAttention(64)
        self.channel = ChannelAttention(64)

    def forward(self, x: Tensor) -> Tensor:
        for layer in (self.reduce, self.dilated, self.mix):
            x = F.relu_(layer(x))
        return self.channel(self.coordinate(x))


def resnet_stem(bands: int) -> dict[str, nn.Module]:
    return {"conv1": nn.Conv2d(bands, 64, 7, 2, 3, bias=False), "bn1": nn.BatchNorm2d(64)}


class MafRecNet(nn.Module):
    def __init__(self, bands: int, classes: int, without: Collection[str] = ()) -> None:
        super().__init__()
        self.preprocessing = None if "preprocessing" in without else Preprocessing(bands)
        self.encoder = nn.ModuleDict({} if self.preprocessing else resnet_stem(bands))
        for stage, (a, b) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)]):
            self.encoder[f"layer{stage + 1}"] = nn.Sequential(BasicBlock(a, b, b // a), BasicBlock(b, b, 1))
        attention = nn.Identity if "encoder-attention" in without else HybridAttention
        self.attention = nn.ModuleList(attention(width) for width in (64, 128, 256, 512))
        self.bridge = ConvNorm(512, 256, 3)
        self.decoder = nn.ModuleList(
            DecoderStage(*widths, without) for widths in [(256, 256, 128), (128, 128, 128), (128, 64, 64), (64, 64, 32)]
        )
        self.up = UpConv(32, 32)
        self.head = nn.Conv2d(32, classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        skips = [self.preprocessing(x) if self.preprocessing else F.relu_(self.encoder.bn1(self.encoder.conv1(x)))]
        x = F.max_pool2d(skips[0], 3, 2, 1)
        for index, attention in enumerate(self.attention):
            x = attention(self.encoder[f"layer{index + 1}"](x))
            skips.append(x)
        x = F.relu_(self.bridge(skips.pop()))
        for stage in self.decoder:
            x = stage(x, skips.pop())
        return self.head(self.up(x))


class Lite(nn.Module):
    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.stem = ConvNorm(bands, 16, 1)
        self.down = nn.ModuleList([ConvNorm(16, 32, 2, 2), ConvNorm(32, 32, 3, 2), ConvNorm(32, 64, 3, 2)])
        self.refine = nn.ModuleList([ConvNorm(32, 32, 3), ConvNorm(64, 64, 3)])
        self.lateral = nn.ModuleList(nn.Conv2d(a, b, 1, bias=False) for a, b in [(32, 16), (32, 32), (64, 32)])
        self.merge = nn.ModuleList(ConvNorm(width, width, 1) for width in (16, 32, 32))
        self.head = nn.Conv2d(16, classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        levels = [F.relu_(self.stem(x))]
        for level, down in enumerate(self.down):
            x = F.relu_(down(levels[-1]))
            levels.append(F.relu_(x + self.refine[level - 1](x)) if level else x)
        x = levels.pop()
        for level in (2, 1, 0):
            x = F.relu_(self.merge[level](levels[level] + resize_like(self.lateral[level](x), levels[level])))
        return self.head(x)


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1, bias=False), nn.BatchNorm2d(4 * width)
        shortcut = [nn.Conv2d(inputs, 4 * width, 1, stride, bias=False), nn.BatchNorm2d(4 * width)]
        self.downsample = nn.Sequential(*(shortcut if inputs != 4 * width else []))

    def forward(self, x: Tensor) -> Tensor:
        inner = F.relu_(self.bn2(self.conv2(F.relu_(self.bn1(self.conv1(x))))))
        return F.relu_(self.bn3(self.conv3(inner)) + self.downsample(x))


class ACmix(nn.Module):
    """Every pixel is scored against every other, and those beyond its 7 x 7 window are masked."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.width = channels // 32
        self.qkv = nn.Conv2d(channels, 24 * self.width, 1)
        self.position = nn.Linear(2, self.width, bias=False)
        self.shifts = nn.Linear(24, 9, bias=False)
        self.filters = nn.Conv2d(9 * self.width, 8 * self.width, 3, padding=1, groups=self.width, bias=False)
        self.convolution_share = nn.Parameter(torch.tensor([0.6]))
        self.attention_share = nn.Parameter(torch.tensor([0.4]))
        self.project = ConvNorm(8 * self.width, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        batch, _, side, _ = x.shape
        heads = self.qkv(x).reshape(batch, 24, self.width, side * side).transpose(2, 3)
        queries, keys, values = heads.chunk(3, 1)
        pixels = torch.cartesian_prod(*[torch.arange(side, dtype=x.dtype, device=x.device)] * 2).flip(1)
        positions = self.position(2 * pixels / max(1, side - 1) - 1)
        scores = queries @ (keys - positions).mT + (queries * positions).sum(3, keepdim=True)
        far = (pixels[:, None] - pixels).abs().amax(2) > 3
        attended = (scores / self.width**0.5).masked_fill(far, -math.inf).softmax(3) @ values
        shifted = self.shifts(heads.permute(0, 3, 2, 1)).transpose(2, 3).reshape(batch, -1, side, side)
        mixed = self.convolution_share * self.filters(shifted)
        return F.relu_(x + self.project(mixed + self.attention_share * attended.mT.reshape(mixed.shape)))


class AcmixResNet50(nn.Module):
    def __init__(self, bands: int, classes: int, without: Collection[str] = ()) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict(resnet_stem(bands))
        for stage, (inputs, width, count) in enumerate([(64, 64, 3), (256, 128, 4), (512, 256, 6), (1024, 512, 3)]):
            later = (Bottleneck(4 * width, width, 1) for _ in range(count - 1))
            self.encoder[f"layer{stage + 1}"] = nn.Sequential(Bottleneck(inputs, width, 2 if stage else 1), *later)
        widths = (256, 512, 1024, 2048)
        self.acmix = nn.ModuleList(ACmix(width) for width in widths[:3] if "acmix" not in without)
        self.coordinate = nn.ModuleList(
            CoordinateAttention(w, 16) for w in widths if "coordinate-attention" not in without
        )
        self.head = nn.Conv2d(2048, classes, 1)

    def forward(self, x: Tensor) -> Tensor:
        while x.shape[2] < 32:
            x = F.interpolate(x, scale_factor=2, mode="bilinear")
        x = F.max_pool2d(F.relu_(self.encoder.bn1(self.encoder.conv1(x))), 3, 2, 1)
        for stage in range(4):
            x = self.encoder[f"layer{stage + 1}"](x)
            for modules in (self.acmix, self.coordinate):
                x = modules[stage](x) if stage < len(modules) else x
        return self.head(x.mean((2, 3), keepdim=True))


Builder = Callable[[int, int], nn.Module]
# Those that the mapping benchmarks run.
NETWORKS: dict[str, Builder] = {"lite": Lite, "maf-recnet": MafRecNet}
ALL_NETWORKS: dict[str, Builder] = NETWORKS | {
    "ma-recnet": partial(MafRecNet, without=["skip-gates"]),
    "m-recnet": partial(MafRecNet, without=["skip-gates", "decoder-attention"]),
    "unet": partial(MafRecNet, without=["preprocessing", "encoder-attention", "skip-gates", "decoder-attention"]),
    "acmix-resnet50": AcmixResNet50,
    "resnet50": partial(AcmixResNet50, without=["acmix", "coordinate-attention"]),
}


def load_network(model: Path, contract: dict[str, Any]) -> nn.Module:
    # The GPU peer imports this file on machines that have only PyTorch.
    from safetensors.torch import load_file

    network = ALL_NETWORKS[contract["network"]["name"]](len(contract["bands"]), len(contract["legend"]))
    network.load_state_dict(load_file(model))
    return network.eval()
