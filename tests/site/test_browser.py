"""Real Chromium completes each condition, and notebook 07 analyses the database."""

import shutil
import socket
import threading
from pathlib import Path

import pandas as pd
import papermill
import pytest
from playwright.sync_api import expect, sync_playwright

from ctr_helpers.site.server import make_server, open_site
from ctr_helpers.survey import read_trial

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NOTEBOOK = Path(__file__).parents[2] / "notebooks/07_user_study.ipynb"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture
def address(make_design, ensemble, files, db):
    server = make_server(
        open_site(make_design(short=False, block_size=3, pilot=True), ensemble, files["ads"], db)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def by_mouse(page):
    """Also goes back and reloads."""
    for step in ("Start", "Continue", "Continue to the questions", "Send my answers"):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is too wide"
        if step == "Continue to the questions":
            ads = page.locator(".ad .message").all_inner_texts()
            page.go_back()
            page.reload()
            assert page.locator(".ad .message").all_inner_texts() == ads and len(ads) == 5
            page.locator("#ad-1").get_by_role("button").click()
            expect(page.get_by_role("status")).to_contain_text("Click noted")
        for control in (
            page.locator(".options input")
            .filter(visible=True)
            .and_(page.locator("label:first-child *"))
            .all()
        ):
            control.check()
        page.get_by_role("button", name=step, exact=True).click()
        page.wait_for_load_state()


def by_keyboard(page):
    """Tab through each page: Space answers a question, Enter presses the button that leads on."""
    for _ in range(150):
        if page.url.endswith("/done"):
            return
        page.keyboard.press("Tab")
        tag, name, outline = page.evaluate(
            "e = document.activeElement; [e.tagName, e.name, getComputedStyle(e).outlineStyle]"
        )
        assert outline != "none", f"the focus cannot be seen on {tag}"
        if tag == "INPUT":
            page.keyboard.press("Space")
        elif tag == "BUTTON" and name != "click":
            with page.expect_navigation():
                page.keyboard.press("Enter")


def test_each_condition_in_chromium_then_notebook_07(address, db, tmp_path):
    requests, errors = [], []
    visits = [
        (by_mouse, {"viewport": {"width": 320, "height": 640}, "is_mobile": True}),
        (by_keyboard, {}),
        (by_keyboard, {"java_script_enabled": False}),
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for take_part, device in visits:
            page = browser.new_context(**device).new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.on("pageerror", lambda error: errors.append(error))
            page.on(
                "console", lambda message: errors.append(message.text) if message.type == "error" else None
            )
            page.goto(address)
            take_part(page)
            expect(page.locator("#code")).to_be_visible()
            page.context.close()
        browser.close()
    assert errors == [] and all(url.startswith(f"{address}/") for url in requests)
    top = read_trial(db).impressions.query("rank == 1")
    assert top["clicked"].tolist() == [1, 0, 0] and (top["dwell_seconds"] > 0).tolist() == [True, True, False]
    assert (top["page_seconds"] > 0).all()

    parameters = {"responses": str(db), "out": str(tmp_path)}
    papermill.execute_notebook(
        NOTEBOOK, tmp_path / "07.ipynb", parameters, cwd=NOTEBOOK.parent, progress_bar=False
    )
    (results,) = (tmp_path / "results").iterdir()
    analysed = pd.read_csv(results / "survey_exclusions.csv").iloc[-1]
    assert analysed.tolist() == ["analysed", 3, 1, 1, 1, "pilot"]
    assert len(pd.read_csv(results / "survey_comparisons.csv")) == 5 * 3
    assert pd.read_csv(results / "survey_readability.csv")["n"].tolist() == [1, 4]
    assert "Pilot responses" in (results / "survey_comparisons.tex").read_text()
