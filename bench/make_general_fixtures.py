#!/usr/bin/env python3
"""Makes the fixtures of the U-Net, the transformers, the table's network and the losses, from PyTorch in fp64.

    make_general_fixtures.py nn/src/test/resources/pytorch

It needs transformers 4, whose own classes are the twins of BERT and ViT. The files are laid out as make_fixtures.py
says. GeneralCases.java states the same networks and losses.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from make_fixtures import ROWS, Method, Task, record
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from twins import Twin, UNet, images, tiny

IGNORED = 255
CLASS_WEIGHTS = torch.tensor([0.5, 2, 0, 1, 3, 0.25], dtype=torch.float64)
SMALL: dict[str, Any] = {
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "num_labels": 3,
    "hidden_dropout_prob": 0,
    "attention_probs_dropout_prob": 0,
    # The usual 0.02 would leave attention all but uniform.
    "initializer_range": 0.3,
}


class Bert(transformers.BertForSequenceClassification):  # type: ignore[misc]
    def forward(self, tokens: Tensor) -> Any:
        return super().forward(tokens, attention_mask=tokens > 0).logits


class Vit(transformers.ViTForImageClassification):  # type: ignore[misc]
    def forward(self, image: Tensor) -> Any:
        return super().forward(image).logits


class Pixels(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(3, 6, 3, stride=2, padding=1)
        self.norm = nn.GroupNorm(2, 6)
        self.down = nn.Conv2d(6, 5, 4, stride=4)
        self.head = nn.Conv2d(5, 3, 1)

    def forward(self, image: Tensor) -> Any:
        x = self.down(functional.pad(torch.tanh(self.norm(self.up(image))), (1, 0, 0, 1)))
        coarse = functional.interpolate(functional.avg_pool2d(x, 3), scale_factor=6, mode="nearest")
        return self.head(functional.interpolate(x, scale_factor=2, mode="bilinear") + coarse)


class Tokens(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(40, 6)
        self.rms = nn.RMSNorm(6, 1e-6)
        self.attention = nn.ModuleDict({f"{part}_proj": nn.Linear(6, 6) for part in ("q", "k", "v", "out")})
        self.swiglu = nn.ModuleDict({"gate": nn.Linear(6, 7), "value": nn.Linear(6, 7)})
        self.lstm = nn.LSTM(7, 6, batch_first=True)
        self.norm = nn.LayerNorm(6)
        self.head = nn.Linear(6, 3)

    def forward(self, tokens: Tensor) -> Any:
        x = self.rms(self.embedding(tokens))
        q, k, v = (self.attention[f"{part}_proj"](x).unflatten(2, (3, 2)).transpose(1, 2) for part in "qkv")
        visible = (tokens > 0)[:, None, None, :] & torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).tril()
        x = self.attention["out_proj"](
            functional.scaled_dot_product_attention(q, k, v, visible).transpose(1, 2).flatten(2)
        )
        x = self.lstm(functional.silu(self.swiglu["gate"](x)) * self.swiglu["value"](x))[0]
        return self.head(self.norm(x).softmax(2))


class TwoOutputs(nn.Module):
    """Returns the logits, and beside them each row's mean squared error as an autoencoder."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder, self.head = nn.Linear(4, 3), nn.Linear(3, 4), nn.Linear(3, 6)

    def forward(self, features: Tensor) -> Tensor:
        code = torch.tanh(self.encoder(features))
        return torch.cat([self.head(code), ((self.decoder(code) - features) ** 2).mean(1, keepdim=True)], 1)


class Fields(nn.Module):
    """Numbers of four and of two knots, and categories of four and of three ids."""

    def __init__(self) -> None:
        super().__init__()
        self.steps, self.slopes, self.missing, self.categories, self.scales = (
            nn.Parameter(torch.randn(shape) / 4) for shape in ((2, 4, 16), (2, 16), (2, 16), (7, 16), (3, 64))
        )

    def forward(self, codes: Tensor) -> Tensor:
        position, ids = codes[:, :2, None], codes[:, 2:].long()
        bins = (position - torch.arange(4)).clamp(0, 1)
        line = (2 * position / torch.tensor([[3], [1]]) - 1) * 3**0.5 * self.slopes
        piecewise = torch.einsum("rfk,fkw->rfw", bins, self.steps)
        numbers = torch.where(position < 0, self.missing, 0.3 * piecewise + line)
        return torch.cat([numbers, self.categories[ids + torch.tensor([0, 4])]], 1).flatten(1)[:, None] * self.scales


class Table(nn.Module):
    """Returns each member's logits."""

    def __init__(self) -> None:
        super().__init__()
        self.table = Fields()
        self.hidden = nn.Sequential(*(nn.Sequential(nn.Linear(n, 5), nn.ReLU(), nn.Dropout(0.2)) for n in (64, 5)))
        self.scales = nn.Parameter(torch.randn(3, 5) / 2)
        self.head = nn.Linear(5, 3)

    def forward(self, features: Tensor) -> Any:
        return self.head(self.hidden(self.table(features)) * (1 + self.scales))


def of_members(output: Tensor, labels: Tensor) -> Tensor:
    """The loss of the members' mean, with the gradient of the mean of their losses."""
    each = functional.cross_entropy(output.transpose(1, 2), labels[:, None].expand(output.shape[:2]))
    return functional.cross_entropy(output.mean(1), labels).detach() + each - each.detach()


def classes(count: int, loss: Callable[[Tensor, Tensor], Tensor]) -> Task:
    def accuracy(output: Tensor, labels: Tensor) -> Tensor:
        return (output[:, :count].argmax(1) == labels).double().mean()

    return Task(lambda: torch.randint(count, (ROWS,)), loss, accuracy)


def positions(shape: tuple[int, ...], loss: Callable[[Tensor, Tensor], Tensor]) -> Task:
    """Rows ignore very different shares of their positions, so a mean of the rows' means would be wrong."""

    def labels() -> Tensor:
        ignored = torch.rand(ROWS, *shape) < torch.linspace(0, 1, ROWS).view(-1, *[1] * len(shape))
        return torch.randint(3, (ROWS, *shape)).masked_fill(ignored, IGNORED).to(torch.uint8)

    def classes_first(output: Tensor) -> Tensor:
        return output if len(shape) == 2 else output.transpose(1, 2)

    return Task(
        labels,
        lambda output, labels: loss(classes_first(output), labels.long()),
        lambda output, labels: (classes_first(output).argmax(1) == labels)[labels != IGNORED].double().mean(),
    )


def multilabel(loss: Callable[[Tensor, Tensor], Tensor]) -> Task:
    return Task(
        lambda: torch.randint(5, (ROWS, 6)) / 4,
        lambda output, labels: loss(output, labels.double()),
        lambda output, labels: ((output > 0) == (labels > 0.5)).double().mean(),
    )


def codes(values: Tensor) -> Tensor:
    """Numbers on knots, between them and missing, and then ids."""
    numbers = values[:, :2] % torch.tensor([16, 6]) / 4 - torch.tensor([0.75, 0.25])
    return torch.cat([numbers.masked_fill(numbers < 0, -1), values[:, 2:] % torch.tensor([4, 3])], 1)


def per_position(output: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(output, labels, ignore_index=IGNORED, label_smoothing=0.1)


def weighted_with_dice(output: Tensor, labels: Tensor) -> Tensor:
    """Each image counts in the Dice loss by the sum of its pixels' class weights."""
    counted = (labels != IGNORED)[:, None]
    predicted, truth = output.softmax(1) * counted, labels[:, None] == torch.arange(3).view(3, 1, 1)
    dice = 1 - (2 * (predicted * truth).sum((2, 3)) + 1) / ((predicted + truth).sum((2, 3)) + 1)
    weights = CLASS_WEIGHTS[[0, 1, 4]]
    shares = (truth * weights.view(3, 1, 1)).sum((1, 2, 3))
    entropy = functional.cross_entropy(output, labels, weights, ignore_index=IGNORED)
    return entropy + 0.5 * (dice.mean(1) * shares).sum() / shares.sum()


def focal(output: Tensor, labels: Tensor) -> Tensor:
    entropy = functional.cross_entropy(output, labels, reduction="none")
    return (entropy * (1 - torch.exp(-entropy)) ** 2).mean()


TINY = Twin(tiny, {"features": (4,)})
PLAIN = classes(3, functional.cross_entropy)
CASES = {
    "unet": (Twin(lambda: UNet(3, 1), images(16, 32)), positions((16, 32), per_position)),
    "pixels": (Twin(Pixels, images(6, 6)), positions((6, 6), weighted_with_dice)),
    "bert": (Twin(lambda: Bert(transformers.BertConfig(vocab_size=40, **SMALL)), {"tokens": (7,)}), PLAIN),
    "vit": (Twin(lambda: Vit(transformers.ViTConfig(image_size=8, patch_size=4, **SMALL)), images(8, 8)), PLAIN),
    "tokens": (Twin(Tokens, {"tokens": (5,)}), positions((5,), per_position)),
    "table": (
        Twin(Table, {"features": (4,)}),
        Task(PLAIN.labels, of_members, lambda output, labels: PLAIN.accuracy(output.mean(1), labels), codes),
    ),
    "two-outputs": (
        Twin(TwoOutputs, {"features": (4,)}),
        classes(6, lambda output, labels: functional.cross_entropy(output[:, :6], labels) + 0.3 * output[:, 6].mean()),
    ),
    "focal": (TINY, classes(6, focal)),
    "class-weights": (TINY, classes(6, lambda output, labels: functional.cross_entropy(output, labels, CLASS_WEIGHTS))),
    "multilabel": (TINY, multilabel(functional.binary_cross_entropy_with_logits)),
    "positive-weights": (TINY, multilabel(nn.BCEWithLogitsLoss(pos_weight=CLASS_WEIGHTS))),
    "soft-labels": (TINY, multilabel(nn.CrossEntropyLoss(CLASS_WEIGHTS))),
}

if __name__ == "__main__":
    for name, (twin, task) in CASES.items():
        save_file(record(twin, Method(task=task), 5), Path(sys.argv[1]) / f"general-{name}.safetensors")
