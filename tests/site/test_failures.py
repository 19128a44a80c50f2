"""A model, an embedder or a writer that fails stops the start, or else costs no participant."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from ctr_helpers.data import demo_ads, simulate_rows
from ctr_helpers.errors import InputError
from ctr_helpers.rerank import RankedAd, Recommender, TemplateWriter, Weights, embedders, recommender
from ctr_helpers.rerank.briefs import Draft
from ctr_helpers.site import ads
from ctr_helpers.survey import analyse_survey, read_trial


class Unreliable(TemplateWriter):
    """Stands where a language model would. It works once, for the site's check at the start."""

    def __init__(self, trouble):
        super().__init__()
        self.name, self.calls, self.trouble = "local", 0, trouble

    def write(self, briefs):
        self.calls += 1
        if self.calls > 1:
            self.trouble()
        return super().write(briefs)


@pytest.mark.parametrize("kind", ["slow", "stuck", "broken"])
def test_a_slow_or_failed_language_model_loses_nobody(kind, site, make_design, db, monkeypatch):
    monkeypatch.setattr(ads, "PATIENCE", 0.05)
    released = threading.Event()
    writer = Unreliable((lambda: 1 / 0) if kind == "broken" else (lambda: released.wait(60)))
    design = make_design("treatment", writer="local", writer_seconds=0.5 if kind == "stuck" else 60)
    person = site(design, writer=writer)().go_to("/site")
    if kind == "slow":
        assert 'http-equiv="refresh"' in person.open("/site").text
        released.set()
    while 'class="ad"' not in person.open("/site").raise_for_status().text:
        pass
    released.set()
    person.go_to("/done")
    assert writer.calls == 2
    assert analyse_survey(db)["behaviour"]["saw stand-in text"].tolist() == [kind != "slow"]


class Remote(TemplateWriter):
    """Stands where Gemini would, and spoils its drafts."""

    def __init__(self, spoil):
        super().__init__()
        self.name, self.spoil = "gemini", spoil

    def write(self, briefs):
        return [replace(self.spoil(draft), model="remote") for draft in super().write(briefs)]


@pytest.mark.parametrize("draft", [Draft(failure="HTTP 503"), Draft(fault="not JSON"), Draft()])
def test_a_quick_failure_shows_and_records_the_template(draft, site, make_design, files, db):
    design = make_design("treatment", writer="gemini", categories=["food"])
    site(design, writer=Remote(lambda _: draft))().go_to("/profile").submit(age_band="55+", interest="Pets")
    plain = Recommender(files["model"], files["ads"], embedder="tfidf", weights=Weights(exposure=0))
    expected = plain.recommend(
        {"age_band": "55+", "interest": "pets"}, {"site_category": "food"}, shortlist=5
    ).ads
    shown = read_trial(db).impressions[["message", "reason", "writer", "fallback"]]
    assert shown.fillna("").to_numpy().tolist() == [
        [a.message, a.reason or "", "template", 1] for a in expected
    ]


def test_one_rejected_message_is_not_credited_to_the_writer(site, make_design, db):
    def spoil(draft):
        return Draft([replace(draft.copies[0], message=""), *draft.copies[1:]])

    site(make_design("treatment", writer="gemini"), writer=Remote(spoil))().go_to("/site")
    shown = read_trial(db).impressions
    assert set(shown["writer"]) == {"message: original ad; reason: template"}
    assert shown["fallback"].tolist() == [1, 0, 0, 0, 0]
    assert shown["message"][0] == demo_ads().set_index("ad_id")["text"][shown["ad_id"][0]]


@pytest.mark.parametrize(
    ("reworded", "credit"), [(["reason"], "message: original ad; reason: m"), (["message", "reason"], "m")]
)
def test_a_writer_is_credited_with_its_own_words(reworded, credit):
    ad = RankedAd(ad_id="a", rank=1, p_click=None, score=0, terms={}, reworded=reworded)
    assert ads._credit("m", ad) == credit


def test_the_embedder_is_not_needed_after_the_start(site, make_design, files, db, monkeypatch):
    down = threading.Event()

    def remote(name, corpus, cache_dir):
        embed = embedders.tfidf(corpus)
        return lambda texts: 1 / 0 if down.is_set() else embed(texts)

    plain = Recommender(files["model"], files["ads"], embedder="tfidf", weights=Weights(exposure=0))
    monkeypatch.setattr(recommender, "make_embedder", remote)
    design = make_design("treatment", "ensemble", embedder="gemini", writer="gemini", block_size=2)
    design["site"]["categories"] = ["home", "sports", "health", "finance", "fashion", "education"]
    visitor = site(design, writer=Remote(lambda _: Draft(failure="HTTP 503")))
    down.set()
    interests = design["profile"]["interest"]["labels"]
    for interest in interests:
        page = visitor().go_to("/profile").submit(age_band="25-34", interest=interest)
        assert page.text.count('class="ad"') == 5
    for person, shown in read_trial(db).impressions.query("group == 'treatment'").groupby("participant"):
        user = {"age_band": "25-34", "interest": interests[person - 1].lower()}
        expected = plain.recommend(user, {"site_category": shown["site_category"].iloc[0]}, shortlist=5).ads
        assert shown["reason"].fillna("").tolist() == [ad.reason or "" for ad in expected]


def test_a_label_that_the_model_cannot_read_stops_the_start(site, make_design, fit, db):
    model = fit(simulate_rows(1000).assign(age_band=np.linspace(18, 70, 1000).round(1)))
    design = make_design("treatment")
    for values, culprit in (([], "18-24"), ([21, 30, 40, 50, "old"], "old")):
        design["profile"]["age_band"]["values"] = values
        with pytest.raises(InputError, match=f"'age_band': '{culprit}'.*`values`"):
            site(design, model=model)
        assert not db.exists()
    design["profile"]["age_band"]["values"] = [21, 30, 40, 50, 60]
    assert 'class="ad"' in site(design, model=model)().go_to("/profile").submit(age_band="25-34").text
