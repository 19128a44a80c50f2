"""Write files so that a reader never sees half of one, no input is lost, and no spreadsheet runs one."""

import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from ctr_helpers.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary sibling of `path` that replaces it once the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def check_output(out: Path, inputs: Iterable[object]) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")
    for source in (Path(source).expanduser() for source in inputs if isinstance(source, str | Path)):
        if out.resolve().is_relative_to(source.resolve()):
            raise InputError(f"writing {out} would change the input {source}. Choose another path.")


def _as_cell(value: Any) -> Any:
    if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value
    is_number = value[0] in "+-" and value[1:].replace(".", "", 1).isdecimal()
    return value if is_number else f"'{value}"


def as_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each text that a spreadsheet would take for a formula."""
    cells = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        cells[name] = frame[name].map(_as_cell)
    return cells.rename(columns=_as_cell)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with atomic_path(path) as temporary:
        as_cells(frame).to_csv(temporary, index=False)
