import pandas as pd
import pytest

from ctr_helpers.site import guard
from ctr_helpers.survey import read_trial


def test_forms_from_elsewhere_are_refused(site, db):
    visitor = site()
    person, other = visitor().go_to("/"), visitor().go_to("/")
    form = person.form()
    for headers in ({"Origin": "http://other.invalid"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert person.client.post("/", data=form, headers=headers).status_code == 403
    for token in ("", "é", other.form()["csrf"]):
        assert person.client.post("/", data=form | {"csrf": token}).status_code == 403
    for path in ("/", "/profile", "/site", "/questions", "/withdraw", "/done", "/decline", "/resume"):
        reply = visitor().client.post(path, data=form)
        assert reply.status_code == 403 and "set-cookie" not in reply.headers
    assert read_trial(db).table.empty
    assert person.client.post("/", data=form, headers={"Origin": "http://testserver"}).url.path == "/profile"


def test_markup_in_ads_and_the_design_stays_text(site, make_design, files, tmp_path):
    markup = '"><script>alert(1)</script>'
    pool = pd.read_csv(files["ads"])
    pool.assign(brand=markup, text=pool["text"] + markup).to_csv(tmp_path / "ads.csv", index=False)
    design = make_design(
        "treatment", title=markup, consent=markup, contact=markup, categories=[markup], category_field=""
    )
    design["scale"] = {"labels": [markup, "{{ 7 * 7 }}"]}
    person = site(design, ads=tmp_path / "ads.csv")()
    for path in ("/", "/profile", "/site", "/questions", "/done"):
        text = person.go_to(path).page.text.lower()
        assert "<script>alert" not in text and "&lt;script&gt;alert" in text


def test_size_and_rate_are_limited(site, monkeypatch):
    visitor = site()
    person = visitor().go_to("/")
    assert person.client.post("/", data=person.form(adult="x" * guard.MAX_BODY_BYTES)).status_code == 413
    chunks = (b"a=" + b"x" * 40_000 for _ in range(3))  # no declared length
    form_type = {"Content-Type": "application/x-www-form-urlencoded"}
    assert person.client.post("/", content=chunks, headers=form_type).status_code == 413

    monkeypatch.setattr(guard, "monotonic", lambda: 0)
    monkeypatch.setattr(guard, "PER_MINUTE", {"browser": 3, "address": 8, "enrolments": 1})
    assert [person.open().status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [visitor().go_to("/").submit().status_code for _ in range(2)] == [200, 429]
    assert visitor().open().status_code == 429
    monkeypatch.setattr(guard, "monotonic", lambda: 60)
    assert person.open().status_code == 200


def test_no_address_gives_out_responses(site):
    visitor = site()
    code = visitor().go_to("/done").code
    stranger = visitor()
    routes = set(stranger.client.app.openapi()["paths"])
    assert routes == {"/", "/decline", "/resume", "/profile", "/site", "/questions", "/done", "/withdraw"}
    for path in routes - {"/resume"}:
        page = stranger.open(path)
        assert page.url.path in ("/", "/decline", "/withdraw") and code not in page.text
        assert "default-src 'none'" in page.headers["content-security-policy"]
    for path in ("/docs", "/openapi.json", "/study.sqlite", "/static/%2e%2e/store.py"):
        assert stranger.open(path).status_code == 404


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_is_private_and_not_stored(scheme, site, db):
    person = site()()
    person.client.base_url = f"{scheme}://testserver"
    header = person.open().headers["set-cookie"].lower()
    assert "httponly" in header and "samesite=lax" in header and ("secure" in header) == (scheme == "https")
    person.go_to("/done")
    assert person.client.cookies[guard.COOKIE].encode() not in db.read_bytes()
