"""Whatever names a design gives its parts, `serve` refuses it or the analysis is what plain names give."""

import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ctr_helpers.errors import InputError
from ctr_helpers.report.tables import Table
from ctr_helpers.site.server import runnable
from ctr_helpers.site.store import Card, Store
from ctr_helpers.survey import analyse_survey, load_design, trial_status
from ctr_helpers.survey.outputs import survey_tables
from ctr_helpers.survey.report import summary

# Columns of the database, of exports and of the tables, and text that readers take for something else.
AWKWARD = re.split(
    r"\|",
    "finished|Finished|step|Status|submitdate|Date submitted|ResponseId|Progress|StartDate|id|code|rank|"
    "answer|question|count|n|index|size|total|construct|mean|effect|p|NA|nan|None|true|1|1.0|01|a,b|x[y]|"
    "everyone|a|a low|a high|a sd|a (2)| a|Unnamed: 0|Prefer not to say",
)
NAMES = st.sampled_from(AWKWARD) | st.text(max_size=5)
TITLES = NAMES | st.sampled_from(["group", "participant", "source", "status"])


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@example(["finished", "step", "Status", "id"], ["a", "a sd"], ["source", "group"], ["No", "Yes"])
@example(["step", "submitdate", "Finished", "finished"], ["NA", "na "], ["participant", "n"], ["1.0", "true"])
@example(["Progress", "ResponseId", "a", "A"], ["1", "2"], ["a", "a low"], ["nan", "None"])
@given(
    st.lists(NAMES, min_size=4, max_size=4, unique=True),
    st.lists(NAMES, min_size=2, max_size=2, unique=True),
    st.lists(TITLES, min_size=2, max_size=2, unique=True),
    st.lists(NAMES, min_size=2, max_size=2, unique=True),
)
def test_no_name_breaks_the_analysis(questions, groups, constructs, labels):
    screen, trait, *items = questions
    asked = {"text": "?", "labels": labels}
    try:
        design = load_design(
            {
                "groups": {group: {"ads": "random"} for group in groups},
                "site": {
                    "title": "t",
                    "consent": "c",
                    "categories": ["food"],
                    "block_size": 2,
                    "pilot": True,
                },
                "eligibility": {screen: asked | {"accept": labels}},
                "profile": {trait: asked},
                "scale": {"labels": ["low", "mid", "high"]},
                "constructs": {
                    name: {"items": {item: "?"}} for name, item in zip(constructs, items, strict=True)
                },
                "factors": asked,
            }
        )
        site = runnable(design)
    except InputError:
        return
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder, "study.sqlite"), design, site, "model", "ads", pilot=True)
        for person, point in enumerate(["low", "high", "mid", "high"], 1):
            label = labels[person % 2]
            store.enrol(str(person), [(screen, label)], eligible=True)
            store.randomise(person, [(trait, label)])
            store.show(person, [Card("ad", "", "Buy")])
            store.observe(person, None, {})
            store.finish(person, [(items[0], point), (items[1], "mid"), ("factors", label)])
        analysis, status = analyse_survey(store.path), trial_status(store.path)
    assert analysis["exclusions"].iloc[:, :4].to_numpy().tolist() == [
        ["read", 4, 2, 2],
        ["analysed", 4, 2, 2],
    ]
    assert analysis["scores"].iloc[:, 2:4].to_numpy().tolist() == [[1, 2], [3, 2], [2, 2], [3, 2]]
    assert analysis["answers"].iloc[:, 2].tolist() == [labels[1], labels[0]] * 2
    assert analysis["demographics"].iloc[:, 2:4].to_numpy().sum() == analysis["factors"]["count"].sum() == 4
    assert summary(analysis)[0].startswith("4 of 4") and status.to_pay == 4
    for frame, *_ in survey_tables(analysis, "exclusions", "demographics", "items"):
        assert Table(frame, "").readable().shape == frame.shape


@pytest.mark.parametrize("name", ["", "two\nlines"])
def test_a_name_that_no_browser_could_send_is_refused(name, make_design):
    design = make_design()
    design["profile"][name] = design["profile"].pop("gender")
    with pytest.raises(InputError, match="one line of text"):
        runnable(load_design(design))
