"""The fields of a model that is fitted to be used: a feature set, with what only such a model can learn."""

from collections.abc import Sequence

import numpy as np

from ctr_helpers.data import Log
from ctr_helpers.data.features import LIKE, TEXT_PARTS, Field, amounts, choose_fields
from ctr_helpers.data.history import PARTS, STATUS
from ctr_helpers.data.infer import words_of

RETURNING_SHARE = 0.02  # of the rows; with fewer by users of earlier periods, their ids are not worth keeping
MOST_PARTNERS, FEWEST_PHRASES, MOST_PHRASES = 6, 3, 20_000
SUBJECT_WORDS = set("interest interests hobby hobbies likes topic topics query keyword keywords".split())  # noqa: SIM905


def default_features(log: Log) -> str:
    """`history` where users come back in later periods, else `profile`."""
    if log.periods is None or log.users is None or len(np.unique(log.periods)) < 3:
        return "profile"
    first = np.full(log.users.max() + 1, log.periods.max())
    np.minimum.at(first, log.users, log.periods)
    return "history" if np.mean(log.periods > first[log.users]) >= RETURNING_SHARE else "profile"


def model_fields(log: Log, features: str | Sequence[str]) -> dict[str, Field]:
    chosen = choose_fields(log.schema, features, calendar=False)  # the rows to be scored lie on later days
    sources = list(dict.fromkeys(source for source, part in chosen.values() if part not in PARTS))
    fields: dict[str, Field] = {}
    for name, (source, part) in chosen.items():
        column = log.schema.columns[source]
        if column.kind == "text" and part == "value":
            parts = [*TEXT_PARTS, *(LIKE + other for other in _partners(log, source, sources))]
            fields |= {f"{source}:{part}": Field(source, part) for part in parts}
            continue
        fields[name] = Field(source, part)
        if column.coded:
            fields[f"{source}:code"] = Field(source, "code")
        if column.kind == "numeric" and np.isnan(amounts(log.frame, log.schema, source)).any():
            fields[f"{source}:empty"] = Field(source, "empty")  # which its median would hide
        if part == PARTS[-1]:
            fields[name.replace(part, STATUS)] = Field(source, STATUS)
    return fields


def _partners(log: Log, text: str, sources: list[str]) -> list[str]:
    """The columns of words whose meaning a text may meet, such as a user's interests or a page's topic."""
    partners = []
    for name in sources:
        kind, values = log.schema.columns[name].kind, log.frame[name].cat.categories
        if kind == "text":
            fits = sources.index(name) > sources.index(text)  # each pair once
        else:
            fits = kind in ("categorical", "list") and np.mean(values.str.contains(r"\d")) < 0.5
        if fits and len(values) >= FEWEST_PHRASES and (kind == "list" or len(values) <= MOST_PHRASES):
            partners.append(name)
    partners = [name for name in partners if not _is_fixed_by(log, name, text)]

    def prospect(name: str) -> tuple[bool, bool, int]:
        is_category = log.schema.columns[name].kind == "categorical"
        return not words_of(name) & SUBJECT_WORDS, is_category, -len(log.frame[name].cat.categories)

    return sorted(partners, key=prospect)[:MOST_PARTNERS]


def _is_fixed_by(log: Log, name: str, text: str) -> bool:
    """As an ad's brand is by its text. Texts that never repeat fix nothing."""
    texts = log.frame[text].nunique(dropna=False)
    return texts < len(log) / 4 and len(log.frame[[text, name]].drop_duplicates()) == texts
