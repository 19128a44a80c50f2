import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from ctr_helpers.data import demo_ads
from ctr_helpers.errors import InputError
from ctr_helpers.predictor import load_model
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.site import server
from ctr_helpers.site.store import Store, next_group
from ctr_helpers.survey import analyse_survey, load_design, read_trial, trial_status
from ctr_helpers.survey.questions import OPT_OUT


def test_each_group_sees_what_its_condition_promises(site, make_design, ensemble, files, db):
    visitor = site(make_design(block_size=3), model=ensemble)
    for seed in range(3):
        person = visitor(seed).go_to("/profile")
        person.submit(age_band="25-34", interest="Travel")
        assert person.page.text.count('class="ad"') == 5 and "Pilot" not in person.page.text
        explained = "Why this ad?" in person.page.text
        assert ("An explanation would" in person.submit().text) != explained
    shown = dict(list(read_trial(db).impressions.groupby("group")))
    original = demo_ads().set_index("ad_id")["text"]
    pipeline = Recommender(ensemble, files["ads"], embedder="tfidf", weights=Weights(exposure=0))
    for group, choose in (
        ("treatment", partial(pipeline.recommend, shortlist=5)),
        ("ensemble", pipeline.by_click),
    ):
        context = {"site_category": shown[group]["site_category"].iloc[0]}
        expected = choose({"age_band": "25-34", "interest": "travel"}, context).ads
        assert shown[group][["ad_id", "message"]].to_numpy().tolist() == [
            [a.ad_id, a.message] for a in expected
        ]
    assert shown["treatment"]["reason"].notna().any() and shown["control"]["ad_id"].nunique() == 5
    for plain in (shown["ensemble"], shown["control"]):
        assert plain["reason"].isna().all() and plain["message"].tolist() == original[plain["ad_id"]].tolist()


def test_blocks_are_level_and_every_order_occurs():
    def block():
        counts = dict.fromkeys("ab", 0)
        for _ in range(4):
            counts[group := next_group(counts, 4)] += 1
            yield group

    orders = Counter("".join(block()) for _ in range(3000))
    assert set(orders) == {"aabb", "abab", "abba", "baab", "baba", "bbaa"}
    assert min(orders.values()) > 380  # 500 each, give or take 20


def test_reloading_going_back_and_posting_twice_change_nothing(site, make_design, db):
    person, posts = site(make_design("control"))(), []
    person.open()
    while person.at != "/done":
        path, form = person.at, person.form()
        assert person.page.text == person.open(path).text
        with ThreadPoolExecutor(3) as threads:
            replies = list(threads.map(lambda data, to=path: person.client.post(to, data=data), [form] * 3))
        assert {reply.status_code for reply in replies} == {200}
        posts.append((path, person.form()))  # other answers, for later
        person.open(path)
    before, code = read_trial(db), person.code
    for path, form in posts:
        assert person.open(path).url.path == person.client.post(path, data=form).url.path == "/done"
    after = read_trial(db)
    assert len(after.table) == 1 and len(after.impressions) == 5 and person.code == code
    assert after.table.equals(before.table) and after.impressions.equals(before.impressions)


def test_steps_cannot_be_skipped_and_bad_answers_are_asked_again(site, db):
    person = site()()
    assert person.open("/questions").url.path == "/"
    assert person.submit(agree="").status_code == 422 and read_trial(db).table.empty
    person.go_to("/questions")
    page = person.submit(relevance_1="Agree", message_2="=1+1", factors="Brand")
    assert page.status_code == 422 and 'href="#q-message_2"' in page.text
    assert 'name="relevance_1" value="Agree" required checked' in page.text and '"Brand" checked' in page.text
    assert read_trial(db).table["status"].tolist() == ["unfinished"]


def test_someone_not_eligible_is_counted_but_not_kept(site, db):
    person = site()().go_to("/")
    assert "Please check your answers" in person.submit(adult="No").text and read_trial(db).table.empty
    assert 'value="No" required checked' in person.submit(adult="No", agree="change").text
    person.submit(adult="No")
    assert "not open to you" in person.submit(adult="No", agree="confirmed").text
    assert "not open to you" in person.open().text
    assert read_trial(db).table.iloc[0].dropna().to_dict() == {
        "participant": 1,
        "status": "ineligible",
        "source": "trial",
    }


def test_withdrawal_from_another_device_erases_the_file(site, make_design, db):
    visitor = site(make_design("treatment"))
    person, elsewhere = visitor().go_to("/done"), visitor()
    message = read_trial(db).impressions["message"][0].encode()
    assert message in db.read_bytes()
    elsewhere.open("/withdraw")
    assert elsewhere.submit(code=person.completion).status_code == 422
    assert elsewhere.submit(code="AAAA-AAAA-AAAA").status_code == elsewhere.submit(code="").status_code == 422
    assert "has been deleted" in elsewhere.submit(code=f" {person.code.lower()} ").text
    assert message not in db.read_bytes() and "has been deleted" in person.open().text
    assert list(read_trial(db).table.iloc[0].dropna().index) == ["participant", "group", "status", "source"]
    visitor(1).go_to("/done")
    assert analyse_survey(db)["exclusions"]["responses"].tolist() == ["read", "withdrew", "analysed"]


def test_clicks_and_dwell_are_recorded_and_feed_the_reranker_only_afterwards(site, make_design, files, db):
    visitor, profile = (
        site(make_design("treatment", categories=["food"])),
        {"age_band": "55+", "interest": "Pets"},
    )
    for _ in range(2):
        person = visitor().go_to("/profile")
        person.submit(**profile)
        assert person.submit(click="9").status_code == 422
        person.open("/site")
        assert "Click noted" in person.submit(click="5", dwell_1="0", dwell_5="99999999", dwell_2="nan").text
        person.submit()
    shown = read_trial(db).impressions
    assert shown["clicked"].tolist() == [0, 0, 0, 0, 1] * 2
    assert shown["dwell_seconds"].notna().tolist() == [True, False, False, False, True] * 2
    assert shown["dwell_seconds"][4] <= shown["page_seconds"][4]
    assert shown["ad_id"][:5].tolist() == shown["ad_id"][5:].tolist()
    later = Recommender(None, files["ads"], embedder="tfidf", feedback=shown)
    assert later.pool.ads[later.feedback.term().argmax()].ad_id == shown["ad_id"][4]


def test_a_trial_refuses_another_design_model_or_pool(site, make_design, files, db, tmp_path, monkeypatch):
    site()().go_to("/site")
    with pytest.raises(InputError, match=r"another `site.consent`"):
        site(make_design(consent="Other terms."))
    pd.read_csv(files["ads"]).iloc[1:].to_csv(tmp_path / "fewer.csv", index=False)
    with pytest.raises(InputError, match="another ads"):
        site(ads=tmp_path / "fewer.csv")
    site()
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript("UPDATE trial SET model = 'an earlier one'")
        with pytest.raises(InputError, match="another model"):
            site()
        connection.execute("PRAGMA user_version = 3")
    for opener in (site, lambda: analyse_survey(db)):
        with pytest.raises(InputError, match="schema version 3"):
            opener()


def test_corrections_are_allowed_and_recorded(site, make_design, db):
    person = site(make_design(contact="old@example.org"))().go_to("/done")
    design = make_design(contact="new@example.org", target=50)
    design["constructs"]["relevance"]["title"] = "Relevance"
    for _ in range(2):
        assert "new@example.org" in site(design)().open().text
    changes = read_trial(db).changes.set_index("key")
    assert list(changes.index) == ["site.contact", "site.target", "constructs.relevance.title"]
    assert changes.loc["site.contact"].tolist()[1:] == [1, '"old@example.org"', '"new@example.org"']
    assert "`site.contact` was changed" in analyse_survey(db).notes[0] and person.open().url.path == "/done"


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("site.writer_seconds", 5),
        ("site.block_size", 12),
        ("min_answered", 1),
        ("scale.missing", ["Not applicable"]),
        ("constructs.message.reversed", ["message_1"]),
        ("profile.gender.text", "Gender?"),
        (
            "groups",
            {"control": {"ads": "random"}, "treatment": {"ads": "pipeline"}},
        ),  # only the order differs
    ],
)
def test_a_change_that_could_matter_is_refused_by_name(key, value, make_design, db):
    def open_store(design):
        design = load_design(design)
        return Store(db, design, design.site, "model", "ads", pilot=False)

    design = part = make_design("treatment", "control")
    open_store(design)
    before = db.read_bytes()
    *sections, last = key.split(".")
    for section in sections:
        part = part[section]
    part[last], design["site"]["contact"] = value, "a correction that comes with it"
    with pytest.raises(InputError, match=f"another `{key}` in its design. That"):
        open_store(design)
    assert db.read_bytes() == before


def test_every_way_of_not_answering_is_offered_and_counted(site, make_design, db):
    design = make_design("control")
    design["scale"]["missing"] = ["Not applicable", "-99"]
    design["profile"]["gender"]["missing"] = ["Not sure"]
    visitor = site(design)
    for gender, factors in (("Not sure", "None of these"), ("Male", "Brand"), (OPT_OUT, OPT_OUT)):
        person = visitor().go_to("/profile")
        person.submit(gender=gender)
        assert "-99" not in person.submit().text
        assert person.submit(factors=[]).status_code == 422
        assert person.submit(factors=["Brand", "None of these"]).status_code == 422
        answers = {"relevance_1": "Not applicable", "relevance_2": "Agree", "relevance_3": "Agree"}
        assert person.submit(factors=factors, **answers).url.path == "/done"
    analysis = analyse_survey(db)
    assert analysis["scores"]["Ad relevance"].tolist() == [4, 4, 4]
    assert analysis["factors"].query("factor == 'Brand'")[["count", "n"]].to_numpy().tolist() == [[1, 2]]
    counts = analysis["demographics"].set_index(["question", "answer"])["in control"]
    assert counts["gender"].to_dict() == {"Male": 1, "Not sure": 1, OPT_OUT: 1}
    assert counts.groupby("question").sum().tolist() == [3, 3, 3]


@pytest.mark.parametrize(("step", "in_a_group"), [("/profile", False), ("/questions", True)])
def test_withdrawing_early_needs_no_code_and_gives_none(step, in_a_group, site, db):
    person = site()().go_to(step)
    assert 'class="code"' not in person.open("/withdraw").text
    page = person.submit().text
    assert "has been deleted" in page and 'class="code"' not in page and ("your group" in page) == in_a_group
    assert trial_status(db).payments.empty and read_trial(db).table["status"].tolist() == ["withdrawn"]


def test_a_finisher_cannot_be_withdrawn_by_one_click_and_can_clear_the_browser(site, db):
    person = site()().go_to("/done")
    code = person.code
    assert code not in person.open("/withdraw").text and person.post("/withdraw").status_code == 422
    person.open()
    completion = person.completion
    assert "This browser is cleared" in person.submit().text
    assert person.completion == completion and code not in person.page.text  # a slip costs nobody their pay
    assert person.open("/done").url.path == "/" and person.go_to("/done").code != code
    assert read_trial(db).table["status"].tolist() == ["done", "done"]


def test_another_file_is_not_taken_for_the_database(site, db):
    db.write_text("my notes\n" * 100)
    with pytest.raises(InputError, match="cannot be used as the study's database"):
        site()
    assert db.read_text() == "my notes\n" * 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"block_size": 4}, "multiple of the 3 groups"),
        ({"category_field": "topic"}, "fills the field 'topic'"),
        ({"writer": "openai"}, "name the `writer_model`"),
        ({"categories": ["Cookery"]}, "knows none of the design's values"),
    ],
)
def test_a_design_that_cannot_run_is_refused_before_a_database_exists(change, message, site, make_design, db):
    with pytest.raises(InputError, match=message):
        site(make_design(**change))
    assert not db.exists()


def test_without_a_model_it_is_a_pilot(make_design, files, scripted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "demo_model", lambda: load_model(files["model"]))  # quicker than fitting it
    person = scripted(TestClient(server.open_site(make_design())))
    for path in ("/", "/profile", "/site", "/questions", "/done"):
        assert "<strong>Pilot." in person.go_to(path).page.text
    assert all((table["source"] == "pilot").all() for table in analyse_survey("pilot.sqlite").tables.values())
