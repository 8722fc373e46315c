"""Saves the tables of the typed-source tests beside this script.

Needs pandas, pyarrow and openpyxl.
"""

import datetime
import decimal
from pathlib import Path

import pandas
import pyarrow
import pyarrow.parquet

DIRECTORY = Path(__file__).parent


def save_equivalent_tables() -> None:
    """Saves one table in every format."""
    times = pandas.to_datetime(
        ["2024-03-25 14:30:00", "2024-03-26 00:00:01", "NaT", "1969-07-20"], format="ISO8601"
    )
    table = pandas.DataFrame(
        {
            "single": pandas.array([0.125, None, 1.25, -3e5], dtype="Float32"),
            "double": [0.1, 2.5, None, 1e-7],
            "count": pandas.array([3, None, 2**40 + 1, -1], dtype="Int64"),
            "flag": [True, False, True, True],
            "town": pandas.Categorical(["Köln", 'a "b", c', None, "None"]),
            "nanoseconds": times.as_unit("ns"),
            "milliseconds": times.as_unit("ms"),
            "day": times.date,
            "y": ["yes", "no", "no", "yes"],
        },
        index=[7, 3, 9, 4],
    )
    table.to_csv(DIRECTORY / "twin.csv")
    table.to_parquet(DIRECTORY / "twin.parquet")
    table.to_feather(DIRECTORY / "twin.arrow")
    with pandas.ExcelWriter(DIRECTORY / "twin.xlsx") as workbook:
        pandas.DataFrame({"about": ["The data is on the next sheet."]}).to_excel(
            workbook, sheet_name="Notes", index=False
        )
        table.to_excel(workbook, sheet_name="Data", startrow=2)


def save_types() -> None:
    """Saves values that change if they pass through text."""
    table = pandas.DataFrame(
        {
            "code": ["00123", "123", "00123"],
            "region": ["NA", "EU", None],
            "ratio": [1.001, 2.5, 3.125],
            "list": ["1,2", "1,3", "1,2"],
            "price": [decimal.Decimal(text) for text in ["1.25", "-2.50", "0.00"]],
            "opens": [datetime.time(14, 30), datetime.time(0, 0, 1), None],
            "y": [9007199254740993, 9007199254740992, 9007199254740993],
        },
        index=pandas.Index([30, 10, 20], name="patient"),
    )
    arrow = pyarrow.Table.from_pandas(table)
    position = arrow.schema.get_field_index("opens")
    arrow = arrow.set_column(position, "opens", arrow["opens"].cast(pyarrow.time64("ns")))
    arrow = arrow.append_column("tags", pyarrow.array([[1], [], [2, 3]]))
    pyarrow.parquet.write_table(arrow, DIRECTORY / "types.parquet", compression="brotli")


save_equivalent_tables()
save_types()
