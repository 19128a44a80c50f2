"""Stream a user's file, archive, workbook or folder of parts as one table of text."""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctr_helpers.data.formats import file_batches
from ctr_helpers.data.schema import find_column
from ctr_helpers.errors import InputError, naming

Source: TypeAlias = str | Path | pd.DataFrame
NOT_DATA = {".md", ".json", ".yaml", ".yml", ".pdf", ".crc"}
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    name: str
    open: Callable[[], Any]
    partition: dict[str, str]  # the columns that its folders' names hold, as in date=2025-03-08/


def source_name(source: Source) -> str:
    return "the DataFrame" if isinstance(source, pd.DataFrame) else str(source)


def _data_files(paths: Iterable[PurePath]) -> list[PurePath]:
    """In natural order, without notes, _SUCCESS, .DS_Store and the like. JSON is data where all is JSON."""
    shown = [path for path in paths if not any(part.startswith((".", "_")) for part in path.parts)]
    shown = [path for path in shown if not path.name.lower().startswith("readme")]
    files = [path for path in shown if path.suffix.lower() not in NOT_DATA]
    return sorted(files or [path for path in shown if path.suffix.lower() == ".json"], key=_natural_order)


def _natural_order(path: PurePath) -> list[Any]:
    """part2 before part10."""
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"([0-9]+)", str(path)))]


def _partition(path: PurePath) -> dict[str, str]:
    pairs = [folder.split("=", 1) for folder in path.parent.parts if "=" in folder]
    columns = {unquote(key): unquote(value).replace(NO_PARTITION, "") for key, value in pairs}
    if {"year", "month", "day"} <= set(columns):
        date = "-".join(columns.pop(unit).zfill(2) for unit in ("year", "month", "day"))
        columns["date"] = f"{date} {columns.pop('hour').zfill(2)}:00" if "hour" in columns else date
    return columns


def _first_sheet(path: Path) -> io.BufferedReader:
    """A workbook as the CSV that it would be saved as."""
    try:
        sheet = pd.read_excel(path, header=None, dtype=object, keep_default_na=False, engine="openpyxl")
    except (KeyError, ValueError):
        raise InputError("it is an office document, but not a workbook that can be read.") from None
    return io.BufferedReader(io.BytesIO(sheet.to_csv(header=False, index=False).encode()))


def _parts(path: Path, partition: dict[str, str]) -> Iterator[Part]:
    if path.is_dir():
        files = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
        for file in _data_files(files):
            yield from _parts(path / file, _partition(file))
        return
    with path.open("rb") as stream:
        is_zip = stream.read(4) == b"PK\x03\x04"
    if not is_zip:
        yield Part(str(path), partial(path.open, "rb"), partition)
        return
    with zipfile.ZipFile(path) as archive:
        if "[Content_Types].xml" in archive.namelist():
            yield Part(str(path), partial(_first_sheet, path), partition)
            return
        members = {PurePosixPath(name): name for name in archive.namelist() if not name.endswith("/")}
        for member in _data_files(members):
            name = members[PurePosixPath(member)]
            yield Part(f"{path}/{name}", partial(archive.open, name), partition | _partition(member))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    with naming(name):
        try:
            yield
        except UnicodeError:
            raise InputError(
                "it is not text in one encoding. Save it as UTF-8 (in a spreadsheet: 'CSV UTF-8'),"
                " as Parquet or as .xlsx."
            ) from None
        except FileNotFoundError:
            raise InputError("there is no such file or folder.") from None
        except (
            EOFError,
            zlib.error,
            lzma.LZMAError,
            gzip.BadGzipFile,
            zipfile.BadZipFile,
            pa.ArrowInvalid,
        ) as error:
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


def _part_batches(part: Part, header: bool) -> Iterator[pa.RecordBatch]:
    with _reading(part.name), part.open() as stream:
        for batch in map(_without_blank_rows, file_batches(stream, part.name, header)):
            for name, value in part.partition.items():
                if not find_column(name, batch.schema.names):
                    batch = batch.append_column(name, pa.repeat(value, batch.num_rows))
            if batch.num_rows:
                yield batch


def batches(source: str | Path, header: bool = True) -> Iterator[pa.RecordBatch]:
    """Every row once, in order, with the first part's columns. An empty cell is the empty string."""
    names: list[str] = []
    with _reading(str(source)):
        for part in _parts(Path(source).expanduser(), {}):
            for batch in _part_batches(part, header):
                names = names or batch.schema.names
                found = [find_column(name, batch.schema.names) for name in names]
                if None in found or len(names) != batch.num_columns:
                    odd = ", ".join(sorted(set(names) ^ set(batch.schema.names)))
                    with naming(part.name):
                        raise InputError(f"its columns differ from those of the parts before it: {odd}.")
                yield batch.select(found).rename_columns(names)
        if not names:
            raise InputError("it has no rows.")
