"""Balance the classes of a training part, as paper B does: by under-sampling, or by SMOTE on label codes."""

from typing import Literal

import numpy as np
import pandas as pd
import psutil
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler

from ctr_helpers.data.encode import Encoder
from ctr_helpers.errors import InputError

Resampling = Literal["none", "under", "smote"]
NEIGHBOURS = 5
PAIRS_A_SECOND = 2e8  # of the neighbour search, on one core
BYTES_A_CELL = 32  # peak memory with the codes and their copies, for each cell of the balanced table


def encoder_of(X: pd.DataFrame, min_count: int = 1) -> Encoder:
    """Float columns are numbers; all others are categories."""
    return Encoder.fit(X, list(X.select_dtypes("floating")), min_count)


def label_codes(encoder: Encoder, X: pd.DataFrame) -> pd.DataFrame:
    """Each category as its position in sorted order, and each number min-max scaled."""
    rows = encoder.transform(X)
    return pd.DataFrame(np.hstack([rows.codes, rows.numbers], dtype=float), columns=encoder.fields)[X.columns]


def check_smote(
    y: np.ndarray, columns: int, *, share: float = 1, runs: int = 1, workers: int = 1, hours: float = 1
) -> None:
    """Refuse at once `runs` of SMOTE, each on a `share` of the rows, that cannot finish or fit in memory."""
    rarer, commoner = sorted(int(share * count) for count in np.bincount(y, minlength=2))
    if rarer <= NEIGHBOURS:
        raise InputError(
            f"SMOTE needs over {NEIGHBOURS} rows of each class in a fold, but one has {rarer}. Use more rows."
        )
    time = runs * rarer**2 / PAIRS_A_SECOND / 3600  # it compares every pair of the rarer class
    memory, total = workers * 2 * commoner * columns * BYTES_A_CELL, psutil.virtual_memory().total
    room = min((hours / time) ** 0.5, total / memory)
    if room < 1:
        raise InputError(
            f"On {len(y):,} rows SMOTE would take about {time:,.2f} core-hours"
            f" (`smote_hours` allows {hours:g}) and {memory / 1e9:.1f} GB (there are {total / 1e9:.1f})."
            f" Set `stack_rows` to {int(0.9 * room * len(y)):,} or less; for `ctr-study fit`, `--rows`."
        )


def smote(codes: pd.DataFrame, y: np.ndarray, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The real rows, then the synthetic ones, whose codes may be fractions."""
    return SMOTE(k_neighbors=NEIGHBOURS, random_state=seed).fit_resample(codes, y)


def resample(
    X: pd.DataFrame, y: np.ndarray, method: Resampling, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Raw rows in, raw rows out. A fractional code becomes the category with the nearest code."""
    match method:
        case "none":
            return X, y
        case "under":
            kept = RandomUnderSampler(random_state=seed).fit_resample(np.arange(len(y))[:, None], y)[0][:, 0]
            return X.iloc[kept], y[kept]
        case "smote":
            encoder = encoder_of(X)
            codes, y = smote(label_codes(encoder, X), y, seed)
            for name, values in encoder.vocabularies.items():
                codes[name] = pd.Categorical.from_codes(codes[name].round().astype(int) - 1, values)
            for name, (low, high, _) in encoder.scales.items():  # real rows keep their gaps
                codes[name] = np.append(X[name], low + codes[name][len(X) :] * (high - low))
            return codes, y
    raise InputError(f"Unknown resampling {method!r}. Choose from none, under, smote.")


def smote_traces(X: pd.DataFrame, y: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """For each categorical field, the shares of synthetic rows that interpolating its ids gives away."""
    encoder = encoder_of(X)
    codes, balanced = smote(label_codes(encoder, X), y, seed)
    codes = codes[list(encoder.vocabularies)]
    parents, synthetic = codes[: len(y)][y == balanced[-1]], codes[len(y) :]
    return {
        "field": np.array(codes.columns, str),
        "values": np.array(encoder.sizes) - 1,
        "fractional": (synthetic % 1 > 0).mean().to_numpy(),
        "foreign": np.array([(~synthetic[name].round().isin(parents[name])).mean() for name in codes]),
    }
