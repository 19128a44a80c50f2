"""Run every ```bash and ```python block of the docs, page by page, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ctr_helpers import CTRClassifier
from ctr_helpers.study.params import Params

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_commands_and_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "docs"}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        else:
            run = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert run.returncode == 0, f"{code}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_parameter_is_documented():
    text = (ROOT / "docs/parameters.md").read_text()
    assert [
        name for name in [*Params.model_fields, *CTRClassifier().get_params()] if f"`{name}`" not in text
    ] == []
