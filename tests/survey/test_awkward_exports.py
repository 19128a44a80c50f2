"""Exports that are easy to misread. Those in exports/ are made up or simulated."""

from pathlib import Path

import pandas as pd
import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.survey import analyse_survey, load_design
from ctr_helpers.survey.responses import read_responses

EXPORTS = Path(__file__).with_name("exports")
SMALL = {"scale": {"labels": ["low", "mid", "high"]}, "constructs": {"c": {"items": ["a", "b"]}}}
FINE, UNFINISHED, REPEAT = "analysed", "did not finish", "repeated response id"


def counts(analysis):
    return analysis["exclusions"].set_index("responses")["total"].to_dict()


def statuses(columns, **design):
    people = read_responses(pd.DataFrame(columns).assign(a="low", b="mid"), SMALL | design).people
    return people["status"].tolist()


@pytest.mark.parametrize(
    ("file", "design", "left_out", "analysed", "means"),
    [
        ("zero_based.csv", "zero_based", {}, 5, [5]),
        ("sparse_header.csv", "sparse_header", {}, 4, [2.25]),
        ("two_header_rows.csv", "two_header_rows", {}, 4, [8 / 3, 4 / 3]),
        ("two_header_rows_wide.csv", "two_header_rows", {}, 4, [8 / 3, 4 / 3]),
        ("legacy.csv", "legacy", {UNFINISHED: 1}, 2, [2.5]),
        ("group_opt_out.csv", "group_opt_out", {"no group": 1}, 4, [2.5, 1.5]),
        ("second_sheet.xlsx", "group_opt_out", {}, 4, [2.5, 1.5]),
        ("survey_lime_code_text.csv", None, {UNFINISHED: 10}, 20, None),
        ("survey_lime_twice.csv", None, {REPEAT: 30}, 30, None),
        ("survey_status.csv", None, {"withdrew": 5, UNFINISHED: 5}, 20, None),
        ("survey_wahr.csv", None, {UNFINISHED: 10}, 20, None),
    ],
)
def test_sample_files(file, design, left_out, analysed, means):
    analysis = analyse_survey(EXPORTS / file, design and EXPORTS / f"{design}.yaml")
    assert counts(analysis) == {"read": analysed + sum(left_out.values()), **left_out, FINE: analysed}
    if means:
        assert analysis["composites"]["mean"].tolist() == pytest.approx(means)


@pytest.mark.parametrize(
    ("labels", "more", "answers", "mean", "turned"),
    [
        (range(11), {}, [0, 10, 8], 6, 4),
        (["-2", "-1", "0", "+1", "+2"], {}, ["-2", "+1", "-2"], -1, 1),
        (["-2", "-1", "0", "+1", "+2"], {}, [2, 1, 0], 1, -1),
        ([0, 25, 50, 75, 100], {}, [0, 75, 75], 50, 50),
        (["0 - never", "1", "2", "3 - always"], {}, ["0 - never", "3", "0"], 1, 2),
        (["never", "1", "2", "always"], {}, ["never", "always", "0"], 1, 2),
        (["bad (-1)", "so-so (0)", "good (+1)"], {}, ["good (+1)"] * 3, 1, -1),
        (["never", "at times", "often"], {"codes": [0, 1, 2]}, [0, 0, 0], 0, 2),
        (["never", "at times", "often"], {"codes": [11, 12, 13]}, [11, 11, 11], 1, 3),
        (["0 times", "1-2 times", "3-5 times"], {}, ["3-5 times"] * 3, 3, 1),
        (["1 day", "4 weeks", "9 months"], {}, ["9 months"] * 3, 3, 1),
    ],
)
def test_a_scale_keeps_its_own_numbers(labels, more, answers, mean, turned):
    constructs = {"plain": {"items": ["a"]}, "turned": {"items": ["b"], "reversed": ["b"]}}
    design = {"scale": {"labels": list(labels), **more}, "constructs": constructs}
    analysis = analyse_survey(pd.DataFrame({"a": answers, "b": answers}), design)
    assert analysis["composites"]["mean"].tolist() == pytest.approx([mean, turned])
    assert analysis["likert"]["count"].sum() == 6


@pytest.mark.parametrize(
    ("columns", "second"),
    [
        ({"Date_submitted": ["2026-03-01", None]}, UNFINISHED),
        ({"Datum Abgeschickt": ["01.03.2026 10:00", None]}, UNFINISHED),
        ({"Date.submitted": ["3/1/26", "NA"]}, UNFINISHED),
        ({"submitdate. Date de soumission": ["2026-03-01", "0000-00-00 00:00:00"]}, UNFINISHED),
        ({"Submitted at": ["March 1, 2026", "NULL"]}, UNFINISHED),
        ({"FINISHED": ["VRAI", "FAUX"]}, UNFINISHED),
        ({"Completed": ["Y", None]}, UNFINISHED),
        ({"Progress": [100, 40]}, UNFINISHED),
        ({"Status": ["Complete", "Partial"]}, UNFINISHED),
        ({"Status": ["APPROVED", "TIMED-OUT"]}, UNFINISHED),
        ({"Status": ["Complete", None]}, UNFINISHED),
        ({"Status": ["Complete", "Disqualified"]}, "not eligible"),
        ({"Status": [None, "Consent withdrawn"], "Finished": [1, 1]}, "withdrew"),
        ({"Withdrawn": ["no", "yes"]}, "withdrew"),
        ({"Status": ["Student", "Employed"]}, FINE),
        ({"Respondent ID": [9001, 9001]}, REPEAT),
        ({"id. Response ID": [1, 1], "submitdate": ["2026-03-01", "2026-03-02"]}, REPEAT),
        ({"Timestamp": ["2026/03/01 9:00:07"] * 2}, REPEAT),
        ({"Timestamp": ["2026/03/01"] * 2}, FINE),
        ({"participant_id": ["p1", "p1"]}, REPEAT),
        ({"participant_id": ["p1", "p1"], "wave": [1, 2]}, FINE),
    ],
)
def test_what_other_tools_say_of_a_response(columns, second):
    assert statuses(columns) == [FINE, second]


def test_what_cannot_be_understood_is_said_and_the_advice_works():
    def notes(columns):
        return " ".join(read_responses(pd.DataFrame(columns | {"a": "low", "b": "mid"}), SMALL).notes)

    assert "No column says who finished" in notes({"Wysłano": ["2026-03-01", None]})
    assert statuses({"Wysłano": ["2026-03-01", None]}, completion={"column": "Wysłano"}) == [FINE, UNFINISHED]
    for name, values in [("Finished", ["PRAWDA", "FAŁSZ"]), ("Status", ["done", "on hold"])]:
        with pytest.raises(InputError, match=f"completion: {{column: {name}, finished:"):
            statuses({name: values})
        assert statuses({name: values}, completion={"column": name, "finished": values[:1]}) == [
            FINE,
            UNFINISHED,
        ]
    waves = {"participant": ["p1", "p1"], "wave": [1, 2]}
    assert "`id_column`" in notes(waves) and statuses(waves, id_column="participant") == [FINE, REPEAT]


def test_a_question_is_not_taken_for_the_tools_own_column():
    profile = {"finished": {"labels": ["Yes", "No"]}, "Status": {}, "id": {}}
    answers = {"finished": ["Yes", "No"], "Status": ["withdrawn", "done"], "id": ["x", "x"]}
    assert statuses(answers, profile=profile) == [FINE, FINE]


def test_each_groups_own_numbering_is_no_repeat():
    columns = {"id": [1, 1], "submitdate": "2026-03-01", "group": ["p", "q"]}
    assert statuses(columns, groups=["p", "q"]) == [FINE, FINE]


def test_attention_checks_in_an_export():
    attention = {"checks": {"x": {"accept": ["low"]}, "y": {"accept": ["high"]}}, "exclude_at": 2}
    columns = {"x": ["low", "mid", None, None], "y": ["mid", "mid", None, None], "Finished": [1, 1, 1, 0]}
    failed = "failed attention checks"
    assert statuses(columns, attention=attention, keep_unfinished=True) == [FINE, failed, failed, FINE]


@pytest.mark.parametrize(
    "text",
    [
        "Canteen survey,,\nExported,2026-03-01,\nTeam,Soup,\nRed,Good,\nBlue,Poor,late\n,Fair,\n",
        'Team,Soup\nYour team?,The soup?\n"{""ImportId"":1}",\nRed,Good\nBlue,Poor\n,Fair\n',
        "Canteen survey\n\nTeam;Soup\nRed;Good\nTeam;Soup\nBlue;Poor\n;Fair\n",
        "Respondent ID,Team,Soup\n,Response,Response\n1,Red,Good\n2,Blue,Poor\n3,,Fair\n",
        "Team,Rate the canteen,\n,Bread,Soup\nRed,Poor,Good\nBlue,Good,Poor\n,Poor,Fair\n",
    ],
)
def test_the_header_is_where_the_questions_are(text, tmp_path):
    (tmp_path / "export.csv").write_text(text)
    analysis = analyse_survey(tmp_path / "export.csv", EXPORTS / "group_opt_out.yaml")
    assert counts(analysis) == {"read": 3, "no group": 1, FINE: 2}
    assert analysis["composites"]["mean"].tolist() == [3, 1]


def test_surveymonkeys_multi_select(tmp_path):
    rows = [
        "Respondent ID,Rate,,Why?,,",
        ",a,b,Price,Brand,None of these",
        "1,low,mid,Price,,",
        "2,low,mid,,,None of these",
    ]
    (tmp_path / "export.csv").write_text("\n".join(rows))
    design = SMALL | {"factors": {"text": "Why?", "labels": ["Price", "Brand"]}}
    assert analyse_survey(tmp_path / "export.csv", design)["factors"]["share"].tolist() == [0.5, 0]


def test_two_sheets_of_responses_are_not_chosen_between(tmp_path):
    with pd.ExcelWriter(tmp_path / "both.xlsx") as workbook:
        for sheet, rows in (("Raw", 3), ("Cleaned", 2)):
            pd.DataFrame({"a": ["low"] * rows, "b": "mid"}).to_excel(workbook, sheet_name=sheet, index=False)
    with pytest.raises(InputError, match=r"\['Raw', 'Cleaned'\].*`sheet`"):
        analyse_survey(tmp_path / "both.xlsx", SMALL)
    assert (
        counts(analyse_survey(tmp_path / "both.xlsx", load_design(SMALL | {"sheet": "Cleaned"})))[FINE] == 2
    )
