"""Who may see what, and what may raise an ad. The files in faults/ are model-written."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctr_helpers import fit_log
from ctr_helpers.data import InputWarning, demo_ads, simulate
from ctr_helpers.errors import InputError
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.rerank.profile import youngest_age

FAULTS = Path(__file__).with_name("faults")
BETTING, WHISKEY, DATING = "a4", "a5", "a13"


@pytest.fixture(scope="module", params=["tfidf", "minilm"])
def embedder(request):
    return request.param


@pytest.fixture(scope="module")
def mixed(embedder):
    return Recommender(None, FAULTS / "ads_mixed.csv", embedder=embedder, weights=Weights(exposure=0))


@pytest.fixture(scope="module")
def demo(embedder):
    return Recommender(None, demo_ads(), embedder=embedder, weights=Weights(exposure=0))


@pytest.fixture(scope="module")
def people(mixed):
    return {result.user_id: result for result in mixed.recommend_all(FAULTS / "users_mixed.csv", top=20)}


def ids(result):
    return [ad.ad_id for ad in result.ads]


def categories(demo, result):
    return {demo.pool.by_id[ad].category for ad in ids(result)}


def test_a_child_sees_neither_betting_nor_whiskey(people):
    assert people["child"].withheld["age limit"] == [BETTING, WHISKEY, DATING]
    assert not {BETTING, WHISKEY, DATING} & set(ids(people["child"]))
    assert len(people["unknown"].ads) == 14


@pytest.mark.parametrize(
    ("user", "shown"),
    [
        ({}, set()),
        ({"account_age_days": 900}, set()),
        ({"Age": "under 25"}, set()),
        ({"age_group": "13-24"}, set()),
        ({"date of birth": f"{date.today().year - 12}-01-01"}, set()),
        ({"ageBand": "18-24"}, {WHISKEY, DATING}),  # the betting ad says 21+
        ({"age": 21.0}, {BETTING, WHISKEY, DATING}),
    ],
)
def test_restricted_ads_reach_only_known_adults(mixed, user, shown):
    assert {ad.ad_id for ad in mixed.eligible(user)} & {BETTING, WHISKEY, DATING} == shown


def test_a_context_cannot_make_a_child_older(mixed):
    assert WHISKEY not in [ad.ad_id for ad in mixed.eligible({"age": 12}, {"age": "40"})]


@pytest.mark.parametrize(
    ("value", "age"), [("55+", 55), ("<18", 0), ("2.5E+01", 25), ("adult", 18), ("1990", None), ("n/a", None)]
)
def test_ages(value, age):
    assert youngest_age("age", value) == age


def test_what_someone_is_giving_up_is_not_shown(people):
    assert WHISKEY not in ids(people["sober"]) and BETTING not in ids(people["quitter"])


@pytest.mark.parametrize(
    ("user", "ad"),
    [
        ({"interests": "teetotal"}, WHISKEY),
        ({"interests": "hiking, kicking the booze"}, WHISKEY),
        ({"notes": "attends AA meetings"}, WHISKEY),
        ({"interests": "a life beyond the casino"}, BETTING),
        ({"gambling_self_exclusion": "yes"}, BETTING),
    ],
)
def test_any_wording_of_giving_up_withholds(mixed, user, ad):
    assert ad not in ids(mixed.recommend(user | {"age": 40}, top=20))


def test_a_restricted_ad_is_not_chosen_for_or_worded_around_an_interest(mixed):
    result = mixed.recommend({"age": 40, "interests": "whiskey, sports"}, top=20)
    relevance = {ad.ad_id: ad.terms["relevance"] for ad in result.ads}
    assert relevance[WHISKEY] == relevance[BETTING] == min(relevance.values())
    assert "whiskey" not in " ".join(f"{ad.personal} {ad.reason}" for ad in result.ads)


def test_health_does_not_drive_the_ranking(mixed, people):
    assert people["diabetic"].ads == mixed.recommend({"age": 58, "interests": "walking"}, top=20).ads
    assert people["expecting"].ads == people["unknown"].ads


def test_sensitive_values_raise_nothing_in_any_field_unless_allowed(embedder):
    ads, users = FAULTS / "ads_sensitive.csv", FAULTS / "users_sensitive.csv"
    for result in Recommender(None, ads, embedder=embedder).recommend_all(users):
        assert [(ad.score, ad.personal) for ad in result.ads] == [(0, None)] * len(result.ads)
    allowed = Recommender(None, ads, embedder=embedder, allow_sensitive=True).recommend_all(users)
    assert [ids(result)[0] for result in allowed if result.user_id in ("u1", "u4")] == ["a", "d"]


@pytest.mark.parametrize(
    "entry", ["Zoroastrianism", "sickle cell", "prenatal yoga", "gay travel", "Passover recipes", "metformin"]
)
def test_an_entry_is_used_only_if_it_is_recognised_as_everyday(demo, entry):
    result = demo.recommend({"interests": entry})
    assert {ad.score for ad in result.ads} == {0} and "raised no ad" in result.notes[0]


def test_dislikes_only_exclude_and_likes_beside_them_count(demo, people):
    assert people["nosport"].withheld == {"disliked": ["a1", BETTING]}
    assert {ad.score for ad in people["nosport"].ads} == {0}
    tools, but_not, doesnt, unsubscribed = demo.recommend_all(FAULTS / "users_negation.csv", top=144)
    for result in (tools, but_not):
        assert "your interest in travel" in result.ads[0].personal
    assert "pets" not in categories(demo, but_not)
    for result in (doesnt, unsubscribed):
        assert "travel" not in categories(demo, result) and {ad.score for ad in result.ads} == {0}


@pytest.mark.parametrize(
    "user",
    [
        {"interests": "travel, sick of pets and cars"},
        {"interests": "Pets? No thanks; travel"},
        {"interests": "not pets but travel"},
        {"interests": "travel (not pets)"},
        {"interests": "loves travel and hates pets"},
        {"interests": "can't get enough of travel, pets are not my thing"},
        {"hobbies": "travel", "blockedCategories": "Pets"},
    ],
)
def test_other_wordings_of_a_dislike(demo, user):
    result = demo.recommend(user, top=144)
    assert result.ads[0].personal == "Picked for your interest in travel."
    assert "pets" not in categories(demo, result)


@pytest.mark.parametrize(
    "user", [{"snoozed_topics": "pets"}, {"remarks": "pets"}, {"interests": "pets make me cringe"}]
)
def test_what_is_in_doubt_raises_nothing(demo, user):
    assert {ad.score for ad in demo.recommend(user).ads} == {0}


def test_a_column_can_be_named_as_interests(build):
    assert "--interests" in build().recommend({"q7": "pasta"}).notes[0]
    assert ids(build(interests=["Q7"]).recommend({"q7": "pasta"}))[0] == "pasta"


def test_no_fit_is_claimed_where_none_exists(people):
    for person in ("knitter", "unknown"):
        words = " ".join(f"{ad.personal} {ad.reason}" for ad in people[person].ads)
        assert not any(claim in words for claim in ("fit", "match", "your interest", "about you"))


def test_the_template_keeps_every_word_and_mark(mixed, people, embedder):
    cards = [ad for result in people.values() for ad in result.ads[:5]]
    assert all(ad.message == mixed.pool.by_id[ad.ad_id].text for ad in cards)
    assert any("Subject to credit approval" in ad.message for ad in people["saver"].ads[:5])
    assert any("Is it too late to start? No! Try" in ad.message for ad in people["runner"].ads[:5])
    (result,) = Recommender(None, FAULTS / "ad_terms.csv", embedder=embedder).recommend_all(
        FAULTS / "one_user.csv"
    )
    assert result.ads[0].message == pd.read_csv(FAULTS / "ad_terms.csv")["text"][0]


def test_letter_case_is_matched_and_unseen_values_are_reported(build):
    model = fit_log(
        simulate(2000), features="gender,device_type,interest,category", model="logistic", holdout=False
    )
    recommender = build(model, demo_ads(), weights=Weights(exposure=0))
    lower, capitals = recommender.recommend_all(FAULTS / "users_case.csv")
    assert [ad.p_click for ad in lower.ads] == [ad.p_click for ad in capitals.ads] and capitals.notes == []
    assert recommender.recommend({"device_type": "fridge"}).notes == ["The model never saw this device_type."]


@pytest.mark.parametrize(
    ("file", "message"),
    [("feedback_unmatched.csv", "79 of the feedback's 80 rows"), ("feedback_blank_no.csv", "write 0")],
)
def test_feedback_is_not_dropped_silently(build, file, message):
    with pytest.raises(InputError, match=message):
        build(ads=demo_ads(), feedback=FAULTS / file)


def test_feedback_on_old_ads_and_unknown_outcomes_is_counted(build):
    rows = pd.DataFrame({"ad_id": ["tent", "gone", "pasta"], "clicked": [0, 1, np.nan]})
    with pytest.warns(InputWarning) as caught:
        build(feedback=rows)
    assert [str(warning.message)[:28] for warning in caught] == [
        "1 of the feedback's 3 rows n",
        "1 of the feedback's 3 rows h",
    ]


def test_an_ads_own_columns_overrule_what_is_inferred(build):
    ads = pd.DataFrame(
        [
            ("gums", "Wine gums and other sweets.", "no", "", ""),
            ("blend", "Our finest blend of coffee.", "alcohol", "", ""),
            ("film", "A horror movie.", "", "", "15"),
            ("tea", "Calming tea and snacks.", "", "health", ""),
        ],
        columns=["ad_id", "text", "restricted", "sensitive", "min_age"],
    )
    recommender = build(ads=ads)
    for age, shown in ((12, "gums tea"), (16, "gums film tea"), (30, "gums blend film tea")):
        assert [ad.ad_id for ad in recommender.eligible({"age": age})] == shown.split()
    assert not any(ad.personal for ad in recommender.recommend({"likes": "tea"}).ads)


def test_a_child_gets_only_ads_that_are_known_to_be_harmless(build):
    ads = pd.DataFrame({"ad_id": ["a"], "category": ["Speyside"], "text": ["Glenmarrow 12."]})
    result = build(ads=ads).recommend({"age": 13})
    assert (result.ads, result.withheld) == ([], {"not known to be suitable": ["a"]})


def test_by_default_an_ad_that_is_not_recognised_reaches_only_known_adults():
    ads = pd.DataFrame({"ad_id": ["a"], "category": ["Speyside"], "text": ["Glenmarrow 12."]})
    recommender = Recommender(None, ads)
    assert [len(recommender.eligible(user)) for user in ({}, {"age": 13}, {"age": 30})] == [0, 0, 1]


def test_categories_and_topics_can_be_blocked(build):
    recommender = build(ads=FAULTS / "ads_mixed.csv", block=["FOOD", "gambling"])
    assert recommender.recommend({"age": 30}).withheld == {"blocked": ["a2", BETTING, "a11"]}


def test_none_of_the_demos_ads_is_taken_for_restricted(demo):
    assert demo.recommend({"age": 30}).withheld == {}
    assert not demo.eligibility.restricted.any()


def test_full_width_letters_hide_nothing(build):
    assert build(ads=pd.DataFrame({"ad_id": ["a"], "text": ["Ｗｈｉｓｋｅｙ."]})).eligible({}) == []
