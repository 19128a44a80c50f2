"""All three stages, through Python and the command."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from ctr_helpers import fit_log, load_model, recommend
from ctr_helpers.cli import app
from ctr_helpers.data import demo_ads, demo_users, simulate
from ctr_helpers.errors import InputError
from ctr_helpers.rerank import Weights, demo, demo_model, make_writer

USER = {"user_id": "new", "interest": "pets", "site_category": "cars"}


@pytest.fixture(scope="module")
def log():
    return simulate(3000)


@pytest.fixture(scope="module")
def model(log):
    return fit_log(log, features=["interest", "slot", "category", "ad_id"], model="logistic", holdout=False)


def rows_seen(model, build, user, context):
    seen = []
    spy = replace(model)
    spy.predict = lambda rows: seen.append(model.features(rows)) or model.predict(rows)
    return build(spy, demo_ads()).recommend(user, context).averaged_over, seen[0]


def test_the_papers_shortlist_keeps_the_models_five(build, model):
    recommender = build(model, demo_ads(), weights=Weights(relevance=5))
    before, after = recommender.by_click(USER), recommender.recommend(USER, shortlist=5)
    p = recommender.visit(USER).p_click
    assert [ad.p_click for ad in before.ads] == sorted(p, reverse=True)[:5]
    assert {ad.ad_id for ad in after.ads} == {ad.ad_id for ad in before.ads}
    assert after.simulated and before.ads[0].reason is None
    wide = recommender.recommend(USER)
    assert recommender.pool.by_id[wide.ads[0].ad_id].category in ("pets", "cars")
    for ad in wide.ads:
        assert ad.terms["click"] == pytest.approx(np.log(ad.p_click / (1 - ad.p_click)))
        assert ad.score == pytest.approx(
            sum(ad.terms.values()) - ad.terms["diversity"] - ad.terms["exposure"]
        )


def test_omitted_context_is_averaged_by_its_training_share(build, model):
    recommender, shares = build(model, demo_ads()), model.sample["slot"].value_counts(normalize=True)
    each = {slot: model.predict(demo_ads().assign(interest="pets", slot=slot)) for slot in shares.index}
    given, omitted = recommender.visit(USER, {"Slot": "top"}), recommender.visit(USER)
    assert (given.averaged_over, omitted.averaged_over) == ([], ["slot"])
    np.testing.assert_allclose(given.p_click, each["top"], rtol=1e-5)
    np.testing.assert_allclose(omitted.p_click, sum(each[slot] * shares[slot] for slot in each), rtol=1e-5)


def test_averaged_rows_agree_with_the_given_hour_and_site_category(build, log):
    model = fit_log(log, features="time,site_id,site_category,category", model="logistic", holdout=False)
    averaged, rows = rows_seen(model, build, USER, {"hour": "7"})
    sites = set(log.frame.loc[log.frame["site_category"] == "cars", "site_id"])
    assert sorted(averaged) == ["day", "site_id"]
    assert set(rows["hour_of_day"]) == {"07"} and rows["day_of_week"].nunique() > 1
    assert set(rows["site_id"]) <= sites
    with pytest.raises(InputError, match="0 to 23"):
        rows_seen(model, build, USER, {"hour": "25"})


def test_a_user_without_an_id_gets_nobody_elses_history(build, log):
    model = fit_log(log, features="user_id,category", model="logistic", holdout=False)
    averaged, rows = rows_seen(model, build, {"interest": "pets"}, {})
    assert averaged == [] and rows["user_id"].isna().all()


def test_a_model_that_cannot_tell_ads_apart_is_refused(build, log):
    with pytest.raises(InputError, match="cannot tell these ads apart"):
        build(fit_log(log, features=["slot"], model="logistic", holdout=False))


def test_the_demo_model_learns_interests_and_is_cached(build, tmp_path, monkeypatch):
    model = demo_model(tmp_path)
    monkeypatch.setattr(demo, "simulate", None)
    assert demo_model(tmp_path).fingerprint == model.fingerprint
    assert list(model.estimator.members_) == ["dcn_v2_tr", "difm_tr", "fibinet_tr", "mmoe_tr"]
    recommender, users = build(model, demo_ads()), demo_users(20).to_dict("records")
    log_odds = np.array([recommender.visit(user).terms["click"] for user in users])
    matches = np.array([demo_ads()["category"] == user["interest"] for user in users])
    lift = log_odds[matches].mean() - log_odds[~matches].mean()
    assert lift > 0.4  # 0 if interests were ignored; so short a fit finds about half of the true 1.4


def test_text_alone_needs_only_an_id_and_a_text():
    ads = pd.DataFrame({"ID": [1, 2], "Blurb": ["Cheap flights.", "Fresh pasta."]})
    users = pd.DataFrame({"User ID": ["007"], "likes": ["pasta"]})
    (result,) = recommend(users=users, ads=ads, text="blurb", embedder="tfidf")
    assert result.user_id == "007"
    assert [(ad.ad_id, ad.p_click) for ad in result.ads] == [("2", None), ("1", None)]


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo_ads().to_csv("ads.csv", index=False)
    demo_users(3).to_csv("users.csv", index=False)
    usual = "recommend --users users.csv --ads ads.csv --out out.jsonl --embedder tfidf --cache cache"
    return lambda more="": CliRunner().invoke(app, f"{usual} {more}", catch_exceptions=False)


def test_the_command_writes_a_line_a_user(command, model, tmp_path):
    model.save("model")
    printed = command("model --top 8 --context slto=top").output
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert "not given: slot" in printed and "no field 'slto'" in printed
    assert "never saw slot 'tpo'" in command("model --out other.jsonl --context slot=tpo").output
    assert [line["user_id"] for line in lines] == list(demo_users(3)["user_id"])
    for line in lines:
        assert (line["writer"], line["averaged_over"]) == ("template", ["slot"])
        assert [ad["rank"] for ad in line["ads"]] == list(range(1, 9))
        assert [bool(ad["message"]) for ad in line["ads"]] == [True] * 5 + [False] * 3
        assert all(0 < ad["p_click"] < 1 for ad in line["ads"])


def test_the_command_counts_replaced_text(command, service):
    printed = command("--writer gemini --max-calls 0").output
    assert "30 no reply" in printed and not service.requests


@pytest.mark.parametrize(
    ("file", "content", "options", "message"),
    [
        ("ads.csv", "ad_id,words\n1,Hello", "", "--text"),
        ("ads.csv", "ad_id,text\n1,Hello\n1,Again", "", "'1' more than once"),
        ("ads.csv", "ad_id,text\n1,Hello\n2,", "", "'2' has no text"),
        ("ads.csv", "ad_id,text\n1," + "long " * 2000, "", "longer than 5,000"),
        ("users.csv", "person,likes\na,pets", "", "no column 'user_id'"),
        ("users.csv", "user_id,likes\na,pets\n,cars", "", "Row 2"),
        ("other", "", "--context slot", "KEY=VALUE"),
        ("other", "", "--weight relevence=1", "any of click"),
        ("other", "", "--writer gpt", "Unknown writer"),
        ("other", "", "--embedder bert", "Unknown embedder"),
        ("ads.csv", "ad_id,text,min_age\n1,Hello,old", "", "age limit 'old'"),
        ("other", "", "--block pest", "Cannot block 'pest'"),
        ("other", "", "--interests hobbys", "no column 'hobbys'"),
        ("other", "", "--out ads.csv", "would change the input"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_named_and_loses_nothing(command, tmp_path, file, content, options, message):
    (tmp_path / file).write_text(content)
    (tmp_path / "out.jsonl").write_text("earlier")
    with pytest.raises(InputError, match=message):
        command(options)
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


def test_tables_fill_the_columns_that_they_filled_at_the_fit(build, log):
    rows = log.frame[["user_id", "ad_id", "click"]].assign(
        country=["FR", "US", "US"] * 1000, ad_category=["x", "y"] * 1500
    )
    people = rows[["user_id"]].drop_duplicates().assign(country=lambda f: np.resize(["DE", "PL"], len(f)))
    features = "country,user_country,ad_category,category"
    ads = demo_ads()[["ad_id", "category"]]
    model = fit_log(rows, users=people, ads=ads, features=features, model="logistic", holdout=False)
    averaged, seen = rows_seen(model, build, {"user_id": "new", "country": "PL"}, {"country": "US"})
    assert averaged == ["ad_category"] and set(seen["category"]) == set(ads["category"])
    assert (set(seen["country"]), set(seen["user_country"])) == ({"us"}, {"pl"})


def test_a_context_that_the_ads_overrule_is_doubted(build, model):
    assert "Each ad has its own category" in build(model, demo_ads()).clicks.doubts({"category": "pets"})[0]


def test_links_keep_their_ampersands_and_repeated_rows_count_once():
    ads = pd.DataFrame({"ad_id": [1, 1], "text": ["Tea &amp; cake at shop.com/?a=1&region=eu"] * 2})
    users = pd.DataFrame({"user_id": ["a", "a"], "likes": ["tea"] * 2})
    (result,) = recommend(users=users, ads=ads, embedder="tfidf")
    assert "Tea & cake at shop.com/?a=1&region=eu" in result.ads[0].message


def test_a_list_from_parquet_counts_as_a_list(build):
    assert build().recommend({"interests": np.array(["pasta", "cooking"])}).ads[0].ad_id == "pasta"


def test_a_bad_cell_names_its_user(build):
    with pytest.raises(InputError, match="user u7: .*longer than"):
        build().recommend({"user_id": "u7", "likes": "tea " * 5000})


def test_a_known_user_is_known_under_any_name_for_the_id(build, log):
    model = fit_log(log, features="user_id,category", model="logistic", holdout=False)
    assert set(rows_seen(model, build, {"ID": "u1"}, {})[1]["user_id"]) == {"u1"}


def test_the_model_cannot_be_overwritten(command, model, tmp_path):
    model.save("model")
    with pytest.raises(InputError, match="would change the input"):
        command("model --out model/model.json")
    assert load_model("model").fingerprint == model.fingerprint


@pytest.mark.parametrize("shortlist", [None, 5, 20])
def test_top_changes_nobodys_first_five(build, model, shortlist):
    def lists(top):
        results = build(model, demo_ads()).recommend_all(demo_users(6), top=top, shortlist=shortlist)
        return [[ad.ad_id for ad in result.ads] for result in results]

    five = lists(5)
    assert [ads[:5] for ads in lists(40)] == five and lists(2) == [ads[:2] for ads in five]


def test_an_ad_that_the_model_never_saw_can_win(build, model):
    ads = pd.concat(
        [
            demo_ads(),
            pd.DataFrame([["new", "Purl", "knitting", "Purl knitting kits."]], columns=demo_ads().columns),
        ]
    )
    assert build(model, ads).recommend({"interest": "knitting"}).ads[0].ad_id == "new"


def test_a_model_gets_no_sensitive_value_or_dislike(build, log):
    rows = log.frame[["interest", "category", "click"]].assign(
        segment=np.resize(["diabetic", "student"], len(log))
    )
    model = fit_log(rows, features="interest,segment,category", model="logistic", holdout=False)
    averaged, seen = rows_seen(model, build, {"interest": "pets, Islam, not cars", "segment": "diabetic"}, {})
    assert averaged == ["segment"] and set(seen["interest"]) == {"pets"}
    allowed = build(model, demo_ads(), allow_sensitive=True).visit(
        {"interest": "pets", "segment": "diabetic"}
    )
    assert allowed.averaged_over == []


def test_interests_do_not_reach_a_restricted_ads_score(build, log):
    rows = log.frame[["interest", "category"]]
    rows = rows.assign(click=(rows["interest"] == "sports").to_numpy() ^ (np.arange(len(rows)) % 9 == 0))
    model = fit_log(rows, features="interest,category", model="logistic", holdout=False)
    ads = pd.DataFrame(
        {"ad_id": ["bet", "ball"], "category": "sports", "text": ["Sports betting.", "Balls."]}
    )
    fan, other = (
        build(model, ads).visit({"interest": topic, "age": 30}).p_click for topic in ("sports", "pets")
    )
    assert fan[0] == other[0] and fan[1] > 2 * other[1]


def test_a_model_that_reads_text_picks_among_the_rewrites_that_pass(build, service, ads, tmp_path):
    random, rows = np.random.default_rng(0), []
    for test in range(120):
        for verb, rate in (("Discover", 0.06), ("Grab", 0.02), ("Get", 0.03)):
            rows.append(
                (f"t{test}", f"{verb} the new thing number {test}", 2000, random.binomial(2000, rate))
            )
    counts = pd.DataFrame(rows, columns=["test", "headline", "impressions", "clicks"])
    options = {"impressions": "impressions", "group": "test", "types": {"headline": "text"}, "holdout": False}
    model = fit_log(counts, label="clicks", features=["headline"], embedder="tfidf", **options)
    original, offer = "Get the Emberly camping stove for $39.99.", "the Emberly camping stove for"
    ads = ads.iloc[[1]].assign(text=original)

    def shown(*alternatives):
        service.script = [service.writes(message=f"Grab {offer} $39.99.", alternatives=alternatives)]
        writer = make_writer("openai", "any", tmp_path / str(len(service.requests)))
        return build(model, ads, writer=writer).recommend({}).ads[0]

    best = shown(f"Discover {offer} $3.", f"Discover {offer} $39.99.")
    assert service.data(service.requests[0][1])["rewrites"] == 3
    assert (best.message, best.reworded) == (f"Discover {offer} $39.99.", ["message"])
    assert best.wordings[best.message] > best.wordings[original]
    assert f"Discover {offer} $3." not in best.wordings
    kept = shown(f"Discover {offer} $3.")  # the model expects less of the one rewrite that passes
    assert (kept.message, kept.flags, len(kept.wordings)) == (original, [], 2)
