"""Tables and figures as a paper's author takes them."""

import re

import matplotlib
import numpy as np
import pandas as pd
import pytest
import seaborn as sns
from matplotlib.text import Text
from PIL import Image

from ctr_helpers.errors import InputError
from ctr_helpers.report import style
from ctr_helpers.report.tables import Table
from ctr_helpers.study import Study
from ctr_helpers.study.paper_a.figures import interval_figure

GAINS = pd.DataFrame({"log": "x", "model": ["a $", "b"], "AUC": 0.7, "AUC low": 0.6, "AUC high": 0.8})


@pytest.fixture
def study(tmp_path):
    return Study("mine", out=str(tmp_path))


@pytest.mark.parametrize("size", [10, 13])  # 10 is also matplotlib's default
def test_the_users_font_size_and_width_are_honoured(size, study, monkeypatch):
    monkeypatch.setattr(style, "_style_in_use", False)
    with matplotlib.rc_context():
        style.use_style()
        with matplotlib.rc_context({"font.family": "serif", "font.size": size, "figure.figsize": (5, 3)}):
            figure = interval_figure(GAINS, "AUC")
        picture = study.figure(figure, "f", "", simulated=False)
    texts = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    assert {(*text.get_fontfamily(), text.get_fontsize()) for text in texts} == {("serif", size)}
    assert Image.open(picture.path).width == 5 * 200
    assert Image.open(study.figure(figure, "g", "", width=2.5).path).width == 2.5 * 200


def test_a_narrow_figure_cuts_off_no_label_or_legend():
    name = "gain over a rather long name"
    table = pd.concat(GAINS.assign(kind=f"the kind numbered {n}") for n in range(3))
    table.columns = table.columns.str.replace("AUC", name)
    with matplotlib.rc_context({"font.size": 11, "figure.figsize": (3, 3)}):
        figure = interval_figure(table, name, hue="kind")
    figure.draw_without_rendering()
    for artist in (figure.legends[0], figure.axes[0].xaxis.label):
        box = artist.get_window_extent()
        assert 0 <= box.x0 < box.x1 <= figure.bbox.width


def test_seaborn_grids_and_axes_are_saved(study):
    for name, drawn in (
        ("grid", sns.catplot(GAINS, x="AUC", y="log")),
        ("axes", sns.histplot(GAINS, x="AUC")),
    ):
        assert repr(study.figure(drawn, name, "Drawn.", simulated=True)) == "Simulated data. Drawn."
        assert (study.figures_dir / f"{name}.pdf").is_file()


@pytest.mark.parametrize(
    ("frame", "header"),
    [
        (GAINS.set_index("model")[["AUC"]], "model,AUC"),
        (GAINS.groupby(["log", "model"]).agg({"AUC": ["min", "max"]}), "log,model,AUC min,AUC max"),
        (GAINS[["AUC"]].describe(), "index,AUC"),
        (GAINS[GAINS.model == "b"].AUC, "AUC"),
        (pd.DataFrame([[[1, 2], None, 3]], columns=[0, "a", "a"]), "0,a,a'"),
    ],
)
def test_any_frame_is_saved_with_its_index(frame, header, study):
    assert "<table" in study.table(frame, "t", "Mine.")._repr_html_()
    assert (study.results_dir / "t.csv").read_text().splitlines()[0] == header
    study.finish()


def test_a_name_cannot_leave_the_results_folder(study):
    with pytest.raises(InputError, match="plain file name"):
        study.table(GAINS, "../t", "")


def test_each_column_is_rounded_for_its_size():
    frame = pd.DataFrame(
        {"gain in %": [3.45, -0.001], "rows": [1200.0, np.nan], "ms": [123.456, 2], "lr": 1e-5}
    )
    assert Table(frame, "").readable().to_numpy().tolist() == [
        ["3.45", "1,200", "123.5", "1.0e-05"],
        ["0.00", "", "2.0", "1.0e-05"],
    ]


def test_a_wide_table_is_split_rather_than_shrunk():
    wide = GAINS.assign(**{f"m{n}{end}": -0.1234 for n in range(8) for end in ("", " low", " high")})
    latex = Table(wide, "Wide.").latex()
    floats = latex.split(r"\begin{table}")[1:]
    assert len(floats) > 1 and all("model" in part and r"\footnotesize" in part for part in floats)
    assert latex.count(r"\mbox{[$-$0.1234, $-$0.1234]}") == 16
    assert all(sum(map(float, re.findall(r"p\{([\d.]+)", part))) < 1 for part in floats)
