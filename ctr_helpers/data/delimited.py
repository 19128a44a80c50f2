"""Parse the rows of a delimited file as text, and refuse any that do not fit its header."""

import re
from collections import deque
from collections.abc import Iterator
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ctr_helpers.data.layout import find_layout
from ctr_helpers.data.values import unique_names
from ctr_helpers.errors import InputError

LONGEST_ROW = 8 << 20  # characters; also the size of a block
TYPED_NAME = re.compile(r"(.+):(?:token|float)(_seq)?")  # RecBole's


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


def _end_of_rows(text: str, separator: str) -> int:
    """Where the last whole row ends: after the last line break that is outside quotes."""
    quoted = re.compile(rf'"(?<![^{re.escape(separator)}\r\n]")[^"]*(?:""[^"]*)*("|\Z)')
    end = len(text)
    while end := max(text.rfind("\n", 0, end), text.rfind("\r", 0, end)) + 1:
        last = deque(quoted.finditer(text, 0, end), maxlen=1) if '"' in text else None
        if not last or last[0][1]:
            break
        end = last[0].start()
    return end


def _blocks(file: TextIO, rest: str, separator: str) -> Iterator[bytes]:
    """Whole rows. Arrow's own streaming reads ahead in a thread, which aborts Python if an error ends it."""
    while more := file.read(LONGEST_ROW - len(rest)):
        text = rest + more
        end = _end_of_rows(text, separator)
        rest = text[end:]
        if len(rest) == LONGEST_ROW:
            raise InputError(f"a quote is not closed, or a row exceeds {LONGEST_ROW >> 20} MB: {rest[:60]!r}")
        yield text[:end].encode()
    if (end := _end_of_rows(rest + "\n", separator)) <= len(rest):
        last_row = rest[end : end + 60]
        raise InputError(
            f"a quote is not closed, or the file is cut off, in the row that starts {last_row!r}"
        )
    yield rest.encode()


def _without_types(table: pa.Table) -> pa.Table:
    """`tags:token_seq` becomes `tags`, and its items, which spaces part, become a list."""
    typed = [found for name in table.column_names if (found := TYPED_NAME.fullmatch(name))]
    if len(typed) < table.num_columns:
        return table
    columns = [
        pc.replace_substring(table[name[0]], " ", "|") if name[2] else table[name[0]] for name in typed
    ]
    return pa.table(columns, unique_names(name[1] for name in typed))


def delimited_batches(file: TextIO, header: bool) -> Iterator[pa.RecordBatch]:
    head = file.read(LONGEST_ROW // 8)  # the header must lie in it
    layout = find_layout(head, header)
    names, ragged, rows = unique_names(layout.names), [], 0

    def on_ragged(row: csv.InvalidRow) -> str:
        if not row.text.replace(layout.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    parsing = csv.ParseOptions(delimiter=layout.separator, invalid_row_handler=on_ragged)
    as_strings = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False)
    for block in filter(None, _blocks(file, head[layout.start :], layout.separator)):
        parsing.newlines_in_values = b'"' in block
        reading = csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False)
        owned = pa.BufferOutputStream()  # so that Arrow's threads never hold a Python object
        owned.write(block)
        try:
            table = csv.read_csv(owned.getvalue(), reading, parsing, as_strings)
        except pa.ArrowInvalid as error:
            if not ragged:
                raise InputError(str(error)) from None
            raise InputError(
                f"row {rows + ragged[0].number:,} has {ragged[0].actual_columns} cells, but the header has"
                f" {len(names)}. The file is ragged or cut off. That row starts: {ragged[0].text[:60]!r}"
            ) from None
        rows += len(table)
        for batch in _without_types(table).to_batches():
            if parsing.newlines_in_values:
                _check_quotes(batch, layout.separator)
            yield batch
