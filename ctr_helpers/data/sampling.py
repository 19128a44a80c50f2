"""Bring a source into memory, whole or sampled, with each distinct value stored once."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ctr_helpers.data.datasets import recognise
from ctr_helpers.data.tables import Source, batches, source_name
from ctr_helpers.data.values import as_text, categorical, frame_text
from ctr_helpers.errors import InputError, naming

MOST_ROW_IDS = 1_000_000  # beyond this, row ids would outweigh the rest of a log, and only repeats matter


def _lowest(keys: np.ndarray, count: int) -> np.ndarray:
    """Positions of the `count` lowest keys, in their own order."""
    return np.sort(np.argpartition(keys, count)[:count]) if count < len(keys) else np.arange(len(keys))


def _sample(stream: Iterator[pa.RecordBatch], rows: int, seed: int) -> list[pa.RecordBatch]:
    """Give row i the i-th random number and keep the lowest: uniform, however the stream is cut up."""
    random = np.random.default_rng(seed)
    kept: list[pa.RecordBatch] = []
    keys, bar = np.empty(0), 1.0

    def trim() -> tuple[list[pa.RecordBatch], np.ndarray]:
        lowest = _lowest(keys, rows)
        chosen = np.zeros(len(keys), bool)
        chosen[lowest] = True
        return pa.Table.from_batches(kept).filter(chosen).to_batches(), keys[lowest]

    for batch in stream:
        drawn = random.random(batch.num_rows)
        kept.append(batch.filter(drawn <= bar))
        keys = np.append(keys, drawn[drawn <= bar])
        if len(keys) > 2 * rows:
            kept, keys = trim()
            bar = keys.max()
    return trim()[0]


def _repeated_ids(codes: Sequence[np.ndarray], dictionaries: Sequence[pa.Array]) -> list[pa.Array]:
    """The dictionaries without the ids that only one row has."""
    hashes = [
        pd.util.hash_array(ids.to_numpy(zero_copy_only=False), categorize=False) for ids in dictionaries
    ]
    ordered = np.concatenate([own[local] for own, local in zip(hashes, codes, strict=True)])
    ordered.sort()
    repeats = pd.Index(ordered[1:][ordered[1:] == ordered[:-1]]).unique()
    return [
        pc.if_else(repeats.get_indexer(own) >= 0, ids, "")
        for own, ids in zip(hashes, dictionaries, strict=True)
    ]


def _compact(stream: Iterable[pa.RecordBatch]) -> pd.DataFrame:
    """Categorical columns. One batch is encoded while the next is read; no others are held as plain text."""
    pieces: dict[str, list[tuple[np.ndarray, pa.Array]]] = {}

    def encode(batch: pa.RecordBatch) -> None:
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            encoded = column.dictionary_encode()
            # Cast by Arrow, which can hand memory back; NumPy's small blocks stay with the process.
            codes = encoded.indices.cast(pa.from_numpy_dtype(np.min_scalar_type(len(encoded.dictionary))))
            pieces.setdefault(name, []).append((codes.to_numpy(), encoded.dictionary))

    with ThreadPoolExecutor(1) as pool:
        pending: Future[None] = pool.submit(lambda: None)
        for batch in stream:
            pending.result()
            pending = pool.submit(encode, batch)
        pending.result()
    columns, dataset = {}, recognise(list(pieces))
    for name in list(pieces):
        local_codes, dictionaries = map(list, zip(*pieces.pop(name), strict=True))
        if dataset and name == dataset.schema.row_id and sum(map(len, local_codes)) > MOST_ROW_IDS:
            dictionaries = _repeated_ids(local_codes, dictionaries)
        values = as_text(pa.chunked_array(dictionaries).to_pandas()).array
        lookups = np.split(values.codes, np.cumsum([len(dictionary) for dictionary in dictionaries]))
        codes = np.concatenate([lookup[local] for lookup, local in zip(lookups, local_codes, strict=False)])
        columns[name] = categorical(codes, values.categories)
        del local_codes, dictionaries, values, lookups
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def load(source: Source, rows: int | None = None, seed: int = 0) -> pd.DataFrame:
    """All rows, or a uniform sample of `rows` in their original order, as categorical text."""
    if rows is not None and rows < 1:
        raise InputError(f"rows must be at least 1, not {rows}.")
    if isinstance(source, pd.DataFrame):
        if rows:
            source = source.iloc[_lowest(np.random.default_rng(seed).random(len(source)), rows)]
        with naming(source_name(source)):
            if source.empty:
                raise InputError("it has no rows.")
            frame = frame_text(source)
    else:
        frame = _compact(_sample(batches(source), rows, seed) if rows else batches(source))
    spare = [name for name in frame if name.startswith("Unnamed: ") and frame[name].isna().all()]
    return frame.drop(columns=spare)


def read_table(source: Source) -> pd.DataFrame:
    """A whole table as text, with empty cells as missing values."""
    return load(source).astype("str")
