"""Every cell of a small table, for a caller that knows better than the reader which rows are its header."""

import zipfile
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ctr_helpers.data.tables import Source, batches, source_name
from ctr_helpers.data.values import frame_text
from ctr_helpers.errors import InputError, naming


def _sheets(path: Path) -> dict[str, pd.DataFrame]:
    """Nothing for a file that is not a workbook."""
    if not zipfile.is_zipfile(path):
        return {}
    try:
        return pd.read_excel(path, None, header=None, dtype=object, keep_default_na=False, engine="openpyxl")
    except (KeyError, ValueError, OSError, zipfile.BadZipFile):  # `batches` reads it, or says what is wrong
        return {}


def _with_names_on_top(frame: pd.DataFrame) -> pd.DataFrame:
    names = frame.columns.where(~frame.columns.str.startswith("Unnamed: "))
    top = pd.DataFrame([list(names)], columns=frame.columns)
    return pd.concat([top, frame.astype("str")])


def read_cells(source: Source) -> dict[str, pd.DataFrame]:
    """Each sheet that is not empty, as text in numbered rows and columns. Other files have one sheet."""
    if isinstance(source, pd.DataFrame):
        sheets = {"": _with_names_on_top(frame_text(source))}
    elif not (sheets := _sheets(Path(source).expanduser())):
        frame = pa.Table.from_batches(list(batches(source, header=False))).to_pandas()
        numbered = list(frame) == [str(number) for number in range(frame.shape[1])]
        sheets = {"": frame if numbered else _with_names_on_top(frame)}  # Parquet always has names
    cells = {}
    for name, sheet in sheets.items():
        text = frame_text(sheet).astype("str").dropna(how="all").reset_index(drop=True)
        if not text.empty:
            cells[name] = text.set_axis(range(text.shape[1]), axis=1)
    if not cells:
        with naming(source_name(source)):
            raise InputError("it has no rows.")
    return cells
