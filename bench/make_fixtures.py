#!/usr/bin/env python3
"""Makes the files against which the tests check Ringfire: what PyTorch computes in fp64.

    make_fixtures.py nn/src/test/resources/pytorch     those that the repository keeps
    make_fixtures.py FOLDER --narrow                   the rest of the zoo, narrowed
    make_fixtures.py FOLDER --full NAME...             zoo networks with all their channels, one step each

A network's safetensors file holds input/NAME, labels, fresh/NAME (the means of the first, second and fourth powers of a
new tensor), start/NAME (a state_dict), loss (one a step), gradient/NAME (at the first step), after1/NAME (running
statistics after it) and, unless --full, end/NAME (the final state_dict). The file "methods" has such a run of one tiny
network under the name of each way to train it, and "tables" has learning rates and crops.
TorchFixture.java and TorchMethods.java state the same settings.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from masks import replace_dropout
from safetensors.torch import save_file
from torch import Tensor, nn, optim
from torch.nn import functional
from torch.optim import lr_scheduler
from torchvision import transforms
from torchvision.models.resnet import Bottleneck
from twins import FULL, SMALL, Twin

ROWS = 16
EPOCHS = 6
DROPOUT_SEED = 7
KEPT = ["lenet", "resnet9", "resnet18-cifar", "smooth", "sequences", "groups"]
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


def sgd(net: nn.Module) -> optim.Optimizer:
    return optim.SGD(net.parameters(), 0.05, momentum=0.9, nesterov=True, weight_decay=5e-3)


def one_cycle(optimizer: optim.Optimizer) -> lr_scheduler.LRScheduler:
    """Rises over the first quarter of six steps, and then falls."""
    return lr_scheduler.LambdaLR(optimizer, lambda done: min((done + 1) / 1.5, (5 - done) / 4.5))


@dataclass(frozen=True)
class Task:
    """Labels, and the loss and the accuracy of an output against them. `codes` turns random bytes into an input
    that is not standardised."""

    labels: Callable[[], Tensor]
    loss: Callable[[Tensor, Tensor], Tensor]
    accuracy: Callable[[Tensor, Tensor], Tensor]
    codes: Callable[[Tensor], Tensor] | None = None


@dataclass(frozen=True)
class Method:
    """A way to train. `regression` is the loss against numbers; without one, labels are classes."""

    optimizer: Callable[[Any], optim.Optimizer] = sgd
    schedule: Callable[[optim.Optimizer], lr_scheduler.LRScheduler] = one_cycle
    max_norm: float | None = None
    regression: Callable[..., Tensor] | None = None
    weighted: bool = False
    frozen: tuple[str, ...] = ()
    task: Task | None = None


def grouped(kind: Callable[..., optim.Optimizer], net: Any) -> optim.Optimizer:
    """Biases have twice the rate and no decay; batch norms a decay of 0.3; and the last layer half the rate."""
    groups = [
        {"params": [net[0].weight, net[3].weight]},
        {"params": [net[3].bias], "lr": 0.1, "weight_decay": 0},
        {"params": [net[1].weight], "weight_decay": 0.3},
        {"params": [net[1].bias], "lr": 0.1, "weight_decay": 0.3},
        {"params": [net[5].weight], "lr": 0.025},
        {"params": [net[5].bias], "lr": 0.025, "weight_decay": 0},
    ]
    return kind(groups, 0.05, weight_decay=0.1)


def of(kind: Callable[..., optim.Optimizer], **options: object) -> Callable[[nn.Module], optim.Optimizer]:
    return lambda net: kind(net.parameters(), 0.05, **options)


METHODS = {
    "sgd": Method(of(optim.SGD)),
    "momentum": Method(of(optim.SGD, momentum=0.8, weight_decay=0.1)),
    "adam": Method(of(optim.Adam)),
    "adam-tuned": Method(of(optim.Adam, betas=(0.7, 0.9), eps=1e-2, weight_decay=0.1)),
    "adamw": Method(of(optim.AdamW)),
    "amsgrad": Method(of(optim.Adam, betas=(0.9, 0.3), amsgrad=True, weight_decay=1e-4)),
    "adamw-amsgrad": Method(of(optim.AdamW, betas=(0.9, 0.3), amsgrad=True, weight_decay=0.2)),
    "sgd-groups": Method(partial(grouped, partial(optim.SGD, momentum=0.9))),
    "adam-groups": Method(partial(grouped, optim.Adam)),
    "adamw-groups": Method(partial(grouped, optim.AdamW)),
    "cosine": Method(schedule=partial(lr_scheduler.CosineAnnealingLR, T_max=EPOCHS)),
    "clipped": Method(max_norm=0.05),
    "not-clipped": Method(max_norm=50),
    "weighted": Method(weighted=True),
    "weighted-clipped-adam": Method(of(optim.Adam, eps=1e-2), max_norm=0.05, weighted=True),
    "squared": Method(regression=functional.mse_loss),
    "huber": Method(regression=partial(functional.huber_loss, delta=0.7)),
    "weighted-huber": Method(regression=partial(functional.huber_loss, delta=0.7), weighted=True),
    "frozen-start": Method(of(optim.AdamW), frozen=("0", "1")),
    "frozen-middle": Method(of(optim.AdamW), frozen=("1", "3")),
}


def standardised(values: Tensor) -> Tensor:
    """Channel c has the mean 120 + 5 (c mod 3) and the deviation 60 + 10 (c mod 3)."""
    third = (torch.arange(values.shape[1]) % 3).double().view(-1, *[1] * (values.dim() - 2))
    return (values - (120 + 5 * third)) / (60 + 10 * third)


def prefixed(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor.detach().clone().contiguous() for name, tensor in tensors.items()}


def spread(net: nn.Module) -> dict[str, Tensor]:
    tensors = {name: tensor.double() for name, tensor in net.state_dict().items()}
    return {name: torch.stack([(tensor**power).mean() for power in (1, 2, 4)]) for name, tensor in tensors.items()}


def unsettle_norms(net: nn.Module) -> None:
    """Fresh norms are ones and zeros, which would hide a missing factor or term."""
    for layer in net.modules():
        if isinstance(layer, BATCH_NORMS):
            assert layer.running_mean is not None and layer.running_var is not None
            for tensor, low, high in [
                (layer.weight, 0.5, 1.5),
                (layer.bias, -0.3, 0.3),
                (layer.running_mean, -0.3, 0.3),
                (layer.running_var, 0.5, 1.5),
            ]:
                nn.init.uniform_(tensor, low, high)
        elif isinstance(layer, nn.LayerNorm | nn.GroupNorm | nn.RMSNorm):
            for tensor in layer.parameters():
                tensor.data += torch.rand_like(tensor) - 0.5
    # Sixteen bottlenecks at full strength blow gradients up, until five steps amplify fp64's rounding beyond 1e-8.
    for block in net.modules():
        if isinstance(block, Bottleneck):
            block.bn3.weight.data /= 4


def judge(method: Method, output: Tensor, labels: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """The loss, and the metrics in the order of their names: accuracy and top-3 accuracy, or MAE and RMSE."""

    def mean(values: Tensor) -> Tensor:
        return (values.reshape(ROWS, -1).double().mean(1) * weights).sum() / weights.double().sum()

    if method.task is not None:
        return method.task.loss(output, labels), method.task.accuracy(output, labels)[None]
    if method.regression is None:
        hits = [mean((output.topk(k).indices == labels[:, None]).sum(1)) for k in (1, 3)]
        return mean(functional.cross_entropy(output, labels, label_smoothing=0.1, reduction="none")), torch.stack(hits)
    errors = output - standardised(labels)
    in_units = errors / (standardised(labels.double() + 1) - standardised(labels))
    metrics = torch.stack([mean(in_units.abs()), mean(in_units**2).sqrt()])
    return mean(method.regression(output, standardised(labels), reduction="none")), metrics


def record(twin: Twin, method: Method, steps: int, with_end: bool = True) -> dict[str, Tensor]:
    """Trains on one batch, so that each step is an epoch."""
    torch.manual_seed(1)
    net = twin.build()
    tensors = prefixed("fresh", spread(net))
    unsettle_norms(net)
    inputs = {name: torch.randint(256, (ROWS, *shape), dtype=torch.uint8) for name, shape in twin.inputs.items()}
    if "tokens" in inputs:
        length = inputs["tokens"].shape[1]
        inputs["tokens"] = (1 + inputs["tokens"] % 39) * (torch.arange(length) <= torch.arange(ROWS)[:, None] % length)
    if method.task and method.task.codes:
        inputs = {name: method.task.codes(values) for name, values in inputs.items()}
    if method.task is None:
        outputs = [layer for layer in net.modules() if isinstance(layer, nn.Linear)][-1].out_features
        labels = torch.randint(outputs, (ROWS,)) if method.regression is None else 256 * torch.rand(ROWS, outputs)
    else:
        labels = method.task.labels()
    weights = (4 * torch.rand(ROWS) - 1).relu() if method.weighted else torch.ones(ROWS)
    tensors |= {"labels": labels, **prefixed("input", inputs), **prefixed("start", net.state_dict())}
    tensors |= {"weights": weights} if method.weighted else {}

    net.double()
    for name in method.frozen:
        net.get_submodule(name).requires_grad_(False).eval()
    optimizer = method.optimizer(net)
    schedule = method.schedule(optimizer)
    losses: list[Tensor] = []
    replace_dropout(net, DROPOUT_SEED, lambda: len(losses))
    rows = [
        values.long() if name == "tokens" else values.double() if values.is_floating_point() else standardised(values)
        for name, values in inputs.items()
    ]
    for step in range(steps):
        optimizer.zero_grad()
        loss, metrics = judge(method, net(*rows), labels, weights)
        torch.autograd.backward(loss)
        losses.append(loss.detach())
        if step == 0:
            tensors |= {"metrics": metrics.detach()}
            tensors |= prefixed("gradient", {name: p.grad for name, p in net.named_parameters() if p.grad is not None})
            tensors |= prefixed("after1", {name: value for name, value in net.named_buffers() if "running_" in name})
        if method.max_norm is not None:
            nn.utils.clip_grad_norm_(net.parameters(), method.max_norm)
        optimizer.step()
        schedule.step()
    return tensors | {"loss": torch.stack(losses)} | (prefixed("end", net.state_dict()) if with_end else {})


def methods() -> dict[str, Tensor]:
    """All start from the same rows and weights, which are kept once."""
    tensors = {}
    for case, method in METHODS.items():
        for name, tensor in record(SMALL["tiny"], method, 5).items():
            tensors[name if name.startswith(("input/", "start/", "fresh/")) else f"{case}/{name}"] = tensor
    return tensors


def rates(schedule: Callable[[optim.Optimizer], lr_scheduler.LRScheduler], every: int = 1) -> Tensor:
    """The factor at each step of four epochs of three, if the scheduler moves on after every so many steps."""
    optimizer = optim.SGD([torch.zeros(1)], 1.0)
    scheduler = schedule(optimizer)
    factors = []
    for step in range(1, 13):
        factors.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        if step % every == 0:
            scheduler.step()
    return torch.tensor(factors, dtype=torch.float64)


def tables() -> dict[str, Tensor]:
    torch.manual_seed(1)
    image = torch.randint(256, (2, 12, 15), dtype=torch.uint8)
    boxes = [[0, 0, 12, 15], [3, 2, 4, 5], [1, 7, 11, 3], [11, 14, 1, 1], [2, 4, 7, 6]]
    resize = partial(transforms.functional.resized_crop, size=[7, 6], antialias=False)
    crop = transforms.RandomResizedCrop(1)
    drawn = {
        f"{height}x{width}": torch.tensor(
            [crop.get_params(torch.empty(height, width), crop.scale, crop.ratio) for _ in range(20000)]
        ).double()
        for height, width in [(48, 64), (20, 200)]
    }
    return {
        "rates/cosine": rates(partial(lr_scheduler.CosineAnnealingLR, T_max=12)),
        "rates/epochs": rates(partial(lr_scheduler.MultiStepLR, milestones=[1, 3], gamma=0.1), every=3),
        "rates/steps": rates(partial(lr_scheduler.MultiStepLR, milestones=[2, 7, 7], gamma=0.5)),
        "rates/inverse": rates(partial(lr_scheduler.LambdaLR, lr_lambda=lambda done: 1 / (1 + done / 4))),
        "crop/image": image,
        "crop/boxes": torch.tensor(boxes),
        "crop/resized": torch.stack([resize(image.double(), *box) for box in boxes]),
        "crop/centre": transforms.functional.center_crop(image, [7, 6]).contiguous(),
        **prefixed("box mean", {size: sample.mean(0) for size, sample in drawn.items()}),
        **prefixed("box deviation", {size: sample.std(0) for size, sample in drawn.items()}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--narrow", action="store_true")
    parser.add_argument("--full", nargs="+", choices=FULL, default=[])
    args = parser.parse_args()
    files: dict[str, Callable[[], dict[str, Tensor]]] = {}
    small = [name for name in SMALL if name not in [*KEPT, "tiny"]] if args.narrow else []
    if not (args.narrow or args.full):
        small, files = KEPT, {"methods": methods, "tables": tables}
    files |= {name: partial(record, SMALL[name], Method(), 1 if name == "mobilenetv2" else 5) for name in small}
    files |= {f"full-{name}": partial(record, FULL[name], Method(), 1, with_end=False) for name in args.full}
    args.folder.mkdir(parents=True, exist_ok=True)
    for name, make in files.items():
        save_file(make(), args.folder / f"{name}.safetensors")


if __name__ == "__main__":
    main()
