"""Compares treec's default models with scikit-learn's and LightGBM's, on held-out rows.

    python benches/peers/defaults.py DATA_DIRECTORY --treec target/release/treec

Each CSV file has its target last. A random quarter is held out, and the training rows keep the
file's order. The baselines' scores are cached in the work directory. The exit status is 1 if
treec scores worse than a baseline by more than the tolerance.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MIN_ROW_COUNT = 10_000
MAX_CLASS_COUNT = 20
ACCURACY_TOLERANCE = 0.005
RELATIVE_RMSE_TOLERANCE = 0.01
# Above this many rows, 100 full trees take gigabytes, so both forests get fewer trees.
MAX_ROWS_FOR_FULL_FOREST = 200_000
REDUCED_TREE_COUNT = 10


@dataclass
class Split:
    """The training and test rows of one data set, as CSV files."""

    train_path: Path
    test_path: Path
    target: str
    is_regression: bool
    row_count: int

    def get_reduced_tree_count(self, model: str) -> int | None:
        is_large_forest = model == "forest" and self.row_count > MAX_ROWS_FOR_FULL_FOREST
        return REDUCED_TREE_COUNT if is_large_forest else None


def write_split(source: Path, directory: Path, seed: int) -> Split | None:
    """Returns `None` if `source` has too few rows."""
    frame = pd.read_csv(source, dtype=str, keep_default_na=False)
    if len(frame) <= MIN_ROW_COUNT:
        return None
    # The name of a recording leaks its label.
    frame = frame.drop(columns="recording", errors="ignore")
    target = frame.columns[-1]
    is_numeric = pd.to_numeric(frame[target], errors="coerce").notna().all()
    is_regression = is_numeric and frame[target].nunique() > MAX_CLASS_COUNT
    split = Split(
        directory / "train.csv", directory / "test.csv", target, is_regression, len(frame)
    )
    if not split.test_path.exists():
        directory.mkdir(parents=True, exist_ok=True)
        is_test = np.random.default_rng(seed).permutation(len(frame)) < len(frame) // 4
        frame[~is_test].to_csv(split.train_path, index=False)
        frame[is_test].to_csv(split.test_path, index=False)
    return split


def make_baseline(model: str, split: Split) -> Any:
    task = "Regressor" if split.is_regression else "Classifier"
    if model == "boost":
        import lightgbm

        return getattr(lightgbm, f"LGBM{task}")(verbose=-1, n_jobs=1)
    from sklearn import ensemble, tree

    if model == "tree":
        return getattr(tree, f"DecisionTree{task}")(random_state=0)
    tree_count = split.get_reduced_tree_count(model) or 100
    return getattr(ensemble, f"RandomForest{task}")(tree_count, random_state=0)


def score_baseline(model: str, split: Split) -> float:
    """LightGBM takes text columns as categories, and scikit-learn as their sorted codes."""
    train = pd.read_csv(split.train_path)
    frame = pd.concat([train, pd.read_csv(split.test_path)], ignore_index=True)
    labels = frame.pop(split.target).to_numpy()
    frame.columns = [f"x{index}" for index in range(frame.shape[1])]
    for name in frame.select_dtypes(exclude="number"):
        categories = frame[name].astype("category")
        frame[name] = categories if model == "boost" else categories.cat.codes
    baseline = make_baseline(model, split).fit(frame[: len(train)], labels[: len(train)])
    predictions = baseline.predict(frame[len(train) :])
    expected = labels[len(train) :]
    if split.is_regression:
        return float(np.sqrt(np.mean((predictions - expected) ** 2)))
    return float(np.mean(predictions == expected))


def load_baseline_score(model: str, split: Split) -> float:
    cache_path = split.train_path.with_name(f"peer-{model}.txt")
    if not cache_path.exists():
        cache_path.write_text(str(score_baseline(model, split)))
    return float(cache_path.read_text())


def run_treec(treec: str, *arguments: object) -> Any:
    command = [treec, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def score_treec(treec: str, model: str, split: Split) -> float:
    model_path = split.train_path.with_name("model.json")
    options = ["--target", split.target, "--model", model]
    options += ["--task", "regress" if split.is_regression else "classify"]
    if tree_count := split.get_reduced_tree_count(model):
        options += ["--trees", str(tree_count)]
    run_treec(treec, "train", split.train_path, *options, "-o", model_path)
    scores = run_treec(treec, "eval", model_path, split.test_path)
    model_path.unlink()
    return float(scores["rmse" if split.is_regression else "accuracy"])


def is_within_tolerance(score: float, baseline_score: float, split: Split) -> bool:
    if split.is_regression:
        return score <= baseline_score * (1 + RELATIVE_RMSE_TOLERANCE)
    return score >= baseline_score - ACCURACY_TOLERANCE


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--treec", default="treec")
    parser.add_argument("--work-directory", type=Path, default=Path("target/defaults"))
    parser.add_argument("--sets", help="names without their extensions; all by default")
    parser.add_argument("--models", default="tree,forest,boost")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    models = arguments.models.split(",")
    print("| data |", " | ".join(f"{model}: treec | peer" for model in models), "|")
    print("| --- " * (1 + 2 * len(models)) + "|")
    has_failure = False
    for source in sorted(arguments.data_directory.glob("*.csv*")):
        name = source.name.partition(".")[0]
        if arguments.sets and name not in arguments.sets.split(","):
            continue
        directory = arguments.work_directory / f"{name}-{arguments.seed}"
        split = write_split(source, directory, arguments.seed)
        if split is None:
            continue
        number_format = ".5g" if split.is_regression else ".2%"
        fields = [f"{name} (RMSE)" if split.is_regression else name]
        for model in models:
            baseline_score = load_baseline_score(model, split)
            score = score_treec(arguments.treec, model, split)
            is_worse = not is_within_tolerance(score, baseline_score, split)
            has_failure |= is_worse
            fields.append(format(score, number_format) + (" (behind)" if is_worse else ""))
            fields.append(format(baseline_score, number_format))
        print("|", " | ".join(fields), "|", flush=True)
    return int(has_failure)


if __name__ == "__main__":
    sys.exit(main())
