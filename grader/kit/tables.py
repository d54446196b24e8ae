"""Read a lesson's CSV files, which have a row of headings, as dicts of arrays."""

import csv
import re
from pathlib import Path

import numpy as np

Table = dict[str, np.ndarray]
# A column's cells, by the number that a spreadsheet gives their row.
Column = dict[int, str]

_SAVE = "In your spreadsheet, save as CSV UTF-8, with commas between values and points in decimals."
# What `surrogateescape` makes of a byte that is not UTF-8, and the padding of UTF-16.
_UNREADABLE = re.compile("[\udc80-\udcff\0]")


def read_columns(path: Path, **kinds: type) -> Table:
    """An array for each column: of floats, unless a keyword gives another type for its heading."""
    columns = _columns(path)
    if absent := [key for key in kinds if key not in columns]:
        raise ValueError(f"{path.name} has no column {absent[0]!r}. Row 1 has {list(columns)}.")
    return {key: _array(path, key, cells, kinds.get(key, float)) for key, cells in columns.items()}


def read_matrix(path: Path, label: str) -> Table:
    """The last column as integers under `label`, and the rest as `features`, with their `names`."""
    table = read_columns(path)
    *names, last = table
    features = np.column_stack([table[name] for name in names])
    return {"features": features, "names": np.array(names), label: table[last].astype(int)}


def _columns(path: Path) -> dict[str, Column]:
    rows = _rows(path)
    if len(rows) < 2:
        raise ValueError(f"{path.name} needs a row of headings, and rows of values below it.")
    header = rows.pop(top := min(rows))
    odd = [number for number, row in rows.items() if len(row) != len(header)]
    if (odd or len(header) == 1) and (mark := re.search("[;\t|]", "".join(header))):
        name = {";": "semicolons", "\t": "tabs", "|": "bars"}[mark[0]]
        raise ValueError(f"{path.name}, row {top}: the columns are separated by {name}. {_SAVE}")
    if odd:
        raise ValueError(
            f"{path.name} has {len(header)} headings in row {top}, but row {odd[0]} reads "
            f"{rows[odd[0]]}. Put the headings first, and one value under each in every row."
        )
    columns: dict[str, Column] = {}
    for index, key in enumerate(header):
        cells = {number: row[index] for number, row in rows.items()}
        if not (key or any(cells.values())):
            continue
        if key in columns:
            raise ValueError(
                f"{path.name}, row {top}, column {index + 1}: the heading {key!r} is there twice. "
                "Put the headings first, and give each column its own."
            )
        columns[key] = cells
    return columns


def _rows(path: Path) -> dict[int, list[str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        rows = {n: [cell.strip() for cell in row] for n, row in enumerate(csv.reader(file), 1)}
    for number, row in rows.items():
        if bad := [index for index, cell in enumerate(row, 1) if _UNREADABLE.search(cell)]:
            raise ValueError(f"{path.name}, row {number}, column {bad[0]}: not UTF-8. {_SAVE}")
    return {number: row for number, row in rows.items() if any(row)}


def _array(path: Path, key: str, cells: Column, kind: type) -> np.ndarray:
    values: list[np.ndarray] = []
    for number, cell in cells.items():
        try:
            values.append(np.array(cell, dtype=kind))
        except ValueError:
            where = f"{path.name}, row {number}, column {key!r}"
            raise ValueError(f"{where}: {_advice(key, cell, kind)}") from None
    return np.array(values)


def _advice(key: str, cell: str, kind: type) -> str:
    if not cell:
        return "the cell is empty. Fill it in, delete the row, or write nan in a column of floats."
    keyword = f"{key}=str" if key.isidentifier() else f"**{{{key!r}: str}}"
    wanted = "a whole number, such as 1234" if kind is int else "a plain number, such as 1234.5"
    return f"{cell!r} is not {wanted}. Correct it, or for text use `read_columns(path, {keyword})`."
