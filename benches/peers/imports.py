"""Trains and saves a model with one library, for the import benchmark.

`src/imports.rs` calls it with `key=value` arguments. It writes the model to `file`, and prints the
median time in seconds that the same library takes to load the model.
"""

import pickle
import sys
from pathlib import Path

import lightgbm
import onnxmltools
import onnxruntime
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.ensemble import GradientBoostingRegressor

from benchmark_utils import (
    Labels,
    Matrix,
    Options,
    Workload,
    is_classification,
    load_matrix,
    measure_median_seconds,
    parse_options,
)

# scikit-learn's exact boosting is slow, so it is fitted to a subsample of about this size.
SCIKIT_LEARN_ROW_COUNT = 2000


def save_scikit_learn_model(x: Matrix, y: Labels, tree_count: int, path: Path) -> Workload:
    """Exports a model for treec, and returns a workload that unpickles the same model."""
    sys.path.append(str(Path(__file__).parents[2] / "crates/tree_import/src/sklearn"))
    import treec_export

    stride = len(x) // SCIKIT_LEARN_ROW_COUNT
    model = GradientBoostingRegressor(n_estimators=tree_count, max_depth=None, max_leaf_nodes=31)
    treec_export.export(model.fit(x[::stride], y[::stride]), path)
    pickled_model = pickle.dumps(model)
    return lambda: pickle.loads(pickled_model)


def save_model(options: Options) -> Workload:
    """Trains and saves the model, and returns a workload that loads it."""
    x, y = load_matrix(options)
    path = Path(options["file"])
    tree_count = int(options["tree_count"])
    if options["format"] == "scikit-learn":
        return save_scikit_learn_model(x, y, tree_count, path)

    class_suffix = "Classifier" if is_classification(options) else "Regressor"
    class_count = len(set(y)) if is_classification(options) else 1
    round_count = tree_count // class_count if class_count > 2 else tree_count
    if options["format"].startswith("XGBoost"):
        params = {
            "max_leaves": 31,
            "max_depth": 0,
            "grow_policy": "lossguide",
            "learning_rate": 0.1,
        }
        model = getattr(xgboost, f"XGB{class_suffix}")(n_estimators=round_count, **params)
        model.fit(x, y).save_model(path)
        return lambda: xgboost.Booster(model_file=path)

    model = getattr(lightgbm, f"LGBM{class_suffix}")(n_estimators=round_count, verbose=-1).fit(x, y)
    if options["format"] == "LightGBM":
        model.booster_.save_model(path)
        return lambda: lightgbm.Booster(model_file=path)
    input_types = [("x", FloatTensorType([None, x.shape[1]]))]
    graph = onnxmltools.convert_lightgbm(model, initial_types=input_types)
    path.write_bytes(graph.SerializeToString())
    return lambda: onnxruntime.InferenceSession(path)


if __name__ == "__main__":
    print(measure_median_seconds(save_model(parse_options())))
