"""A pilot that release 0.1.0 stored in schema 1, with scripted participants: 12 finished and 2 under way."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import papermill
import pytest
from fastapi.testclient import TestClient

from ctr_helpers.errors import InputError
from ctr_helpers.site.server import open_site
from ctr_helpers.survey import analyse_survey, trial_status

TRIAL = Path(__file__).with_name("released_trial")
NOTEBOOK = Path(__file__).parents[2] / "notebooks/07_user_study.ipynb"
SCORES = pd.read_csv(TRIAL / "scores.csv")


@pytest.fixture
def db(tmp_path):
    return Path(shutil.copy(TRIAL / "study.sqlite", tmp_path))


def scores(db):
    return analyse_survey(db)["scores"].astype({"group": "str"})


def test_reading_it_or_refusing_it_changes_nothing(db, files):
    pd.testing.assert_frame_equal(scores(db), SCORES)
    status = trial_status(db)
    assert status.steps.set_index("step")["total"][["stopped at the questionnaire", "finished"]].tolist() == [
        2,
        12,
    ]
    assert status.to_pay == 12
    with pytest.raises(InputError, match="another model"):
        open_site(TRIAL / "design.yaml", files["model"], TRIAL / "ads.csv", db)
    assert db.read_bytes() == (TRIAL / "study.sqlite").read_bytes()


def test_it_goes_on(db, scripted):
    open_site(TRIAL / "design.yaml", TRIAL / "model", TRIAL / "ads.csv", db)
    app = open_site(None, TRIAL / "model", TRIAL / "ads.csv", db)  # with the database's own design
    pd.testing.assert_frame_equal(scores(db), SCORES)
    assert len(analyse_survey(db).notes) == 1 and "upgraded" in analyse_survey(db).notes[0]

    # Their cookies are not known, so one of those under way is handed to a new browser.
    returning, newcomer = scripted(TestClient(app)), scripted(TestClient(app))
    session = returning.open().context["request"].state.session
    with closing(sqlite3.connect(db)) as connection:
        (waiting,) = connection.execute("SELECT id FROM participants WHERE step = 'questions'").fetchone()
        (code,) = connection.execute("SELECT code FROM participants WHERE id = 1").fetchone()
    app.state.store.move(waiting, session)
    assert returning.open().text.count('class="ad"') == 5
    assert returning.go_to("/done").completion != returning.code.replace("-", "")
    newcomer.go_to("/done").open("/withdraw")
    assert "has been deleted" in newcomer.submit(code=code).text
    after = scores(db).set_index("participant")
    assert len(after) == 13 and trial_status(db).to_pay == 14
    pd.testing.assert_frame_equal(after.loc[SCORES["participant"][1:]], SCORES[1:].set_index("participant"))


def test_notebook_07_analyses_it(db, tmp_path):
    parameters = {"responses": str(db), "out": str(tmp_path)}
    papermill.execute_notebook(
        NOTEBOOK, tmp_path / "07.ipynb", parameters, cwd=NOTEBOOK.parent, progress_bar=False
    )
    (results,) = (tmp_path / "results").iterdir()
    assert pd.read_csv(results / "survey_exclusions.csv").iloc[-1].tolist()[:2] == ["analysed", 12]
    means = pd.read_csv(results / "survey_composites.csv").set_index(["construct", "group"])["mean"]
    assert means["Ad relevance"].to_dict() == pytest.approx(
        SCORES.groupby("group")["Ad relevance"].mean().to_dict()
    )
    assert len(pd.read_csv(results / "survey_readability.csv")) == 2
    assert "Pilot responses" in (results / "survey_comparisons.tex").read_text()
