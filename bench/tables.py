#!/usr/bin/env python3
"""Compares the test error of `ringfire train`, with no flag but the label and the task, with default XGBoost's.

Each table is a folder with train.csv and test.csv. It needs pandas, scikit-learn and xgboost.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path

import pandas
import xgboost

RINGFIRE = Path(__file__).resolve().parent.parent / "bin" / "ringfire"


def ringfire_error(folder: Path, label: str, task: str) -> float:
    command = [str(RINGFIRE), "train", "--data", str(folder), "--label-col", label, "--task", task]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(result["test_rmse"] if task == "regression" else 1 - result["test_accuracy"])


def xgboost_error(folder: Path, label: str, task: str) -> float:
    rows = pandas.concat({split: pandas.read_csv(folder / f"{split}.csv") for split in ("train", "test")})
    truth = rows.pop(label)
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))
    if task == "classification":
        truth = truth.astype("category").cat.codes
    model = (xgboost.XGBRegressor if task == "regression" else xgboost.XGBClassifier)(enable_categorical=True)
    miss = model.fit(rows.loc["train"], truth.loc["train"]).predict(rows.loc["test"]) - truth.loc["test"]
    return float((miss**2).mean() ** 0.5 if task == "regression" else (miss != 0).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="FOLDER:LABEL:classification|regression")
    ratios = []
    print("| Table | Ringfire | XGBoost | Ratio | Ringfire's seconds |\n|---|---|---|---|---|")
    for table in parser.parse_args().tables:
        folder, label, task = table.rsplit(":", 2)
        began = time.monotonic()
        ours = ringfire_error(Path(folder), label, task)
        seconds = time.monotonic() - began
        theirs = xgboost_error(Path(folder), label, task)
        ratios.append(ours / theirs)
        print(f"| {Path(folder).name} | {ours:.5g} | {theirs:.5g} | {ratios[-1]:.3f} | {seconds:.0f} |", flush=True)
    print(f"Geometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
