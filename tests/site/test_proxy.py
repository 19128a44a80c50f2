"""The site behind a real nginx, with the configuration that the docs give."""

import re
import shutil
import socket
import ssl
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from ctr_helpers.site import guard
from ctr_helpers.site.server import open_site
from ctr_helpers.survey import trial_status

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
DOCS = Path(__file__).parents[2] / "docs/user-study.md"
pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")


@pytest.fixture
def proxy(serving, make_design, files, db, tmp_path):
    """Its address. Only ports and paths differ from the docs' configuration."""
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=study"
    certificate += " -addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    panel = {"name": "Panel", "id_parameter": "id", "finished": "https://panel.invalid/{id}"}
    with serving(open_site(make_design(panel=panel), **files, db=db)) as site:
        block = re.search(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1]
        ours = {
            "listen 443": f"listen 127.0.0.1:{port}",
            "http://127.0.0.1:8000": site,
            "/etc/ssl/study": tmp_path,
        }
        for documented, here in ours.items():
            assert block.count(documented)
            block = block.replace(documented, str(here))
        folders = "".join(
            f"{kind}_temp_path temp;" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        (tmp_path / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} "
            f"http {{ access_log access.log; {folders}\n{block} }}"
        )
        nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"])
        try:
            while not (tmp_path / "nginx.pid").exists():  # it listens before it writes this
                assert nginx.poll() is None, (tmp_path / "error.log").read_text()
                time.sleep(0.02)
            yield f"https://127.0.0.1:{port}"
        finally:
            nginx.terminate()
            nginx.wait()


def test_a_trial_behind_nginx(proxy, scripted, db, tmp_path, monkeypatch):
    def visitor(address, **headers):
        trusted = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        transport = httpx.HTTPTransport(verify=trusted, local_address=address)
        headers["Origin"] = proxy
        return scripted(
            httpx.Client(base_url=proxy, transport=transport, headers=headers, follow_redirects=True)
        )

    monkeypatch.setattr(guard, "monotonic", lambda: 0)
    monkeypatch.setitem(guard.PER_MINUTE, "enrolments", 1)
    person = visitor("127.0.0.2")
    assert "secure" in person.open("/?id=first").headers["set-cookie"].lower()
    assert person.go_to("/done", "/?id=first").way_back == "https://panel.invalid/first"
    assert str(person.page.url) == f"{proxy}/done" and person.open("/static/site.css").status_code == 200

    # The limit counts each visitor's own address: not the proxy's, and not one that the visitor claims.
    neighbour = visitor("127.0.0.2", **{"X-Forwarded-For": "127.0.0.9"}).go_to("/", "/?id=second")
    assert neighbour.submit().status_code == 429
    visitor("127.0.0.3").go_to("/done", "/?id=third")
    assert (
        person.client.post("/withdraw", content=b"x" * 2_000_000).status_code == 413
    )  # nginx would log this

    assert trial_status(db).payments["panel_id"].tolist() == ["first", "third"]
    written = b"".join(path.read_bytes() for path in [db, *tmp_path.glob("*.log")])
    assert b"127.0.0.2" not in written and b"id=first" not in written
