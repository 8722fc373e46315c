"""Times one Python baseline on one single-tree job, and prints the median time in seconds.

`src/single_tree.rs` calls it with `key=value` arguments. With `synthetic=PATH`, it writes the
synthetic data set instead.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmark_utils import (
    Options,
    Workload,
    is_classification,
    load_matrix,
    measure_median_seconds,
    parse_options,
    to_named_columns,
)


def make_tree(options: Options) -> Any:
    tree_class = DecisionTreeClassifier if is_classification(options) else DecisionTreeRegressor
    tree = tree_class(max_depth=int(options["depth"]) if "depth" in options else None)
    return tree.set_params(criterion=options.get("criterion", tree.criterion))


def prepare_scikit_learn(options: Options) -> Workload:
    x, y = load_matrix(options)
    is_weighted = options.get("weighted") == "true"
    weights = 0.5 + np.arange(len(y)) * 7919 % 1000 / 1000 if is_weighted else None
    return lambda: make_tree(options).fit(x, y, weights)


def prepare_grid_search(options: Options) -> Workload:
    x, y = load_matrix(options)
    grid = {
        "max_depth": [3, 5, 7, 10, None],
        "min_samples_split": [2, 5, 10],
        "min_samples_leaf": [1, 2, 4],
    }
    search = GridSearchCV(make_tree(options), grid, cv=5, n_jobs=int(options["threads"]))
    # A small search starts the worker processes before the measurement.
    GridSearchCV(make_tree(options), {"max_depth": [1, 2]}, n_jobs=search.n_jobs).fit(x, y)
    return lambda: search.fit(x, y)


def prepare_ydf(options: Options) -> Workload:
    import ydf

    ydf.verbose(0)
    x, y = load_matrix(options)
    columns = to_named_columns(x) | {"y": y}
    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if is_classification(options) else ydf.Task.REGRESSION,
        # YDF's max_depth includes the level of the leaves.
        max_depth=int(options.get("depth", 999)) + 1,
        min_examples=1,
        validation_ratio=0.0,
        num_threads=int(options["threads"]),
    )
    return lambda: learner.train(columns)


def prepare_read_csv(options: Options) -> Workload:
    return lambda: pd.read_csv(options["file"])


def write_synthetic_csv(path: str) -> None:
    x, y = make_classification(500_000, 28, n_informative=14, flip_y=0.05, random_state=0)
    pd.DataFrame(x.astype(np.float32)).add_prefix("x").assign(y=y).to_csv(path, index=False)


def main() -> None:
    options = parse_options()
    if "synthetic" in options:
        write_synthetic_csv(options["synthetic"])
        return
    prepare_workload = {
        "scikit-learn": prepare_scikit_learn,
        "GridSearchCV": prepare_grid_search,
        "YDF": prepare_ydf,
        "pandas": prepare_read_csv,
    }[options["baseline"]]
    print(measure_median_seconds(prepare_workload(options)))


if __name__ == "__main__":
    main()
