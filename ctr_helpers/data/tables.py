"""Stream users' files (delimited, gzip, zip, Parquet, xlsx or a folder of parts) as batches of text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from ctr_helpers.data.delimited import NOT_UTF8, delimited_batches
from ctr_helpers.data.layout import find_layout
from ctr_helpers.data.schema import find_column
from ctr_helpers.data.values import as_text
from ctr_helpers.errors import InputError

Source: TypeAlias = str | Path | pd.DataFrame
HEAD_BYTES = 1 << 20
NOT_DATA = {".md", ".json", ".yaml", ".yml", ".pdf", ".crc"}


def source_name(source: Source) -> str:
    return "the DataFrame" if isinstance(source, pd.DataFrame) else str(source)


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name before whatever goes wrong with its content, once."""
    try:
        yield
    except InputError as error:
        if hasattr(error, "file"):
            raise
        named = InputError(f"{name}: {error}")
        vars(named)["file"] = name
        raise named from None


def _is_part(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "_")) for part in path.parts)  # _SUCCESS, .DS_Store, __MACOSX
    return not hidden and path.suffix.lower() not in NOT_DATA and not path.name.lower().startswith("readme")


def _first_sheet(path: Path) -> io.BufferedReader:
    """A workbook as the CSV that it would be saved as."""
    try:
        sheet = pd.read_excel(path, header=None, dtype=object, keep_default_na=False, engine="openpyxl")
    except (KeyError, ValueError):
        raise InputError("it is an office document, but not a workbook that can be read.") from None
    return io.BufferedReader(io.BytesIO(sheet.to_csv(header=False, index=False).encode()))


def _parts(path: Path) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each file under `path`: its name, and a function that opens it. Content tells formats, not names."""
    if path.is_dir():
        files = [file for file in path.rglob("*") if file.is_file() and _is_part(file.relative_to(path))]
        for file in sorted(files):
            yield from _parts(file)
        return
    with path.open("rb") as stream:
        magic = stream.read(4)
    if magic == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            if "[Content_Types].xml" in archive.namelist():
                yield str(path), partial(_first_sheet, path)
                return
            for member in sorted(archive.namelist()):
                if not member.endswith("/") and _is_part(PurePath(member)):
                    yield f"{path}/{member}", partial(archive.open, member)
    else:
        yield str(path), partial(path.open, "rb")


def _names(header: Sequence[object]) -> list[str]:
    names = [str(name).strip() or f"Unnamed: {i}" for i, name in enumerate(header)]
    uses: Counter[str] = Counter()
    for i, name in enumerate(names):
        names[i] = f"{name} ({uses[name] + 1})" if uses[name] else name
        uses[name] += 1
    return names


def column_text(column: pd.Series) -> pd.Series:
    """`as_text`, for a column whose cells may also be lists."""
    if column.dtype == object:
        sequences = (list, tuple, np.ndarray)
        cells = ["|".join(map(str, cell)) if isinstance(cell, sequences) else cell for cell in column]
        column = pd.Series(cells, index=column.index, name=column.name, dtype=object)
    return as_text(column)


def frame_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame's values as they would be read from a file."""
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    frame = frame.set_axis(_names(frame.columns), axis=1).reset_index(drop=True)
    return pd.DataFrame({name: column_text(frame[name]) for name in frame}, index=frame.index)


def _parquet(stream: Any) -> Iterator[pa.RecordBatch]:
    def text(column: pa.Array) -> pa.Array:
        if not (pa.types.is_integer(column.type) or pa.types.is_string(column.type)):
            column = pa.array(column_text(column.to_pandas()).astype("str"))
        return column.cast(pa.string()).fill_null("")

    for batch in parquet.ParquetFile(stream, pre_buffer=False).iter_batches(use_threads=False):
        names = [name for name in batch.schema.names if not name.startswith("__index_level_")]
        yield pa.record_batch([text(batch[name]) for name in names], names=_names(names))


def _read(stream: Any, header: bool) -> Iterator[pa.RecordBatch]:
    magic = stream.peek(4)[:4]
    if magic == b"PAR1":
        return _parquet(stream)
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stream)
    head = codecs.getincrementaldecoder("utf-8")().decode(stream.read(HEAD_BYTES))
    if head.count("\0") > len(head) / 8:  # UTF-16 without its mark
        raise InputError(NOT_UTF8)
    layout = find_layout(head, header)
    return delimited_batches(stream, layout, _names(layout.names))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    with blaming(name):
        try:
            yield
        except UnicodeDecodeError:
            raise InputError(NOT_UTF8) from None
        except FileNotFoundError:
            raise InputError("there is no such file or folder.") from None
        except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, pa.ArrowInvalid) as error:
            raise InputError(f"the file is cut off or damaged ({error}).") from None
        except (OSError, RuntimeError) as error:  # zipfile raises the latter for a password
            raise InputError(f"it cannot be read ({error}).") from None


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    blank = True
    for column in batch.columns:
        blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(column), ""))
        if not pc.any(blank).as_py():
            return batch
    return batch.filter(pc.invert(blank))


def batches(source: str | Path, header: bool = True) -> Iterator[pa.RecordBatch]:
    """Every row once, in order, with the first part's columns. An empty cell is the empty string."""
    names: list[str] = []
    with _reading(str(source)):
        for part, open_part in _parts(Path(source).expanduser()):
            with _reading(part), open_part() as stream:
                for batch in map(_without_blank_rows, _read(stream, header)):
                    if not batch.num_rows:
                        continue
                    names = names or batch.schema.names
                    found = [find_column(name, batch.schema.names) for name in names]
                    if None in found or len(names) != batch.num_columns:
                        odd = ", ".join(sorted(set(names) ^ set(batch.schema.names)))
                        raise InputError(f"its columns differ from those of the parts before it: {odd}.")
                    yield batch.select(found).rename_columns(names)
        if not names:
            raise InputError("it has no rows.")
