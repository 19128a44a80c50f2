"""One file's rows as batches of text. The content tells the format, not the name."""

import bz2
import gzip
import io
import json
import lzma
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TextIO

import chardet
import pyarrow as pa
from pyarrow import parquet

from ctr_helpers.data.delimited import LONGEST_ROW, delimited_batches
from ctr_helpers.data.layout import MAX_COLUMNS
from ctr_helpers.data.values import column_text, unique_names
from ctr_helpers.errors import InputError, InputWarning

COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# A table has too few accents to tell one code page from another, so there is only one to choose.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
SPARSE_FORMATS = {
    "LibSVM or LibFFM": r"[-+]?[\d.]+(?: (?:qid|\d+)(?::[\d.e+-]+){1,2})+ *\r?\n",
    "Vowpal Wabbit": r"[-+]?[\d.]+ (?:[^|,;\t\n]* |'\w+)?\|\w* [^,;\t\n|]+ ",
}
JSON_CELLS = 500_000  # in a batch


def file_batches(stream: Any, name: str, header: bool) -> Iterator[pa.RecordBatch]:
    magic = stream.peek(8)
    if magic.startswith(b"PAR1"):
        yield from _parquet(stream)
        return
    for start, decompress in COMPRESSIONS.items():
        if magic.startswith(start):
            stream = decompress(stream)
    with _decoded(stream, name) as text:
        yield from _text_batches(text, header)


def _text_batches(text: TextIO, header: bool) -> Iterator[pa.RecordBatch]:
    head = text.read(1 << 16)
    text.seek(0)
    for known, first_line in SPARSE_FORMATS.items():
        if re.match(first_line, head):
            raise InputError(f"it is in the sparse {known} format. Export a column for each raw field.")
    if re.match(r'\s*\{\s*"', head):
        return _json_lines(text)
    if re.match(r"\s*\[\s*\{", head):
        raise InputError("it is one JSON array. Save it as JSON lines, with an object on each line.")
    return delimited_batches(text, header)


def _decoded(stream: Any, name: str) -> TextIO:
    head = stream.read(LONGEST_ROW)
    encoding = chardet.detect(head, max_bytes=LONGEST_ROW, include_encodings=ENCODINGS)["encoding"]
    if encoding in (None, "ascii"):  # later rows may have accents
        encoding = "utf-8"
    if encoding == "Windows-1252":
        note = f"{name}: read as Windows-1252. If it is not in a Western European language, save it as UTF-8."
        warnings.warn(note, InputWarning, stacklevel=2)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, newline="")


def _parquet(stream: Any) -> Iterator[pa.RecordBatch]:
    def text(column: pa.Array) -> pa.Array:
        if not (pa.types.is_integer(column.type) or pa.types.is_string(column.type)):
            column = pa.array(column_text(column.to_pandas()).astype("str"))
        return column.cast(pa.string()).fill_null("")

    for batch in parquet.ParquetFile(stream, pre_buffer=False).iter_batches(use_threads=False):
        names = [name for name in batch.schema.names if not name.startswith("__index_level_")]
        yield pa.record_batch([text(batch[name]) for name in names], names=unique_names(names))


def _json_lines(text: TextIO) -> Iterator[pa.RecordBatch]:
    """Arrow's reader would round long ids and drop times' offsets. A key may first appear on any line."""
    keys, filled = dict[str, Any](), set[str]()
    for record in _json_records(text):
        keys |= record
        filled.update(key for key, value in record.items() if value)
        if len(keys) > MAX_COLUMNS:
            raise InputError(f"it has over {MAX_COLUMNS:,} different keys, which is the limit of columns.")
    objects = {key[:at] for key in keys for at, letter in enumerate(key) if letter == "."}
    names = [key for key in keys if key not in objects or key in filled]  # "user": null beside "user.age"
    text.seek(0)
    records = _json_records(text)
    while batch := list(islice(records, max(JSON_CELLS // max(len(names), 1), 1))):
        columns = [pa.array([record.get(name, "") for record in batch], pa.string()) for name in names]
        yield pa.record_batch(columns, names=unique_names(names))


def _json_records(text: TextIO) -> Iterator[dict[str, Any]]:
    lines = enumerate(iter(lambda: text.readline(LONGEST_ROW), ""), start=1)
    return (_json_object(line, number) for number, line in lines if line.strip())


def _json_object(line: str, number: int) -> dict[str, Any]:
    try:
        return dict(_flat(json.loads(line, parse_int=str, parse_float=str)))
    except (ValueError, AttributeError, RecursionError):
        raise InputError(
            f"line {number:,} is not one JSON object of under {LONGEST_ROW >> 20} MB: {line[:60]!r}"
        ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, "|".join(map(str, value))
        else:
            yield prefix + key, "" if value is None else str(value)
