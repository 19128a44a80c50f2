from dataclasses import replace

import numpy as np
import pytest

from ctr_helpers import InputError, read_log
from ctr_helpers.data import simulate
from ctr_helpers.evaluation import Comparison
from ctr_helpers.study.cold_start import ColdStart, cold_split


@pytest.fixture(scope="module")
def log():
    return simulate(8000)


def test_exactly_the_first_impressions_of_a_held_out_id_are_trained_on(log):
    split = cold_split(log, most=2000)
    tested = np.concatenate(list(split.tests.values()))
    assert len(np.unique([*tested, *split.train])) == len(tested) + len(split.train)
    for (kind, revealed), test in split.tests.items():
        ids = split.ids(kind)
        assert len(test)
        for one in np.unique(ids[test]):
            known = split.train[ids[split.train] == one]
            assert len(known) == revealed
            assert np.all(log.times[known] <= log.times[test[ids[test] == one]].min())


def test_fingerprints_follow_the_rows_and_not_their_order(log):
    def fingerprints(log, seed=0):
        return cold_split(log, seed).table()["fingerprint"]

    assert fingerprints(log.take(np.arange(len(log))[::-1])).equals(fingerprints(log))
    assert (fingerprints(log, 1) != fingerprints(log)).all()
    assert (fingerprints(replace(log, y=1 - log.y)) != fingerprints(log)).all()


def test_a_log_without_ids_is_refused(log):
    with pytest.raises(InputError, match="neither an ad id nor a user id"):
        cold_split(read_log(log.frame[["slot", "click"]]))


@pytest.mark.parametrize(("better", "verdict"), [("auto", "holds"), ("ensemble", "not reproduced")])
def test_the_verdict_follows_planted_predictions(log, better, verdict):
    predictions = dict.fromkeys(["auto", "ensemble", "logistic"], np.full(len(log), 0.2))
    predictions[better] = log.true_probability
    cold = ColdStart(cold_split(log), {("ads", 0): Comparison(log.y, predictions, log.ads, resamples=50)})
    assert cold.findings()[0].verdict == verdict
