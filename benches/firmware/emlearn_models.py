"""Fits scikit-learn models for the firmware benchmarks, and converts them to C with emlearn.

The arguments are a CSV file, the input type, and model shapes. A shape is `tree` or `forest`, both
with depth 8, or `TREESxLEAVES`, where LEAVES is the total over all trees. For each shape the script
writes `SHAPE.inline.c` and, for integer input, `SHAPE.loadable.c`. Each file defines `predict`.

It prints emlearn's include directory, and then each shape's accuracy on every fourth row, which is
held out from training.
"""

import sys
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier


def make_estimator(shape: str) -> Any:
    if "x" in shape:
        tree_count, leaf_count = map(int, shape.split("x"))
        params = {"max_leaf_nodes": leaf_count // tree_count}
    else:
        tree_count = 1 if shape == "tree" else 10
        params = {"max_depth": 8}
    if tree_count == 1:
        return DecisionTreeClassifier(random_state=0, **params)
    return RandomForestClassifier(tree_count, random_state=0, **params)


def compute_accuracy(model: Any, x: Any, y: Any) -> float:
    """Returns the accuracy with hard voting, which emlearn's generated code uses."""
    votes = np.array([tree.predict(x) for tree in getattr(model, "estimators_", [model])])
    vote_counts = [(votes == label).sum(axis=0) for label in model.classes_]
    return float(np.mean(np.argmax(vote_counts, axis=0) == y))


def main(csv_path: str, input_type: str, *shapes: str) -> None:
    table = pd.read_csv(csv_path)
    x = table.iloc[:, :-1].to_numpy()
    y = pd.factorize(table.iloc[:, -1], sort=True)[0]
    is_test = table.index % 4 == 3
    is_float = input_type == "f32"
    entry = f"Prediction predict(const Value *row) {{ return m_predict(row, {x.shape[1]}); }}"
    print(emlearn.includedir)
    for shape in shapes:
        model = make_estimator(shape).fit(x[~is_test], y[~is_test])
        for method in ["inline"] if is_float else ["inline", "loadable"]:
            file_name = f"{shape}.{method}.c"
            code = emlearn.convert(model, method=method, dtype="float" if is_float else "int16_t")
            Path(file_name).write_text(f"{code.save(name='m', file=file_name)}\n{entry}\n")
        print(compute_accuracy(model, x[is_test], y[is_test]))


if __name__ == "__main__":
    main(*sys.argv[1:])
