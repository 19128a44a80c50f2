"""Write files so that a reader never sees half of one, no input is lost, and no spreadsheet runs one."""

import bz2
import errno
import gzip
import lzma
import os
import re
import shutil
import socket
import stat
import tempfile
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import pandas as pd
import psutil

from ctr_helpers.errors import InputError

MACHINE = f"{zlib.crc32(socket.gethostname().encode()):08x}"
SCRATCH = re.compile(r"\.ctr-study-([0-9a-f]{8})-(\d+)-[0-9a-f]{8}(\..*)?")
ABANDONED_SECONDS = 7 * 86_400  # for another machine's scratch, whose process cannot be asked
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
TABLE_FORMATS = {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet", ".pq": "parquet", ".xlsx": "xlsx"}
TABLE_FORMATS |= {".jsonl": "jsonl", ".ndjson": "jsonl"}
OTHER_FORMATS = (
    ".json",
    ".xls",
    ".ods",
    ".zip",
    ".zst",
    ".feather",
    ".arrow",
    ".orc",
    ".sav",
    ".dta",
    ".pkl",
)
XLSX_ROWS, XLSX_CHARACTERS = 1_048_576, 32_767


@cache  # once a process is enough, and a cache's folder can be large
def remove_leftovers(folder: Path) -> None:
    """Delete the scratch files and folders of processes that were killed while they wrote."""
    for path in folder.glob(".ctr-study-*"):
        with suppress(OSError):  # another process was quicker, or it is not ours to delete
            if not (owner := SCRATCH.fullmatch(path.name)):
                continue
            if owner[1] == MACHINE:
                abandoned = not psutil.pid_exists(int(owner[2]))
            else:
                abandoned = time.time() - path.stat().st_mtime > ABANDONED_SECONDS
            if abandoned:
                _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch_path(folder: Path, output: Path) -> Iterator[Path]:
    """Yield a free, hidden name in `folder`, and delete what has it afterwards. Errors name `output`."""
    scratch = folder / f".ctr-study-{MACHINE}-{os.getpid()}-{uuid.uuid4().hex[:8]}{output.suffix}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        remove_leftovers(folder)
        yield scratch
    except OSError as error:
        if error.errno in NO_ROOM or scratch.name in str(error.filename):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(output)) from error
        raise
    finally:
        with suppress(OSError):
            _remove(scratch)


def is_stream(path: Path) -> bool:
    """A pipe, a device or an open file such as /dev/stdout: to be written into, never replaced."""
    if re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)|/proc/self/fd/\d+", path.as_posix()):
        return True
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary file that becomes `path` once the block succeeds. Links and permissions stay."""
    if is_stream(path):
        with scratch_path(Path(tempfile.gettempdir()), path) as temporary:
            temporary.touch(0o600)
            yield temporary
            with temporary.open("rb") as content, path.open("ab") as stream:
                shutil.copyfileobj(content, stream)
        return
    target = path.resolve()
    with scratch_path(target.parent, path) as temporary:
        if target.exists():
            temporary.touch(0o600)  # private until it is known how private the old one was
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
            with suppress(OSError, LookupError, AttributeError):  # only some users and systems may
                shutil.chown(temporary, group=target.stat().st_gid)
        temporary.replace(target)


def check_folder(folder: Path, inputs: Iterable[object] = ()) -> None:
    """Before any long work: refuse a folder that cannot be written, or that lies inside an input."""
    check_not_input(folder, inputs)
    try:
        real = Path(os.path.realpath(folder))
        existing = next(place for place in [real, *real.parents] if os.path.lexists(place))
        if not stat.S_ISDIR(existing.stat().st_mode):  # which raises for a loop of links
            raise InputError(f"{folder} cannot be made: {existing} is a file, not a folder.")
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None


def check_output(out: Path, inputs: Iterable[object]) -> None:
    """The same for a file."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")
    check_not_input(out, inputs)
    if out.exists() and not os.access(out, os.W_OK):
        raise InputError(f"{out} is read-only. Choose another path.")
    if not is_stream(out):
        check_folder(Path(os.path.realpath(out)).parent)


def check_not_input(out: Path, inputs: Iterable[object]) -> None:
    """By identity, because links and a disk that ignores case give one file many names."""
    real = Path(os.path.realpath(out))
    places = [place for place in [real, *real.parents] if os.path.exists(place)]  # noqa: PTH110
    for source in (Path(source).expanduser() for source in inputs if isinstance(source, str | Path)):
        if source.exists() and any(place.samefile(source) for place in places):
            raise InputError(f"writing {out} would change the input {source}. Choose another path.")


def format_of(path: Path, default: str = "csv") -> str:
    """What a file's name promises. A name that promises nothing, such as a pipe's, gets the default."""
    suffix = path.suffix.lower()
    compressed = suffix in COMPRESSED
    if compressed:
        suffix = Path(path.stem).suffix.lower()
    found = TABLE_FORMATS.get(suffix, default)
    promises_another = suffix in OTHER_FORMATS and (suffix, default) != (".json", "jsonl")
    if promises_another or (compressed and found in ("parquet", "xlsx")):
        raise InputError(
            f"{path} names a format that is not written. Use .csv, .tsv or .jsonl, each also with .gz, "
            "or .parquet or .xlsx."
        )
    return found


@contextmanager
def text_writer(path: Path) -> Iterator[IO[str]]:
    """Yield a UTF-8 file, which is compressed if its name says so."""
    opener = COMPRESSED.get(path.suffix.lower(), open)
    with atomic_path(path) as temporary, opener(temporary, "wt", encoding="utf-8", newline="") as file:
        yield file


class TableWriter:
    """Writes a table in parts, in the format that its name promises: all of it or nothing.

    In CSV and TSV, text that a spreadsheet would take for a formula gets an apostrophe before it.
    `altered` counts those cells. The other formats keep text as it is.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.format, self.rows, self.altered = path, format_of(path), 0, 0
        self._files = ExitStack()
        self._sink: Any = None

    def __enter__(self) -> "TableWriter":
        return self

    def __exit__(self, *error: Any) -> None:
        self._files.__exit__(*error)

    def write(self, frame: pd.DataFrame) -> None:
        if self.format == "parquet":
            self._write_parquet(frame)
        elif self.format == "xlsx":
            self._write_xlsx(frame)
        else:
            self._write_text(frame)
        self.rows += len(frame)

    def _guard(self, value: Any) -> Any:
        if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
            return value
        if value[0] in "+-" and value[1:].replace(".", "", 1).isdecimal():
            return value
        self.altered += 1
        return f"'{value}"

    def _write_text(self, frame: pd.DataFrame) -> None:
        first = self._sink is None
        if first:
            self._sink = self._files.enter_context(text_writer(self.path))
        if self.format == "jsonl":
            frame.to_json(self._sink, orient="records", lines=True, force_ascii=False, double_precision=15)
            return
        cells = frame.copy()
        for name in frame.select_dtypes(exclude=["number", "bool"]):
            cells[name] = pd.Series(map(self._guard, frame[name].tolist()), frame.index, dtype=object)
        separator = "\t" if self.format == "tsv" else ","
        cells = cells.rename(columns=self._guard)
        cells.to_csv(self._sink, sep=separator, header=first, index=False, lineterminator="\n")

    def _write_parquet(self, frame: pd.DataFrame) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        # So that a column has one type in every part, even one in which it is empty.
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude=["number", "bool"]), "str"))
        table = pa.Table.from_pandas(frame, preserve_index=False)
        if self._sink is None:
            temporary = self._files.enter_context(atomic_path(self.path))
            self._sink = self._files.enter_context(parquet.ParquetWriter(temporary, table.schema))
        self._sink.write_table(table.cast(self._sink.schema))

    def _write_xlsx(self, frame: pd.DataFrame) -> None:
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

        def cell(value: Any) -> Any:
            if not isinstance(value, str):
                return None if pd.isna(value) else value
            if len(value) > XLSX_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value):
                raise InputError(f"A workbook cannot hold the text {value[:40]!r}. Write .parquet or .csv.")
            text = WriteOnlyCell(self._sink, value)
            text.data_type = "s"  # never a formula
            return text

        if self.rows + len(frame) >= XLSX_ROWS:
            raise InputError(f"A workbook holds {XLSX_ROWS - 1:,} rows at most. Write .parquet or .csv.")
        if self._sink is None:
            self._sink = self._files.enter_context(_sheet(self.path))
            self._sink.append([cell(name) for name in frame])
        for row in frame.itertuples(index=False):
            self._sink.append([cell(value) for value in row])


@contextmanager
def _sheet(path: Path) -> Iterator[Any]:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")
    with atomic_path(path) as temporary:
        try:
            yield sheet
        except BaseException:
            sheet.close()
            raise
        workbook.save(temporary)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with TableWriter(path) as table:
        table.write(frame)
