"""Measures the time and peak memory of entire processes on large, wide and sparse files.

`cargo xtask large` runs it. Each baseline runs in a child process of this script, so that its peak
memory is measured separately.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

THREAD_COUNT = 2
FIELD_WIDTH = len("5.123456,")
VALUES_PER_CHUNK = 1_000_000


def generate_csv(
    path: Path, row_count: int, feature_count: int, class_count: int = 2, category_count: int = 0
) -> Path:
    """Writes normally distributed features and a noisy target that depends on eight of them.

    A nonzero `category_count` adds a categorical feature. An existing file at `path` is reused.
    """
    if path.exists():
        return path
    rng = np.random.default_rng(row_count + feature_count + class_count + category_count)
    column_names = [f"f{index}" for index in range(feature_count)]
    column_names += ["town", "y"] if category_count else ["y"]
    partial_path = path.with_suffix(".part")
    with open(partial_path, "wb") as file:
        file.write(",".join(column_names).encode() + b"\n")
        chunk_size = max(1, VALUES_PER_CHUNK // feature_count)
        for start in range(0, row_count, chunk_size):
            shape = (min(chunk_size, row_count - start), feature_count)
            x = rng.standard_normal(shape, dtype=np.float32)
            town = rng.integers(0, max(category_count, 1), len(x))
            score = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3:8].sum(axis=1) / 2
            score += rng.standard_normal(len(x)) / 2 + np.sin(town)
            y = (class_count / (1 + np.exp(-score))).astype(np.uint32).clip(0, class_count - 1)
            file.write(format_rows(x, town if category_count else None, y, class_count))
    return partial_path.rename(path)


def format_rows(x: Any, town: Any, y: Any, class_count: int) -> bytes:
    """Formats fixed-width CSV rows with array operations. `town` is `None` to omit that column."""
    fields = format_digits(((x + 5).clip(0, 9.99) * 1e6).astype(np.uint32), 7)
    fields = np.insert(fields, [1, 7], [ord("."), ord(",")], axis=-1)
    blocks = [fields.reshape(len(x), x.shape[1] * FIELD_WIDTH)]
    if town is not None:
        blocks.append(np.insert(format_digits(town, 6), [0, 6], [ord("t"), ord(",")], axis=-1))
    label_digits = format_digits(y, len(str(class_count - 1)))
    blocks.append(np.insert(label_digits, label_digits.shape[1], ord("\n"), axis=-1))
    return bytes(np.hstack(blocks).tobytes())


def format_digits(integers: Any, width: int) -> Any:
    """Returns the zero-padded ASCII digits of `integers` along a new last axis."""
    digits = [(integers // 10**power % 10 + ord("0")).astype(np.uint8) for power in range(width)]
    return np.stack(digits[::-1], axis=-1)


@dataclass
class ProcessResult:
    seconds: float
    peak_megabytes: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_megabytes:,.0f} MB"


def measure_process(*command: object) -> ProcessResult:
    # GNU time starts the command, because a direct child's peak would count this process too.
    start = time.perf_counter()
    process = subprocess.run(
        ["time", "-f", "%M", *map(str, command)],
        capture_output=True,
        text=True,
        env={**os.environ, "RAYON_NUM_THREADS": str(THREAD_COUNT)},
    )
    seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit(f"{command} failed: {process.stderr}")
    peak_kibibytes = int(process.stderr.split()[-1])
    return ProcessResult(seconds, peak_kibibytes * 1024 / 1e6, process.stdout)


def time_baseline(baseline: str, path: str, max_depth: int | None) -> list[float]:
    """Returns the read time and the fit time in seconds, excluding interpreter startup."""
    import lightgbm
    import pandas
    from sklearn.datasets import load_svmlight_file
    from sklearn.tree import DecisionTreeClassifier

    read_start = time.perf_counter()
    if baseline == "LightGBM":
        params = {"objective": "binary", "max_depth": max_depth, "num_leaves": 4096, "verbose": -1}
        params |= {"header": True, "label_column": "name:y", "num_threads": THREAD_COUNT}
        data = lightgbm.Dataset(path, params=params).construct()
    elif path.endswith(".csv"):
        x = pandas.read_csv(path, dtype=np.float32)
        y = x.pop("y")
    else:
        x, y = load_svmlight_file(path, dtype=np.float32)
        x = x.tocsc()
        x.indices = x.indices.astype(np.int32)
        x.indptr = x.indptr.astype(np.int32)
    fit_start = time.perf_counter()
    if baseline == "LightGBM":
        lightgbm.train(params, data, 1)
    else:
        DecisionTreeClassifier(max_depth=max_depth, random_state=0).fit(x, y)
    return [fit_start - read_start, time.perf_counter() - fit_start]


def print_row(*fields: object) -> None:
    print("|", " | ".join(map(str, fields)), "|", flush=True)


@dataclass
class Suite:
    treec_path: Path
    work_directory: Path

    @property
    def model_path(self) -> Path:
        return self.work_directory / "model.json"

    def train_tree(self, path: Path, flags: str) -> ProcessResult:
        target_flags = ["--target", "y", "--task", "classify"] if path.suffix == ".csv" else []
        arguments = [*target_flags, *flags.split(), "--prune", "none", "--json"]
        return measure_process(self.treec_path, "train", path, *arguments, "-o", self.model_path)

    def compare_training(
        self, title: str, path: Path, baseline: str | None, max_depth: int | None, flags: str = ""
    ) -> None:
        treec_result = self.train_tree(
            path, f"{flags} --max-depth {max_depth}" if max_depth else flags
        )
        if baseline is None:
            print_row(title, treec_result, "", "", "")
            return
        result = measure_process(
            sys.executable, __file__, "baseline", baseline, path, max_depth or 0
        )
        read_seconds, fit_seconds = json.loads(result.stdout)
        treec_fit_seconds = json.loads(treec_result.stdout)["fit_seconds"]
        baseline_times = f"{read_seconds:.2f} + {fit_seconds:.2f} s"
        print_row(
            title,
            treec_result,
            f"{baseline}: {baseline_times}, {result.peak_megabytes:,.0f} MB",
            f"{(read_seconds + fit_seconds) / treec_result.seconds:.1f}×",
            f"{fit_seconds / treec_fit_seconds:.1f}×",
        )

    def run_tall(self) -> None:
        path = generate_csv(self.work_directory / "tall.csv", 10_000_000, 28)
        self.compare_training("10,000,000 × 28 (1,120 MB as f32), depth 12", path, None, 12)
        self.compare_training("the same with 255 bins", path, "LightGBM", 12, "--max-bins 255")

    def run_wide(self) -> None:
        path = generate_csv(self.work_directory / "wide.csv", 100_000, 2_000)
        self.compare_training("100,000 × 2,000 (800 MB as f32), depth 8", path, "scikit-learn", 8)

    def measure_commands(self, sizes: dict[str, int]) -> list[ProcessResult]:
        """Trains a tree on data of the given `sizes`, and runs the other commands on that tree."""
        data_sizes = [sizes[name] for name in ("rows", "columns", "classes", "levels")]
        path = self.work_directory / ("_".join(map(str, data_sizes)) + ".csv")
        generate_csv(path, *data_sizes)
        output_path = self.work_directory / "output"
        commands: list[list[object]] = [
            ["predict", self.model_path, path, "-o", output_path],
            ["eval", self.model_path, path],
            ["compile", self.model_path, "-o", output_path.with_suffix(".h")],
            ["show", self.model_path],
            ["explain", self.model_path, path, "--row", 1],
            ["report", self.model_path, path, "-o", output_path.with_suffix(".html")],
        ]
        results = [self.train_tree(path, f"--max-leaf-nodes {sizes['leaves']}")]
        return results + [measure_process(self.treec_path, *command) for command in commands]

    def run_scaling(self) -> None:
        """Prints how time and memory grow when each dimension is multiplied by 10."""
        sizes = {"rows": 50_000, "columns": 20, "classes": 10, "levels": 100, "leaves": 2_000}
        command_names = ["train", "predict", "eval", "compile", "show", "explain", "report"]
        print_row("ten times the", *command_names)
        base_results = self.measure_commands(sizes)
        print_row("(at first)", *base_results)
        for dimension, size in sizes.items():
            scaled_results = self.measure_commands(sizes | {dimension: 10 * size})
            ratios = [
                f"{scaled.seconds / base.seconds:.1f}×, "
                f"{scaled.peak_megabytes / base.peak_megabytes:.1f}×"
                for scaled, base in zip(scaled_results, base_results, strict=True)
            ]
            print_row(dimension, *ratios)


def main() -> None:
    if sys.argv[1] == "baseline":
        # A depth of 0 on the command line means no limit.
        print(time_baseline(sys.argv[2], sys.argv[3], int(sys.argv[4]) or None))
        return
    parser = argparse.ArgumentParser(prog="cargo xtask large")
    parser.add_argument("treec", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("directory", type=Path, help="the directory for 5 GB of generated files")
    parser.add_argument("--sparse", type=Path, help="an svmlight file")
    parser.add_argument("--jobs", default="tall,wide,scaling")
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    suite = Suite(arguments.treec, arguments.directory)
    print_row("job", "treec", "the peer: read + fit", "against both", "fit against fit")
    if arguments.sparse:
        suite.compare_training("a full tree, sparse", arguments.sparse, "scikit-learn", None)
    jobs = {"tall": suite.run_tall, "wide": suite.run_wide, "scaling": suite.run_scaling}
    for job in filter(None, arguments.jobs.split(",")):
        jobs[job]()


if __name__ == "__main__":
    main()
