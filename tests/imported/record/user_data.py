"""Seeded data of the kinds that users have: DataFrames with mixed columns, and sparse matrices."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from common import Rng, choose

TRAIN_ROW_COUNT = 300
WORK_CLASSES = [" Private", " Self-emp", "NA", "None", "a,b", 'say "x"', "private"]
CITIES = ["Bogotá", "Köln", "Oslo", "Zürich", "東京"]

ColumnFactory = Callable[[Rng, int], Any]


def make_category_factory(categories: Any, *, ordered: bool = False) -> ColumnFactory:
    def make_column(rng: Rng, row_count: int) -> Any:
        codes = rng.integers(len(categories), size=row_count)
        return pd.Categorical.from_codes(codes, pd.Index(categories), ordered=ordered)

    return make_column


def make_unsigned_categories(rng: Rng, row_count: int) -> Any:
    """Codes of which the largest does not fit the signed type of the same width."""
    dtype = choose(rng, np.uint16, np.uint32)
    categories = np.array([3, 700, np.iinfo(dtype).max - 5], dtype)
    return make_category_factory(categories)(rng, row_count)


NUMERIC_COLUMNS: dict[str, ColumnFactory] = {
    "age": lambda rng, row_count: np.round(rng.normal(40, 12, row_count), 3),
    " hours per week": lambda rng, row_count: rng.integers(0, 80, row_count),
    "serial": lambda rng, row_count: 1_700_000_000 + rng.integers(0, 900, row_count),
    "children": lambda rng, row_count: rng.integers(0, 3, row_count),
    "is_member": lambda rng, row_count: rng.random(row_count) < 0.4,
    "constant": lambda _, row_count: np.ones(row_count),
}
CATEGORY_COLUMNS: dict[str, ColumnFactory] = {
    "work class ": make_category_factory(WORK_CLASSES),
    "city": make_category_factory(CITIES),
    "size": make_category_factory(["small", "medium", "large"], ordered=True),
    "rpm": make_category_factory([500, 1000, 1500], ordered=True),
    "stars": make_category_factory([1, 2, 3], ordered=True),
    "zip": make_category_factory(["02134", "10001", "2134"]),
    "account": make_category_factory([-4, 2**60 + 1, 2**60 + 2]),
    "port": make_unsigned_categories,
    "dose": make_category_factory([0.5, 1.0, 2.25]),
    "consent": make_category_factory([False, True]),
    "region": lambda rng, row_count: pd.Series(
        rng.choice(np.array(["EU", "NA", "APAC", None]), row_count), dtype=object
    ),
}
COLUMNS = NUMERIC_COLUMNS | CATEGORY_COLUMNS


def choose_columns(rng: Rng, category_names: list[str]) -> list[str]:
    """Some numeric columns and some of `category_names`, in a random order."""
    optional_names = [name for name in [*NUMERIC_COLUMNS, *category_names] if name != "age"]
    names = ["age", *(name for name in optional_names if rng.random() < 0.5)]
    return [str(name) for name in rng.permutation(names)]


def make_frame(rng: Rng, names: list[str], row_count: int, *, has_nan: bool) -> pd.DataFrame:
    frame = pd.DataFrame({name: COLUMNS[name](rng, row_count) for name in names})
    for name in frame.select_dtypes(["float", "category"]) if has_nan else []:
        if name != "constant" and rng.random() < 0.6:
            frame[name] = frame[name].mask(rng.random(row_count) < 0.12)
    return frame


def add_unseen_categories(frame: pd.DataFrame) -> pd.DataFrame:
    """Gives one row in ten a new category in each column of text."""
    frame = frame.copy()
    for name in frame.columns.intersection(["work class ", "city", "size", "region"]):
        if frame[name].dtype == "category":
            frame[name] = frame[name].cat.add_categories("unseen")
        frame.loc[frame.index[::10], name] = "unseen"
    return frame


def make_target(rng: Rng, frame: pd.DataFrame, class_count: int) -> NDArray[Any]:
    """Classes or, if `class_count` is 0, numbers. Each column and its missing values matter."""
    signal = rng.normal(size=len(frame)) * 0.2
    for _, column in frame.items():
        codes, values = pd.factorize(column, sort=True)
        effects = rng.normal(size=5)
        bins = codes * 4 // len(values) if len(values) > 8 else codes % 4
        signal += effects[np.where(codes < 0, 4, bins)]
    ranks = np.argsort(np.argsort(signal))
    return ranks * class_count // len(frame) if class_count else signal


def make_sparse_matrix(rng: Rng, row_count: int) -> Any:
    """The first row has every column. The second column's values are equal as f32."""
    column_count = choose(rng, 4, 12)
    values = rng.integers(-2, 6, (row_count, column_count)) * 0.5
    values[:, 1] = 1 + rng.integers(0, 4, row_count) * 1e-9
    values *= rng.random(values.shape) < 0.5
    values[0] = 1
    return sparse.csr_matrix(values)
