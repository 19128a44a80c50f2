"""A stored database of schema version 1, through the command line."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from ctr_helpers.cli import app
from ctr_helpers.errors import InputError
from ctr_helpers.site.store import Store
from ctr_helpers.survey import analyse_survey, outputs, read_trial, report, simulate_responses
from ctr_helpers.survey.report import save_analysis


@pytest.fixture
def pilot(tmp_path):
    with closing(sqlite3.connect(tmp_path / "pilot.sqlite")) as db:
        db.executescript(Path(__file__).with_name("pilot_v1.sql").read_text(encoding="utf-8"))
    return tmp_path / "pilot.sqlite"


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(report, "survey_figures", lambda *_: [])


def test_version_1_is_analysed_and_marked_as_a_pilot(pilot, tmp_path):
    with closing(sqlite3.connect(pilot)) as db, db:
        db.execute("UPDATE impressions SET message = '=1+1', brand = '@x'")
    out = tmp_path / "out"
    result = CliRunner().invoke(app, ["survey", str(pilot), "--out", str(out)], catch_exceptions=False)
    assert "Pilot responses. Mann-Whitney" in result.output
    tables = {path.stem: pd.read_csv(path) for path in out.glob("*.csv")}
    assert tables["exclusions"]["total"].tolist() == [7, 1, 1, 1, 4]
    # Worked by hand from the fixture: treatment scores 2 and 4, control 3 and 14/3.
    assert tables["composites"]["mean"][:2].tolist() == pytest.approx([3, 23 / 6])
    assert tables["comparisons"]["U"][0] == 1
    assert tables["behaviour"]["clicked the top ad"].tolist() == [0, 1]
    assert all((table["source"] == "pilot").all() for table in tables.values())
    assert set(tables["impressions"]["message"]) == {"'=1+1"} and set(tables["impressions"]["brand"]) == {
        "'@x"
    }
    assert {path.stem for path in out.glob("*.png")} == {"likert", "effects", "factors", "power"}
    assert (
        outputs.survey_figures(analyse_survey(pilot), "power")[0].content.get_suptitle() == "PILOT RESPONSES"
    )


def test_a_version_1_trial_can_go_on(pilot):
    design = read_trial(pilot).design
    with closing(sqlite3.connect(pilot)) as db:
        model, ads = db.execute("SELECT model, ads FROM trial").fetchone()
    store = Store(pilot, design, design.site, model, ads, pilot=True)
    store.enrol("a new browser", [], eligible=True)
    store.randomise(store.find("a new browser")["id"], [])
    assert store.find("a new browser")["allocation"] == 6


def test_another_design_for_a_database_is_noted(pilot):
    design = read_trial(pilot).design.model_dump() | {"min_answered": 1, "group_column": "Arm"}
    analysis = analyse_survey(pilot, design)
    assert analysis["composites"]["n"][0] == 1 and "group_column, min_answered" in analysis.notes[0]


def test_simulated_tables_say_so_and_replace_an_earlier_analysis(pilot, tmp_path, no_figures):
    save_analysis(analyse_survey(pilot), tmp_path / "out")
    save_analysis(analyse_survey(simulate_responses(10)), tmp_path / "out")
    assert not (tmp_path / "out/behaviour.csv").exists()
    assert all("simulated" in path.read_text().lower() for path in (tmp_path / "out").iterdir())


def test_the_users_own_files_are_not_overwritten(pilot, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="holds your own scores.csv"):
        save_analysis(analyse_survey(pilot), tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_a_failed_analysis_neither_passes_for_current_nor_loses_the_last_one(pilot, tmp_path, no_figures):
    def survey(responses):
        return CliRunner().invoke(app, ["survey", str(responses), "--out", str(out)])

    out = tmp_path / "out"
    assert survey(tmp_path / "mistyped.csv").exit_code == 1 and not out.exists()
    survey(pilot)
    good = {path.name: path.read_bytes() for path in out.iterdir()}
    assert "would change the input" in str(survey(out / "answers.csv").exception)
    for _ in range(2):
        assert survey(tmp_path / "mistyped.csv").exit_code == 1
        assert "The last analysis failed" in (out / "report.html").read_text()
        assert {path.name for path in out.iterdir()} == {"report.html", "earlier_analysis"}
        assert {path.name: path.read_bytes() for path in (out / "earlier_analysis").iterdir()} == good
    survey(pilot)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == good


def test_each_persons_answers_and_their_codebook():
    design = {
        "profile": {"Âge (years)": {"labels": ["young", "old"]}},
        "scale": {"labels": ["0 (never)", "1", "2 (often)"]},
        "constructs": {"source": {"items": {"1st": "Dull?", "to": "Fun?"}, "reversed": ["1st"]}},
        "factors": {"labels": ["A/B", "a b"]},
    }
    export = {"Âge (years)": ["old", None, "old"], "Dull?": [0, 2, 1], "Fun?": [2, None, 1]}
    export |= {"factors": ["A/B", "None of these", "a b"], "Finished": ["True", "True", "False"]}
    analysis = analyse_survey(pd.DataFrame(export), design)
    assert analysis["answers"].to_csv(index=False).splitlines() == [
        "participant,group,Age_years,q_1st,q_to,factor_A_B,factor_a_b_2,score_source",
        "1,everyone,old,0,2,1,0,2.0",
        "2,everyone,,2,,0,0,0.0",
    ]
    codebook = analysis["codebook"].set_index("variable")
    assert list(codebook.index) == list(analysis["answers"])
    assert codebook.loc["q_to"].tolist() == ["Fun?", "0 = 0 (never); 1 = 1; 2 = 2 (often)"]
