"""Makes the ONNX models whose predictions are recorded: converted ones, and random graphs."""

import importlib.util
from functools import partial
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import skl2onnx
import xgboost as xgb
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType

import sklearn_cases
from common import FittedModel, Recipe, Rng, choose, encode_categories, make_features, make_target

MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"]
CONVERTED_ESTIMATORS = ["lightgbm", "xgboost", "DecisionTree", "RandomForest", "GradientBoosting"]


def save_model(model: Any, path: Path, table: pd.DataFrame, classes: Any = None) -> FittedModel:
    onnx.save(model, path.with_suffix(".onnx"))
    options = onnxruntime.SessionOptions()
    # With threads, onnxruntime adds the trees in another order.
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    kind = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32

    def predict_outputs(rows: Any) -> dict[str, Any]:
        *label, value = session.run(
            None, {session.get_inputs()[0].name: np.asarray(rows, dtype=kind)}
        )
        if isinstance(value, list):
            value = [[row[name] for name in classes] for row in value]
        return {"value": value} | ({"class": np.searchsorted(classes, label[0])} if label else {})

    return FittedModel(table, predict_outputs)


def convert_model(
    rng: Rng,
    path: Path,
    library: str,
    kind: int | str,
    tree_count: int = 2,
    split: int | None = None,
) -> FittedModel:
    table = encode_categories(
        make_features(rng, has_missing=library.islower(), has_categories=library == "lightgbm"), "x"
    )
    rows, target = table.to_numpy(np.float32), make_target(rng, table, kind)
    task = "Classifier" if isinstance(kind, int) else "Regressor"
    inputs = [("x", FloatTensorType([None, rows.shape[1]]))]
    if library == "lightgbm":
        options = {"objective": "poisson"} if kind == "count" else {}
        model = getattr(lgb, f"LGBM{task}")(
            n_estimators=tree_count,
            num_leaves=6,
            min_data_per_group=4,
            cat_smooth=1,
            verbose=-1,
            **options,
        )
        model.fit(rows, target, categorical_feature=[1, 4])
        graph = onnxmltools.convert_lightgbm(
            model, initial_types=inputs, zipmap=tree_count % 2 == 1, split=split
        )
    elif library == "xgboost":
        options = {"objective": "count:poisson"} if kind == "count" else {}
        model = getattr(xgb, f"XGB{task}")(n_estimators=tree_count, max_depth=3, **options)
        graph = onnxmltools.convert_xgboost(model.fit(rows, target), initial_types=inputs)
    else:
        if task == "Classifier":
            target = np.array(choose(rng, ["a", "b", "c"], [3, 7, 42]))[target]
        model = sklearn_cases.make_estimator(library + task, tree_count).fit(rows, target)
        types = skl2onnx.common.data_types
        tensor = choose(rng, types.FloatTensorType, types.DoubleTensorType)
        tensor = types.FloatTensorType if task == "Classifier" else tensor
        graph = skl2onnx.convert_sklearn(model, initial_types=[("x", tensor([None, 3]))])
        if task == "Regressor":
            # The operator always gives floats, whatever skl2onnx declares.
            graph.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT
    return save_model(graph, path, table, getattr(model, "classes_", None))


def export_catboost(rng: Rng, path: Path, kind: int | str, tree_count: int = 2) -> FittedModel:
    import catboost

    table = encode_categories(make_features(rng), "x")
    task = "Classifier" if isinstance(kind, int) else "Regressor"
    model = getattr(catboost, f"CatBoost{task}")(
        iterations=tree_count, depth=3, thread_count=1, verbose=0, allow_writing_files=False
    )
    model.fit(table, make_target(rng, table, kind))
    model.save_model(str(path.with_suffix(".onnx")), format="onnx")
    return save_model(onnx.load(path.with_suffix(".onnx")), path, table, model.classes_)


def build_random_graph(
    rng: Rng, path: Path, operator: str, target_count: int = 1, tree_count: int = 3
) -> FittedModel:
    """Builds complete trees of depth 3 with every branch mode, on three numbers and a code."""
    table = encode_categories(make_features(rng), "x").assign(
        x3=lambda table: table.index % 9 * 1.0
    )
    is_tree_ensemble, branch_count = operator == "TreeEnsemble", 7 * tree_count
    modes = rng.integers(0, 7 if is_tree_ensemble else 6, branch_count)
    columns = np.where(modes < 4, rng.integers(0, 3, branch_count), 3)
    values = [table.iloc[:, column].dropna().sample(random_state=rng).item() for column in columns]
    weights = rng.normal(size=8 * tree_count).astype(np.float32)
    tracks_true, average = rng.integers(0, 2, branch_count), rng.random() < 0.5
    node_ids = np.arange(branch_count) % 7
    attributes: dict[str, Any]
    if is_tree_ensemble:
        kind = choose(rng, np.float32, np.float64)
        members = [[*rng.choice(40, 12, replace=False), np.nan] for _ in modes[modes == 6]]
        tensors: dict[str, Any] = {
            "nodes_splits": values,
            "leaf_weights": weights,
            "membership_values": np.ravel(members),
        }
        attributes = {
            name: numpy_helper.from_array(np.array(numbers, kind))
            for name, numbers in tensors.items()
            if len(numbers)
        } | {
            "nodes_modes": numpy_helper.from_array(modes.astype(np.uint8)),
            "tree_roots": list(range(0, branch_count, 7)),
            "leaf_targetids": rng.integers(0, target_count, 8 * tree_count).tolist(),
            "aggregate_function": int(not average),
        }
        for side, step in (("true", 1), ("false", 2)):
            child, index = 2 * node_ids + step, np.arange(branch_count) // 7
            attributes[f"nodes_{side}leafs"] = (child >= 7).astype(int).tolist()
            attributes[f"nodes_{side}nodeids"] = np.where(
                child < 7, 7 * index + child, 8 * index + child - 7
            ).tolist()
        node_arrays = {"featureids": columns, "missing_value_tracks_true": tracks_true}
    else:
        kind = np.float32

        def append_leaves(splits: Any, leaf: Any) -> Any:
            return np.hstack(
                [np.reshape(splits, (tree_count, 7)), np.full((tree_count, 8), leaf)]
            ).ravel()

        attributes = {
            "nodes_modes": append_leaves(
                [f"BRANCH_{MODES[mode]}" for mode in modes], "LEAF"
            ).tolist(),
            "target_treeids": np.repeat(range(tree_count), 8).tolist(),
            "target_nodeids": np.tile(range(7, 15), tree_count).tolist(),
            "target_ids": [0] * 8 * tree_count,
            "target_weights": weights.tolist(),
            "base_values": [0.3],
            "aggregate_function": "AVERAGE" if average else "SUM",
        }
        node_arrays = {
            "treeids": np.repeat(range(tree_count), 15),
            "nodeids": np.tile(range(15), tree_count),
            "featureids": append_leaves(columns, 0),
            "values": append_leaves(values, 0.0),
            "truenodeids": append_leaves(2 * node_ids + 1, 0),
            "falsenodeids": append_leaves(2 * node_ids + 2, 0),
            "missing_value_tracks_true": append_leaves(tracks_true, 0),
        }
    attributes |= {f"nodes_{name}": numbers.tolist() for name, numbers in node_arrays.items()}
    node = helper.make_node(
        operator, ["x"], ["sums"], domain="ai.onnx.ml", n_targets=target_count, **attributes
    )
    element = TensorProto.DOUBLE if kind == np.float64 else TensorProto.FLOAT
    value_infos = [
        [helper.make_tensor_value_info(*spec)]
        for spec in (("x", element, [None, 4]), ("y", element, None))
    ]
    versions = [
        helper.make_opsetid("", 21),
        helper.make_opsetid("ai.onnx.ml", 5 if is_tree_ensemble else 3),
    ]
    link = "Softmax" if target_count > 1 else choose(rng, "Identity", "Sigmoid", "Exp")
    graph = helper.make_graph(
        [node, helper.make_node(link, ["sums"], ["y"])], "trees", value_infos[0], value_infos[1]
    )
    fitted = save_model(
        helper.make_model(graph, opset_imports=versions, ir_version=10), path, table
    )
    # Contrary to the specification, onnxruntime finds some fractions in a set of integers.
    fitted.integer_column = 3 if 6 in modes else None
    return fitted


def fit_random_model(rng: Rng, path: Path) -> FittedModel:
    tree_count = choose(rng, 1, 4, 15)
    if importlib.util.find_spec("catboost") and rng.random() < 0.25:
        return export_catboost(rng, path, choose(rng, 2, 3, "number"), tree_count)
    if rng.random() < 0.1:
        return convert_model(
            rng, path, "lightgbm", choose(rng, "number", "count"), tree_count, split=3
        )
    if rng.random() < 0.6:
        return convert_model(
            rng,
            path,
            choose(rng, *CONVERTED_ESTIMATORS),
            choose(rng, 2, 3, "number", "count"),
            tree_count,
        )
    operator, target_count = choose(
        rng, ("TreeEnsembleRegressor", 1), ("TreeEnsemble", 1), ("TreeEnsemble", 3)
    )
    return build_random_graph(rng, path, operator, target_count, tree_count)


FIXTURES: dict[str, Recipe] = {
    "tree": partial(convert_model, library="DecisionTree", kind=3),
    "forest": partial(convert_model, library="RandomForest", kind=2),
    "lightgbm": partial(convert_model, library="lightgbm", kind=2),
    "xgboost": partial(convert_model, library="xgboost", kind=3, tree_count=1),
    "poisson": partial(convert_model, library="xgboost", kind="count"),
    "modes": partial(build_random_graph, operator="TreeEnsembleRegressor"),
    "members": partial(build_random_graph, operator="TreeEnsemble", target_count=3),
}

LATEST_FIXTURES: dict[str, Recipe] = {
    "catboost_binary": partial(export_catboost, kind=2),
    "catboost_classes": partial(export_catboost, kind=3),
    "split": partial(convert_model, library="lightgbm", kind="count", tree_count=3, split=2),
}
