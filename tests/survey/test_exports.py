"""The same simulated answers, as each survey tool would export them, give the same analysis."""

import json

import pandas as pd
import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.survey import analyse_survey, load_design, simulate_responses
from ctr_helpers.survey.responses import read_responses

DESIGN = load_design()
QUESTIONS = DESIGN.eligibility | DESIGN.profile | DESIGN.items | {"factors": DESIGN.factors}
TEXTS = {name: question.text for name, question in QUESTIONS.items()}
CLEAN = simulate_responses(15, {"relevance": 1}, seed=3).drop(columns=["source", "status"])
OPTIONS = DESIGN.factors.labels
SMALL = {"scale": {"labels": ["low", "mid", "high"]}, "constructs": {"c": {"items": ["a", "b"]}}}


def coded(frame):
    frame = frame.copy()
    for name, question in QUESTIONS.items():
        labels = getattr(question, "labels", DESIGN.scale.labels)
        codes = {label: str(n) for n, label in enumerate(labels, 1)}
        parts = frame[name].str.split("; ").explode().map(codes).dropna()
        frame[name] = parts.groupby(level=0).agg(",".join)
    return frame


def qualtrics(frame, import_ids=True):
    frame = frame.assign(StartDate="2026-03-01 09:00:00", Finished="True")
    texts = TEXTS | {item: f"How far do you agree?\n\n - {TEXTS[item]}" for item in DESIGN.items}
    heads = [{c: texts.get(c, c) for c in frame}, {c: json.dumps({"ImportId": c}) for c in frame}]
    table = pd.concat([pd.DataFrame(heads[: 1 + import_ids]), frame])
    return table.rename(columns={name: f"Q{n}" for n, name in enumerate(TEXTS)})


def google_forms(frame):
    frame = frame.assign(
        Timestamp="2026/03/01 9:00:00 AM GMT+2", factors=frame["factors"].str.replace(";", ",")
    )
    for name, item in DESIGN.constructs["explanation"].items.items():  # a branch for each group
        frame[item.hypothetical] = frame[name].where(frame["group"] == "control")
        frame[name] = frame[name].where(frame["group"] != "control")
    return frame.rename(
        columns=TEXTS | {item: f"Rate these [{TEXTS[item]}]" for item in list(DESIGN.items)[:6]}
    )


def ticks(frame, header, yes, no):
    chosen = {
        header(n, o): frame["factors"].str.contains(o).map({True: yes, False: no})
        for n, o in enumerate(OPTIONS, 1)
    }
    return frame.drop(columns="factors").assign(**chosen)


def limesurvey_text(frame):
    frame = ticks(frame, lambda _, option: f"{TEXTS['factors']}  [{option}]", "Yes", "No")
    frame["Date submitted"] = "1980-01-01 00:00:00"
    return frame.rename(columns={name: text.replace(" ", "\xa0", 1) for name, text in TEXTS.items()})


def limesurvey_codes(frame):
    frame = coded(frame).assign(factors=frame["factors"])
    return ticks(frame, lambda n, _: f"factors[SQ00{n}]", "Y", None).rename(
        columns={"message_1": "G1[message_1]"}
    )


FORMS = {
    "qualtrics.csv": qualtrics,
    "qualtrics_codes.csv": lambda frame: qualtrics(coded(frame)),
    "qualtrics.xlsx": lambda frame: qualtrics(coded(frame), import_ids=False),
    "google.csv": google_forms,
    "google.xlsx": google_forms,
    "limesurvey.csv": limesurvey_text,
    "limesurvey_codes.xlsx": limesurvey_codes,
    "retyped.csv": lambda frame: (
        coded(frame).replace({"3": "3.00E+00"}).rename(columns=lambda c: c.replace("_", " "))
    ),
    "shouting.csv": lambda frame: frame.map(str.upper, na_action="ignore").rename(columns=str.upper),
}


@pytest.fixture(scope="module")
def expected():
    return analyse_survey(CLEAN)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_tables(name, tmp_path, expected):
    export = FORMS[name](CLEAN)
    (export.to_excel if name.endswith("xlsx") else export.to_csv)(tmp_path / name, index=False)
    found = analyse_survey(tmp_path / name)
    assert list(found.tables) == list(expected.tables) and "factors" in found.tables
    for table in expected.tables:
        pd.testing.assert_frame_equal(found[table], expected[table])


def test_a_folder_with_one_export_for_each_group(tmp_path, expected):
    for group, part in CLEAN.groupby("group"):
        part.drop(columns="group").to_csv(tmp_path / f"{group}.csv", index=False)
    for table in ("comparisons", "factors"):
        pd.testing.assert_frame_equal(analyse_survey(tmp_path)[table], expected[table])


def test_each_exclusion_is_counted_once():
    export = CLEAN.assign(Status="IP Address", Finished="True", ResponseId=[f"R_{n}" for n in range(30)])
    export.loc[0, ["Status", "Finished"]] = "Survey Preview", "False"
    export.loc[2, "ResponseId"] = "R_1"
    export.loc[[3, 4], "adult"] = "No"
    export.loc[[4, 5], "Finished"] = "False"
    export.loc[6, "online"] = export.loc[7, "group"] = None
    export.loc[8, list(DESIGN.items)] = "Prefer not to say"
    counts = analyse_survey(export)["exclusions"].set_index("responses")["total"].to_dict()
    assert counts == {
        "read": 30,
        "preview, test or spam": 1,
        "repeated response id": 1,
        "not eligible": 2,
        "did not finish": 1,
        "eligibility not answered": 1,
        "no group": 1,
        "answered no item": 1,
        "analysed": 22,
    }


@pytest.mark.parametrize(
    ("marks", "a", "kept"),
    [
        ({"Finished": ["False", "True"]}, ["low", "high"], 3),
        ({"Finished": ["True", "False"]}, ["low", "high"], 1),
        ({"Date submitted": [None, "2026-03-01"]}, ["low", "high"], 3),
        ({"Status": ["Survey Preview", "IP Address"]}, ["low", "high"], 3),
        ({"Finished": ["False", "False"]}, [None, "high"], 3),
        ({"Finished": ["True", "True"]}, ["low", "high"], 1),
    ],
)
def test_a_repeated_id_keeps_its_best_row(marks, a, kept):
    export = pd.DataFrame({"ResponseId": "R_1", "a": a, "b": ["low", "high"]} | marks)
    people = read_responses(export, SMALL | {"keep_unfinished": True}).people
    assert people.query("status == 'analysed'")["b"].tolist() == [kept]


@pytest.mark.parametrize(
    ("columns", "rows"),
    [
        ({"Progress": ["complete"] * 3}, 3),
        ({"Progress": ["complete", "50", "100"]}, 3),
        ({"StartDate": ["unknown", "2026-03-01", None], "EndDate": ["none", "2026-03-01", None]}, 3),
        ({"Progress": ["Progress", "50", "100"]}, 2),
        ({"StartDate": ["Beginn", 1, 1], "EndDate": ["Ende", 2, 2], "Progress": ["Fortschritt", 3, 3]}, 2),
    ],
)
def test_only_qualtrics_question_text_is_taken_from_the_rows(columns, rows):
    assert len(read_responses(pd.DataFrame(columns | {"a": "low", "b": "mid"}), SMALL).people) == rows


@pytest.mark.parametrize(
    "columns",
    [
        {"factors": ["X"] * 12 + [None] * 9 + ["Prefer not to say"]},
        {f"factors [{o}]": [tick] * 12 + ["No"] * 9 + ["N/A"] for o, tick in (("X", "Yes"), ("Y", "No"))},
    ],
)
def test_finishing_without_a_tick_counts_as_none(columns):
    """The last two people left early, and declined or were not asked."""
    people = {"group": ["p"] * 10 + ["q"] * 12, "Finished": ["True"] * 20 + ["False", "True"]}
    design = SMALL | {"groups": ["p", "q"], "factors": {"labels": ["X", "Y"]}, "keep_unfinished": True}
    table = analyse_survey(pd.DataFrame(people | columns | {"a": "low", "b": "mid"}), design)["factors"]
    assert table[["count", "n", "share"]][:2].to_numpy().tolist() == [[10, 10, 1], [2, 10, 0.2]]


def test_composites_reverse_items_and_need_half_the_answers():
    scale = {"labels": ["low", "mid", "high"], "missing": ["N/A"]}
    design = {"scale": scale, "constructs": {"c": {"items": ["a", "b", "c"], "reversed": ["c"]}}}
    export = pd.DataFrame(
        {"a": ["high", "mid", "low"], "b": ["mid", "n/a", None], "c": ["low", "high", "N/A"]}
    )
    scores = analyse_survey(export, design)["scores"]["c"]
    assert scores.tolist() == pytest.approx([8 / 3, 1.5, float("nan")], nan_ok=True)


def test_options_with_commas_and_write_ins():
    factors = {"labels": ["Price, if low", "Price", "Brand"]}
    export = pd.DataFrame(
        {"a": "low", "b": "mid", "factors": ["Price, if low, Brand", "Price;my mood", None]}
    )
    with pytest.raises(InputError, match="my mood"):
        analyse_survey(export, SMALL | {"factors": factors})
    table = analyse_survey(export, SMALL | {"factors": factors | {"other": True}})["factors"]
    assert table[["count", "n"]].to_numpy().tolist() == [[1, 3]] * 4


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": ["low", "hihg"], "b": "low"}, "a has the answer 'hihg'.*aliases"),
        ({"a": 1, "b": [2, 7]}, "b has the answer '7'.*codes"),
        ({"a": ["low"], "x": "low"}, "No column holds b"),
        ({"a": ["low"], "One [b]": "low", "Two [b]": "mid"}, "Several columns could hold b"),
        ({"a": ["low"], "b": "low", "Date submitted": None}, "No response is left.*did not finish: 1"),
        ({"a": [], "b": []}, "no rows"),
    ],
)
def test_unusable_exports_name_the_cause(columns, message):
    with pytest.raises(InputError, match=message):
        analyse_survey(pd.DataFrame(columns), SMALL)


def test_numbered_groups_are_not_guessed():
    with pytest.raises(InputError, match="that group's `aliases`"):
        analyse_survey(CLEAN.assign(group=CLEAN["group"].map({"control": 1, "treatment": 2})))


def test_a_group_with_nobody_in_it():
    table = analyse_survey(CLEAN[CLEAN["group"] == "control"])["comparisons"]
    assert set(table["verdict"]) == {"too few answers", "descriptive"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("constructs: {c: {items: [a]}}", "needs a `scale`"),
        ("scale: {labels: [No, Yes]}\nconstructs: {c: {items: [a], reversed: [b]}}", "reverses"),
        ("scale: {labels: [No, Yes]}\nconstructs: {c: {items: [a], reverse: [a]}}", "c.reverse: Extra"),
        ("scale: {labels: [No, Yes], aliases: {6: No}}\nconstructs: {c: {items: [a]}}", "under `codes`"),
        ("scale: {labels: [No, Yes]}\nconstructs: {c: {items: [a]}, d: {items: [a]}}", "used twice"),
        ("scale: {labels: [No, Yes]}\nconstructs:\n  c: {items: [a]}\n  c: {items: [b]}", "'c' twice"),
        ("a: [", "cannot be read"),
        ("- " * 5000, "cannot be read"),
        ("", "not valid"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_designs_name_the_cause(text, message, tmp_path):
    (tmp_path / "design.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_design(tmp_path / "design.yaml")


@pytest.mark.parametrize("people", [1, 2, 3])
def test_a_handful_of_people_with_gaps_can_be_analysed(people):
    export = (
        simulate_responses(2, seed=people).sort_values("group", key=lambda g: g.duplicated()).head(people)
    )
    export = export.assign(message_1=None, message_2=None, gender="Prefer not to say", factors=None)
    analysis = analyse_survey(export)
    assert analysis["exclusions"]["total"].iloc[-1] == people
    assert analysis["factors"]["count"].sum() == 0 and analysis["factors"]["n"][:2].sum() == people
    assert analysis["comparisons"]["verdict"].iloc[-1] == "too few answers"
