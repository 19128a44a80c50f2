import pytest

from ctr_helpers.errors import InputError
from ctr_helpers.study import Study, start
from ctr_helpers.study.folders import bundled
from ctr_helpers.study.paper_a import fit_models
from ctr_helpers.study.params import Params, load_params, read_yaml
from ctr_helpers.study.params.reading import READ, read_by
from ctr_helpers.study.settings import stored_settings

ROOT = bundled()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seeeds": 3}, "Unknown parameter 'seeeds'. Did you mean 'seeds'"),
        ({"log": {"path": "x.csv", "lable": "y"}}, "Did you mean 'label'"),
        ({"seeds": "three"}, "'seeds' cannot be 'three'"),
        ({"seeds": True}, "'seeds' cannot be True"),
        ({"seeds": 0}, "greater than 0"),
        ({"models": "dcnv2"}, "Did you mean 'dcn_v2'"),
        ({"stack_models": "dnn,gdnc"}, "Did you mean 'gdcn'"),
        ({"feature_sets": "frozn"}, "Did you mean 'frozen'"),
        ({"sample_rows": {"avzu": 5}}, "Did you mean 'avazu'"),
        ({"tuned": {"avazu": {"xgboost": {}}}}, "cannot name 'xgboost'"),
        ({"datasets": "avazoo"}, "Did you mean 'avazu'"),
        ({"tuned": {"avazu": {"difm": {"droput": 0.1}}}}, "Did you mean 'dropout'"),
        ({"tuned": {"avazu": {"difm": {"dropout": 2}}}}, "dropout=2"),
        ({"profile": "papers"}, "Did you mean 'paper'"),
        ({"publish": True}, "Only the `paper` profile"),
        ({"profile": "paper", "publish": True, "seeds": 1}, "no setting changed"),
    ],
)
def test_bad_parameters_are_named(overrides, message):
    with pytest.raises(InputError, match=message):
        load_params(ROOT, overrides)


@pytest.mark.parametrize("path", sorted((ROOT / "params").glob("*.yaml")), ids=lambda path: path.stem)
def test_injecting_a_whole_params_file_is_that_profile(path):
    injected, named = (load_params(ROOT, given)[0] for given in (read_yaml(path), {"profile": path.stem}))
    assert injected.identity() | {"profile": path.stem} == named.identity()


def test_only_settings_that_change_results_change_the_name():
    def name(**overrides):
        return load_params(ROOT, {"profile": "paper"} | overrides)[1]

    assert name() == name(seeds=3, data="here", out="there", workers=7) == "paper"
    assert name(seeds=5).startswith("paper-")
    assert name(seeds=5) != name(seeds=4)
    assert name(models="difm,mmoe") == name(models=["difm", "mmoe"])
    assert name(publish=True) == "reference"


def cell(namespace, **values):
    """As running notebook 02's parameters cell, with these lines changed or added."""
    namespace |= {"profile": "demo", "rows": ..., "models": ..., "seeds": ...} | values
    return start("02_baselines", namespace)


def test_parameters_are_captured_once():
    namespace = {"In": [], "_i1": "x", "pytest": pytest, "scratch": 5, "rows": 77}
    first = cell(namespace, hidden=(8, 8))
    assert (first.changed, namespace["scratch"]) == ({"hidden": [8, 8]}, 5)
    namespace |= {"rows": 500, "models": ["logistic"], "caption": "made by later cells", "folds": 2}
    assert start("02_baselines", namespace).params == first.params
    assert cell(namespace, seeds=3).changed == {"seeds": 3}


@pytest.mark.parametrize("typo", [{"hiden": (64, 32)}, {"SEEDS": 3}, {"seed_s": ...}])
def test_a_misspelt_parameter_is_refused_until_it_is_mended(typo):
    namespace = {}
    cell(namespace)
    with pytest.raises(InputError, match="Did you mean '(hidden|seeds)'"):
        cell(namespace, **typo)
    assert cell(namespace).name == "demo"


def test_a_parameter_that_a_notebook_does_not_read_is_named_and_not_recorded(tmp_path):
    study = Study("01_data_prep", seeds=3, rows=500, out=str(tmp_path))
    assert repr(study).endswith("with rows=500. This notebook does not read seeds.")
    study.finish()
    assert "seeds" not in (study.results_dir / "manifest.json").read_text()


def test_every_parameter_is_read_by_some_notebook():
    read = {name for notebook in READ for name in read_by(notebook)}
    assert read | {"publish", "side_by_side"} == set(Params.model_fields)


def test_paths_start_at_the_folder_that_holds_params(tmp_path, monkeypatch):
    for folder in ("params", "notebooks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "params/demo.yaml").write_text("profile: demo\nseeds: 9\n")
    monkeypatch.chdir(tmp_path / "notebooks")
    study = Study("02", data="logs")
    assert (study.params.seeds, study.data_dir, study.results_dir) == (
        9,
        tmp_path / "logs",
        tmp_path / "results/demo",
    )


def test_numbers_as_people_spell_them():
    spelt = {"l2": "1e-5", "learning_rate": "1E-3", "hidden": "64,32", "meta_depths": 2, "out": "2027"}
    params, *_ = load_params(ROOT, spelt | {"tuned": {"default": {"dnn": {"l2": "1e-4"}}}})
    assert (params.l2, params.learning_rate, params.hidden, params.meta_depths) == (1e-5, 1e-3, [64, 32], [2])
    assert (params.out, params.tuned["default"]["dnn"]) == ("2027", {"l2": 1e-4})


def test_a_params_file_keeps_its_base_profile_when_used_by_name(tmp_path):
    (tmp_path / "params").mkdir()
    for name, base in (("mine", "paper"), ("a", "b"), ("b", "a")):
        (tmp_path / f"params/{name}.yaml").write_text(f"profile: {base}\nseeds: 2\n")
    by_name, by_path = (
        load_params(tmp_path, given)[0] for given in ({"profile": "mine"}, {"profile": "paper", "seeds": 2})
    )
    assert by_name.identity() == by_path.identity() | {"profile": "mine"}
    with pytest.raises(InputError, match="build on each other"):
        load_params(tmp_path, {"profile": "a"})


def test_an_override_beats_a_tuned_setting():
    plain, changed = (
        stored_settings(Study("05", profile="paper", **given), "custom", "dnn")
        for given in ({}, {"batch_size": 64})
    )
    assert (plain["batch_size"], changed["batch_size"], changed["embedding_dim"]) == (512, 64, 16)
    same_as_the_profile = stored_settings(Study("05", profile="paper", embedding_dim=32), "custom", "dnn")
    assert same_as_the_profile["embedding_dim"] == 32


def test_a_params_file_beats_tuned_settings_by_name_as_by_path(tmp_path):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/mine.yaml").write_text("profile: paper\nbatch_size: 256\n")
    for given in ({"profile": "mine"}, {"profile": "paper", "batch_size": 256}):
        assert load_params(tmp_path, given)[0].tuned["default"]["dnn"] == {"embedding_dim": 16}


def test_the_papers_recipe_has_none_of_our_departures():
    study = Study("02", profile="paper")
    paper, ours = (stored_settings(study, "digix", "difm", recipe) for recipe in (None, "ours"))
    differing = {key: paper[key] for key in paper if paper[key] != ours[key]}
    assert differing == {"l2": 0, "averaging": 0, "hide_rate": 0, "min_count": 1, "merge_rows": False}
    assert stored_settings(Study("02", profile="paper", l2=0.1), "digix", "difm")["l2"] == 0.1


def test_sampling_is_said_in_the_notebook_and_the_report(tmp_path, capsys):
    study = Study("02", out=str(tmp_path), classical_rows=300, rows=2000, seeds=1)
    few, whole = (
        fit_models(one, ["logistic"])["simulated"].comparison
        for one in (study, Study("02", out=str(tmp_path), rows=2000))
    )
    study.table(few.metrics(), "board", "Scores.")
    study.finish()
    assert not (few["logistic"] == whole["logistic"]).any()
    assert "a random 300 of 1,4" in capsys.readouterr().out
    for name in ("report.html", "board.tex"):
        assert "a random 300 of 1,4" in (study.results_dir / name).read_text()
