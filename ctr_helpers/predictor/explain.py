"""SHAP values by raw column, for any estimator.

A column's Shapley value is its mean effect on the log-odds when a background row is turned into the
explained row one column at a time, in random order. All fields derived from a column change together.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ctr_helpers.data.encode import Encoded
from ctr_helpers.data.features import Field
from ctr_helpers.training import Estimator

CELLS_AT_ONCE = 8_000_000


def shap_values(
    estimator: Estimator, fields: Mapping[str, Field], X: pd.DataFrame, background: pd.DataFrame
) -> pd.DataFrame:
    """Each row's values add up to its log-odds minus the background's mean log-odds."""
    encoder = estimator.encoder_
    owner, sources = pd.factorize(pd.Index([fields[name].source for name in encoder.fields]))
    rows, position = encoder.transform(X).distinct()
    others, count, split = encoder.transform(background), len(sources), len(encoder.vocabularies)

    # One order for each background row. Every second one is the reverse of the one before, which
    # cancels much of the luck of the order. turn[b, s] is the step at which column s changes.
    turn = np.random.default_rng(0).random((len(others), count)).argsort(axis=1)
    turn[1::2] = count - 1 - turn[: len(turn) - 1 : 2]
    changed = turn[:, None, owner] < np.arange(count + 1)[:, None]  # (background, steps, fields)

    def mix(mask: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        mixed = np.where(mask, own[:, None, None], other[:, None])
        return mixed.reshape(len(own) * len(other) * (count + 1), own.shape[1])

    values, step = np.empty((len(rows), count)), max(CELLS_AT_ONCE // changed.size, 1)
    for start in range(0, len(rows), step):
        part = rows[start : start + step]
        mixed, at = Encoded(
            mix(changed[..., :split], part.codes, others.codes),
            mix(changed[..., split:], part.numbers, others.numbers),
        ).distinct()
        logits = estimator.logits(mixed).astype(float)[at].reshape(len(part), len(others), count + 1)
        values[start : start + step] = np.take_along_axis(np.diff(logits), turn[None], axis=2).mean(axis=1)
    return pd.DataFrame(values[position], index=X.index, columns=sources)


def top_contributions(values: pd.DataFrame, rows: pd.DataFrame, count: int = 3) -> pd.DataFrame:
    """For each of `rows`, the columns with the largest effects: field_1, value_1, shap_1 and so on."""
    cells = rows[values.columns].to_numpy(object)
    order = np.argsort(-values.abs().to_numpy(), axis=1, kind="stable")[:, :count]
    top = {}
    for rank, column in enumerate(order.T, 1):
        top[f"field_{rank}"] = values.columns[column]
        top[f"value_{rank}"] = pd.array(cells[np.arange(len(values)), column], "str")
        top[f"shap_{rank}"] = values.to_numpy()[np.arange(len(values)), column].round(4)
    return pd.DataFrame(top, index=values.index)
