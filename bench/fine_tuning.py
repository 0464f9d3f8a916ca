#!/usr/bin/env python3
"""Fine-tunes and runs Hugging Face models beside PyTorch, and prints each run's figures as a line of JSON.

Run it on an idle Linux machine, with a Python that has transformers and timm.
"""

import argparse
import csv
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy
import timm
import torch
import transformers
from speed import fields

RINGFIRE = Path(__file__).resolve().parent.parent / "bin" / "ringfire"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET = "timm/resnet18.a1_in1k"
TEXT_FLAGS = {
    "same-settings": "--workers 2 --optimizer adamw --weight-decay 0 --max-length 64",
    "defaults": "--workers 2",
    "lora": "--workers 2 --lora 8",
}
CIFAR_RECORD = 1 + 3 * 32 * 32
TRAIN_IMAGES, TEST_IMAGES, SIDE, EPOCHS, BATCH, RATE = 5000, 10000, 64, 3, 32, 1e-3
EMBEDDING_BATCH = 32

Figures = dict[str, Any]


def train(*arguments: str | Path) -> Figures:
    run = fields([RINGFIRE, "train", *arguments])
    return {key: run[key] for key in ("test_accuracy", "train_seconds", "wait_seconds", "steps", "sent_bytes_per_step")}


def images(cifar: Path, scratch: Path) -> Figures:
    for source, name, count in (("data_batch_1", "train", TRAIN_IMAGES), ("test_batch", "test", TEST_IMAGES)):
        (scratch / f"{name}.bin").write_bytes((cifar / f"{source}.bin").read_bytes()[: count * CIFAR_RECORD])
    flags = f"""--pretrained {RESNET} --input-shape 3,{SIDE},{SIDE} --crop-size {SIDE} --resize stretch
        --optimizer adamw --weight-decay 0 --learning-rate {RATE} --epochs {EPOCHS} --batch-size {BATCH}"""
    ours = train("--data", scratch / "train.bin", "--test-data", scratch / "test.bin", *flags.split())
    return {"ringfire": ours, "pytorch": images_in_pytorch(scratch)}


def images_in_pytorch(folder: Path) -> Figures:
    torch.manual_seed(0)
    net: Any = timm.create_model(f"hf-hub:{RESNET}", pretrained=True, num_classes=10)
    mean, deviation = (torch.tensor(net.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))

    def read(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        records = torch.from_numpy(numpy.fromfile(folder / f"{name}.bin", numpy.uint8)).view(-1, CIFAR_RECORD)
        pixels = torch.nn.functional.interpolate(records[:, 1:].reshape(-1, 3, 32, 32) / 255, SIDE, mode="bicubic")
        return (pixels.clamp(0, 1) - mean) / deviation, records[:, 0].long()

    pixels, labels = read("train")
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(labels)).chunk(-(-len(labels) // BATCH))]
    optimizer = torch.optim.AdamW(net.parameters(), RATE, weight_decay=0, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    began = time.perf_counter()
    for rows in batches:
        optimizer.zero_grad()
        torch.autograd.backward(torch.nn.functional.cross_entropy(net(pixels[rows]), labels[rows]))
        torch.nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimizer.step()
        schedule.step()
    seconds = time.perf_counter() - began
    pixels, labels = read("test")
    with torch.no_grad():
        guesses = torch.cat([net.eval()(part).argmax(1) for part in torch.split(pixels, 250)])
    return {"test_accuracy": (guesses == labels).double().mean().item(), "train_seconds": round(seconds, 1)}


def embedding(texts: Path, scratch: Path) -> Figures:
    """Ringfire's time is the whole command's, with Spark's start. The peer's leaves out imports, and writes no file."""
    began = time.perf_counter()
    source = ["--data", str(texts), "--features-col", "text"]
    fields([RINGFIRE, "predict", "--pretrained", MINILM, *source, "--out", scratch / "vectors.parquet"])
    ours, began = time.perf_counter() - began, time.perf_counter()
    with texts.open(newline="", encoding="utf-8") as file:
        rows = [row["text"] for row in csv.DictReader(file)]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    net = transformers.AutoModel.from_pretrained(MINILM).eval()
    with torch.inference_mode():
        for start in range(0, len(rows), EMBEDDING_BATCH):
            batch = tokenizer(rows[start : start + EMBEDDING_BATCH], padding=True, truncation=True, return_tensors="pt")
            tokens = net(**batch).last_hidden_state * batch["attention_mask"][..., None]
            torch.nn.functional.normalize(tokens.sum(1))
    theirs = time.perf_counter() - began
    return {"rows": len(rows), "ringfire_seconds": round(ours, 1), "transformers_seconds": round(theirs, 1)}


def main() -> None:
    runs = [*TEXT_FLAGS, "text-peer", "images", "embedding"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="the folder of the peer scripts")
    parser.add_argument("--texts", type=Path, required=True, help="a folder with train.csv and test.csv")
    parser.add_argument("--cifar", type=Path, required=True, help="the folder of CIFAR-10's binary files")
    parser.add_argument("--only", nargs="+", choices=runs, default=runs)
    parser.add_argument("--seed", default="0", help="for both sides of the runs that fine-tune MiniLM")
    args = parser.parse_args()
    for run in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            if run == "images":
                result = images(args.cifar, Path(scratch))
            elif run == "embedding":
                result = embedding(args.texts / "train.csv", Path(scratch))
            elif run == "text-peer":
                files = (args.texts / "train.csv", args.texts / "test.csv")
                result = fields([sys.executable, args.peers / "finetune_text.py", MINILM, *files, "--seed", args.seed])
            else:
                flags = [*TEXT_FLAGS[run].split(), "--seed", args.seed]
                result = train("--data", args.texts, "--pretrained", MINILM, *flags)
        print(json.dumps({"run": run, **result}), flush=True)


if __name__ == "__main__":
    main()
