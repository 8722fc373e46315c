"""Fits the LightGBM models whose predictions are recorded."""

from functools import partial
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np

from common import (
    ROW_COUNT,
    SIZES,
    FittedModel,
    Recipe,
    Rng,
    choose,
    encode_categories,
    make_features,
    make_target,
)

OBJECTIVES: dict[str, int | str] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], "number"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "count"),
    **dict.fromkeys(["multiclass", "multiclassova", "lambdarank", "rank_xendcg"], 3),
    "cross_entropy": "probability",
    "binary": 2,
}
FOREST_OPTIONS: dict[str, Any] = {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}


def fit_model(
    rng: Rng, path: Path, objective: str, round_count: int = 2, **options: Any
) -> FittedModel:
    table = make_features(rng, has_missing=options.pop("has_missing", True), has_categories=True)
    target = make_target(rng, table, OBJECTIVES[objective])
    is_ordered = options.pop("is_ordered", False)
    is_named = rng.random() < 0.6 or is_ordered
    if is_ordered:
        table["size"] = table["size"].cat.as_ordered()
    table = table if is_named else encode_categories(table, "Column_")
    data = lgb.Dataset(
        table if is_named else table.to_numpy(),
        target,
        categorical_feature="auto" if is_named else [1, 4],
        group=[ROW_COUNT // 4] * 4 if "rank" in objective else None,
    )
    small_tree_options = {
        "num_leaves": 7,
        "min_data_in_leaf": 4,
        "min_data_per_group": 4,
        "cat_smooth": 1,
    }
    class_options = {"num_class": 3} if objective.startswith("multi") else {}
    booster = lgb.train(
        {"objective": objective, "verbose": -1} | small_tree_options | class_options | options,
        data,
        round_count,
    )
    booster.save_model(path.with_suffix(".txt"))

    def predict_outputs(rows: Any) -> dict[str, Any]:
        if is_ordered and isinstance(rows, np.ndarray):
            # pandas gives LightGBM NaN for a value that is not a category.
            rows = rows.copy()
            rows[~np.isin(rows[:, 4], range(len(SIZES))), 4] = np.nan
        predict = partial(booster.predict, rows if is_named else np.asarray(rows))
        outputs: dict[str, Any] = {
            "leaf": predict(pred_leaf=True),
            "raw": predict(raw_score=True),
            "value": predict(),
        }
        if not isinstance(rows, np.ndarray):
            outputs["shap"] = predict(pred_contrib=True)
        if class_options:
            outputs["class"] = outputs["value"].argmax(axis=1)
        elif objective == "binary":
            outputs["class"] = outputs["value"] > 0.5
        return outputs

    return FittedModel(table, predict_outputs)


def fit_random_model(rng: Rng, path: Path) -> FittedModel:
    options = (
        {"num_leaves": choose(rng, 2, 7, 40), "sigmoid": choose(rng, 1, 0.3, 2)}
        | choose(rng, {}, {"has_missing": False}, {"zero_as_missing": True}, {"use_missing": False})
        | choose(rng, {}, {}, FOREST_OPTIONS, {"boosting": "dart"}, {"max_cat_to_onehot": 99})
        | choose(rng, {}, {}, {"is_ordered": True})
    )
    return fit_model(rng, path, choose(rng, *OBJECTIVES), choose(rng, 1, 5, 20), **options)


FIXTURES: dict[str, Recipe] = {
    "binary": partial(fit_model, objective="binary", sigmoid=0.7),
    "zero": partial(fit_model, objective="poisson", zero_as_missing=True),
    "forest": partial(
        fit_model, objective="multiclass", has_missing=False, num_leaves=4, **FOREST_OPTIONS
    ),
    "one_against_all": partial(fit_model, objective="multiclassova", sigmoid=2, round_count=1),
    "one_leaf": partial(fit_model, objective="regression", min_data_in_leaf=200),
}

LATEST_FIXTURES: dict[str, Recipe] = {
    "ordered": partial(
        fit_model, objective="regression", is_ordered=True, monotone_constraints=[1, 0, 0, -1, 0]
    ),
}
