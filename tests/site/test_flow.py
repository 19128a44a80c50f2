import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from ctr_helpers.data import demo_ads
from ctr_helpers.errors import InputError
from ctr_helpers.predictor import load_model
from ctr_helpers.rerank import Recommender, Weights
from ctr_helpers.site import server
from ctr_helpers.site.store import next_group
from ctr_helpers.survey import analyse_survey, read_trial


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
    for group, choose in (("treatment", pipeline.recommend), ("ensemble", pipeline.by_click)):
        context = {"site_category": shown[group]["site_category"].iloc[0]}
        expected = choose({"age_band": "25-34", "interest": "travel"}, context).ads
        assert shown[group][["ad_id", "message"]].to_numpy().tolist() == [
            [a.ad_id, a.message] for a in expected
        ]
    assert shown["treatment"]["reason"].notna().all() and shown["control"]["ad_id"].nunique() == 5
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
    assert "not open to you" in person.submit(adult="No").text and "not open to you" in person.open().text
    assert read_trial(db).table.iloc[0].dropna().to_dict() == {
        "participant": 1,
        "status": "ineligible",
        "source": "trial",
    }


def test_withdrawal_from_another_device_erases_the_file(site, make_design, db):
    visitor = site(make_design("treatment"))
    person, elsewhere = visitor().go_to("/done"), visitor()
    message = read_trial(db).impressions["reason"][0].encode()
    assert message in db.read_bytes()
    elsewhere.open("/withdraw")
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
    with pytest.raises(InputError, match=r"another design \(site\)"):
        site(make_design(consent="Other terms."))
    pd.read_csv(files["ads"]).iloc[1:].to_csv(tmp_path / "fewer.csv", index=False)
    with pytest.raises(InputError, match="another ads"):
        site(ads=tmp_path / "fewer.csv")
    site()
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript("UPDATE trial SET model = 'an earlier one'")
        with pytest.raises(InputError, match="another model"):
            site()
        connection.execute("PRAGMA user_version = 2")
    for opener in (site, lambda: analyse_survey(db)):
        with pytest.raises(InputError, match="schema version 2"):
            opener()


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
