"""A sheet as rows of text, which can be written back with only some cells changed."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from grader.errors import UserError
from grader.lms.text import squash

Changes = Mapping[tuple[int, int], str | float]
Kept = frozenset[int] | None
IsHeader = Callable[[Sequence[str]], bool]

# What spreadsheets save. A short sheet is too little text to choose among all encodings:
# with cp1250 on offer, Western names are often misread.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1251"]
_SEPARATORS = "\t;,"
_HEADER_WITHIN = 50
_FOOTERS = ("total", "totals", "average")


@dataclass(frozen=True)
class Table:
    """`rows` is the whole sheet, and `header` the index of the row of headings.

    `write` takes new cells by (row, column), the decimal mark for the numbers among them, and the
    columns to keep, if not all.
    """

    path: Path
    rows: list[list[str]]
    header: int
    separator: str | None
    write: Callable[[Changes, str, Kept], bytes]

    @property
    def headings(self) -> list[str]:
        return self.rows[self.header]

    @cached_property
    def body(self) -> list[int]:
        below = range(self.header + 1, len(self.rows))
        rows = [row for row in below if any(self.rows[row]) and self.rows[row] != self.headings]
        while rows and squash(next(filter(None, self.rows[rows[-1]]))) in _FOOTERS:
            rows.pop()
        return rows

    def cell(self, row: int, column: int | None) -> str:
        cells = self.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def columns(self, *headings: str) -> list[int]:
        """Where these headings stand, in the order asked for."""
        keys = [squash(heading) for heading in self.headings]
        return [keys.index(key) for key in map(squash, headings) if key in keys]

    def column(self, *headings: str) -> int | None:
        return next(iter(self.columns(*headings)), None)

    def error(self, row: int, problem: str) -> UserError:
        return UserError(f"Row {row + 1} of {self.path.name} {problem}.")


def read_table(path: Path, is_header: IsHeader) -> Table:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise UserError(f"The roster {path} cannot be opened: {error.strerror}.") from error
    if not raw.strip():
        raise UserError(f"{path.name} is empty.")
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path.name} is an old or locked Excel file. Save it as .xlsx or .csv.")
    table = (_read_workbook if raw.startswith(b"PK\3\4") else _read_text)(path, raw, is_header)
    if table is None:
        raise UserError(
            f"{path.name} has no row of headings with a student id. Use the grade sheet as "
            "downloaded from the LMS, or a class list with a column headed `id`."
        )
    return table


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip()


def _find_header(rows: Sequence[Sequence[str]], is_header: IsHeader) -> int | None:
    return next((at for at, row in enumerate(rows[:_HEADER_WITHIN]) if is_header(row)), None)


def _read_text(path: Path, raw: bytes, is_header: IsHeader) -> Table | None:
    from charset_normalizer import from_bytes

    decoded = from_bytes(raw, cp_isolation=_ENCODINGS).best()
    if decoded is None:
        raise UserError(f"{path.name} is not text in a known encoding. Save it as CSV UTF-8.")
    lines = io.StringIO(str(decoded), newline="").readlines()
    fields = [re.split(f'[{_SEPARATORS}"]', _tidy(line)) for line in lines[:_HEADER_WITHIN]]
    at = _find_header(fields, is_header)
    if at is None:
        return None
    # Only the headings are sniffed: titles, `Quill, Ada` and decimal commas all mislead.
    # The added comma serves a list of one column.
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    separator = sniffer.sniff(lines[at].rstrip("\r\n") + ",", _SEPARATORS).delimiter

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    records: list[str] = []
    start = 0
    try:
        for cells in reader:
            rows.append([_tidy(cell) for cell in cells])
            records.append("".join(lines[start : reader.line_num]))
            start = reader.line_num
    except csv.Error as error:
        raise UserError(f"Line {start + 1} of {path.name} cannot be read: {error}.") from error
    if records[-1].count('"') % 2 and len(records[-1].splitlines()) > 1:
        raise UserError(f"Row {len(rows)} of {path.name} opens a quote and never closes it.")
    header = _find_header(rows, is_header)
    if header is None:
        return None
    encoding = decoded.encoding
    if encoding == "utf_16":
        encoding = "utf_16_be" if raw.startswith(b"\xfe") else "utf_16_le"
    bom = "\ufeff" if decoded.bom else ""
    write = partial(_write_text, records, separator, encoding, bom)
    return Table(path, rows, header, separator, write)


def _write_text(
    records: list[str],
    separator: str,
    encoding: str,
    bom: str,
    changes: Changes,
    decimal: str,
    kept: Kept,
) -> bytes:
    """Cells are spliced into the text, so that every other byte stays as it was."""
    field = re.compile(rf'{separator}((?: *"(?:[^"]|"")*")?[^{separator}]*)')
    lines = [record.rstrip("\r\n") for record in records]
    rows = [field.findall(separator + line) for line in lines]
    for (row, column), value in changes.items():
        cells = rows[row]
        text = value if isinstance(value, str) else f"{value:.12g}".replace(".", decimal)
        all_quoted = all(cell.startswith('"') for cell in cells if cell)
        if all_quoted or separator in text or '"' in text:
            text = '"' + text.replace('"', '""') + '"'
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text
    if kept:
        rows = [[cell for at, cell in enumerate(cells) if at in kept] for cells in rows]
    written = (
        separator.join(cells) + record[len(line) :]
        for cells, record, line in zip(rows, records, lines, strict=True)
    )
    return (bom + "".join(written)).encode(encoding, "replace")


def _read_workbook(path: Path, raw: bytes, is_header: IsHeader) -> Table | None:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(raw), data_only=True)
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise UserError(
            f"{path.name} is not a readable .xlsx workbook. Give the grade sheet as .csv or .xlsx."
        ) from error
    for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not book.active):
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
        header = _find_header(rows, is_header)
        if header is not None:
            return Table(path, rows, header, None, partial(_write_workbook, raw, sheet.title))
    return None


def _shown(cell: Any) -> str:
    if isinstance(cell.value, int | float) and cell.value == int(cell.value):
        # A format such as 0000000 is how a number keeps its leading zeros.
        padded = not cell.number_format.strip("0")
        return str(int(cell.value)).zfill(len(cell.number_format) if padded else 0)
    return "" if cell.value is None else _tidy(str(cell.value))


def _write_workbook(raw: bytes, title: str, changes: Changes, decimal: str, kept: Kept) -> bytes:
    from openpyxl import load_workbook

    # A formula would point elsewhere once columns have gone.
    book = load_workbook(io.BytesIO(raw), data_only=bool(kept))
    for (row, column), value in changes.items():
        book[title].cell(row + 1, column + 1).value = value
    for column in reversed(range(book[title].max_column)):
        if kept and column not in kept:
            book[title].delete_cols(column + 1)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
