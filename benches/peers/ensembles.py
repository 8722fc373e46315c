"""Fits or predicts with an ensemble in one Python baseline.

`src/ensembles.rs` and `src/generated.rs` call it with `key=value` arguments. It prints:

- for `job=fit`, the median fit time in seconds and the pooled score of five folds;
- for `job=batch` and `job=row`, the prediction time in seconds per row;
- for `job=build`, the time in seconds and the peak memory in bytes of a Cargo release build.
"""

import resource
import statistics
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from sklearn import ensemble

from benchmark_utils import (
    Labels,
    Matrix,
    Options,
    detach_stdout,
    is_classification,
    load_matrix,
    parse_options,
    to_named_columns,
)
from runtimes import MAX_PREDICTION_ROW_COUNT, time_batch, time_single_row
from single_tree import make_tree

FOLD_COUNT = 5


class YdfEstimator:
    """Adapts a YDF learner to scikit-learn's `fit` and `predict`."""

    def __init__(self, options: Options) -> None:
        import ydf

        ydf.verbose(0)
        self.is_classification = is_classification(options)
        common_params = {
            "label": "y",
            "task": ydf.Task.CLASSIFICATION if self.is_classification else ydf.Task.REGRESSION,
            "num_threads": int(options["threads"]),
        }
        if options["model"] == "boost":
            self.learner = ydf.GradientBoostedTreesLearner(
                num_trees=int(options["estimator_count"]),
                growing_strategy="BEST_FIRST_GLOBAL",
                max_num_nodes=31,
                max_depth=-1,
                min_examples=20,
                validation_ratio=0.0,
                **common_params,
            )
        elif options["model"] == "forest":
            self.learner = ydf.RandomForestLearner(
                num_trees=int(options["estimator_count"]),
                max_depth=1000,
                min_examples=1,
                num_candidate_attributes=int(options["max_features"]),
                winner_take_all=False,
                compute_oob_performances=False,
                **common_params,
            )
        else:
            self.learner = ydf.CartLearner(
                max_depth=1000, min_examples=1, validation_ratio=0.0, **common_params
            )

    def fit(self, x: Matrix, y: Labels) -> Self:
        self.model = self.learner.train(to_named_columns(x) | {"y": y})
        return self

    def predict(self, x: Matrix) -> Any:
        if self.is_classification:
            return self.model.predict_class(to_named_columns(x)).astype(int)
        return self.model.predict(to_named_columns(x))


def make_estimator(baseline: str, options: Options) -> Any:
    """Returns an unfitted estimator. Prediction-only baselines get scikit-learn's or LightGBM's."""
    if baseline == "YDF":
        return YdfEstimator(options)
    if options["model"] == "tree":
        return make_tree(options)
    class_suffix = "Classifier" if is_classification(options) else "Regressor"
    params = {"n_estimators": int(options["estimator_count"]), "n_jobs": int(options["threads"])}
    if options["model"] == "forest":
        return getattr(ensemble, f"RandomForest{class_suffix}")(**params, max_features="sqrt")
    if baseline == "XGBoost":
        import xgboost

        return getattr(xgboost, f"XGB{class_suffix}")(
            **params, learning_rate=0.1, grow_policy="lossguide", max_leaves=31, max_depth=0
        )
    import lightgbm

    return getattr(lightgbm, f"LGBM{class_suffix}")(
        **params, learning_rate=0.1, num_leaves=31, verbose=-1
    )


def measure_fit(options: Options) -> list[float]:
    x, y = load_matrix(options)
    fit_seconds = []
    predictions = np.zeros(len(y))
    for fold in range(FOLD_COUNT):
        is_test = np.arange(len(y)) % FOLD_COUNT == fold
        model = make_estimator(options["baseline"], options)
        x_train = x[~is_test]
        y_train = y[~is_test]
        start = time.perf_counter()
        model.fit(x_train, y_train)
        fit_seconds.append(time.perf_counter() - start)
        predictions[is_test] = model.predict(x[is_test])
    accuracy = np.mean(predictions == y)
    rmse = np.sqrt(np.mean((predictions - y) ** 2))
    return [statistics.median(fit_seconds), accuracy if is_classification(options) else rmse]


def measure_prediction(options: Options) -> list[float]:
    x, y = load_matrix(options)
    baseline = options["baseline"]
    rows = np.ascontiguousarray(x[:MAX_PREDICTION_ROW_COUNT])
    model = make_estimator(baseline, options).fit(x, y)
    with TemporaryDirectory() as directory:
        if options["job"] == "row" and baseline == "tl2cgen":
            return [time_single_row(model, rows, Path(directory)).row_seconds]
        return [time_batch(baseline, model, rows, Path(directory)) / len(rows)]


def measure_build(options: Options) -> list[float]:
    start = time.perf_counter()
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=options["directory"], check=True)
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    return [time.perf_counter() - start, peak_bytes]


def main() -> None:
    options = parse_options()
    measure_job = {"fit": measure_fit, "build": measure_build}.get(
        options["job"], measure_prediction
    )
    with detach_stdout() as output:
        print(*measure_job(options), file=output)


if __name__ == "__main__":
    main()
