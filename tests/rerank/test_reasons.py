"""A reason is true or absent."""

import numpy as np
import pytest

from ctr_helpers.data import demo_ads, demo_users, simulate_rows
from ctr_helpers.rerank import Ad, Weights
from ctr_helpers.rerank.briefs import Brief, Candidate
from ctr_helpers.rerank.profile import Entry
from ctr_helpers.rerank.reasons import reason, shortfall

NO_TERMS = dict.fromkeys(Weights.model_fields, 0.0)
GOLF = Entry("likes", "golf")


def candidate(brand, match=None, category="", **terms):
    return Candidate(Ad(brand, "Text.", brand, category), (brand,), NO_TERMS | terms, match)


@pytest.mark.parametrize(
    ("term", "won", "lost"),
    [
        ("click", "more clicks", "Acme looks more likely to be clicked"),
        ("sentiment", "more upbeat", "Acme sounds more upbeat"),
        ("feedback", "popular", "Ads like Acme have been more popular"),
        ("exposure", "shown less", "more often lately, so Acme gets its turn"),
    ],
)
def test_reasons_name_the_term_that_decided(term, won, lost):
    equal = dict.fromkeys(NO_TERMS, 5.0)
    brief = Brief([], [candidate("Acme", **equal | {term: 5.5}), candidate("Zed", **equal)], usual=equal)
    assert won in reason(brief, 0) and ", and" not in reason(brief, 0)
    assert lost in reason(brief, 1)


def test_a_weak_match_is_never_called_a_fit():
    brief = Brief([GOLF], [candidate("Acme", relevance=2), candidate("Zed")], usual=NO_TERMS)
    assert "general suggestion" in reason(brief, 0) and reason(brief, 1) == ""


def test_a_reason_agrees_with_its_own_personal_line():
    ads = [candidate("Acme", GOLF, relevance=2), candidate("Zed", GOLF, relevance=1), candidate("eBuy")]
    brief = Brief([GOLF], ads, usual=NO_TERMS)
    assert reason(brief, 1) == "Both suit your interest in golf, though Acme comes closer than Zed."
    assert reason(brief, 2) == "Zed is closer to your interest in golf than eBuy is."


@pytest.mark.parametrize(("category", "term"), [("golf", "diversity"), ("tea", "click")])
def test_likeness_is_claimed_only_within_a_category(category, term):
    moved = candidate("Zed", category=category, click=1.2, diversity=-0.9)
    brief = Brief([], [candidate("Acme", category="golf", click=3), candidate("Bolt", click=1), moved])
    assert shortfall(brief, 2)[0] == term


@pytest.mark.parametrize("seed", range(30))
def test_a_loser_is_blamed_only_for_a_term_in_which_it_trails_the_ad_named(seed):
    random = np.random.default_rng(seed)
    terms = random.normal(size=(5, 6)) * (random.random(6) < 0.6)
    five = [
        candidate(brand, GOLF if random.random() < 0.5 else None, **dict(zip(NO_TERMS, row, strict=True)))
        for brand, row in zip(["Acme", "Bolt", "Crux", "Dune", "Echo"], terms, strict=True)
    ]
    brief = Brief([GOLF], five, usual=NO_TERMS)
    assert 20 <= len(reason(brief, 0).split()) <= 30
    for index in range(1, 5):
        term, text = shortfall(brief, index)
        if text:
            (rival,) = (other for other in five[:index] if other.ad.brand in text)
            assert rival.terms[term] > five[index].terms[term] and 10 <= len(text.split()) <= 20


def test_no_two_cards_of_a_user_share_a_reason(build):
    recommender = build(ads=demo_ads(), feedback=simulate_rows(3000)[["ad_id", "click"]])
    for result in recommender.recommend_all(demo_users(20)):
        given = [ad.reason for ad in result.ads if ad.reason]
        assert len(set(given)) == len(given) >= 3
