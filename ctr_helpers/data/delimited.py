"""Parse the rows of a delimited file as text, and refuse any that do not fit its header."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ctr_helpers.data.layout import Layout
from ctr_helpers.errors import InputError

BLOCK_BYTES = 8 << 20  # also the longest row
NOT_UTF8 = "it is not UTF-8 text. Save it with the UTF-8 encoding (in a spreadsheet: 'CSV UTF-8')."


def _check_quotes(batch: pa.RecordBatch, separator: str) -> None:
    """Two stray quotes make valid CSV: one cell that has swallowed the rows between them."""
    last, bare = batch.num_columns - 1, re.compile(re.escape(separator) + "(?! )")
    for at, column in enumerate(batch.columns):
        if last and b"\n" in (column.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
            for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
                first, second, *_ = (len(bare.findall(line)) for line in cell.split("\n"))
                if first == last - at and second in (at, last) and first + second:
                    raise InputError(
                        f"a quote is not closed in column {batch.schema.names[at]!r}: {cell[:60]!r}"
                    )


def _end_of_rows(data: bytes, separator: str) -> int:
    """Where the last whole row ends: after the last line break that is outside quotes."""
    quoted = re.compile(rb'"(?<![^%b\r\n]")[^"]*(?:""[^"]*)*("|\Z)' % re.escape(separator.encode()))
    end = len(data)
    while end := max(data.rfind(b"\n", 0, end), data.rfind(b"\r", 0, end)) + 1:
        last = deque(quoted.finditer(data, 0, end), maxlen=1) if b'"' in data else None
        if not last or last[0][1]:
            break
        end = last[0].start()
    return end


def _blocks(stream: Any, separator: str) -> Iterator[bytes]:
    """Whole rows. Arrow's own streaming reads ahead in a thread, which aborts Python if an error ends it."""
    rest = b""
    while data := stream.read(BLOCK_BYTES):
        data = rest + data
        end = _end_of_rows(data, separator)
        rest = data[end:]
        if len(rest) > BLOCK_BYTES:
            raise InputError(f"a quote is not closed, or a row exceeds {BLOCK_BYTES >> 20} MB: {rest[:60]!r}")
        yield data[:end]
    if _end_of_rows(rest + b"\n", separator) <= len(rest):
        raise InputError(
            f"a quote is not closed, or the file is cut off, in the row that starts {rest[:60]!r}"
        )
    yield rest


def delimited_batches(stream: Any, layout: Layout, names: list[str]) -> Iterator[pa.RecordBatch]:
    ragged, rows = [], 0

    def on_ragged(row: csv.InvalidRow) -> str:
        if not row.text.replace(layout.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    parsing = csv.ParseOptions(delimiter=layout.separator, invalid_row_handler=on_ragged)
    as_strings = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    stream.seek(layout.start)
    for block in filter(None, _blocks(stream, layout.separator)):
        parsing.newlines_in_values = b'"' in block
        as_strings.check_utf8 = not block.isascii()
        reading = csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False)
        owned = pa.BufferOutputStream()  # so that Arrow's threads never hold a Python object
        owned.write(block)
        try:
            table = csv.read_csv(owned.getvalue(), reading, parsing, as_strings)
        except pa.ArrowInvalid as error:
            if not ragged:
                raise InputError(NOT_UTF8 if "UTF8" in str(error) else str(error)) from None
            raise InputError(
                f"row {rows + ragged[0].number:,} has {ragged[0].actual_columns} cells, but the header has"
                f" {len(names)}. The file is ragged or cut off. That row starts: {ragged[0].text[:60]!r}"
            ) from None
        rows += len(table)
        for batch in table.to_batches():
            if parsing.newlines_in_values:
                _check_quotes(batch, layout.separator)
            yield batch
