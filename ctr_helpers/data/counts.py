"""Reports in which a row counts impressions and clicks, as ad platforms export them."""

import numpy as np
import pandas as pd

from ctr_helpers.data.infer import usual_column, words_of
from ctr_helpers.data.parse import refuse_first, spread
from ctr_helpers.errors import InputError

# A report's other measures, which are only known after the impressions.
RESULT_WORDS = set(
    """clicks ctr cpc cpm cpa cvr roas cost spend spent conv conversions installs purchases revenue reach
    results engagements interactions impressions impr""".split()  # noqa: SIM905
)
WHOLE = "[0-9]{1,15}|[1-9][0-9]{0,2}(?:[,.' \u00a0\u202f][0-9]{3}){1,4}"


def whole_numbers(column: pd.Series) -> np.ndarray:
    """NaN where a cell is no whole number. Any mark before three digits parts thousands."""
    values = column.cat.categories
    digits = values.where(values.str.fullmatch(WHOLE)).str.replace(r"\D", "", regex=True)
    return spread(pd.to_numeric(digits).to_numpy(float, na_value=np.nan), column, np.nan)


def find_impressions(frame: pd.DataFrame, label: str, free: list[str]) -> str | None:
    """The column of impressions, if one of `free` is named so and the label counts its clicks."""
    name = usual_column("impressions", free)
    if name is None:
        return None
    clicks, impressions = whole_numbers(frame[label]), whole_numbers(frame[name])
    if np.any(clicks > 1) or "clicks" in words_of(label):
        return name
    if np.all(clicks <= impressions) and impressions.max() > 1:
        raise InputError(
            f"{name!r} may count each row's impressions. If so, pass --impressions {name!r}. If a row is one"
            f" impression, pass --type '{name}=numeric' or --drop {name!r}."
        )
    return None


def is_result(name: str) -> bool:
    return bool(words_of(name) & RESULT_WORDS)


def read_counts(frame: pd.DataFrame, label: str, impressions: str) -> tuple[pd.DataFrame, list[str]]:
    """`clicks` and `impressions` of the rows that count, indexed as `frame`, and notes on the others."""
    counts = pd.DataFrame(
        {"clicks": whole_numbers(frame[label]), "impressions": whole_numbers(frame[impressions])}
    )
    for name, values in zip((label, impressions), counts.to_numpy().T, strict=True):
        refuse_first(frame[name], np.isnan(values), "but a count must be a whole number, 0 or more.")
    too_many = (counts["clicks"] > counts["impressions"]).to_numpy()
    refuse_first(frame[label], too_many, f"which is more than that row's {impressions!r}.")
    if counts["impressions"].sum() == 0:
        raise InputError(f"{impressions!r} is 0 in every row.")
    is_total = _totals(counts)
    notes = [f"left out {is_total.sum()} row(s) that total all the others."] if is_total.any() else []
    return counts[~is_total & (counts["impressions"] > 0)], notes


def _totals(counts: pd.DataFrame) -> pd.Series:
    is_largest = (counts == counts.max()).all(axis=1)
    rest = counts[~is_largest]
    return is_largest & (len(rest) > 2 and rest.sum().equals(counts.max()))


def as_weighted_rows(counts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions, labels and weights: each row becomes a non-click and a click, where it has any."""
    weight = np.column_stack([counts["impressions"] - counts["clicks"], counts["clicks"]])
    row, label = np.nonzero(weight)
    return row, label.astype(np.int8), weight[row, label]
