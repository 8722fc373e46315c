"""Fits models with the installed libraries and records their outputs, for `cargo xtask imports`.

The arguments are an output directory, a prefix for its files, the program that prints a model's
boundary rows, and a number of random models; 0 makes the fixtures. Beside each MODEL it writes
MODEL.real.csv, with training rows, and MODEL.boundary.csv, with rows at each split's threshold.
Both have the library's outputs in columns whose names start with `@`.
"""

import importlib
import importlib.util
import subprocess
import sys
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from common import Recipe

LIBRARIES = {
    "xgboost": "xgboost",
    "lightgbm": "lightgbm",
    "sklearn": "sklearn",
    "onnx": "onnxruntime",
}
REAL_ROW_COUNT = 24


def append_outputs(rows: pd.DataFrame, outputs: dict[str, Any]) -> pd.DataFrame:
    columns = {
        f"@{name} {index}": column
        for name, matrix in outputs.items()
        for index, column in enumerate(np.reshape(np.asarray(matrix, float), (len(rows), -1)).T)
    }
    return pd.concat([rows.reset_index(drop=True), pd.DataFrame(columns)], axis=1)


def record_model(recipe: Recipe, path: Path, boundary_program: str, real_row_count: int) -> None:
    fitted = recipe(np.random.default_rng(zlib.crc32(path.name.encode())), path)
    (model_path,) = (file for file in path.parent.glob(f"{path.stem}.*") if file.suffix != ".csv")
    result = subprocess.run(
        [boundary_program, "boundaries", model_path], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(f"not imported: {result.stderr.splitlines()[0]}")
        model_path.rename(model_path.with_name(f"{model_path.name}.rejected"))
        return
    boundary_rows = np.unique(
        np.loadtxt(result.stdout.splitlines(), delimiter=",", ndmin=2), axis=0
    )
    # XGBoost and scikit-learn reject infinity.
    boundary_rows = np.clip(boundary_rows, -(2.0**100), 2.0**100)
    boundary_rows = boundary_rows if fitted.accepts_missing else np.nan_to_num(boundary_rows)
    if fitted.integer_column is not None:
        boundary_rows[:, fitted.integer_column] = np.trunc(boundary_rows[:, fitted.integer_column])
    real = fitted.features[:real_row_count]
    for kind, rows, inputs in (
        ("real", real, real),
        ("boundary", pd.DataFrame(boundary_rows), boundary_rows),
    ):
        text = append_outputs(rows, fitted.predict_outputs(inputs)).to_csv(
            index=False, lineterminator="\n"
        )
        model_path.with_name(f"{model_path.stem}.{kind}.csv").write_text(text.replace(".0,", ","))


def main(output_directory: str, prefix: str, boundary_program: str, model_count: str) -> None:
    warnings.simplefilter("ignore")
    installed = [name for name, module in LIBRARIES.items() if importlib.util.find_spec(module)]
    for library in installed:
        library_cases = importlib.import_module(f"{library}_cases")
        random_cases = {
            f"{index:03}": library_cases.fit_random_model
            for index in range(int(model_count) // len(installed))
        }
        fixtures = library_cases.LATEST_FIXTURES if prefix == "latest_" else library_cases.FIXTURES
        for name, recipe in (random_cases or fixtures).items():
            path = Path(output_directory, f"{prefix}{library}_{name}")
            record_model(recipe, path, boundary_program, 240 if random_cases else REAL_ROW_COUNT)


if __name__ == "__main__":
    main(*sys.argv[1:])
