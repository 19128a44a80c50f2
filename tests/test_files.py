"""The one writer, on its own and through the commands."""

import errno
import gzip
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from ctr_helpers import files, predictor
from ctr_helpers.cli import app
from ctr_helpers.data import simulate_rows
from ctr_helpers.errors import InputError

PARTS = [
    pd.DataFrame({"id": pd.Series([None, None], dtype="str"), "p": [0.25, 0.5]}),
    pd.DataFrame({"id": ["-ab12", "=1+1", "007", "Köln"], "p": [0.125, 1.0, 0.0, 0.75]}),
]
TEXT = {"dtype": {"id": "str"}}
READERS = {
    "csv": lambda path: pd.read_csv(path, compression=None, **TEXT),
    "csv.gz": lambda path: pd.read_csv(gzip.open(path), **TEXT),  # noqa: SIM115
    "TSV.XZ": lambda path: pd.read_csv(path, sep="\t", compression="xz", **TEXT),
    "jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True, **TEXT),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, **TEXT),
}


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    rows = simulate_rows(600)[["click", "slot", "age_band"]]
    rows.assign(key=["-ab12", "ok", "ok"] * 200).to_csv(folder / "log.csv", index=False)
    predictor.fit_log(rows, model="logistic", holdout=False).save(folder / "model")
    return folder


@pytest.fixture
def work(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "work"))
    return tmp_path / "work"


@pytest.mark.parametrize("suffix", READERS)
def test_a_table_has_the_format_that_its_name_promises(suffix, tmp_path):
    with files.TableWriter(tmp_path / f"out.{suffix}") as table:
        for part in PARTS:
            table.write(part)
    expected = pd.concat(PARTS, ignore_index=True)
    if "sv" in suffix.lower():
        expected.loc[[2, 3], "id"] = ["'-ab12", "'=1+1"]
    pd.testing.assert_frame_equal(READERS[suffix](tmp_path / f"out.{suffix}"), expected)
    assert table.altered == (2 if "sv" in suffix.lower() else 0) and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet", "xlsx"])
def test_a_failure_leaves_the_old_file_and_nothing_else(suffix, tmp_path):
    (path := tmp_path / f"out.{suffix}").write_text("old")
    with pytest.raises(ZeroDivisionError), files.TableWriter(path) as table:
        table.write(PARTS[0])
        raise ZeroDivisionError
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["out.xls", "out.zip", "out.json", "out.parquet.gz", "out.csv.zst"])
def test_a_format_that_is_not_written_is_refused(name, tmp_path):
    with pytest.raises(InputError, match="names a format that is not written"):
        files.write_csv(PARTS[0], tmp_path / name)


def test_what_a_workbook_cannot_hold_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot hold the text"):
        files.write_csv(pd.DataFrame({"a": ["\x01"]}), tmp_path / "out.xlsx")
    monkeypatch.setattr(files, "XLSX_ROWS", 4)
    with pytest.raises(InputError, match="3 rows at most"):
        files.write_csv(PARTS[1], tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_links_and_permissions_stay(mode, tmp_path):
    real, link = tmp_path / ("x" * 250), tmp_path / "link.csv"
    real.touch()
    real.chmod(mode)
    link.symlink_to(real.name)
    with files.atomic_path(link) as temporary:
        temporary.write_text("new")
        assert temporary.stat().st_mode & 0o077 == 0
    assert link.is_symlink() and real.read_text() == "new" and real.stat().st_mode & 0o777 == mode


def test_a_pipe_is_written_into(work):
    os.mkfifo(pipe := work / "pipe")
    with ThreadPoolExecutor(1) as thread:
        read = thread.submit(pipe.read_text)
        result = run("predict", "model", "log.csv", "--out", pipe)
        if result.exit_code:
            pipe.write_text("")
    assert pipe.is_fifo() and len(read.result().splitlines()) == 601 and result.stdout == ""


def test_an_open_file_is_added_to(tmp_path):
    with (tmp_path / "all.csv").open("a") as file:
        print("first", file=file, flush=True)
        files.write_csv(PARTS[0][["p"]], Path(f"/dev/fd/{file.fileno()}"))
    assert (tmp_path / "all.csv").read_text() == "first\np\n0.25\n0.5\n"


def test_a_write_error_names_the_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        with pytest.raises(OSError) as raised:
            files.write_csv(PARTS[1], tmp_path / "out.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (raised.value.errno, raised.value.filename) == (errno.EFBIG, str(tmp_path / "out.csv"))
    assert list(tmp_path.iterdir()) == []


def test_what_a_kill_leaves_is_removed_but_not_what_is_being_written(tmp_path):
    script = (
        "import sys; from pathlib import Path; from ctr_helpers.files import atomic_path\n"
        "with atomic_path(Path(sys.argv[1])) as path: path.write_text('half'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "first.csv"], **pipes) as writer:
        writer.stdout.readline()
        files.write_csv(PARTS[0], tmp_path / "second.csv")
        assert len(list(tmp_path.iterdir())) == 2
        writer.send_signal(signal.SIGKILL)
        writer.wait()
    files.remove_leftovers.cache_clear()  # as a new process would be
    files.write_csv(PARTS[0], tmp_path / "second.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["second.csv"]


@pytest.mark.parametrize(
    "command",
    [
        "predict model log.csv --out log.csv",
        "predict model log.csv --out link.csv",
        "predict model link.csv --out hard.csv",
        "predict model log.csv --out model/model.json",
        "predict model log.csv --out model/CONTENT/scores.csv",
        "predict model parts --out parts/scores.csv",
        "fit parts --out parts/model",
        "recommend model --users log.csv --ads log.csv --out model/model.json",
        "recommend --users log.csv --ads parts/one.csv --out link.csv",
    ],
)
def test_no_command_changes_its_input(command, work):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in work.rglob("*")}

    (work / "link.csv").symlink_to("log.csv")
    (work / "hard.csv").hardlink_to(work / "log.csv")
    (work / "parts").mkdir()
    shutil.copy("log.csv", "parts/one.csv")
    before, content = everything(), predictor.model_files(work / "model")[1].name
    assert "would change the input" in str(run(*command.replace("CONTENT", content).split()).exception)
    assert everything() == before


@pytest.mark.parametrize("out", ["log.csv/inside", "loop/inside"])
@pytest.mark.parametrize(
    "command", ["fit absent.csv", "predict model absent.csv", "run", "survey absent.csv"]
)
def test_a_path_that_cannot_be_written_is_found_first(command, out, work):
    (work / "loop").symlink_to("loop")
    error = run(*command.split(), "--out", out).exception
    assert isinstance(error, InputError) and "cannot be" in str(error) and "absent" not in str(error)


def test_keys_come_back_unchanged_or_are_counted(work):
    assert (
        "200 cells got a leading"
        in run("predict", "model", "log.csv", "--keep=key", "--out=model/a.csv").output
    )
    assert "leading" not in run("predict", "model", "log.csv", "--keep=key", "--out=a.parquet").output
    scores = pd.read_parquet("a.parquet")
    assert scores["key"].tolist() == pd.read_csv("log.csv")["key"].tolist()
    assert scores["p_click"].tolist() == pytest.approx(pd.read_csv("model/a.csv")["p_click"].tolist())


def test_a_private_folder_stays_private_when_it_becomes_a_model(work):
    (work / "private").mkdir(0o700)
    predictor.load_model("model").save("private")
    assert (work / "private").stat().st_mode & 0o777 == 0o700 and predictor.load_model("private")


def test_recommend_writes_json_lines_or_says_so(work):
    Path("users.csv").write_text("user_id,interests\nu,travel\n")
    Path("ads.csv").write_text("ad_id,text\na,Cheap flights for your travel.\n")
    command = ["recommend", "--users=users.csv", "--ads=ads.csv", "--embedder=tfidf", "--out"]
    assert "writes JSON Lines" in str(run(*command, "out.xlsx").exception)
    assert run(*command, "out.jsonl.gz").exit_code == 0
    assert json.loads(gzip.decompress(Path("out.jsonl.gz").read_bytes()))["ads"][0]["ad_id"] == "a"
