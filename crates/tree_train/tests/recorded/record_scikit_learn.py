"""Writes scikit-learn's reference outputs on small seeded data to scikit_learn.json.

Run it with the packages in benches/peers/requirements.txt.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import LeaveOneOut
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

Record = dict[str, Any]
ROW_COUNT = 160
TARGETS = {
    "two": ["gini", "entropy"],
    "four": ["gini", "entropy"],
    "amount": ["squared_error", "absolute_error", "poisson"],
}
# Many splits tie in very small nodes, so every case stops growth before nodes get that small.
OPTIONS: list[Record] = [
    {"max_depth": 3},
    {"min_samples_leaf": 12},
    {"min_samples_leaf": 0.08, "min_samples_split": 0.25},
    {"min_samples_split": 45},
    {"max_leaf_nodes": 7},
    {"min_weight_fraction_leaf": 0.09},
    {"min_impurity_decrease": 0.03},
    {"ccp_alpha": 0.035, "min_samples_leaf": 8},
    {"max_depth": 3, "class_weight": "balanced"},
    {"max_depth": 3, "class_weight": {0: 2.5, 1: 0.5}},
    {"max_depth": 4, "min_samples_leaf": 10, "monotonic_cst": [1, -1, 0]},
    {"max_depth": 3, "min_samples_leaf": 6, "missing": True},
]


def make_data(seed: int) -> dict[str, NDArray[Any]]:
    rng = np.random.default_rng(seed)
    x = rng.permuted(np.tile(np.arange(ROW_COUNT) / 64, (3, 1)), axis=1).T
    signal = x[:, 0] - 0.7 * x[:, 1] + np.sin(3 * x[:, 2]) + rng.normal(0, 0.5, ROW_COUNT)
    return {
        "x": x,
        "missing_mask": rng.random((ROW_COUNT, 3)) < 0.15,
        "weight": rng.uniform(0.2, 3, ROW_COUNT).round(4),
        "two": (signal > 0.7).astype(int),
        "four": np.digitize(signal, [-0.3, 0.5, 1.3]),
        "amount": np.exp(signal / 2).round(7),
    }


def list_nodes(tree: Any, node: int = 0) -> list[list[Any]]:
    """Lists weight, impurity and values in preorder, plus a split's feature and threshold."""
    node_stats = [
        tree.weighted_n_node_samples[node],
        tree.impurity[node],
        tree.value[node][0].tolist(),
    ]
    if tree.children_left[node] < 0:
        return [node_stats]
    split = [int(tree.feature[node]), min(tree.threshold[node], 1e300)]
    left_nodes = list_nodes(tree, tree.children_left[node])
    right_nodes = list_nodes(tree, tree.children_right[node])
    return [node_stats + split, *left_nodes, *right_nodes]


def compute_scores(
    model: Any, x: NDArray[Any], y: NDArray[Any], weight: NDArray[Any] | None
) -> Record:
    y_pred = model.predict(x)
    weight_params = {"sample_weight": weight}
    if isinstance(model, DecisionTreeRegressor):
        return {
            "rmse": metrics.root_mean_squared_error(y, y_pred, **weight_params),
            "mae": metrics.mean_absolute_error(y, y_pred, **weight_params),
            "r2": metrics.r2_score(y, y_pred, **weight_params),
        }
    probabilities = model.predict_proba(x)
    is_binary = len(model.classes_) == 2
    y_score = probabilities[:, 1] if is_binary else probabilities
    per_class_params = {"zero_division": 0, **weight_params}
    average_params = {"average": "binary" if is_binary else "macro", **per_class_params}
    return {
        "accuracy": metrics.accuracy_score(y, y_pred, **weight_params),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, y_pred, **weight_params),
        "precision": metrics.precision_score(y, y_pred, **average_params),
        "recall": metrics.recall_score(y, y_pred, **average_params),
        "f1": metrics.f1_score(y, y_pred, **average_params),
        "roc_auc": metrics.roc_auc_score(y, y_score, multi_class="ovr", **weight_params),
        "log_loss": metrics.log_loss(y, probabilities, **weight_params),
        "brier": metrics.brier_score_loss(y, y_score, **weight_params),
        "confusion": metrics.confusion_matrix(y, y_pred, **weight_params).tolist(),
        "classes": np.transpose(
            metrics.precision_recall_fscore_support(y, y_pred, **per_class_params)
        ).tolist(),
    }


def record_case(seed: int, target: str, is_weighted: bool, options: Record) -> Record | None:
    """Returns `None` if splits tie, which makes the tree depend on row order or feature sign."""
    data = make_data(seed)
    test_data = make_data(seed + 1)
    x = np.where(data["missing_mask"], np.nan, data["x"]) if "missing" in options else data["x"]
    y = data[target]
    weight = data["weight"] if is_weighted else None
    tree_class = DecisionTreeRegressor if target == "amount" else DecisionTreeClassifier
    params = {name: value for name, value in options.items() if name != "missing"}
    orders = [np.random.default_rng(state).permutation(ROW_COUNT) for state in range(24)]
    models = [
        tree_class(random_state=state, **params).fit(
            x[order], y[order], None if weight is None else weight[order]
        )
        for state, order in enumerate(orders)
    ]
    model = models[0]
    mirrored_params = (
        params | {"monotonic_cst": [-1, 1, 0]} if "monotonic_cst" in params else params
    )
    is_order_invariant = all(
        np.array_equal(other.tree_.threshold, model.tree_.threshold) for other in models
    )
    if not is_order_invariant:
        return None
    mirrored_model = tree_class(**mirrored_params).fit(-x, y, weight)
    if not np.allclose(mirrored_model.predict(-x), model.predict(x)):
        return None
    path = model.cost_complexity_pruning_path(x, y, weight)
    return {
        "seed": seed,
        "target": target,
        "weighted": is_weighted,
        "options": options,
        "nodes": list_nodes(model.tree_),
        "path": np.transpose([path.ccp_alphas, path.impurities]).tolist(),
        "importance": model.feature_importances_.tolist(),
        "scores": compute_scores(model, test_data["x"], test_data[target], weight),
    }


def record_first_case_without_ties(target: str, is_weighted: bool, options: Record) -> Record:
    for seed in range(20):
        if case := record_case(seed, target, is_weighted, options):
            return case
    raise ValueError(f"every seed has tied splits for {target}, {options}")


def compute_calibrated_probabilities(method: str) -> list[float]:
    data = make_data(0)
    tree = DecisionTreeClassifier(max_depth=1)
    folds = list(LeaveOneOut().split(data["x"]))
    model = CalibratedClassifierCV(tree, method=method, cv=folds, ensemble=False)
    model.fit(data["x"], data["two"])
    return [float(p) for p in model.predict_proba(data["x"])[:20, 1]]


def main() -> None:
    cases = [
        record_first_case_without_ties(target, is_weighted, {"criterion": criterion} | options)
        for target, criteria in TARGETS.items()
        for criterion in criteria
        for options in OPTIONS
        for is_weighted in (False, True)
        if not (target == "amount" and "class_weight" in options)
        # scikit-learn balances classes by row count. treec balances them by sample weight, so that
        # a weight of 2 is equivalent to a duplicated row.
        and not (is_weighted and options.get("class_weight") == "balanced")
        and not (target == "four" and "monotonic_cst" in options)
    ]
    seeds = range(max(case["seed"] for case in cases) + 2)
    data = [{name: column.tolist() for name, column in make_data(seed).items()} for seed in seeds]
    calibrations = {
        method: compute_calibrated_probabilities(method) for method in ("sigmoid", "isotonic")
    }

    def format_json(item: object) -> str:
        """Formats compact JSON, with 9 significant digits and with booleans as 0 or 1."""
        rounded = json.loads(json.dumps(item), parse_float=lambda text: float(f"{float(text):.9g}"))
        return json.dumps(rounded, separators=(",", ":")).replace("true", "1").replace("false", "0")

    sections = {"data": data, "cases": cases}
    body = [
        f'"{key}":[\n' + ",\n".join(map(format_json, items)) + "\n]"
        for key, items in sections.items()
    ]
    head = f'"version":"{sklearn.__version__}",\n"calibrated":{format_json(calibrations)}'
    Path(__file__).with_name("scikit_learn.json").write_text(
        "{" + ",\n".join([head, *body]) + "}\n"
    )


if __name__ == "__main__":
    main()
