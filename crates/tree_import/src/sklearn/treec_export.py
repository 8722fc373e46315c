"""Writes a fitted scikit-learn tree model as JSON, for `treec import`.

    import treec_export
    treec_export.export(model, "model.json")

It only copies the estimator's arrays. treec interprets them.
"""

import base64
import json
import math
import os
from typing import Any

import numpy as np
import sklearn

TREE_ATTRIBUTES = (
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "missing_go_to_left",
    "impurity",
)
# The arrays that are written as base64, by their NumPy dtype.
BINARY_ARRAYS = {
    "<i4": ("children_left", "children_right", "feature", "missing_go_to_left"),
    "<f8": ("threshold", "value", "weight", "impurity"),
}
# For each key of the file, the field of a HistGradientBoosting node.
HISTOGRAM_NODE_FIELDS = {
    "children_left": "left",
    "children_right": "right",
    "feature": "feature_idx",
    "threshold": "num_threshold",
    "weight": "count",
    "impurity": "gain",
    **{
        name: name
        for name in ("missing_go_to_left", "value", "is_leaf", "is_categorical", "bitset_idx")
    },
}


def export(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Writes a tree, a forest, GradientBoosting or HistGradientBoosting to `path`."""
    text = json.dumps(
        _describe_estimator(estimator), default=_convert_to_json, separators=(",", ":")
    )
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def _convert_to_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _describe_estimator(estimator: Any) -> dict[str, Any]:
    record: dict[str, Any] = {
        "scikit-learn": sklearn.__version__,
        "estimator": type(estimator).__name__,
    }
    if hasattr(estimator, "steps"):
        *steps, last = (step for _, step in estimator.steps if step not in (None, "passthrough"))
        inner = _describe_estimator(last)
        return inner | {"steps": [type(step).__name__ for step in steps] + inner.get("steps", [])}
    for name in (
        "n_features_in_",
        "feature_names_in_",
        "n_outputs_",
        "classes_",
        "is_categorical_",
    ):
        record[name] = getattr(estimator, name, None)
    record |= _describe_categories(estimator)
    record["monotonic_cst"] = _list_constraints(estimator)
    if hasattr(estimator, "_predictors"):
        return record | {
            "loss": estimator.loss if isinstance(estimator.loss, str) else repr(estimator.loss),
            "baseline": np.ravel(estimator._baseline_prediction),
            "trees": [
                _describe_histogram_tree(tree) for trees in estimator._predictors for tree in trees
            ],
        }
    if hasattr(estimator, "init_"):
        init = estimator.init
        record |= {"loss": estimator.loss, "learning_rate": estimator.learning_rate}
        if init is None or isinstance(init, str):
            row = np.zeros((1, estimator.n_features_in_), dtype=np.float32)
            record["baseline"] = estimator._raw_predict_init(row)[0]
        else:
            record["init"] = type(init).__name__
    members = getattr(estimator, "estimators_", [estimator])
    members = members.ravel() if isinstance(members, np.ndarray) else members
    return record | {
        "trees": [_describe_tree(member.tree_) for member in members if hasattr(member, "tree_")]
    }


def _describe_categories(estimator: Any) -> dict[str, Any]:
    """Returns each categorical feature's categories without NaN, which the encoder lists last."""
    preprocessor = getattr(estimator, "_preprocessor", None)
    if preprocessor is None:
        return {}
    _, encoder, _ = preprocessor.transformers_[0]
    categories = [
        [value for value in values if not (isinstance(value, float) and math.isnan(value))]
        for values in map(np.ndarray.tolist, encoder.categories_)
    ]
    lengths = zip(map(len, categories), map(len, encoder.categories_), strict=True)
    return {"categories": categories, "has_nan": [count < total for count, total in lengths]}


def _list_constraints(estimator: Any) -> list[int] | None:
    """Returns each feature's monotonic constraint, which may be given by feature name."""
    constraints = getattr(estimator, "monotonic_cst", None)
    if isinstance(constraints, dict):
        constraints = [
            constraints.get(name, 0) for name in getattr(estimator, "feature_names_in_", [])
        ]
    return None if constraints is None else [int(direction) for direction in constraints]


def _describe_tree(tree: Any) -> dict[str, Any]:
    arrays = {name: getattr(tree, name) for name in TREE_ATTRIBUTES if hasattr(tree, name)}
    arrays |= {"weight": tree.weighted_n_node_samples, "value": tree.value.ravel()}
    if hasattr(tree, "split_kind") and np.any(tree.split_kind > 0):
        is_categorical = tree.split_kind > 0
        arrays |= {
            "is_categorical": np.maximum(tree.split_kind, 0),
            "bitset_idx": np.where(is_categorical, np.cumsum(is_categorical) - 1, 0),
            "bitsets": tree.__getstate__()["nodes"]["left_cat_bitset"][is_categorical],
        }
    return _encode_arrays(arrays)


def _describe_histogram_tree(tree: Any) -> dict[str, Any]:
    arrays = {name: tree.nodes[field] for name, field in HISTOGRAM_NODE_FIELDS.items()}
    return _encode_arrays(arrays) | {"bitsets": tree.raw_left_cat_bitsets}


def _encode_arrays(arrays: dict[str, Any]) -> dict[str, Any]:
    """Encodes the large arrays as base64, which is much faster to parse than decimal text."""
    return arrays | {
        name: base64.b64encode(arrays[name].astype(dtype).tobytes()).decode()
        for dtype, names in BINARY_ARRAYS.items()
        for name in names
        if name in arrays
    }
