"""Generates the synthetic pump sensor data of `cargo xtask interfaces`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def make_pump_data(row_count: int) -> tuple[pd.DataFrame, Any]:
    """Returns features with the column types of real files, and the wear of each pump."""
    rng = np.random.default_rng(row_count)
    load, heat, age = rng.standard_normal((3, row_count))

    def add_noise(signal: Any, scale: float) -> Any:
        return signal + scale * rng.standard_normal(row_count)

    site = rng.zipf(1.4, row_count) % 30
    maker = rng.integers(0, 6, row_count)
    table = pd.DataFrame(
        {
            "flow": add_noise(40 + 9 * load, 2).round(2),
            "pressure": add_noise(6 + load - 0.4 * age, 0.5).round(3),
            "current": add_noise(12 + 3 * load + age, 1).round(2),
            "voltage": add_noise(230 - load, 3).round(1),
            "bearing": add_noise(55 + 8 * heat + 3 * load, 2).round(1),
            "ambient": add_noise(18 + 5 * heat, 4).round(1),
            "shake_x": np.exp(add_noise(0.5 * age, 0.6)).round(5),
            "shake_y": np.exp(add_noise(0.3 * age + 0.3 * load, 0.6)).round(5),
            "particles": np.exp(add_noise(6 + age, 1)).round(),
            "phase": rng.uniform(-np.pi, np.pi, row_count).round(6),
            "hours": (9000 * np.exp(0.5 * age)).round(),
            "starts": rng.poisson(np.exp(2 + 0.4 * load)),
            "repairs": rng.poisson(np.exp(0.5 * age - 1)),
            "stage": rng.integers(1, 5, row_count),
            "leak": (add_noise(age - 1.3, 0.5).clip(0) * 4).round(2),
            "is_spare": rng.integers(0, 10, row_count) // 9,
            "oil": np.where(
                rng.random(row_count) < 0.1, np.nan, add_noise(70 - 9 * age, 9).round()
            ),
            "noise": np.where(heat > 1.6, np.nan, add_noise(62 + 3 * load, 4).round(1)),
            "maker": np.array(list("ABCDEF"))[maker],
            "site": np.char.add("site ", site.astype(str)),
        }
    )
    strain = np.maximum(load, 0) * (1 + heat) + np.cos(table.phase) * (table.stage > 2)
    return table, add_noise(age + 0.7 * strain + 0.5 * np.sin(site) + 0.3 * (maker % 3), 0.4)


def write_pump_data(directory: Path, row_count: int) -> None:
    table, wear = make_pump_data(row_count)
    state = np.array(["good", "worn", "failing"])[np.digitize(wear, [1.2, 2.6])]
    table.assign(y=state).to_csv(directory / "classes.csv", index=False)
    table.assign(y=wear.round(3)).to_csv(directory / "numbers.csv", index=False)
