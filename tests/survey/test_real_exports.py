"""Real exports, whose right results are known."""

import pandas as pd
import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.survey import analyse_survey

AGREEMENT = ["strongly disagree", "somewhat disagree", "neutral", "somewhat agree", "strongly agree"]


def legitimacy(**scale):
    constructs = {f"round {r}": {"items": [f"legitimacy_{r}_{n}" for n in range(1, 5)]} for r in (1, 2)}
    return {"scale": {"labels": AGREEMENT, **scale}, "constructs": constructs}


def test_qualtrics_labels_and_codes_agree_once_mapped(real_data):
    labels, codes = real_data / "surveys/qualtrics_labels.csv", real_data / "surveys/qualtrics_numeric.csv"
    with pytest.raises(InputError, match="legitimacy_1_1 has the answer 'stronlgy disagree'"):
        analyse_survey(labels, legitimacy())
    with pytest.raises(InputError, match="legitimacy_1_1 has the answer '6'"):
        analyse_survey(codes, legitimacy())
    by_label = analyse_survey(labels, legitimacy(aliases={"stronlgy disagree": "strongly disagree"}))
    by_code = analyse_survey(codes, legitimacy(codes=[1, 6, 2, 3, 4]))
    assert by_label["exclusions"].to_numpy().tolist() == [
        ["read", 156],
        ["did not finish", 22],
        ["analysed", 134],
    ]
    assert by_label["likert"].groupby("item")["count"].sum().eq(134).all()
    for name in by_label.tables:
        pd.testing.assert_frame_equal(by_label[name], by_code[name])


def test_limesurvey(real_data):
    def design(*missing):
        importance = ["not at all important", "slightly", "moderately", "very", "extremely important"]
        quality = ["very poor", "poor", "fair", "good", "very good"]
        rated = "Rate the quality of this unit test according to the features you mentioned:"
        features = {"faults": "The test is able to find faults", "flaky": "The test is not flaky*"}
        return {
            "constructs": {
                "importance": {"items": features, "scale": {"labels": importance, "missing": missing}},
                "quality": {
                    "items": {f"feature_{n}": f"{rated} [{{factors_SQ00{n}.shown}}]" for n in (1, 3)},
                    "scale": {"labels": quality, "missing": missing},
                },
            }
        }

    path = real_data / "surveys/limesurvey_quality.csv"
    with pytest.raises(InputError, match="I do not know"):
        analyse_survey(path, design())
    with pytest.raises(InputError, match="not applicable"):
        analyse_survey(path, design("I do not know"))
    analysis = analyse_survey(path, design("I do not know", "not applicable"))
    assert analysis["exclusions"]["total"][0] == 70
    answered = analysis["likert"].groupby("item")["count"].sum()
    assert (answered["faults"], answered["flaky"]) == (67, 68)


def test_bfi(real_data):
    def design(turned):
        items = {trait: [f"{trait}{n}" for n in range(1, 6)] for trait in "ACENO"}
        constructs = {t: {"items": i, "reversed": [n for n in i if n in turned]} for t, i in items.items()}
        return {"scale": {"labels": [1, 2, 3, 4, 5, 6]}, "constructs": constructs}

    analysis = analyse_survey(real_data / "surveys/bfi.csv", design("A1 C4 C5 E1 E2 O2 O5"))
    assert analysis["reliability"]["alpha"].round(4).tolist() == [0.7030, 0.7267, 0.7617, 0.8140, 0.6002]
    assert not any("runs against" in note for note in analysis.notes)
    forgetful = analyse_survey(real_data / "surveys/bfi.csv", design("C4 C5 E1 E2 O2 O5"))
    assert forgetful.notes[1:] == ["In A, A1 runs against the other items: check `reversed`."]
