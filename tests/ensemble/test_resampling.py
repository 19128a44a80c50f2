import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.preprocessing import LabelEncoder, minmax_scale

from ctr_helpers.ensemble.resampling import check_smote, resample, smote_traces
from ctr_helpers.errors import InputError


def rows(seed, n=400):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "price": random.uniform(5, 90, n),
            "site": pd.Categorical([f"{site:03}" for site in random.integers(60, size=n)]),
            "slot": pd.Categorical(random.choice(["top", "side"], n)),
        }
    )
    return X, (random.random(n) < 0.2).astype(np.int8)


@pytest.mark.parametrize("seed", range(3))
def test_smote_is_the_librarys_on_label_codes_rounded(seed):
    X, y = rows(seed)
    sites, slots = LabelEncoder().fit(X.site), LabelEncoder().fit(X.slot)
    codes = np.column_stack([minmax_scale(X.price), sites.transform(X.site), slots.transform(X.slot)])
    expected, labels = SMOTE(random_state=seed).fit_resample(codes, y)
    ours, balanced = resample(X, y, "smote", seed)
    assert balanced.tolist() == labels.tolist() and balanced.mean() == 0.5
    assert ours.site.tolist() == sites.classes_[expected[:, 1].round().astype(int)].tolist()
    assert ours.slot.tolist() == slots.classes_[expected[:, 2].round().astype(int)].tolist()
    np.testing.assert_allclose(minmax_scale(ours.price), expected[:, 0], atol=1e-5)
    np.testing.assert_allclose(ours.price[: len(X)], X.price, rtol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_under_sampling_keeps_every_click_and_repeats_no_row(seed):
    X, y = rows(seed)
    kept, labels = resample(X, y, "under", seed)
    assert kept.index.is_unique and labels.tolist() == y[kept.index].tolist()
    assert np.bincount(labels).tolist() == [y.sum(), y.sum()]
    pd.testing.assert_frame_equal(kept, X.loc[kept.index])


def test_smote_takes_missing_values_and_a_majority_of_clicks():
    X, y = rows(0)
    X.loc[::3] = np.nan
    balanced, labels = resample(X.assign(empty=np.nan), 1 - y, "smote", 0)
    assert labels.mean() == 0.5 and set(labels[len(y) :]) == {0}
    assert balanced.price.isna().tolist() == [*X.price.isna(), *[False] * (len(labels) - len(y))]


def test_traces_count_ids_that_no_click_has():
    # Three clicks at each end of the sorted ids: three of a click's five neighbours are at the other end.
    ids = [*"aaazzz", *"bcdefghijklmnopqrstuvwxy" * 200]
    X = pd.DataFrame({"id": pd.Categorical(ids), "same": pd.Categorical(["one"] * len(ids))})
    traces = smote_traces(X, (np.arange(len(X)) < 6).astype(np.int8), 0)
    assert traces["values"].tolist() == [26, 1]
    assert traces["fractional"] == pytest.approx([3 / 5, 0], abs=0.02)
    assert traces["foreign"] == pytest.approx([3 / 5 * 24 / 25, 0], abs=0.02)


def labels(rows, rate):
    return np.repeat(np.int8([1, 0]), [int(rows * rate), rows - int(rows * rate)])


@pytest.mark.parametrize(
    ("rate", "gigabytes", "cause"), [(0.17, 1000, r"about \d+\.\d+ core-hours"), (0.001, 2, r"are 2\.0")]
)
def test_the_guard_names_a_size_that_it_accepts(monkeypatch, rate, gigabytes, cause):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=gigabytes * 1e9))
    check_smote(labels(200_000, rate), 36, runs=45, workers=2)
    with pytest.raises(InputError, match=cause) as refusal:
        check_smote(labels(4_000_000, rate), 36, runs=45, workers=2)
    advised = int(re.search(r"`stack_rows` to ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    check_smote(labels(advised, rate), 36, runs=45, workers=2)


def test_too_few_clicks_and_unknown_methods_are_refused():
    with pytest.raises(InputError, match="one has 5"):
        check_smote(labels(100, 0.07), 3, share=0.8)
    with pytest.raises(InputError, match="Unknown resampling 'leaky'"):
        resample(*rows(0), "leaky", 0)
