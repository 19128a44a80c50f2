import json

import numpy as np
import pandas as pd
import pytest

from ctr_helpers.evaluation import Interval
from ctr_helpers.report import ledger
from ctr_helpers.report.style import panels
from ctr_helpers.report.tables import Table
from ctr_helpers.report.verify import compare_runs
from ctr_helpers.study import Study

FRAME = pd.DataFrame(
    {
        "model": ["a", "b"],
        "AUC": [0.7, 0.6],
        "AUC sd": [0.01, np.nan],
        "AUC low": [0.68, 0.58],
        "AUC high": [0.72, 0.62],
        "p": [1e-9, 0.5],
    }
)


def test_spread_and_interval_fold_into_their_column():
    assert Table(FRAME, "", False).readable().to_dict("list") == {
        "model": ["a", "b"],
        "AUC": ["0.7000 ± 0.0100 [0.6800, 0.7200]", "0.6000 [0.5800, 0.6200]"],
        "p": ["<0.0001", "0.5000"],
    }


def test_users_text_stays_text_in_every_format(tmp_path):
    table = Table(pd.DataFrame({"=name": [r"=1+1 <b>\input{x} 5% $"], "n": [-3]}), "<i>", True)
    table.save(tmp_path / "t")
    assert (tmp_path / "t.csv").read_text() == "'=name,n,simulated\n'=1+1 <b>\\input{x} 5% $,-3,True\n"
    latex = (tmp_path / "t.tex").read_text()
    assert r"\input" not in latex and r"5\% \$" in latex and "Simulated data." in latex
    assert "&lt;b&gt;" in table._repr_html_() and "<i>" not in table._repr_html_()


def between(low, high):
    return Interval((low + high) / 2, low, high)


def gain(low, high, published=None, **options):
    return ledger.gain_check(
        "x", between(low, high), published, table="02_scores", sample="9 rows", **options
    )


@pytest.mark.parametrize(
    ("check", "direction", "size"),
    [
        (gain(0.1, 1.5, 1.0), "confirmed", "compatible"),
        (gain(0.1, 0.5, 1.0), "confirmed", "falls short"),
        (gain(1.1, 1.5, 1.0), "confirmed", "better"),
        (gain(-0.1, 0.5, 1.0), "open", "falls short"),
        (gain(-0.1, 0.5, 1.0, fewer_rows=True), "open", "short, on fewer rows"),
        (gain(-0.5, -0.1), "reversed", ""),
    ],
)
def test_direction_and_size_are_judged_apart(check, direction, size):
    assert (check.direction, check.size) == (direction, size)


@pytest.mark.parametrize(
    ("low", "high", "options", "size"),
    [
        (0.6743, 0.7043, {}, "compatible"),  # an exact match
        (0.60, 0.68, {}, "falls short"),
        (0.60, 0.68, {"margin": 0.01}, "compatible"),
        (0.60, 0.68, {"fewer_rows": True}, "short, on fewer rows"),
        (0.60, 0.68, {"lower_is_better": True}, "better"),
        (0.70, 0.72, {"lower_is_better": True}, "falls short"),
    ],
)
def test_the_verdict_on_a_level(low, high, options, size):
    assert ledger.level_check("x", between(low, high), 0.6893, table="t", sample="", **options).size == size


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        ([gain(1, 2), gain(1, 2, 1.5), gain(-2, -1, beside=True)], "holds"),
        ([gain(1, 2), gain(-1, 1)], "holds in part"),
        ([gain(1, 2), gain(-2, -1)], "mixed"),
        ([gain(1, 2, 5)], "mixed"),
        ([gain(-1, 1, 5), gain(-1, 1)], "not reproduced"),
        ([gain(-1, 1, 5, fewer_rows=True), gain(1, 2, beside=True)], "undecided"),
        ([gain(1, 2, beside=True)], "no verdict"),
        ([], "not testable"),
    ],
)
def test_the_verdict_on_a_main_claim(checks, verdict):
    assert ledger.Finding("A", "", "", checks).verdict == verdict


def finished(out, frame=FRAME, low=0.4, simulated=False, name="02_scores", needs=None):
    study = Study("02_baselines", out=str(out))
    if name:
        study.table(frame, name, "Scores.", simulated, needs)
        study.findings([ledger.Finding("A", "It <helps>", "So it seems.", [gain(low, low + 0.2)])], simulated)
    study.finish()
    return study.results_dir


def test_verify_skips_only_tables_whose_data_is_not_public(tmp_path):
    without = finished(tmp_path / "run", name=None)
    found = compare_runs(without, finished(tmp_path / "private", needs="ADS-16"))
    assert (found.moved, found.skipped) == ([], ["02_scores"])
    assert len(compare_runs(without, finished(tmp_path / "public")).moved) == 3


@pytest.mark.parametrize(("cpu", "noticed"), [(None, [0.701, 0.5]), ("another", [0.5])])
def test_strict_verify_is_tight_on_one_cpu_and_sees_a_large_move_on_any(cpu, noticed, tmp_path):
    reference = finished(tmp_path / "reference")
    if cpu:
        manifest = reference / "manifest.json"
        manifest.write_text(manifest.read_text().replace('"cpu features": "', f'"cpu features": "{cpu}'))
    runs = {auc: finished(tmp_path / str(auc), FRAME.assign(AUC=[auc, 0.6])) for auc in (0.7001, 0.701, 0.5)}
    assert [auc for auc, run in runs.items() if compare_runs(run, reference, strict=True).moved] == noticed


def test_simulated_data_is_marked_and_gives_no_verdict(tmp_path):
    page = (finished(tmp_path, simulated=True) / "report.html").read_text()
    assert "Simulated data. Scores." in page and "It &lt;helps&gt;" in page
    assert pd.read_csv(tmp_path / "results/demo/ledger.csv").verdict.tolist() == [ledger.NO_VERDICT]
    figure, _ = panels()
    Study("02", out=str(tmp_path)).figure(figure, "f", "", simulated=True)
    assert figure.get_suptitle() == "SIMULATED DATA"


def test_a_rerun_removes_what_it_no_longer_makes(tmp_path):
    finished(tmp_path, name="02_old")
    results = finished(tmp_path, name="02_new")
    assert sorted(path.name for path in results.glob("02*")) == ["02_new.csv", "02_new.tex"]
    assert len(json.loads((results / "manifest.json").read_text())["notebooks"]) == 1


def test_verify_names_what_moved_beyond_its_tolerance(tmp_path):
    reference = finished(tmp_path / "reference")
    assert compare_runs(finished(tmp_path / "near", FRAME.assign(AUC=[0.709, 0.6])), reference).moved == []
    far = finished(tmp_path / "far", FRAME.assign(AUC=[0.7, 0.611], p=[np.nan, 0.5]), low=-0.5)
    assert compare_runs(far, reference).moved == [
        "02_scores: AUC of b: 0.6 -> 0.611",
        "02_scores: p of a: 1e-09 -> <NA>",
        "ledger: It <helps>: holds -> not reproduced",
        "ledger: It <helps>: x: confirmed -> reversed",
    ]
    renamed = finished(tmp_path / "renamed", name="02_other")
    assert compare_runs(renamed, reference).moved == [
        "02_scores: missing from this run",
        "02_other: not in the reference",
    ]


def test_the_report_shows_text_as_it_is(tmp_path):
    frame = pd.DataFrame({"ad": ["007", "6614"], "note": ["=1+1", "-a"], "rows": [6614, 7]})
    page = (finished(tmp_path, frame) / "report.html").read_text()
    assert all(f"<td>{cell}</td>" in page for cell in ("007", "6614", "=1+1", "-a", "6,614"))


def test_latex_spells_out_letters_that_would_need_a_package():
    latex = Table(pd.DataFrame({"name": ["é|ąя«"]}), "", False).latex()
    assert all(part in latex for part in (r"\'e", r"\textbar", "U+0105", "U+044F", "U+00AB"))
