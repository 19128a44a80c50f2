"""Encode a few rows in a millisecond or two, where pandas' fixed cost for each column would take fifty.

`derive` stays the one definition of every field: its answers are remembered for each value. Only plainly
spelt ids, numbers and times, which seldom repeat, take shortcuts.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ctr_helpers.data.dates import ISO, ORDERS
from ctr_helpers.data.encode import Encoded, Encoder
from ctr_helpers.data.features import LIKE, Field, derive, needed_columns, row_times, to_periods
from ctr_helpers.data.history import ALL_PARTS, STATUS, STATUSES
from ctr_helpers.data.parse import NO_VALUE
from ctr_helpers.data.times import spell_times, time_format
from ctr_helpers.data.values import column_text, spell

if TYPE_CHECKING:
    from ctr_helpers.predictor.model import Predictor

Cells = Mapping[str, list[Any]]  # each raw column's values
REMEMBERED = 20_000  # values of each column
WEEK = np.datetime64("2024-01-01T00:00:00") + np.arange(168) * np.timedelta64(1, "h")
PLAIN_ID = re.compile(r"[\w@+:-]*", re.ASCII)  # reading changes nothing in these, but for the words below
SPECIAL_WORDS = {*NO_VALUE, "true", "false"}
PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.(?:\d\d?|\d{4,20}))?", re.ASCII)  # 1.234 may be thousands
ISO_TIME = re.compile(r"[12]\d{3}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d)?", re.ASCII)
UNIX_TIMES = {"s": re.compile(r"\d{9,10}", re.ASCII), "ms": re.compile(r"\d{12,13}", re.ASCII)}


def _texts(cells: list[Any]) -> list[Any]:
    """Text or None for each cell, as `column_text` would spell it before cleaning."""
    kinds = set(map(type, cells))
    if kinds <= {str, type(None)}:
        return cells
    if kinds == {int}:
        return list(map(str, cells))
    return [cell if isinstance(cell, str) else _text(cell) for cell in cells]


def _text(cell: Any) -> str | None:
    if isinstance(cell, list | tuple | np.ndarray):
        return "|".join(map(str, cell))
    return None if pd.isna(cell) is True else spell(cell)


def _hours_of_week(times: np.ndarray) -> list[int]:
    """All that a saved model reads from a time."""
    return np.where(np.isnat(times), -1, times.astype("datetime64[h]").astype(np.int64) % len(WEEK)).tolist()


class QuickEncoder:
    """Gives what `encoder.transform(model.features(rows))` gives. Any thread may call it."""

    def __init__(self, model: "Predictor") -> None:
        self.model, self.schema, self.encoder = model, model.schema, model.estimator.encoder_
        self.place = {name: at for at, name in enumerate(self.encoder.fields)}
        self.by_value: dict[str, list[str]] = defaultdict(list)  # fields that one raw cell decides
        self.by_history: dict[str, list[str]] = defaultdict(list)
        self.amounts: list[str] = []
        self.others: list[str] = []
        for name in self.place:
            source, part = model.fields[name]
            kind = self.schema.columns[source].kind
            if part in ALL_PARTS:
                self.by_history[source].append(name)
            elif part.startswith(LIKE) or (kind == "time" and source != self.schema.time):
                self.others.append(name)
            elif kind == "numeric" and part == "value":
                self.amounts.append(name)
            else:
                self.by_value[source].append(name)
        self.remembered: dict[str, dict[Hashable, bytes]] = {source: {} for source in self.by_value}
        self.times: dict[str | None, np.datetime64] = {}
        self.statuses = {
            name: np.append(vocabulary.get_indexer(STATUSES), vocabulary.get_indexer([""])) + 1
            for name, vocabulary in self.encoder.vocabularies.items()
            if model.fields[name].part == STATUS
        }
        time = self.schema.time
        self.plain_time = None  # a spelling that needs no reading
        if time and self.schema.columns[time].times in (("local",), ("UTC",)):
            column = self.schema.columns[time]
            self.plain_time = (UNIX_TIMES | {ISO: ISO_TIME}).get(column.format)
            if self.plain_time and time in self.by_value:
                self._recall(time, _hours_of_week(WEEK), spell_times(WEEK, ISO, column.times).tolist())

    def encode(self, cells: Cells, rows: int) -> Encoded:
        table, left = np.empty((len(self.place), rows)), list(self.others)
        time, clock = self.schema.time, self.schema.clock
        if time and clock and clock in cells:
            joined = [f"{date} {hour}" for date, hour in zip(cells[time], cells[clock], strict=True)]
            if not all(map(ISO_TIME.fullmatch, joined)):
                raise ValueError("left to the full reading")
            cells = {name: own for name, own in cells.items() if name != clock} | {time: joined}
        times = self._times(_texts(cells[time])) if time and time in cells else None
        for source, names in self.by_value.items():
            texts = keys = _texts(cells[source])
            if self.schema.columns[source].kind == "numeric":  # a float and its text may be read differently
                texts, keys = cells[source], list(zip(texts, map(type, cells[source]), strict=True))
            if [self.model.fields[name].part for name in names] == ["empty"]:
                numbers = self._numbers(names[0], cells)
                keys = keys if numbers is None else np.isfinite(numbers).tolist()
            if source == time and times is not None:
                keys = _hours_of_week(times)
            table[[self.place[name] for name in names]] = self._recall(source, keys, texts)
        for name in self.amounts:
            if (numbers := self._numbers(name, cells)) is None:
                left.append(name)
            else:
                table[self.place[name]] = self._scaled(name, numbers)
        for source, names in self.by_history.items():
            if (parts := self._history(source, _texts(cells[source]), times)) is None:
                left += names
                continue
            for name in names:
                values = parts[self.model.fields[name].part]
                is_status = name in self.statuses
                table[self.place[name]] = (
                    self.statuses[name][values] if is_status else self._scaled(name, values)
                )
        if left:
            table[[self.place[name] for name in left]] = self._derived(left, cells)
        split = len(self.encoder.vocabularies)
        return Encoded(
            table[:split].T.astype(np.int32, order="C"), table[split:].T.astype(np.float32, order="C")
        )

    def _recall(self, source: str, keys: Sequence[Hashable], texts: list[Any]) -> np.ndarray:
        """(the fields that `source` decides, rows)."""
        known, names = self.remembered[source], self.by_value[source]
        if len(known) > REMEMBERED:
            known = self.remembered[source] = {}  # a new dict, as other threads may be reading the old one
        try:
            joined = b"".join(map(known.__getitem__, keys))
        except KeyError:
            new = {key: text for key, text in zip(keys, texts, strict=True) if key not in known}
            found = self._look_up(source, names, list(new.values())).T.astype(float)
            known.update(zip(new, map(np.ndarray.tobytes, found), strict=True))
            joined = b"".join(map(known.__getitem__, keys))
        return np.frombuffer(joined).reshape(len(keys), len(names)).T

    def _look_up(self, source: str, names: list[str], texts: list[Any]) -> np.ndarray:
        is_category = self.model.fields[names[0]] == Field(source) and names[0] in self.encoder.vocabularies
        if is_category and len(names) == 1 and self._are_plain(source, texts):
            if self.schema.columns[source].caseless:
                texts = [text.lower() for text in texts]
            return self.encoder.vocabularies[names[0]].get_indexer(texts)[None] + 1
        return self._derived(names, {source: texts})

    def _derived(self, names: list[str], cells: Cells) -> np.ndarray:
        """(`names`, rows), the slow way."""
        model, fields = self.model, {name: self.model.fields[name] for name in names}
        needed = [name for name in needed_columns(self.schema, fields) if name in cells]
        frame = model.readable({name: pd.Series(cells[name], dtype=object) for name in needed})
        encoder = Encoder(
            {name: values for name, values in self.encoder.vocabularies.items() if name in fields},
            {name: scale for name, scale in self.encoder.scales.items() if name in fields},
        )
        encoded = encoder.transform(derive(frame, self.schema, fields, model.past, model.texts))
        return np.hstack([encoded.codes, encoded.numbers]).T[[encoder.fields.index(name) for name in names]]

    def _are_plain(self, source: str, texts: Sequence[Any]) -> bool:
        if not all(texts) or not PLAIN_ID.fullmatch("".join(texts)):
            return False
        is_marked = not set(self.schema.columns[source].missing).isdisjoint(texts)
        return not is_marked and SPECIAL_WORDS.isdisjoint(map(str.lower, texts))

    def _times(self, texts: list[Any]) -> np.ndarray:
        time = str(self.schema.time)
        spelling, distinct = self.schema.columns[time].format, set(texts)
        if self.plain_time and None not in distinct and all(map(self.plain_time.fullmatch, distinct)):
            if spelling == ISO:
                return np.array(texts, "datetime64[s]")
            return np.array(texts, np.int64).astype(f"datetime64[{spelling}]").astype("datetime64[s]")
        if len(self.times) > REMEMBERED:
            self.times = {}
        known = self.times
        if new := list(distinct.difference(known)):
            frame = pd.DataFrame({time: column_text(pd.Series(new, dtype=object))})
            if time_format(frame[time], spelling) in set(ORDERS) - {spelling}:
                raise ValueError("left to the full reading, as only all rows together can tell an order")
            known.update(zip(new, row_times(frame, self.schema, time), strict=True))
        return np.array([known[text] for text in texts])

    def _numbers(self, name: str, cells: Cells) -> np.ndarray | None:
        source = self.model.fields[name].source
        column, own = self.schema.columns[source], cells[source]
        if column.unit:
            return None
        if not set(map(type, own)) <= {int, float, type(None)}:
            is_plain = all(isinstance(cell, str) and PLAIN_NUMBER.fullmatch(cell) for cell in own)
            if not is_plain or column.format == "," or column.missing:
                return None
        numbers = np.array(own, float)
        return np.sign(numbers) * np.log1p(np.abs(numbers)) if column.skewed else numbers

    def _scaled(self, name: str, numbers: np.ndarray) -> np.ndarray:
        low, high, median = self.encoder.scales[name]
        return (np.where(np.isfinite(numbers), numbers, median).clip(low, high) - low) / (high - low or 1)

    def _history(self, source: str, ids: list[Any], times: np.ndarray | None) -> dict[str, np.ndarray] | None:
        has_stand_ins = source == self.schema.user and self.schema.user_fallback
        named = list({name for name in ids if name})
        if times is None or not self._are_plain(source, named) or (has_stand_ins and not all(ids)):
            return None
        history = self.model.past[source]
        found = dict(zip(named, history.find(named).tolist(), strict=True))
        positions = np.array([found.get(name, -1) for name in ids])
        return history.features_at(positions, to_periods(times, self.schema))
