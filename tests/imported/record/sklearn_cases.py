"""Fits the scikit-learn models whose predictions are recorded."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn import ensemble, tree

import treec_export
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

MINOR = int(sklearn.__version__.split(".")[1])
LOSSES = {
    "GradientBoostingRegressor": ["squared_error", "absolute_error", "huber", "quantile"],
    "GradientBoostingClassifier": ["log_loss", "exponential"],
    "HistGradientBoostingRegressor": ["squared_error", "absolute_error", "poisson", "gamma"],
    "HistGradientBoostingClassifier": ["log_loss"],
}
FAMILIES = ["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"]
ESTIMATORS = [
    *LOSSES,
    *(name + suffix for name in FAMILIES for suffix in ("Classifier", "Regressor")),
]


def make_estimator(name: str, tree_count: int, **options: Any) -> Any:
    model = (getattr(tree, name, None) or getattr(ensemble, name))(random_state=0)
    parameters = {"max_depth": 3, "n_estimators": tree_count, "max_iter": tree_count} | options
    return model.set_params(
        **{key: parameters[key] for key in parameters if key in model.get_params()}
    )


def fit_model(
    rng: Rng,
    path: Path,
    name: str,
    class_count: int = 2,
    tree_count: int = 2,
    category_probability: float = 0.6,
    **options: Any,
) -> FittedModel:
    is_histogram, is_classifier = name.startswith("Hist"), name.endswith("Classifier")
    accepts_missing = is_histogram or (MINOR >= 6 and not name.startswith("Gradient"))
    # Since 1.10 trees and forests take categories, but only random splits do so for many classes.
    is_supported = name.startswith("Extra") or class_count == 2 or not is_classifier
    has_categories = (is_histogram and MINOR >= 4) or (
        MINOR >= 10 and accepts_missing and is_supported and rng.random() < category_probability
    )
    table = make_features(rng, has_missing=accepts_missing, has_categories=has_categories)
    target = make_target(rng, table, class_count if is_classifier else "count")
    if is_classifier:
        target = np.array(choose(rng, ["no", "sí", "x y", "z"], [3, 7, 42, 99]))[target]
    is_named = is_histogram or has_categories or rng.random() < 0.5
    table = table if is_named else encode_categories(table, "x")
    if has_categories:
        options["categorical_features"] = "from_dtype"
    model = make_estimator(name, tree_count, **options)
    weights = choose(rng, None, rng.random(ROW_COUNT))
    model.fit(table if is_named else table.to_numpy(), target, sample_weight=weights)
    treec_export.export(model, path.with_suffix(".json"))

    def convert_rows(rows: Any) -> Any:
        if isinstance(rows, pd.DataFrame) or not is_named:
            return rows if is_named else np.asarray(rows)
        frame = pd.DataFrame(rows, columns=table.columns)
        for column in table.select_dtypes("category"):
            seen = sorted(table[column].dropna().unique())
            unseen = "unseen" if isinstance(seen[0], str) else -5
            known = dict(enumerate(seen))
            values = [known.get(code, None if np.isnan(code) else unseen) for code in frame[column]]
            frame[column] = pd.Categorical(values, [*seen, unseen])
        return frame

    def predict_outputs(rows: Any) -> dict[str, Any]:
        rows = convert_rows(rows)
        outputs = {"value": model.predict_proba(rows) if is_classifier else model.predict(rows)}
        if is_classifier:
            outputs["class"] = np.searchsorted(model.classes_, model.predict(rows))
        if not is_histogram:
            outputs["leaf"] = model.apply(rows)
        if hasattr(model, "decision_function"):
            outputs["raw"] = model.decision_function(rows)
        return outputs

    return FittedModel(table, predict_outputs, accepts_missing)


def fit_random_model(rng: Rng, path: Path) -> FittedModel:
    name = choose(rng, *ESTIMATORS)
    options = {
        "loss": choose(rng, *LOSSES.get(name, [None])),
        "max_depth": choose(rng, 1, 4, 8),
        "min_samples_leaf": choose(rng, 1, 5),
        "init": choose(rng, None, "zero"),
    }
    class_count = 2 if options["loss"] == "exponential" else choose(rng, 2, 4)
    return fit_model(rng, path, name, class_count, choose(rng, 1, 4, 15), **options)


FIXTURES: dict[str, Recipe] = {
    "tree": partial(fit_model, name="DecisionTreeClassifier", class_count=3, max_depth=4),
    "histogram": partial(fit_model, name="HistGradientBoostingClassifier", tree_count=3),
}
if MINOR >= 6:
    FIXTURES |= {
        "forest": partial(fit_model, name="RandomForestClassifier", class_count=3),
        "extra_trees": partial(fit_model, name="ExtraTreesRegressor"),
        "boosting": partial(
            fit_model, name="GradientBoostingClassifier", class_count=3, tree_count=1
        ),
        "exponential": partial(fit_model, name="GradientBoostingClassifier", loss="exponential"),
        "poisson": partial(fit_model, name="HistGradientBoostingRegressor", loss="poisson"),
    }

fit_categories = partial(fit_model, category_probability=1)
LATEST_FIXTURES: dict[str, Recipe] = {
    "tree": partial(
        fit_categories, name="DecisionTreeClassifier", max_depth=4, monotonic_cst=[1, 0, 0, 0, 0]
    ),
    "extra_trees": partial(fit_categories, name="ExtraTreesClassifier", class_count=3),
    "histogram": partial(
        fit_model, name="HistGradientBoostingRegressor", monotonic_cst={"scaled": -1}
    ),
}
