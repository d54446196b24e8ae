"""Read a lesson's CSV files, which have a row of headings, as dicts of arrays."""

import csv
from pathlib import Path

import numpy as np

Table = dict[str, np.ndarray]


def read_columns(path: Path, **kinds: type) -> Table:
    """An array for each column: of floats, unless a keyword gives another type for its heading."""
    header, *rows = _rows(path)
    columns = zip(header, zip(*rows, strict=True), strict=True)
    return {key: np.array(column, dtype=kinds.get(key, float)) for key, column in columns}


def read_matrix(path: Path, label: str) -> Table:
    """The last column as integers under `label`, and the rest as `features`, with their `names`."""
    header, *rows = _rows(path)
    table = np.array(rows, dtype=float)
    names = np.array(header[:-1])
    return {"features": table[:, :-1], "names": names, label: table[:, -1].astype(int)}


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file)]
    rows = [row for row in rows if any(row)]
    if odd := [row for row in rows if len(row) != len(rows[0])]:
        raise ValueError(f"{path.name} has {len(rows[0])} headings, but a row reads {odd[0]}")
    return rows
