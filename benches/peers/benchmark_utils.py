"""Argument parsing, data loading and timing for the baseline scripts."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

Workload = Callable[[], object]
Options = dict[str, str]
Matrix = NDArray[np.float32]
Labels = NDArray[Any]


def parse_options() -> Options:
    """Parses the `key=value` arguments of the command line."""
    return dict(argument.split("=", 1) for argument in sys.argv[1:])


def is_classification(options: Options) -> bool:
    return options["task"] == "classify"


def load_matrix(options: Options) -> tuple[Matrix, Labels]:
    """Loads the column-major features and the labels that `src/matrix.rs` saved."""
    directory = Path(options["directory"])
    y = np.fromfile(directory / "y", np.float64)
    x = np.fromfile(directory / "x", np.float32).reshape(-1, len(y)).T
    return x, y.astype(np.int32) if is_classification(options) else y


def to_named_columns(x: Matrix) -> dict[str, Matrix]:
    """Converts `x` to the dictionary of columns that YDF takes."""
    return {f"x{index}": column for index, column in enumerate(x.T)}


def measure_median_seconds(workload: Workload) -> float:
    """Calls `workload` until the calls total one second, as `src/timing.rs` does for treec."""
    samples: list[float] = []
    while sum(samples) < 1.0:
        start = time.perf_counter()
        workload()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def detach_stdout() -> TextIO:
    """Redirects file descriptor 1 to standard error, and returns the original standard output.

    Some baselines log to standard output from native code, which would corrupt the results.
    """
    original_stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return original_stdout
