"""Stage 2: one user's chance of a click on each ad, averaged over the context that was not given."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ctr_helpers.data import as_text, find_column
from ctr_helpers.data.features import row_times
from ctr_helpers.data.times import DAY_NUMBER, spell_times
from ctr_helpers.data.values import column_text
from ctr_helpers.errors import InputError, nearest
from ctr_helpers.rerank.columns import first_column
from ctr_helpers.rerank.pool import AdPool

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor

SITUATIONS = 8  # each costs one pass over the pool


class Chances(NamedTuple):
    p: np.ndarray
    averaged_over: list[str]
    unseen: list[str]  # columns whose given value the model never saw


def thin(rows: pd.DataFrame, count: int) -> pd.DataFrame:
    """At most `count` rows, with weights that add up to 1, by systematic sampling of the sorted rows."""
    columns = sorted(rows.columns.drop("weight"), key=lambda name: rows[name].nunique())
    rows = rows.groupby(columns, dropna=False, observed=True, as_index=False)["weight"].sum()
    shares = rows["weight"].to_numpy() / rows["weight"].sum()
    if len(rows) <= count:
        return rows.assign(weight=shares)
    picks, times = np.unique(
        np.searchsorted(shares.cumsum(), (np.arange(count) + 0.5) / count), return_counts=True
    )
    return rows.iloc[picks].assign(weight=times / count)


class ClickModel:
    def __init__(self, model: "Predictor", pool: AdPool) -> None:
        self.model, self.columns = model, list(model.columns)
        sources = self._sources(pool.frame.columns, "ad")
        if model.schema.ad in self.columns:
            sources[model.schema.ad] = pool.id_column
        texts = model.text_columns
        if len(texts) == 1 and model.schema.columns[texts[0]].table != "user":
            sources.setdefault(texts[0], pool.text_column)  # a log's "headline" is the ads' "text"
        self.wording = next((name for name in texts if sources.get(name) == pool.text_column), None)
        if not sources:
            raise InputError(
                f"The model cannot tell these ads apart: they have none of its columns "
                f"({', '.join(self.columns)}). Add those that describe an ad, or leave the model out to rank "
                "from text alone."
            )
        ads = pd.DataFrame({name: as_text(pool.frame[source]) for name, source in sources.items()})
        self._ad_row = ads.groupby(list(ads), dropna=False, observed=True, sort=False).ngroup().to_numpy()
        self._ads = ads.drop_duplicates()  # ads that look alike to the model are scored once
        self._spellings = lru_cache(None)(self._find_spellings)
        self._typical = lru_cache(64)(self._find_typical)
        self._situations = lru_cache(4096)(self._find_situations)

    def _sources(self, names: Iterable[str], role: str) -> dict[str, str]:
        """The model's columns that these supply: by the name that the table had at the fit, or their own."""
        schema, names = self.model.schema, list(names)
        joined, found = schema.joins.get(role, {}), {}
        for column in self.columns:
            taken = column not in joined and find_column(column, joined.values())  # by a renamed column
            if schema.columns[column].table in ("", role) and not taken:
                found[column] = first_column(names, column, joined.get(column))
        return {column: name for column, name in found.items() if name}

    def _hour_key(self, fields: Mapping[str, Any]) -> str | None:
        """The field that gives an hour of the day, where the model was fitted on whole timestamps."""
        schema, key = self.model.schema, first_column(fields, "hour", "hour_of_day")
        if not key or schema.time not in self.columns or schema.columns[schema.time].format == DAY_NUMBER:
            return None
        if re.fullmatch(r"([01]?\d|2[0-3])([:.]\d\d?)?", str(fields[key])):
            return None if find_column(key, self.columns) not in (None, schema.time, schema.clock) else key
        if not find_column(key, self.columns) and pd.notna(fields[key]):
            raise InputError(f"{key} must be from 0 to 23, not {fields[key]!r}.")
        return None

    def _find_spellings(self, column: str) -> dict[str, str] | None:
        """The values of a plain category that the model has seen, by their lower case."""
        schema, known = self.model.schema, self.model.estimator.encoder_.vocabularies.get(column)
        if known is None or schema.columns[column].kind != "categorical":
            return None
        if column in (schema.time, schema.user, *schema.identifiers):
            return None
        return {str(value).casefold(): str(value) for value in known}

    def doubts(self, context: Mapping[str, Any]) -> list[str]:
        """A sentence for each part of the context that means nothing to the model, and may be a slip."""
        found = []
        for name, value in context.items():
            column = find_column(name, self.columns)
            if column is None and name != self._hour_key(context):
                found.append(f"The model has no field {name!r}.{nearest(name, self.columns)}")
            elif column in self._ads:
                found.append(f"Each ad has its own {name}, so the context's is not used.")
            elif column and (known := self._spellings(column)) and str(value).casefold() not in known:
                found.append(f"The model never saw {name} {value!r}.{nearest(str(value), known.values())}")
        return found

    def _find_typical(self, omitted: tuple[str, ...]) -> tuple[pd.DataFrame, list[str]]:
        """Training rows, and the given columns that an omitted one fixes, as a site fixes its category."""
        rows = self.model.typical([name for name in self.columns if name not in self._ads], limit=10_000)
        repeated = [name for name in omitted if rows[name].nunique() <= len(rows) / 4]
        return rows, [
            name
            for name in rows.columns.drop([*omitted, "weight"])
            if any(rows.groupby(other, observed=True)[name].nunique().max() == 1 for other in repeated)
        ]

    def _find_situations(self, omitted: tuple[str, ...], ties: tuple, hour: int | None) -> pd.DataFrame:
        rows = self._typical(omitted)[0]
        for name, value in ties:
            agrees = rows[name] == value
            rows = rows[agrees] if agrees.any() else rows
        rows = rows[[*omitted, "weight"]]
        if hour is not None and (time := self.model.schema.time):
            days = row_times(pd.DataFrame({time: as_text(rows[time])}), self.model.schema, time)
            moments, column = (
                days.astype("datetime64[D]") + np.timedelta64(3600 * hour, "s"),
                self.model.schema.columns[time],
            )
            rows = rows.assign(**{time: spell_times(moments, column.format, column.times).array})
        return thin(rows, SITUATIONS).astype(dict.fromkeys(omitted, "category"))

    def _given(
        self, user: Mapping[str, Any], context: Mapping[str, Any]
    ) -> tuple[dict[str, Any], int | None]:
        """The model's columns that are filled, in its own spelling, and the hour of the day."""
        fields = {**user, **context}
        key = self._hour_key(context) or self._hour_key(user)
        hour = int(re.split("[:.]", str(fields[key]))[0]) if key else None
        values = {column: user[name] for column, name in self._sources(user, "user").items() if name != key}
        values |= {
            c: value
            for name, value in context.items()
            if name != key and (c := find_column(name, self.columns))
        }
        values = {column: value for column, value in values.items() if column not in self._ads}
        cells = column_text(pd.Series(list(values.values()), dtype=object))
        people = (self.model.schema.user, *self.model.schema.identifiers)  # unknown, never averaged over
        given: dict[str, Any] = {name: np.nan for name in self.columns if name in people}
        for column, cell in zip(values, cells, strict=True):
            given[column] = (self._spellings(column) or {}).get(str(cell).casefold(), cell)
        if hour is not None and (clock := self.model.schema.clock):
            return given | {clock: f"{hour:02}:00"}, None
        return given, hour

    def probabilities(
        self, user: Mapping[str, Any], context: Mapping[str, Any], among: np.ndarray | None = None
    ) -> Chances:
        """Of every ad, or of those at the positions `among`."""
        rows, back = np.unique(self._ad_row if among is None else self._ad_row[among], return_inverse=True)
        chances = self._predict(user, context, self._ads.iloc[rows])
        return chances._replace(p=chances.p[back])

    def of_wordings(
        self, user: Mapping[str, Any], context: Mapping[str, Any], index: int, texts: list[str]
    ) -> np.ndarray:
        """One ad's probability with each of these texts in place of its own."""
        ads = self._ads.iloc[[self._ad_row[index]] * len(texts)]
        return self._predict(user, context, ads.assign(**{str(self.wording): pd.Categorical(texts)})).p

    def _predict(self, user: Mapping[str, Any], context: Mapping[str, Any], ads: pd.DataFrame) -> Chances:
        given, hour = self._given(user, context)
        omitted = tuple(name for name in self.columns if name not in given and name not in ads)
        hour = hour if self.model.schema.time in omitted else None
        situations = pd.DataFrame({"weight": [1.0]})
        if omitted:
            ties = tuple((name, given[name]) for name in self._typical(omitted)[1])
            situations = self._situations(omitted, ties, hour)
        situation, ad = np.divmod(np.arange(len(situations) * len(ads)), len(ads))
        rows = {name: pd.Categorical([value]).take(np.zeros_like(ad)) for name, value in given.items()}
        rows |= {name: situations[name].array.take(situation) for name in omitted}
        rows |= {name: column.array.take(ad) for name, column in ads.items()}
        p = self.model.predict(pd.DataFrame(rows)).reshape(len(situations), -1)
        averaged = [
            "day" if hour is not None and name == self.model.schema.time else name for name in omitted
        ]
        unseen = [
            name
            for name, value in given.items()
            if pd.notna(value) and (known := self._spellings(name)) and str(value).casefold() not in known
        ]
        return Chances(situations["weight"].to_numpy() @ p, averaged, unseen)
