"""One spelling for each value, whether it came from a file or from a DataFrame."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

TRUTHS, NOTHING = pa.array(["true", "false"]), pa.scalar(None, pa.large_string())


def spell(value: object) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _canonical(text: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():  # macOS stores accents apart
        cells = [unicodedata.normalize("NFC", cell).replace("\u00a0", " ") for cell in text.to_pylist()]
        text = pa.array(cells, pa.large_string())
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.ends_with(text, "0")).as_py() and pc.any(pc.match_substring(text, ".0")).as_py():
        # 2.000 stays, as it is two thousand where the decimal mark is a comma.
        text = pc.replace_substring_regex(text, r"^(?:(-?\d+)\.(?:00?|0{4,})|(0|-?\d{4,})\.000)$", r"\1\2")
    lower = pc.ascii_lower(text)
    text = pc.if_else(pc.is_in(lower, TRUTHS), lower, text)
    return pc.if_else(pc.binary_length(text).cast(pa.bool_()), text, NOTHING)


def without_zeros(values: pd.Index) -> pd.Index:
    """7.000 as 7, for values that are known not to be amounts."""
    return values.str.replace(r"^(-?\d+)\.000$", r"\1", regex=True)


def categorical(codes: np.ndarray, distinct: pd.Index) -> pd.Categorical:
    """Without pandas' check for repeats, which would keep a Python string for each of millions of ids.

    No public call skips that check, and with it benchmarks/reading.py takes about half as long again.
    """
    dtype = pd.CategoricalDtype._from_fastpath(pd.Index(distinct.array), ordered=False)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def as_text(column: pd.Series) -> pd.Series:
    """The column as categorical text: 7, 7.0, "7" and "7.0" agree; "007" and "1e5" stay as they are."""
    codes, values = pd.factorize(column.array)
    if isinstance(values, pd.Categorical):
        values = values.categories.array.take(values.codes)
    is_text = isinstance(values.dtype, pd.StringDtype)
    if not is_text:
        values = np.asarray(values) if values.dtype.kind in "iu" else [spell(value) for value in values]
    text = pa.array(values).cast(pa.large_string())
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    spelt = _canonical(text)
    if not (is_text and spelt.equals(text)):  # some values may have become one
        merged = spelt.dictionary_encode()
        codes = np.append(merged.indices.fill_null(-1), np.int32(-1))[codes]  # -1, a missing value, stays -1
        spelt = merged.dictionary
    categories = pd.Index(pd.array(spelt, dtype="str"))
    return pd.Series(categorical(codes, categories), index=column.index, name=column.name, copy=False)


def relabel(labels: Iterable[object], column: pd.Series) -> pd.Series:
    """`column`, with a new label (or none) for each of its categories."""
    codes, categories = pd.factorize(pd.Index(labels, dtype="str"))
    codes = np.append(codes, -1).astype(column.array.codes.dtype)[column.array.codes]
    return pd.Series(categorical(codes, categories), column.index, name=column.name)


def lower_case(column: pd.Series) -> pd.Series:
    """And full-width letters as plain ones."""
    lower = column.cat.categories.str.lower()
    if not lower.str.isascii().all():
        lower = lower.str.normalize("NFKC")
    return column if lower.equals(column.cat.categories) else relabel(lower, column)


def column_text(column: pd.Series) -> pd.Series:
    """`as_text`, for a column whose cells may also be lists."""
    if column.dtype == object:
        sequences = (list, tuple, np.ndarray)
        cells = ["|".join(map(str, cell)) if isinstance(cell, sequences) else cell for cell in column]
        column = pd.Series(cells, index=column.index, name=column.name, dtype=object)
    return as_text(column)


def unique_names(header: Iterable[object]) -> list[str]:
    names = [str(name).strip() or f"Unnamed: {i}" for i, name in enumerate(header)]
    uses: Counter[str] = Counter()
    for i, name in enumerate(names):
        names[i] = f"{name} ({uses[name] + 1})" if uses[name] else name
        uses[name] += 1
    return names


def frame_text(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame's values as they would be read from a file."""
    if named := [name for name in frame.index.names if name and name not in frame]:
        frame = frame.reset_index(named)
    frame = frame.set_axis(unique_names(frame.columns), axis=1).reset_index(drop=True)
    return pd.DataFrame({name: column_text(frame[name]) for name in frame}, index=frame.index)
