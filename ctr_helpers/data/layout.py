"""Find a delimited file's separator and header in its first lines, without ever skipping a row of data."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from ctr_helpers.data.datasets import known_header
from ctr_helpers.errors import InputError

SEPARATORS = ",\t;|"
LINES_SAMPLED = 200
MAX_COLUMNS = 5000


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str]
    start: int  # characters above the first row of data


@dataclass(frozen=True)
class _Row:
    cells: list[str]
    first: int  # the lines that it spans
    end: int

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def numbers(self) -> list[bool]:
        return [bool(re.fullmatch(r"[-+]?\d[\d.,:/ T-]*", cell)) for cell in self.cells]


def _rows(lines: list[str], separator: str) -> list[_Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, first = [], 0
    try:
        for cells in islice(reader, LINES_SAMPLED):
            rows.append(_Row([cell.strip() for cell in cells], first, reader.line_num))
            first = reader.line_num
    except csv.Error:  # quotes that make no sense with this separator; the rows so far still count
        pass
    return [row for row in rows if row.filled]


def _regularity(rows: list[_Row]) -> tuple[float, int]:
    """The share of rows that have the usual number of cells (0 if that is one), and that number."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    return (widths[width] / len(rows) if width > 1 else 0, width)


def _first_row(rows: list[_Row], width: int) -> tuple[_Row, bool]:
    """The first that is as wide as the data and mostly filled, and whether it is a header."""
    wide = (i for i, row in enumerate(rows) if len(row.cells) == width and 2 * row.filled >= width + 1)
    at = next(wide, 0) if width > 2 else next(i for i, row in enumerate(rows) if len(row.cells) == width)
    row, below = rows[at], rows[min(at + 1, len(rows) - 1)]
    pairs = zip(row.cells, below.cells, row.numbers, below.numbers, strict=False)
    is_alike = all(own == other for cell, under, own, other in pairs if cell and under)
    is_data = any(row.numbers) and (is_alike or 2 * sum(row.numbers) > width)
    named = [cell for cell in row.cells if cell]
    counts_up = named in ([str(start + n) for n in range(len(named))] for start in (0, 1))
    if counts_up and (len(named) > 2 or not is_alike):
        is_data = False  # as pandas names columns that have no names
    if at and (is_data or rows[at - 1].end == row.first and 2 * rows[at - 1].filled > max(width, 3)):
        above = rows[at - 1]
        raise InputError(
            f"the header does not match its rows: line {above.first + 1} has {len(above.cells)} cells"
            f" ({above.filled} filled) and line {row.first + 1} has {width}."
        )
    return row, not is_data


def find_layout(head: str, header: bool = True) -> Layout:
    """`head` is the start of the file. Columns with no header are numbered from 0."""
    lines = io.StringIO(head, newline="").readlines()
    parsed = {separator: _rows(lines, separator) for separator in SEPARATORS}
    separator = max(parsed, key=lambda separator: _regularity(parsed[separator]))
    rows = parsed[separator]
    if not rows:
        raise InputError("the file is empty.")
    width = _regularity(rows)[1]
    if width > MAX_COLUMNS:
        raise InputError(f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}.")
    names = [str(number) for number in range(width)]
    if not header:
        above = next(row.first for row in rows if len(row.cells) == width)
    elif known := known_header(rows[0].cells):
        names, above = known, rows[0].first
    else:
        row, is_header = _first_row(rows, width)
        names, above = (row.cells, row.end) if is_header else (names, row.first)
    return Layout(separator, names, len("".join(lines[:above])))
