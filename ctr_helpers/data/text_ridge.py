"""Ridge regression of clicks on what texts say, with each group's own level taken out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import logit

FOLDS = 5
PENALTIES = (3000.0, 600.0, 120.0, 24.0, 5.0, 1.0)  # tried in turn, until the left-out loss rises
LEVEL_VARIANCE = 1.0  # of a group's level, in log-odds
OWN_VARIANCE = 0.06  # of what no reading of a text explains; it keeps a much-shown text from outweighing all


@dataclass(frozen=True)
class _Cells:
    """One for each text in each group: its log-odds against the log's, and how surely that is known."""

    text: np.ndarray
    group: np.ndarray
    lift: np.ndarray
    weight: np.ndarray

    def centred(self, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Weighted, after each group's shrunken mean is subtracted."""
        level = np.bincount(self.group, weight * values) / (
            np.bincount(self.group, weight) + 1 / LEVEL_VARIANCE
        )
        return weight * (values - level[self.group])


def _cells(text: np.ndarray, group: np.ndarray, y: np.ndarray, count: np.ndarray) -> _Cells:
    cell, keys = pd.factorize(group.astype(np.int64) * (text.max() + 1) + text)
    group, text = np.divmod(keys, text.max() + 1)
    rows, clicks = np.bincount(cell, count), np.bincount(cell, count * y)
    overall = (clicks.sum() + 0.5) / (rows.sum() + 1)
    prior_rows = 1 / (LEVEL_VARIANCE * overall * (1 - overall))
    rate = ((np.bincount(group, clicks) + prior_rows * overall) / (np.bincount(group, rows) + prior_rows))[
        group
    ]
    weight = rows * rate * (1 - rate)
    lift = logit(rate) - logit(overall) + (clicks - rows * rate) / weight
    return _Cells(text, group, lift, weight / (1 + OWN_VARIANCE * np.bincount(text, weight))[text])


def _text_folds(cells: _Cells) -> np.ndarray:
    """Texts that met in a group, as an A/B test's do, are left out together, unless nearly all have met."""
    texts = cells.text.max() + 1
    size = texts + cells.group.max() + 1
    links = sparse.coo_matrix((np.ones(len(cells.text)), (cells.text, texts + cells.group)), (size, size))
    family = connected_components(links, directed=False)[1][:texts]
    if np.bincount(family).max() > texts / FOLDS:
        family = np.arange(texts)
    return (np.random.default_rng(0).permutation(family.max() + 1) % FOLDS)[family]


def fit_ridge(
    terms: sparse.csr_matrix,
    dense: np.ndarray,
    text: np.ndarray,
    group: np.ndarray,
    y: np.ndarray,
    count: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights for the columns of `terms` and `dense`, and each text's score from the fold that left it out.

    `text` and `group` number each row's text, which is a row of the two matrices, and its group.
    """
    cells, split = _cells(text, group, y, count), terms.shape[1]
    width, fold = split + dense.shape[1], _text_folds(cells)
    centre = np.concatenate([np.asarray(terms.mean(axis=0)).ravel(), dense.mean(axis=0)])

    def score(weights: np.ndarray) -> np.ndarray:
        return (terms @ weights[:split] + dense @ weights[split:]).astype(float)

    def gather(by_cell: np.ndarray) -> np.ndarray:
        by_text = np.bincount(cells.text, by_cell).astype(np.float32)
        return np.concatenate([terms.T @ by_text, dense.T @ by_text]) - centre * by_text.sum()

    def solve(weight: np.ndarray, penalty: float, start: np.ndarray) -> np.ndarray:
        def normal(weights: np.ndarray) -> np.ndarray:
            scores = score(weights) - centre @ weights
            return gather(cells.centred(scores[cells.text], weight)) + penalty * weights

        system = LinearOperator((width, width), normal, dtype=np.float32)
        return cg(system, gather(cells.centred(cells.lift, weight)), start, rtol=0.01, maxiter=60)[0]

    by_fold, best = np.zeros((FOLDS, width), np.float32), np.inf
    for penalty in PENALTIES:
        left_out = np.zeros(len(fold))
        for number in range(FOLDS):
            by_fold[number] = solve(cells.weight * (fold[cells.text] != number), penalty, by_fold[number])
            left_out[fold == number] = (score(by_fold[number]) - centre @ by_fold[number])[fold == number]
        errors = cells.lift - left_out[cells.text]
        loss = errors @ cells.centred(errors, cells.weight)
        if loss >= best:
            break
        best, chosen, scores, start = loss, penalty, left_out, by_fold.mean(axis=0)
    weights = solve(cells.weight, chosen, start)
    return weights, scores + centre @ weights
