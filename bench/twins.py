"""Ringfire's networks in PyTorch, with the same weight names: the zoo, whole or narrowed, and the tests' own."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models
from torchvision.models.resnet import BasicBlock, Bottleneck

CLASSES = 10


class Apply(nn.Module):
    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*layers)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.branch(x)
        return x + y


def named(**layers: nn.Module) -> nn.Module:
    return nn.Sequential(OrderedDict(layers))


def lenet(side: int) -> nn.Module:
    features = 16 * ((side - 12) // 4) ** 2
    layers: list[tuple[str, nn.Module]] = []
    for index, (before, after) in enumerate([(3, 6), (6, 16)], 1):
        layers += [(f"conv{index}", nn.Conv2d(before, after, 5)), (f"relu{index}", nn.ReLU())]
        layers += [(f"pool{index}", nn.MaxPool2d(2))]
    layers += [("flatten", nn.Flatten()), ("fc1", nn.Linear(features, 120)), ("relu3", nn.ReLU())]
    layers += [("fc2", nn.Linear(120, 84)), ("relu4", nn.ReLU()), ("fc3", nn.Linear(84, CLASSES))]
    return nn.Sequential(OrderedDict(layers))


def resnet9(width: int) -> nn.Module:
    def unit(before: int, after: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(before, after, 3, padding=1, bias=False), nn.BatchNorm2d(after), nn.ReLU())

    a, b, c, d = (width << stage for stage in range(4))
    layers = [unit(3, a), unit(a, b), nn.MaxPool2d(2), Residual(unit(b, b), unit(b, b)), unit(b, c), nn.MaxPool2d(2)]
    layers += [unit(c, d), nn.MaxPool2d(2), Residual(unit(d, d), unit(d, d)), nn.MaxPool2d(4), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(d, CLASSES, bias=False), Apply(lambda x: x / 8))


def resnet(depth: int, width: int = 64, classes: int = CLASSES) -> Any:
    """torchvision's. Its width is fixed at 64, so for any other its stages are asked for fewer channels."""
    if width == 64:
        return models.get_model(f"resnet{depth}", num_classes=classes)

    class Narrowed(models.ResNet):  # type: ignore[misc]
        def _make_layer(self, block: Any, planes: int, *others: Any, **options: Any) -> Any:
            if planes == 64:
                self.inplanes, self.bn1 = width, nn.BatchNorm2d(width)
                self.conv1 = nn.Conv2d(3, width, 7, stride=2, padding=3, bias=False)
            return super()._make_layer(block, planes * width // 64, *others, **options)

    net = Narrowed(Bottleneck if depth == 50 else BasicBlock, [2, 2, 2, 2] if depth == 18 else [3, 4, 6, 3])
    net.fc = nn.Linear(net.inplanes, classes)
    return net


def resnet18_cifar(width: int) -> Any:
    net = resnet(18, width)
    net.conv1, net.maxpool = nn.Conv2d(3, width, 3, padding=1, bias=False), nn.Identity()
    return net


def mobilenet(width: float = 1) -> Any:
    return models.mobilenet_v2(num_classes=CLASSES, width_mult=width)


class TwoTowers(nn.Module):
    def __init__(self, depth: int, width: int, head: str, classes: int = CLASSES) -> None:
        super().__init__()
        self.photo_tower, self.drawing_tower = resnet(depth, width), resnet(depth, width)
        pair = 2 * self.photo_tower.fc.in_features
        self.photo_tower.fc = self.drawing_tower.fc = nn.Identity()
        layers: list[nn.Module] = [nn.Linear(pair, classes)]
        if head != "linear":
            layers = [nn.Linear(pair, 1024), nn.BatchNorm1d(1024), nn.ReLU(), nn.Linear(1024, classes)]
        if head == "deep":
            layers = [nn.Dropout(), *layers[:-1], nn.Dropout(), nn.Linear(1024, 512), nn.BatchNorm1d(512)]
            layers += [nn.Sigmoid(), nn.Dropout(), nn.Linear(512, classes)]
        self.head = nn.Sequential(*layers)

    def forward(self, photo: Tensor, drawing: Tensor) -> Tensor:
        pair = [functional.normalize(self.photo_tower(photo)), functional.normalize(self.drawing_tower(drawing))]
        logits: Tensor = self.head(torch.cat(pair, 1))
        return logits


class RawBlock(nn.Module):
    def __init__(self, before: int, after: int, shift: int) -> None:
        super().__init__()

        def view(steps: slice) -> nn.Module:
            mean = [Apply(lambda x: x[:, :, steps]), nn.AdaptiveAvgPool1d(1), nn.Flatten()]
            return nn.Sequential(*mean, nn.Linear(before, before // 8, bias=False), nn.ReLU())

        self.later, self.earlier = view(slice(shift, None)), view(slice(-shift))
        self.gate = nn.Sequential(nn.Linear(before // 8, before, bias=False), nn.Sigmoid())
        first, second = nn.Conv1d(before, after, 3, padding=1), nn.Conv1d(after, after, 3, padding=1)
        self.branch = nn.Sequential(first, nn.BatchNorm1d(after), nn.LeakyReLU(0.3), second)
        self.shortcut = nn.Identity() if before == after else nn.Conv1d(before, after, 1)

    def forward(self, x: Tensor) -> Tensor:
        gate = self.gate(self.later(x) - self.earlier(x))
        return functional.max_pool1d(self.branch(x * gate[:, :, None]) + self.shortcut(x), 3)


class RawNet(nn.Module):
    SAMPLES = 59049
    SHIFTS = (2667, 889, 296, 99, 33, 11)

    def __init__(self, samples: int = SAMPLES, width: int = 128, classes: int = CLASSES) -> None:
        super().__init__()
        widths = [width] * 3 + [2 * width] * 4
        shifts = [max(1, round(shift * samples / self.SAMPLES)) for shift in self.SHIFTS]
        self.stem = nn.Sequential(nn.Conv1d(1, width, 3, stride=3), nn.BatchNorm1d(width), nn.LeakyReLU(0.3))
        self.blocks = nn.Sequential(*map(RawBlock, widths, widths[1:], shifts))
        self.before_gru = nn.Sequential(nn.BatchNorm1d(2 * width), nn.LeakyReLU(0.3))
        self.gru = nn.GRU(2 * width, 8 * width, batch_first=True)
        self.embedding = nn.Linear(8 * width, 8 * width)
        self.classifier = nn.Linear(8 * width, classes)

    def forward(self, audio: Tensor) -> Tensor:
        states, _ = self.gru(self.before_gru(self.blocks(self.stem(audio))).transpose(1, 2))
        logits: Tensor = self.classifier(10 * functional.normalize(self.embedding(states[:, -1])))
        return logits


class UNet(nn.Module):
    def __init__(self, classes: int, width: int = 32) -> None:
        super().__init__()

        def twice(before: int, after: int) -> nn.Module:
            convolutions = [nn.Conv2d(inputs, after, 3, padding=1, bias=False) for inputs in (before, after)]
            return nn.Sequential(
                *[layer for each in convolutions for layer in (each, nn.BatchNorm2d(after), nn.ReLU())]
            )

        self.down = nn.ModuleList(twice(width << level - 1 if level else 3, width << level) for level in range(5))
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width << i, width << i, 2, stride=2) for i in (3, 2, 1, 0))
        self.merge = nn.ModuleList(twice(2 * width << i, width << i) for i in (3, 2, 1, 0))
        self.head = nn.Conv2d(width, classes, 1)

    def forward(self, image: Tensor) -> Tensor:
        levels: list[Tensor] = []
        for block in self.down:
            levels.append(block(nn.functional.max_pool2d(levels[-1], 2) if levels else image))
        for up, merge in zip(self.up, self.merge, strict=True):
            below = up(levels.pop())
            levels.append(merge(torch.cat([levels.pop(), below], 1)))
        logits: Tensor = self.head(levels[0])
        return logits


def mlp(features: int, first: int, second: int) -> nn.Module:
    hidden = nn.Sequential(nn.Linear(features, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU())
    return named(hidden=hidden, head=nn.Linear(second, CLASSES))


class Smooth(nn.Module):
    """No kinks, so that fp32 stays close over several steps; it also has a gate, a shared and a frozen layer."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 5, (3, 2), stride=(2, 1), padding=(1, 0), bias=False)
        self.norm = nn.BatchNorm2d(5)
        self.twice = nn.Sequential(nn.Conv2d(5, 5, 3, padding=1, bias=False), nn.BatchNorm2d(5), nn.GELU())
        self.gate = nn.Conv2d(5, 5, 1)
        self.frozen = nn.BatchNorm2d(5).requires_grad_(False)
        self.hidden = nn.Linear(5 * 3 * 5, 7, bias=False)
        self.hidden_norm = nn.BatchNorm1d(7, eps=1e-3, momentum=0.3)
        self.head = nn.Linear(7, CLASSES)

    def forward(self, x: Tensor) -> Tensor:
        x = functional.gelu(self.norm(self.stem(x)))
        x = x - self.twice(self.twice(x))
        x = x * self.gate(functional.adaptive_avg_pool2d(x, 1))
        x = self.frozen.eval()(functional.avg_pool2d(x, 3, 2, 1))
        logits: Tensor = self.head(functional.gelu(self.hidden_norm(self.hidden(x.flatten(1)))))
        return logits


class Sequences(nn.Module):
    """Every op on sequences, both kinds of GRU, and a second input."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv1d(2, 6, 3, stride=2, padding=1), nn.LeakyReLU(0.3))
        self.gate = nn.Sequential(nn.AdaptiveAvgPool1d(1), nn.Conv1d(6, 6, 1), nn.Sigmoid())
        self.wide = nn.Sequential(nn.Conv1d(6, 9, 3, dilation=3, groups=3, bias=False), nn.BatchNorm1d(9), nn.Tanh())
        self.pools = nn.Sequential(nn.MaxPool1d(3, 2, 1), nn.AvgPool1d(3, 2, 1), nn.MaxPool1d(2), nn.AvgPool1d(2))
        self.drop = nn.Dropout(0.25)
        self.all, self.last = nn.GRU(9, 5, batch_first=True), nn.GRU(7, 7, batch_first=True)
        self.spread = nn.Sequential(nn.Linear(3, 10), nn.Unflatten(1, (2, -1)))
        length = [Apply(functional.normalize), Apply(lambda x: 4 * x)]
        self.head = nn.Sequential(*length, nn.Dropout(0.1), nn.Linear(10, CLASSES))

    def forward(self, audio: Tensor, extra: Tensor) -> Tensor:
        x = self.stem(audio)
        x = self.pools(self.wide(x * self.gate(x)))
        states = self.all(self.drop(torch.cat([x[:, :, -3:], x[:, :, :2]], 2)).mT)[0].mT
        last = self.last(torch.cat([states, self.spread(extra)], 1).mT)[0][:, -1]
        peak = functional.adaptive_max_pool1d(states, 1).flatten(1)[:, 1:-1]
        logits: Tensor = self.head(torch.cat([last, peak], 1))
        return logits


class Groups(nn.Module):
    """Every kind of group and dilation, and every way to move or repeat an image's elements."""

    def __init__(self) -> None:
        super().__init__()
        doubling = nn.Conv2d(3, 6, 3, padding=2, dilation=2, groups=3)
        self.doubled = nn.Sequential(doubling, Apply(lambda x: 9 * x), nn.ReLU6())
        self.depthwise = nn.Conv2d(6, 6, (3, 2), padding=1, groups=6)
        halving = nn.Conv2d(6, 10, 2, stride=(2, 1), dilation=(1, 3), groups=2)
        self.halves = nn.Sequential(halving, Apply(functional.normalize))
        self.shuffled = nn.Sequential(Apply(lambda x: x.reshape(-1, 4, 15, 7)), nn.Dropout(0.3))
        self.head = nn.Linear(35, CLASSES)
        nn.init.normal_(self.head.weight, 0, 0.3)
        nn.init.zeros_(self.head.bias)

    def forward(self, image: Tensor) -> Tensor:
        x = self.halves(self.depthwise(self.doubled(image)))
        row = x[:, :, 1:2]
        x = (row - x[:, :, :, -1:]) * x[:, 3:4].sigmoid() + x
        x = self.shuffled(torch.cat([x, row], 2))[:, 1:].reshape(-1, 5, 9, 7)
        mean = torch.cat([x, x.tanh(), x], 3).mean((2, 3))
        logits: Tensor = self.head(torch.cat([functional.max_pool2d(x, 3).flatten(1), mean], 1))
        return logits


def tiny() -> nn.Module:
    first = [nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5), nn.Tanh()]
    return nn.Sequential(*first, nn.Linear(5, 4), nn.GELU(), nn.Linear(4, 6))


@dataclass(frozen=True)
class Twin:
    """A network, and the shape of one row of each input, in the order in which the network takes them."""

    build: Callable[[], nn.Module]
    inputs: dict[str, tuple[int, ...]]


def images(height: int, width: int, *names: str) -> dict[str, tuple[int, ...]]:
    return dict.fromkeys(names or ["image"], (3, height, width))


PHOTOS = images(33, 18)
PAIRS = images(33, 18, "photo", "drawing")

# As in TestNetworks.java.
SMALL = {
    "smooth": Twin(Smooth, images(11, 10)),
    "sequences": Twin(Sequences, {"audio": (2, 141), "extra": (3,)}),
    "groups": Twin(Groups, images(10, 9)),
    "tiny": Twin(tiny, {"features": (4,)}),
    "lenet": Twin(lambda: lenet(20), images(20, 20)),
    "resnet9": Twin(lambda: resnet9(3), images(32, 32)),
    "resnet18-cifar": Twin(lambda: resnet18_cifar(2), images(17, 19)),
    "resnet18": Twin(lambda: resnet(18, 2), PHOTOS),
    "resnet34": Twin(lambda: resnet(34, 2), PHOTOS),
    "resnet50": Twin(lambda: resnet(50, 2), PHOTOS),
    "mobilenetv2": Twin(lambda: mobilenet(0.1), PHOTOS),
    "two-towers": Twin(lambda: TwoTowers(18, 2, "linear"), PAIRS),
    "two-towers-hidden": Twin(lambda: TwoTowers(50, 2, "hidden"), PAIRS),
    "two-towers-deep": Twin(lambda: TwoTowers(50, 2, "deep"), PAIRS),
    "rawnet": Twin(lambda: RawNet(4374, 8), {"audio": (1, 4374)}),
    "mlp": Twin(lambda: mlp(11, 9, 7), {"features": (11,)}),
}

# With all their channels, on inputs that fp64 gets through in seconds.
FULL = {
    "lenet": Twin(lambda: lenet(32), images(32, 32)),
    "resnet9": Twin(lambda: resnet9(64), images(32, 32)),
    "resnet18-cifar": Twin(lambda: resnet18_cifar(64), images(32, 32)),
    "resnet18": Twin(lambda: resnet(18), images(64, 40)),
    "resnet34": Twin(lambda: resnet(34), images(64, 40)),
    "resnet50": Twin(lambda: resnet(50), images(64, 40)),
    "mobilenetv2": Twin(mobilenet, images(64, 40)),
    "rawnet": Twin(lambda: RawNet(4374), {"audio": (1, 4374)}),
    "mlp": Twin(lambda: mlp(20, 128, 64), {"features": (20,)}),
}
