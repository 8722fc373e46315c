"""Times the baselines of `cargo xtask interfaces` or, given `row_count`, generates its data.

`src/interfaces` calls it with `key=value` arguments. For each measurement it prints a line with the
case ID, the interface, the baseline and the seconds. The time of a baseline's command is the sum of
the steps of an equivalent script, excluding interpreter startup.
"""

import os
import pickle
import subprocess
import sys
import time
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TextIO

import lightgbm
import numpy as np
import pandas as pd
import tl2cgen
import treelite
from sklearn import inspection, metrics, tree
from sklearn.model_selection import GridSearchCV

from benchmark_utils import (
    Options,
    Workload,
    detach_stdout,
    load_matrix,
    measure_median_seconds,
    parse_options,
)
from ensembles import YdfEstimator, make_estimator
from pump_data import write_pump_data
from runtimes import MAX_PREDICTION_ROW_COUNT, time_batch, time_single_row

BOOSTING_ROUND_COUNT = 33
FOREST_TREE_COUNT = 10
MAX_LEAF_COUNT = 1000
EXPLAINED_ROW_COUNT = 150


class Measurement(NamedTuple):
    seconds: float
    result: Any


def measure_workload(workload: Workload) -> Measurement:
    """Runs `workload` once, and repeats it for a median if it took at most one second."""
    start = time.perf_counter()
    result = workload()
    seconds = time.perf_counter() - start
    return Measurement(seconds if seconds > 1 else measure_median_seconds(workload), result)


def time_workload(workload: Workload) -> float:
    return measure_workload(workload).seconds


@dataclass
class Suite:
    options: Options
    output: TextIO
    scratch_directory: Path
    # The keys are pairs of model kind and baseline.
    fit_cache: dict[tuple[str, str], Measurement] = field(default_factory=dict)

    def print_timing(self, case: str, interface: str, baseline: str, seconds: float) -> None:
        print(case, interface, baseline, seconds, sep="\t", file=self.output, flush=True)

    def print_timings(self, case: str, baseline: str, seconds: float, io_seconds: float) -> None:
        """Prints the library time, and the command time, which adds `io_seconds`."""
        self.print_timing(case, "library", baseline, seconds)
        self.print_timing(case, "command", baseline, seconds + io_seconds)

    @cached_property
    def training_data(self) -> tuple[Any, Any]:
        return load_matrix(self.options)

    @cached_property
    def rows(self) -> Any:
        """The features in row-major order."""
        return np.ascontiguousarray(self.training_data[0])

    @property
    def labels(self) -> Any:
        return self.training_data[1]

    @cached_property
    def read_seconds(self) -> float:
        return time_workload(lambda: pd.read_csv(self.options["file"]))

    @cached_property
    def lightgbm_model(self) -> Any:
        return self.fit_model("boost", "LightGBM").result

    @cached_property
    def small_tree(self) -> Any:
        return tree.DecisionTreeClassifier(max_leaf_nodes=MAX_LEAF_COUNT).fit(*self.training_data)

    def fit_model(self, kind: str, baseline: str) -> Measurement:
        if (kind, baseline) not in self.fit_cache:
            estimator_count = BOOSTING_ROUND_COUNT if kind == "boost" else FOREST_TREE_COUNT
            options = self.options | {"model": kind, "max_features": "4"}
            options["estimator_count"] = str(estimator_count)
            data = self.training_data
            if kind == "regression":
                options |= {"model": "tree", "task": "regress"}
                options["directory"] = options["regression_directory"]
                data = load_matrix(options)
            fit = measure_workload(lambda: make_estimator(baseline, options).fit(*data))
            self.fit_cache[kind, baseline] = fit
        return self.fit_cache[kind, baseline]

    def time_save(self, model: Any) -> float:
        path = self.scratch_directory / "model"
        if isinstance(model, YdfEstimator):
            return time_workload(lambda: path.write_bytes(model.model.serialize()))
        return time_workload(lambda: path.write_bytes(pickle.dumps(model)))

    def time_load(self, model: Any) -> float:
        path = self.scratch_directory / "model"
        path.write_bytes(pickle.dumps(model))
        return time_workload(lambda: pickle.loads(path.read_bytes()))

    def run_read(self) -> None:
        command = [sys.executable, "-c", "import pandas, sklearn.tree"]
        startup_seconds = time_workload(lambda: subprocess.check_call(command))
        self.print_timing("start", "command", "Python", startup_seconds)
        self.print_timing("read", "library", "pandas", self.read_seconds)

    def run_fit(self) -> None:
        for kind in ["tree", "regression", "forest", "boost"]:
            for baseline in ["LightGBM", "XGBoost"] if kind == "boost" else ["scikit-learn", "YDF"]:
                seconds, model = self.fit_model(kind, baseline)
                io_seconds = self.read_seconds + self.time_save(model)
                self.print_timings(f"fit-{kind}", baseline, seconds, io_seconds)
        script = Path(__file__).with_name("rpart.R")
        arguments = [f"{key}={self.options[key]}" for key in ["directory", "task"]]
        rpart_seconds = float(subprocess.check_output(["Rscript", script, *arguments]))
        self.print_timings("fit-pruned", "rpart", rpart_seconds, self.read_seconds)

    def run_tune(self) -> None:
        grid = {"max_depth": [4, 8], "min_samples_leaf": [1, 20]}
        search = GridSearchCV(tree.DecisionTreeClassifier(), grid, refit=False)
        search.set_params(n_jobs=int(self.options["threads"]))
        # A small search starts the worker processes before the measurement.
        search.fit(self.rows[:150], self.labels[:150])
        seconds = time_workload(lambda: search.fit(*self.training_data))
        self.print_timings("tune", "GridSearchCV", seconds, self.read_seconds)

    def run_predict(self) -> None:
        output_path = self.scratch_directory / "predictions.csv"
        for kind, baselines in [
            ("tree", ["scikit-learn", "onnxruntime", "YDF"]),
            ("forest", ["scikit-learn", "YDF"]),
            ("boost", ["LightGBM", "lleaves"]),
        ]:
            # Every baseline except YDF runs the model of the first baseline.
            base_model = self.fit_model(kind, baselines[0]).result
            predictions = pd.DataFrame(base_model.predict_proba(self.rows).astype(np.float32))
            write_seconds = time_workload(partial(predictions.to_csv, output_path, index=False))
            io_seconds = self.time_load(base_model) + self.read_seconds + write_seconds
            for baseline in baselines:
                model = self.fit_model(kind, baseline).result if baseline == "YDF" else base_model
                seconds = time_batch(baseline, model, self.rows, self.scratch_directory)
                self.print_timings(f"predict-{kind}", baseline, seconds, io_seconds)
        # time_batch set the cached model to one thread.
        self.lightgbm_model.set_params(n_jobs=int(self.options["threads"]))

    def run_evaluate(self) -> None:
        model = self.small_tree
        labels = self.labels

        def compute_metrics() -> object:
            probabilities = model.predict_proba(self.rows)
            predictions = probabilities.argmax(axis=1)
            return [
                metrics.precision_recall_fscore_support(labels, predictions),
                metrics.confusion_matrix(labels, predictions),
                metrics.roc_auc_score(labels, probabilities, multi_class="ovr"),
                metrics.log_loss(labels, probabilities),
            ]

        seconds = time_workload(compute_metrics)
        self.print_timings("evaluate", "scikit-learn", seconds, self.read_seconds)
        seconds = time_workload(lambda: inspection.permutation_importance(model, self.rows, labels))
        self.print_timings("importance", "scikit-learn", seconds, self.read_seconds)

    def run_show(self) -> None:
        seconds = time_workload(lambda: tree.export_text(self.small_tree, max_depth=1000))
        self.print_timings("show", "scikit-learn", seconds, self.time_load(self.small_tree))

    def run_explain(self) -> None:
        booster = self.lightgbm_model.booster_

        def time_shap(row_count: int) -> float:
            rows = self.rows[:row_count]
            return time_workload(lambda: booster.predict(rows, pred_contrib=True, num_threads=1))

        self.print_timing("explain", "library", "LightGBM", time_shap(EXPLAINED_ROW_COUNT))
        command_seconds = self.time_load(booster) + self.read_seconds + time_shap(1)
        self.print_timing("explain", "command", "LightGBM", command_seconds)

    def run_import(self) -> None:
        path = Path(self.options["file"]).with_name("lightgbm.txt")
        self.lightgbm_model.booster_.save_model(path)
        seconds, booster = measure_workload(lambda: lightgbm.Booster(model_file=path))
        self.print_timings("import", "LightGBM", seconds, self.time_save(booster))

    def run_compile(self) -> None:
        booster = self.lightgbm_model.booster_
        model = treelite.frontend.from_lightgbm(booster)
        with open(os.devnull, "w") as devnull, redirect_stdout(devnull):
            seconds = time_workload(
                lambda: tl2cgen.generate_c_code(model, self.scratch_directory, {})
            )
        self.print_timings("compile", "tl2cgen", seconds, self.time_load(booster))

    def run_generated(self) -> None:
        rows = self.rows[:MAX_PREDICTION_ROW_COUNT]
        for kind, model in [("tree", self.small_tree), ("boost", self.lightgbm_model)]:
            with TemporaryDirectory() as directory:
                times = time_single_row(model, rows, Path(directory))
            for interface in ["macro", "Rust", "C"]:
                self.print_timing(
                    f"generated-build-{kind}", interface, "tl2cgen", times.build_seconds
                )
                self.print_timing(f"generated-{kind}", interface, "tl2cgen", times.row_seconds)


def main() -> None:
    options = parse_options()
    if "row_count" in options:
        write_pump_data(Path(options["directory"]), int(options["row_count"]))
        return
    with detach_stdout() as output, TemporaryDirectory() as scratch_directory:
        warnings.simplefilter("ignore")
        suite = Suite(options, output, Path(scratch_directory))
        for job in options["jobs"].split(","):
            # The job `others` has no baselines, and so no method.
            if run_job := getattr(suite, f"run_{job}", None):
                run_job()


if __name__ == "__main__":
    main()
