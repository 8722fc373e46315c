"""Fits the XGBoost models whose predictions are recorded."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xgboost as xgb

from common import (
    ROW_COUNT,
    FittedModel,
    Recipe,
    Rng,
    choose,
    encode_categories,
    make_features,
    make_target,
)

MAJOR, MINOR = map(int, xgb.__version__.split(".")[:2])
NEW_OBJECTIVES = {"reg:expectileerror": "number", "reg:squaredlog1perror": "count"}
OBJECTIVES: dict[str, int | str] = {
    **dict.fromkeys(["reg:squarederror", "reg:pseudohubererror", "reg:absoluteerror"], "number"),
    **dict.fromkeys(["reg:squaredlogerror", "count:poisson", "reg:gamma", "reg:tweedie"], "count"),
    **dict.fromkeys(["survival:cox", "survival:aft"], "count"),
    **dict.fromkeys(["binary:logistic", "binary:logitraw", "binary:hinge"], 2),
    **dict.fromkeys(["rank:pairwise", "rank:ndcg", "rank:map"], 2),
    **({"reg:quantileerror": "number"} if MAJOR >= 2 else {}),
    **(NEW_OBJECTIVES if (MAJOR, MINOR) >= (3, 5) else {}),
    "reg:logistic": "probability",
    "multi:softprob": 3,
    "multi:softmax": 4,
}


def fit_model(
    rng: Rng, path: Path, objective: str, has_best_iteration: bool = False, **options: Any
) -> FittedModel:
    has_vector_leaves = "multi_strategy" in options
    has_categories = options.get("tree_method") != "exact" and not has_vector_leaves
    table = make_features(rng, has_categories=has_categories)
    target = make_target(rng, table, options.get("num_class", OBJECTIVES[objective]))
    types = ["c" if column == "category" else "q" for column in table.dtypes]
    is_named = MAJOR >= 3 and rng.random() < 0.7
    table = table if is_named else encode_categories(table, "f")

    def make_dmatrix(rows: Any) -> Any:
        if is_named and isinstance(rows, pd.DataFrame):
            return xgb.DMatrix(rows, enable_categorical=True)
        names = list(table) if is_named else None
        values = np.asarray(rows, dtype=np.float32)
        return xgb.DMatrix(
            values, feature_names=names, feature_types=types, enable_categorical=True
        )

    data = make_dmatrix(table)
    data.set_info(label=target, label_lower_bound=target, label_upper_bound=target)
    if objective.startswith("rank"):
        data.set_group([ROW_COUNT // 4] * 4)
    if objective.startswith("multi"):
        options.setdefault("num_class", OBJECTIVES[objective])
    if objective == "reg:quantileerror":
        options["quantile_alpha"] = 0.3
    if objective == "reg:expectileerror":
        options["expectile_alpha"] = 0.3
    options = {
        "objective": objective,
        "max_depth": 3,
        "tree_method": "hist",
        "nthread": 1,
    } | options
    round_count = options.pop("round_count", 2)
    booster = xgb.train(options, data, round_count)
    if has_best_iteration:
        booster.set_attr(best_iteration="0", scikit_learn='{"_estimator_type": "classifier"}')
    booster.save_model(path)

    def predict_outputs(rows: Any) -> dict[str, Any]:
        predict = partial(
            booster.predict,
            make_dmatrix(rows),
            iteration_range=(0, 1 if has_best_iteration else round_count),
        )
        outputs = {"raw": predict(output_margin=True), "value": predict()}
        if not has_vector_leaves:
            outputs["leaf"] = predict(pred_leaf=True)
        if not has_vector_leaves and not isinstance(rows, np.ndarray):
            outputs["shap"] = predict(pred_contribs=True)
        if objective == "multi:softmax":
            outputs["class"] = outputs.pop("value")
        elif objective == "multi:softprob":
            outputs["class"] = outputs["value"].argmax(axis=1)
        elif objective in ("binary:logistic", "binary:hinge"):
            outputs["class"] = outputs["value"] > 0.5
        return outputs

    return FittedModel(table, predict_outputs)


def fit_random_model(rng: Rng, path: Path) -> FittedModel:
    objective = choose(rng, *OBJECTIVES)
    options = {
        "round_count": choose(rng, 1, 5, 20),
        "max_depth": choose(rng, 1, 3, 7),
        "eta": choose(rng, 0.03, 0.3, 0.7),
        "has_best_iteration": rng.random() < 0.2,
        "max_cat_to_onehot": choose(rng, 1, 4, 99),
    } | choose(
        rng,
        {},
        {"base_score": 0.37},
        {"base_score": 1e-7, "max_delta_step": 2, "min_child_weight": 0},
        {"booster": "dart", "rate_drop": 0.5},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"grow_policy": "lossguide", "max_leaves": 9},
        {"tree_method": "exact", "gamma": 2},
    )
    if objective in ("reg:absoluteerror", "reg:quantileerror"):
        options.pop("num_parallel_tree", None)
        options.pop("tree_method", None)
    if objective == "multi:softprob" and MAJOR >= 2 and "booster" not in options:
        options |= choose(rng, {}, {"multi_strategy": "multi_output_tree", "tree_method": "hist"})
    return fit_model(rng, path.with_suffix(choose(rng, ".json", ".ubj")), objective, **options)


FIXTURES: dict[str, Recipe] = {
    "binary.json": partial(fit_model, objective="binary:logistic"),
    "dart.ubj": partial(
        fit_model, objective="count:poisson", booster="dart", rate_drop=0.6, round_count=3
    ),
    "best.json": partial(
        fit_model,
        objective="multi:softmax",
        num_class=2,
        num_parallel_tree=2,
        has_best_iteration=True,
    ),
}
if MAJOR >= 2:
    FIXTURES["vectors.ubj"] = partial(
        fit_model, objective="multi:softprob", multi_strategy="multi_output_tree"
    )
if MAJOR >= 3:
    FIXTURES["pruned.json"] = partial(
        fit_model, objective="reg:logistic", tree_method="exact", gamma=1
    )
    FIXTURES["hinge.ubj"] = partial(fit_model, objective="binary:hinge")
    FIXTURES["rank.ubj"] = partial(fit_model, objective="rank:ndcg")

LATEST_FIXTURES: dict[str, Recipe] = {
    "clamped.json": partial(
        fit_model, objective="binary:logistic", base_score=1e-7, min_child_weight=0
    ),
    "dart.ubj": partial(
        fit_model,
        objective="count:poisson",
        booster="dart",
        rate_drop=0.6,
        round_count=3,
        base_score=1e-7,
        min_child_weight=0,
    ),
    "vectors.ubj": partial(
        fit_model, objective="multi:softprob", multi_strategy="multi_output_tree"
    ),
    "expectile.ubj": partial(fit_model, objective="reg:expectileerror"),
    "log1p.json": partial(fit_model, objective="reg:squaredlog1perror"),
}
