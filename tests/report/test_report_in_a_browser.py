"""The reference run's report, in Chromium."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect, sync_playwright

from ctr_helpers.study.run_report import RunReport

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Written afresh from the committed tables and figures."""
    out = tmp_path_factory.mktemp("a run")
    results, figures = (
        shutil.copytree(ROOT / kind / "reference", out / kind / "run") for kind in ("results", "figures")
    )
    RunReport(results, figures, ROOT).write()
    return results / "report.html"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


def opened(browser, report, width, height):
    page = browser.new_page(viewport={"width": width, "height": height})
    page.goto(report.as_uri())
    return page


def test_every_link_leads_to_a_file_or_a_place(browser, report):
    page = opened(browser, report, 1280, 800)
    links = set(page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))"))
    places = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(places) == len(set(places))
    assert {link[1:] for link in links if link.startswith("#")} <= set(places)
    offered = {(report.parent / unquote(link)).resolve() for link in links if not link.startswith("#")}
    saved = {
        file for kind in ("csv", "tex", "png", "pdf") for file in report.parents[2].glob(f"*/run/*.{kind}")
    }
    assert offered == saved


def test_the_first_screen_has_every_finding_and_a_figure(browser, report):
    page = opened(browser, report, 1280, 800)
    for shown in [*page.locator("#summary .verdict").all(), page.locator("#summary img")]:
        expect(shown).to_be_in_viewport(ratio=1)
    assert 10 <= page.locator("#summary .verdict").count() <= 18


def test_on_a_phone_a_claim_leads_to_its_number_and_a_figure_enlarges(browser, report):
    page = opened(browser, report, 390, 844)
    for claim in page.locator("#summary li").all():
        claim.scroll_into_view_if_needed()
        expect(claim.locator("a")).to_be_in_viewport(ratio=0.95)
        expect(claim.locator(".verdict")).to_be_in_viewport(ratio=0.95)
    page.locator("#summary li a").first.click()
    finding = page.locator(".finding:target")
    expect(finding.locator(".verdict").first).to_be_in_viewport()
    finding.locator("summary").click(position={"x": 5, "y": 8})
    finding.get_by_text("its table").first.click()
    expect(page.locator(":target table")).to_be_in_viewport()

    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is too wide"
    page.locator("#summary img").click()
    page.wait_for_url("**/attention_gain.png")
    assert page.evaluate("document.images[0].naturalWidth") > 390
