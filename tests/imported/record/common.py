"""The seeded data and the types that the cases of every library share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Rng = np.random.Generator
ROW_COUNT = 240
COLORS = [f"c{index:02}" for index in range(37)]
SIZES = [3, 7, 42]


@dataclass
class FittedModel:
    """A model that was fitted and saved.

    `predict_outputs` takes a DataFrame or a matrix of feature values. It returns matrices under the
    keys `leaf`, `raw`, `value`, `class` and, for a DataFrame, `shap`.
    """

    features: pd.DataFrame
    predict_outputs: Callable[[Any], dict[str, Any]]
    accepts_missing: bool = True
    integer_column: int | None = None


Recipe = Callable[[Rng, Path], FittedModel]


def choose(rng: Rng, *choices: Any) -> Any:
    return choices[rng.integers(len(choices))]


def make_features(
    rng: Rng, *, has_missing: bool = True, has_categories: bool = False
) -> pd.DataFrame:
    """Returns numeric columns that are exact in f32, and optionally two categorical columns."""
    table = pd.DataFrame(
        {
            "normal": np.round(rng.normal(size=ROW_COUNT) * 64) / 64,
            "sparse": rng.integers(-3, 4, ROW_COUNT) * rng.integers(0, 2, ROW_COUNT) * 1.0,
            "scaled": np.float32(rng.normal(size=ROW_COUNT) * choose(rng, 1e-4, 0.1, 1e6)),
        }
    ).astype(np.float64)
    if has_categories:
        table.insert(
            1, "colour", pd.Series(pd.Categorical(rng.choice(COLORS[::3], ROW_COUNT), COLORS))
        )
        table["size"] = pd.Categorical(rng.choice(SIZES, ROW_COUNT), SIZES)
    for column in table.columns[:3] if has_missing else []:
        table[column] = table[column].mask(rng.random(ROW_COUNT) < 0.15)
    return table


def encode_categories(table: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """Replaces each category by its code, and names each column `prefix` plus its index."""
    columns = (
        column.cat.codes.where(column.notna()) if column.dtype == "category" else column
        for _, column in table.items()
    )
    return pd.DataFrame(
        {f"{prefix}{index}": column for index, column in enumerate(columns)}, dtype=float
    )


def make_target(rng: Rng, table: pd.DataFrame, kind: int | str) -> Any:
    """Returns a target that depends on every column.

    `kind` is a number of classes, or `number`, `count` or `probability`.
    """
    signal = rng.normal(size=ROW_COUNT) * 0.3
    for column in encode_categories(table, "").to_numpy().T:
        signal += np.sin(pd.Series(column).rank(method="dense").fillna(2.5).to_numpy() ** 0.9)
        signal += np.nan_to_num(column / np.nanstd(column)) * 0.3 + (column == 0)
    if isinstance(kind, int):
        return np.argsort(np.argsort(signal)) * kind // ROW_COUNT
    return {
        "number": signal * 10,
        "count": np.ceil(np.exp(signal / 2)),
        "probability": 1 / (1 + np.exp(-signal)),
    }[kind]
