"""Paper A's claims on planted predictions, whose signs are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from ctr_helpers.data import random_split, simulate
from ctr_helpers.ensemble.catalogue import ENDINGS
from ctr_helpers.ensemble.softmax import PAPER_A_MODELS
from ctr_helpers.study import Study
from ctr_helpers.study.paper_a import ByLog, Fits, findings, published, sample_size
from ctr_helpers.study.paper_a.attention import variants
from ctr_helpers.study.paper_a.control import positive_control
from ctr_helpers.study.paper_a.grid import AttentionGrid
from ctr_helpers.study.quoted import published as figures_of_the_papers

LOG = simulate(20_000)
NO_GRID = AttentionGrid(PAPER_A_MODELS, {})


@pytest.fixture(autouse=True)
def a_paper_of_our_size(monkeypatch):
    figures = figures_of_the_papers()
    figures["paper_a"]["results"]["digix"]["rows"] = len(LOG)
    monkeypatch.setattr(published, "published", lambda: figures)


def planted(noise, recipe="paper", log="digix", sample=0, **params):
    """Each model predicts the truth plus noise of its own: `noise` by name or ending, else 1."""
    split, random, results = random_split(LOG.y, sample), np.random.default_rng(sample), {}
    for name in ["logistic", *(model + ending for model in PAPER_A_MODELS for ending, _ in ENDINGS.values())]:
        size = next((size for key, size in noise.items() if name.endswith(key)), 1)
        results[name] = []
        for _ in range(1 if name == "logistic" else 5):
            p = expit(logit(LOG.true_probability) + random.normal(0, size, len(LOG)))
            evenness = {"attention range": [0.9, 1.1], "attention moved": 0.01}
            results[name].append({"valid": p[split.valid], "test": p[split.test], **evenness})
    study, real = Study("03", recipe=recipe, **params), replace(LOG, name=log, true_probability=None)
    return ByLog({log: Fits(study, real, LOG.frame, split, recipe, {}, results)})


@pytest.mark.parametrize(
    ("noise", "direction", "verdict"), [(0, "confirmed", "holds"), (3, "reversed", "not reproduced")]
)
def test_attentions_verdict_follows_the_planted_sign(noise, direction, verdict):
    fits = planted({"_tr": noise})
    (finding,) = findings.attention_findings(fits, NO_GRID)
    assert (finding.verdict, [check.direction for check in finding.checks]) == (verdict, [direction] * 4)
    comparison = fits["digix"].comparison
    after, before = (
        [roc_auc_score(comparison.y, p) for p in comparison[name]] for name in ("difm_tr", "difm")
    )
    assert finding.checks[1].value == pytest.approx(100 * (np.mean(np.divide(after, before)) - 1))
    assert finding.checks[1].published == "+3.45%"
    assert finding.checks[1].their_test.startswith(f"DeLong finds a gain for {0 if noise else 5} of 5")


def test_only_the_papers_recipe_fields_and_logs_give_a_verdict():
    for params in ({"recipe": "ours"}, {"l2": 0.1}):
        (finding,) = findings.attention_findings(planted({"_tr": 0}, **params), NO_GRID)
        assert finding.verdict == "no verdict"
    for params in ({"features": "profile"}, {"log": "custom"}):
        assert findings.attention_findings(planted({"_tr": 0}, **params), NO_GRID) == []
    assert findings.ensemble_findings(planted({}).with_ensemble(["difm_tr", "mmoe_tr"])) == []


def test_a_smaller_sample_than_the_papers_cannot_refute_a_size():
    (finding,) = findings.attention_findings(planted({"_tr": 3}, log="avazu"), NO_GRID)
    assert {check.size for check in finding.checks} == {"short, on fewer rows"}


def test_several_samples_outrank_the_seeds_of_one_and_mean_pooling_gets_its_credit():
    samples = {
        recipe: [planted(noise, recipe, sample=k)["digix"] for k in range(3)]
        for recipe, noise in (("paper", {"_tr": 0, "_mean": 0}), ("ours", {"_tr": 3}))
    }
    grid = AttentionGrid(PAPER_A_MODELS, {("digix", recipe): own for recipe, own in samples.items()})
    (finding,) = findings.attention_findings(planted({"_tr": 3}), grid)
    assert finding.verdict == "holds" and "beats mean pooling on 0 of 1" in finding.found
    assert [(check.beside, check.direction) for check in finding.checks[3:5]] == [
        (False, "confirmed"),
        (True, "reversed"),
    ]


def test_the_best_member_is_chosen_on_validation_rows():
    fits = planted({"difm_tr": 0.3, "mmoe_tr": 2}).with_ensemble(list(variants(PAPER_A_MODELS)))["digix"]
    for result in fits.results["mmoe_tr"]:
        result["test"] = LOG.y[fits.split.test] * 1.0
    assert fits.best_member == "difm_tr"


@pytest.mark.parametrize(("others", "direction"), [(3, "confirmed"), (0, "reversed")])
def test_the_ensembles_claims_follow_the_planted_signs(others, direction):
    noise = {"_tr": 1.5, "": others}
    fits = planted(noise).with_ensemble(list(variants(PAPER_A_MODELS)))
    members, level, accuracy, logistic = findings.ensemble_findings(fits)
    assert [check.direction for check in members.checks] == ["confirmed", direction, direction]
    assert [check.direction for check in accuracy.checks] == [direction, "confirmed"]
    assert (logistic.paper, logistic.checks[0].direction) == ("ours", direction)
    assert (level.checks[0].size, level.verdict) == ("better", "holds")


def test_the_published_gains_are_recomputed():
    (erratum,) = published.errata()
    assert (erratum.where, erratum.recomputed[:5]) == ("Table 4, FiBiNET-TR's gain", "1.49%")


def test_delong_between_seeds_finds_seeds_that_differ():
    fits = planted({"": 0})
    fits["digix"].results["mmoe"][1]["test"] = 1 - fits["digix"].results["mmoe"][1]["test"]
    row = sample_size.delong_between_seeds(fits).iloc[0]
    assert (row["pairs of seeds"], row["called different"]) == (160, 4)


def test_the_smallest_detectable_gain_matches_the_spread_of_gains_over_fresh_test_rows():
    random, gains = np.random.default_rng(1), []
    for _ in range(40):
        rows = random.choice(len(LOG), 4000)
        noisy = logit(LOG.true_probability[rows]) + random.normal(0, 1, (2, 5, 4000))
        gains.append(np.diff([np.mean([roc_auc_score(LOG.y[rows], z) for z in seeds]) for seeds in noisy]))
    (smallest,) = sample_size.detectable_gains(planted({}).values())["smallest gain"]
    assert 0.8 < smallest / (2.8 * np.std(gains)) < 1.7  # planted noise counts for both seeds and rows


def test_the_positive_control_finds_attention_and_not_mean_pooling(tmp_path):
    table = positive_control(Study("03", out=str(tmp_path))).set_index("attention")
    assert (table["AUC gain low"][["the paper's", "normalised"]] > 0.1).all()
    assert table["AUC gain low"]["mean pooling"] < 0 < table["AUC gain high"]["mean pooling"] < 0.05
