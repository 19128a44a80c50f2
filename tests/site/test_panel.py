"""Paid participants: who they are, that each takes part once, and how the researcher pays them."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from ctr_helpers.cli import app
from ctr_helpers.errors import InputError
from ctr_helpers.survey import analyse_survey, load_design, read_trial, trial_status

PANEL = {
    "name": "SONA",
    "id_parameter": "id",
    "finished": "https://panel.invalid/credit?token=secret&survey_code={id}",
    "screened_out": "https://panel.invalid/out",
    "declined": "https://panel.invalid/no",
}
CHECKS = {name: {"text": f"Choose {name}.", "accept": [name]} for name in ("Agree", "Disagree")}


def status(db, *options, **input):
    return CliRunner().invoke(app, ["status", str(db), *map(str, options)], **input)


def test_an_id_takes_part_once_in_any_browser(site, make_design, db):
    visitor = site(make_design(panel=PANEL))
    first, second, late = visitor(), visitor(), visitor().go_to("/", "/?id=abc")
    first.go_to("/questions", "/?id=abc")
    assert "already started" in late.submit().text  # it had the consent page open all along
    assert "already started" in second.open("/?id=ABC").text and first.open().url.path == "/questions"
    assert second.submit().url.path == "/questions" and first.open().url.path == "/"
    second.submit()
    assert second.way_back == "https://panel.invalid/credit?token=secret&survey_code=abc"
    assert "completion code" not in second.page.text  # a panel would take ours for a wrong one of its own
    for page in (first.open("/?id=abc"), late.post("/resume?id=abc")):
        assert "already been here" in page.text and "secret" not in page.text and second.code not in page.text
    assert len(read_trial(db).table) == 1 and second.open("/?id=abc").url.path == "/done"


@pytest.mark.parametrize("step", ["/questions", "/done"])
@pytest.mark.parametrize("link", ["/?id=two", "/?id=", "/done?id=two"])
def test_another_id_in_the_same_browser_is_another_person(step, link, site, make_design, db):
    person = site(make_design(panel=PANEL))().go_to(step, "/?id=one")
    assert person.open(link).url.path == "/" and "Withdrawal code" in person.open("/withdraw").text
    assert person.go_to("/done", "/?id=two").way_back.endswith("=two")
    assert trial_status(db).payments["panel_id"].tolist() == ["one", "two"]


@pytest.mark.parametrize("query", ["", "?id=", "?id={{%PROLIFIC_PID%}}", "?id=%25SURVEY_CODE%25", "?id==1+1"])
def test_without_an_id_one_is_asked_for(query, site, make_design, db):
    person = site(make_design(panel=PANEL))()
    person.open("/?id=abc")
    form = person.form()
    assert "enter your id here" in person.open(f"/{query}").text
    assert "enter your id here" in person.client.post(f"/{query}", data=form).text
    assert read_trial(db).table.empty


def test_declining_records_no_id_and_can_be_undone(site, make_design, db):
    person = site(make_design(panel=PANEL))().go_to("/", "/?id=unwilling")
    assert "We record your SONA id" in person.page.text
    person.post("/decline?id=unwilling")
    assert person.way_back == PANEL["declined"] and b"unwilling" not in db.read_bytes()
    assert "Declined, and not counted here: 1." in repr(trial_status(db))
    assert person.go_to("/done", "/?id=unwilling").way_back.endswith("=unwilling")


def test_the_target_closes_enrolment_but_not_on_those_under_way(site, make_design, db):
    visitor = site(make_design(target=2))
    slow, reading = visitor().go_to("/site"), visitor().go_to("/")
    quick = [visitor().go_to("/done") for _ in range(2)]
    assert "closed" in visitor().open().text and "closed" in reading.submit().text
    assert slow.go_to("/done").completion
    for person in quick:
        code = person.code
        person.open("/withdraw")
        assert person.submit(code=code).url.path == "/done" and person.completion
    assert "closed" in visitor().open().text and len(read_trial(db).table) == 3
    assert "closed" not in site(make_design(target=4))().open().text


def test_status_payment_and_erasure(site, make_design, db, tmp_path):
    design = make_design("treatment", panel=PANEL | {"finished": ""})
    visitor = site(design | {"attention": {"checks": CHECKS, "exclude_at": 2}})
    assert "If you miss 2 or more" in visitor().open("/?id=x").text
    assert "0 consented" in status(db).output
    codes = {}
    for name, first, second in [
        ("zoe", "Agree", "Disagree"),
        ("yan", "Agree", "Agree"),
        ("xi", "Disagree", "Agree"),
    ]:
        person = visitor().go_to("/questions", f"/?id=worker-{name}")
        assert list(person.form()).index("Agree") == 6 and list(person.form()).index("Disagree") == 12
        person.submit(Agree=first, Disagree=second)
        codes[name] = person.completion
    visitor().go_to("/site", "/?id=worker-wes")
    quitter = visitor().go_to("/profile", "/?id=worker-val")
    quitter.open("/withdraw")
    quitter.submit()
    assert quitter.way_back == PANEL["declined"]

    shown = status(db, "--payments", tmp_path / "pay.csv").output
    assert "5 consented, 4 were randomised and 3 finished" in shown and "So far that is 1 of" in shown
    assert "worker-" not in shown and "relevance" not in shown and "click" not in shown
    found = trial_status(db)
    steps = found.steps.set_index("step")["total"]
    assert steps[steps > 0].to_dict() == {
        "at the ads, started in the last hour": 1,
        "withdrew": 1,
        "finished": 3,
        "all": 5,
    }
    assert found.times["people"].tolist() == [3, 3]
    assert found.writers.to_numpy().tolist() == [["template", "no", 20, 4]]
    assert (tmp_path / "pay.csv").read_text().splitlines()[1:] == [
        "worker-val,,withdrew,no,",
        "worker-wes,,unfinished,no,",
        f"worker-xi,{codes['xi']},finished,yes,2",
        f"worker-yan,{codes['yan']},finished,yes,1",
        f"worker-zoe,{codes['zoe']},finished,yes,0",
    ]
    analysis = analyse_survey(db)
    assert analysis["scores"]["participant"].tolist() == [1, 2] and "fails 2 or more" in analysis.notes[0]
    assert "failed attention checks" in analysis["exclusions"]["responses"].tolist()
    everything = "".join(table.to_csv() for table in analysis.tables.values())
    assert "worker-" not in everything and not any(code in everything for code in codes.values())

    assert "would change the input" in str(status(db, "--payments", db).exception)
    assert status(db, "--erase-ids", input="n\n").exit_code == 1 and b"worker-zoe" in db.read_bytes()
    assert "of 5 people" in status(db, "--erase-ids", "--yes").output
    assert not any(text.encode() in db.read_bytes() for text in ["worker-", *codes.values()])
    pd.testing.assert_frame_equal(analyse_survey(db)["answers"], analysis["answers"])
    assert "closed" in visitor().open("/?id=worker-zoe").text
    assert status(db, "--payments", tmp_path / "pay.csv").exit_code == 1
    assert "worker-zoe" in (tmp_path / "pay.csv").read_text()


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"finished": "javascript:void(0)"}, "not an http"),
        ({"finished": "https://panel.invalid/?survey_code=XXXX"}, "write {id}"),
        ({"finished": "https://panel.invalid/?pid={PID}"}, "write {id}"),
        ({"declined": PANEL["finished"]}, "only finishers"),
    ],
)
def test_links_that_would_cost_money_are_refused(links, message, make_design):
    with pytest.raises(InputError, match=message):
        load_design(make_design(panel=PANEL | links))


@pytest.mark.parametrize(("content", "message"), [(None, "does not exist"), ("a,b\n", "is not a database")])
def test_status_of_something_else(content, message, db):
    if content:
        db.write_text(content)
    assert message in str(status(db, "--erase-ids", "--yes").exception) and db.exists() == bool(content)
