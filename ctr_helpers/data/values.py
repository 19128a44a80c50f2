"""One spelling for each value, whether it came from a file or from a DataFrame."""

import unicodedata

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


def whole(values: pd.Index) -> pd.Index:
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
