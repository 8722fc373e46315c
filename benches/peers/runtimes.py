"""Times prediction with a fitted model in each baseline runtime, on one thread."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import ensemble

from benchmark_utils import Matrix, Workload, measure_median_seconds, to_named_columns

MAX_PREDICTION_ROW_COUNT = 50_000
# Above this node count, a C compiler takes many minutes to compile tl2cgen's code.
MAX_COMPILED_NODE_COUNT = 400_000


@dataclass
class ProgramTimes:
    """The time to generate and build a program, and its prediction time per row."""

    build_seconds: float
    row_seconds: float


def is_lightgbm(model: Any) -> bool:
    return hasattr(model, "booster_")


def wrap_tree_in_forest(tree: Any, x: Matrix) -> Any:
    """Returns a forest whose only estimator is `tree`, because treelite imports only ensembles."""
    forest_class = getattr(ensemble, type(tree).__name__.replace("DecisionTree", "RandomForest"))
    forest = forest_class(n_estimators=1, max_depth=1).fit(x, tree.predict(x))
    forest.estimators_ = [tree]
    return forest


def compile_with_tl2cgen(model: Any, x: Matrix, directory: Path) -> float | None:
    """Builds object files in `directory`, with branch annotations from the rows of `x`.

    Returns the build time in seconds, or `None` if the model is too large to compile.
    """
    import tl2cgen
    import treelite

    if is_lightgbm(model):
        treelite_model = treelite.frontend.from_lightgbm(model.booster_)
    else:
        forest = model if hasattr(model, "estimators_") else wrap_tree_in_forest(model, x)
        if sum(tree.tree_.node_count for tree in forest.estimators_) > MAX_COMPILED_NODE_COUNT:
            return None
        treelite_model = treelite.sklearn.import_model(forest)
    annotation_path = directory / "branches.json"
    tl2cgen.annotate_branch(treelite_model, tl2cgen.DMatrix(x.astype(np.float64)), annotation_path)
    start = time.perf_counter()
    params = {"annotate_in": str(annotation_path), "parallel_comp": 8}
    tl2cgen.generate_c_code(treelite_model, directory, params)
    source_names = " ".join(path.name for path in directory.glob("*.c"))
    command = ["xargs", "-n1", f"-P{os.cpu_count()}", "cc", "-O3", "-fPIC", "-c"]
    subprocess.run(command, input=source_names, text=True, cwd=directory, check=True)
    return time.perf_counter() - start


def prepare_lleaves(model: Any, x: Matrix, directory: Path) -> Workload:
    import lleaves

    model.booster_.save_model(directory / "model.txt")
    compiled_model = lleaves.Model(str(directory / "model.txt"))
    compiled_model.compile()
    x_f64 = x.astype(np.float64)
    return lambda: compiled_model.predict(x_f64, n_jobs=1)


def prepare_tl2cgen(model: Any, x: Matrix, directory: Path) -> Workload | None:
    import tl2cgen

    if compile_with_tl2cgen(model, x, directory) is None:
        return None
    subprocess.run("cc -shared *.o -lm -o model.so", shell=True, cwd=directory, check=True)
    predictor = tl2cgen.Predictor(directory / "model.so", nthread=1)
    matrix = tl2cgen.DMatrix(x.astype(np.float64))
    return lambda: predictor.predict(matrix)


def prepare_onnxruntime(model: Any, x: Matrix) -> Workload:
    import onnxmltools
    import onnxruntime
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    if is_lightgbm(model):
        input_types = [("X", FloatTensorType([None, x.shape[1]]))]
        graph = onnxmltools.convert_lightgbm(model, initial_types=input_types, zipmap=False)
    else:
        converter_options = {"zipmap": False} if hasattr(model, "classes_") else None
        graph = skl2onnx.to_onnx(model, x[:1], options=converter_options)
    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = 1
    session_options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), session_options)
    return lambda: session.run(None, {"X": x})


def prepare_batch(baseline: str, model: Any, x: Matrix, directory: Path) -> Workload | None:
    """Returns a workload that predicts `x`, already converted to the baseline's input format."""
    if baseline == "lleaves":
        return prepare_lleaves(model, x, directory)
    if baseline == "tl2cgen":
        return prepare_tl2cgen(model, x, directory)
    if baseline == "onnxruntime":
        return prepare_onnxruntime(model, x)
    if hasattr(model, "n_jobs"):
        model.set_params(n_jobs=1)
    return lambda: getattr(model, "predict_proba", model.predict)(x)


def time_batch(baseline: str, model: Any, x: Matrix, directory: Path) -> float:
    """Returns the seconds to predict all rows of `x`, or NaN if the model is too large."""
    if baseline == "YDF":
        # YDF's own benchmark excludes the conversion of the input.
        result = model.model.benchmark(to_named_columns(x), 1, 0.2, num_threads=1)
        return float(result.duration_per_example * len(x))
    workload = prepare_batch(baseline, model, x, directory)
    return measure_median_seconds(workload) if workload else float("nan")


def time_single_row(model: Any, x: Matrix, directory: Path) -> ProgramTimes:
    """Builds and runs `one_row.c`, which calls tl2cgen's C code directly."""
    build_seconds = compile_with_tl2cgen(model, x, directory) or 0.0
    (directory / "model.h").write_text(
        f"""#include "header.h"
        typedef union Entry FeatureValue;
        #define FEATURE_COUNT {x.shape[1]}
        #define SET_FEATURE(feature, value) (feature).fvalue = (value)
        static double PREDICT(FeatureValue *row) {{
            double scores[MAX_N_CLASS] = {{0}};
            predict(row, 0, scores);
            return scores[0];
        }}"""
    )
    driver = Path(__file__).with_name("one_row.c")
    start = time.perf_counter()
    subprocess.run(f"cc -O3 -I. '{driver}' *.o -lm -o timer", shell=True, cwd=directory, check=True)
    build_seconds += time.perf_counter() - start
    row_seconds = float(subprocess.check_output([directory / "timer"], input=x.tobytes()))
    return ProgramTimes(build_seconds, row_seconds)
