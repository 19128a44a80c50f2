import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from ctr_helpers.data import download, kaggle_file, public_sample, read_kaggle, read_log
from ctr_helpers.errors import InputError

PARTS = [b"click,site\n0,a\n", b"click,site\n1,b\n"]


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A loopback server with a two-part sample. Yields its folder and the paths requested."""
    folder, requests = tmp_path / "host/owner/repo/abc", []
    folder.mkdir(parents=True)
    lines = ["file\tgithub_repo\tcommit\tpath\tsha256_uncompressed"]
    for number, content in enumerate(PARTS):
        (folder / f"{number}.csv").write_bytes(content)
        lines.append(
            f"toy/{number}.csv.gz\towner/repo\tabc\t{number}.csv\t{hashlib.sha256(content).hexdigest()}"
        )
    (tmp_path / "sources.tsv").write_text("\n".join(lines))

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path[-5:])

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "host")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "SOURCES", tmp_path / "sources.tsv")
        yield folder, requests
        server.shutdown()


def test_a_sample_is_downloaded_once_and_repaired(host, tmp_path):
    _, requests = host
    folder = public_sample("toy", None, tmp_path / "cache")
    assert public_sample("toy", None, tmp_path / "cache") == folder
    assert requests == ["0.csv", "1.csv"]
    (folder / "0.csv").write_text("click,site\n1,damaged\n")
    assert read_log(public_sample("toy", None, tmp_path / "cache")).y.tolist() == [0, 1]


@pytest.mark.parametrize(("content", "cause"), [(b"other", "checksum"), (None, "could not download")])
def test_a_failed_download_leaves_no_sample_and_resumes(host, tmp_path, content, cause):
    folder, requests = host
    (folder / "1.csv").write_bytes(content) if content else (folder / "1.csv").unlink()
    with pytest.raises(InputError, match=cause):
        public_sample("toy", None, tmp_path / "cache")
    assert not (tmp_path / "cache/samples/toy").exists()
    (folder / "1.csv").write_bytes(PARTS[1])
    assert len(read_log(public_sample("toy", None, tmp_path / "cache"))) == 2
    assert requests.count("0.csv") == 1


def test_a_data_folder_never_falls_back_to_downloading(host, tmp_path):
    with pytest.raises(InputError, match="has no folder 'toy'"):
        public_sample("toy", tmp_path, tmp_path / "cache")
    assert not host[1]


def test_kaggle_files_are_found_as_they_unzip(tmp_path):
    files = {"avazu": "avazu-ctr-prediction/train.gz", "digix": "train_data/train_data.csv"}
    for name, file in files.items():
        with pytest.raises(InputError, match="from Kaggle"):
            kaggle_file(name, tmp_path)
        (tmp_path / file).parent.mkdir()
        (tmp_path / file).touch()
        assert kaggle_file(name, tmp_path) == tmp_path / file


@pytest.mark.parametrize("rows", [None, 2])
def test_a_sample_is_not_taken_for_kaggles_file(tmp_path, monkeypatch, capsys, rows):
    (tmp_path / "avazu").mkdir()
    (tmp_path / "avazu/train.csv").write_text("click,site\n" + "0,a\n1,b\n" * 5)
    with pytest.raises(InputError, match="train.csv has 10 rows, so it is not Kaggle's file of 40,428,967"):
        read_kaggle("avazu", tmp_path, rows, 0)
    (tmp_path / "avazu/train").write_text("click,site\n" + "0,a\n1,b\n" * 50)
    monkeypatch.setitem(download.DATASETS, "avazu", replace(download.DATASETS["avazu"], kaggle_rows=100))
    assert len(read_kaggle("avazu", tmp_path, rows, 0)) == (rows or 100)
    assert "train has 100 rows" in capsys.readouterr().err
