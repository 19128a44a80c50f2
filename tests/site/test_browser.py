"""Real Chromium takes part in each condition, comes from a panel, and reads the report."""

import shutil
from contextlib import closing

import pytest
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect, sync_playwright

from ctr_helpers.site.server import open_site
from ctr_helpers.survey import analyse_survey, read_trial, simulate_responses, trial_status
from ctr_helpers.survey.report import save_analysis

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=CHROMIUM)) as it:
        yield it


def choose_first_answers(page):
    page.locator(".options label:first-child input").evaluate_all("all => all.forEach((one) => one.click())")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def chosen(page):
    return page.locator("input:checked").evaluate_all("all => all.map((one) => `${one.name}=${one.value}`)")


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
        choose_first_answers(page)
        press(page, step)


def by_keyboard(page):
    """Tab through each page: Space answers a question, Enter presses the button that leads on."""
    answered = set()
    for _ in range(150):
        if page.url.endswith("/done"):
            return
        page.keyboard.press("Tab")
        tag, name, outline = page.evaluate(
            "e = document.activeElement; [e.tagName, e.name, getComputedStyle(e).outlineStyle]"
        )
        assert outline != "none", f"the focus cannot be seen on {tag}"
        if tag == "INPUT" and name not in answered:
            answered.add(name)
            page.keyboard.press("Space")
        elif tag == "BUTTON" and name != "click":
            with page.expect_navigation():
                page.keyboard.press("Enter")


def test_each_condition_in_chromium(browser, serving, make_design, ensemble, files, db):
    requests, errors = [], []
    visits = [
        (by_mouse, {"viewport": {"width": 320, "height": 640}, "is_mobile": True}),
        (by_keyboard, {}),
        (by_keyboard, {"java_script_enabled": False}),
    ]
    design = make_design(short=False, block_size=3, pilot=True)
    with serving(open_site(design, ensemble, files["ads"], db)) as address:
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
    assert errors == [] and all(url.startswith(f"{address}/") for url in requests)
    top = read_trial(db).impressions.query("rank == 1")
    assert top["clicked"].tolist() == [1, 0, 0] and (top["dwell_seconds"] > 0).tolist() == [True, True, False]
    assert (top["page_seconds"] > 0).all()
    assert analyse_survey(db)["exclusions"].iloc[-1].tolist() == ["analysed", 3, 1, 1, 1, "pilot"]


def test_unsent_answers_outlast_reload_back_and_the_withdrawal_page(browser, serving, make_design, files, db):
    with (
        serving(open_site(make_design("control"), **files, db=db)) as address,
        browser.new_context() as context,
    ):
        page = context.new_page()
        page.goto(address)
        for step, questions in (("Start", 3), ("Continue", 3), (None, 0), ("Send my answers", 16)):
            assert chosen(page) == []
            if not step:
                press(page, "Continue to the questions")
                continue
            choose_first_answers(page)
            before = chosen(page)
            page.reload()
            assert chosen(page) == before and len(before) == questions
            page.get_by_role("link", name="Withdraw from the study").click()
            page.get_by_role("link", name="Go back to the study").click()
            page.wait_for_load_state()
            assert chosen(page) == before
            page.go_back()
            page.go_back()
            assert chosen(page) == before
            if questions == 16:
                page.go_back()  # to the ads, which send them on to where they are
                assert page.url.endswith("/questions") and chosen(page) == before
                page.get_by_label("None of these").check()
                assert chosen(page) == [*before[:-1], "factors=None of these"]
            press(page, step)
        page.wait_for_load_state()
        assert page.url.endswith("/done") and page.evaluate("localStorage.length") == 0
    assert read_trial(db).table.loc[0, ["relevance_1", "factors"]].tolist() == [
        "Strongly disagree",
        "None of these",
    ]


def test_three_people_from_a_panel_share_one_browser(browser, serving, make_design, files, db):
    panel, credited = FastAPI(), []

    @panel.get("/studies", response_class=HTMLResponse)
    def studies(member: str):
        return f'<a href="{address}/?PROLIFIC_PID={member}&STUDY_ID=7&SESSION_ID=8">Open the study</a>'

    @panel.get("/complete", response_class=HTMLResponse)
    def complete(cc: str, member: str, request: Request):
        credited.append((member, cc, request.headers.get("referer")))
        return "<h1>Back at the panel</h1>"

    def arrive(member):
        page.goto(f"{panel_address}/studies?member={member}")
        page.get_by_role("link").click()
        page.wait_for_load_state()

    def go_back_to_the_panel():
        page.get_by_role("link", name="Return to Stand-in").click()
        expect(page.get_by_role("heading")).to_have_text("Back at the panel")

    with serving(panel) as panel_address, browser.new_context() as context:
        # Under another name it is another site, as a real panel is, and the cookie must still arrive.
        panel_address = panel_address.replace("127.0.0.1", "localhost")
        outcomes = ("finished", "screened_out", "declined")
        links = {outcome: f"{panel_address}/complete?cc={outcome}&member={{id}}" for outcome in outcomes}
        design = make_design(panel={"name": "Stand-in", "id_parameter": "PROLIFIC_PID", **links})
        with serving(open_site(design, **files, db=db)) as address:
            page = context.new_page()
            arrive("ann")
            for step in ("Start", "Continue", "Continue to the questions", "Send my answers"):
                assert "cc=finished" not in page.content()
                choose_first_answers(page)
                press(page, step)
            code = page.locator("#code").inner_text()
            go_back_to_the_panel()

            arrive("bob")
            assert code not in page.content()
            choose_first_answers(page)
            page.locator("#q-adult").get_by_label("No").check()
            press(page, "Start")
            press(page, "They are right")
            press(page, "Finish and clear this browser")
            assert context.cookies() == []
            go_back_to_the_panel()

            arrive("cy")
            press(page, "I do not want to take part")
            go_back_to_the_panel()

            arrive("ann")
            expect(page.get_by_role("heading")).to_have_text("You have already been here")
    assert credited == [("ann", "finished", None), ("bob", "screened_out", None), ("cy", "declined", None)]
    assert trial_status(db).payments[["panel_id", "pay"]].to_numpy().tolist() == [
        ["ann", "yes"],
        ["bob", "no"],
    ]


def test_the_report_opens_on_its_result_and_fits_a_phone(browser, tmp_path):
    save_analysis(analyse_survey(simulate_responses(30, {"relevance": 2})), tmp_path)
    with browser.new_context(viewport={"width": 390, "height": 844}, is_mobile=True) as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri())
        expect(page.get_by_role("heading", level=1)).to_have_text("A short study of online advertising")
        expect(page.get_by_text("Ad relevance: treatment higher.")).to_be_in_viewport()
        assert page.locator("details").first.locator("img").get_attribute("src") == "effects.png"
        expect(page.get_by_text("The recommended ad suited a person like me.").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        links = page.locator("a").evaluate_all("all => all.map((one) => one.getAttribute('href'))")
        for link in links:
            assert page.locator(link).count() if link.startswith("#") else (tmp_path / link).is_file(), link
