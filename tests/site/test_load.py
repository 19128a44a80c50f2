"""200 scripted participants, 20 at a time, against a real server that is killed midway."""

import re
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pandas as pd
import yaml

from ctr_helpers.survey import read_trial

AGENT = "a-browser-that-must-not-be-logged"


def test_groups_stay_balanced_and_no_acknowledged_response_is_lost(
    files, make_design, scripted, db, tmp_path
):
    design = make_design()
    (tmp_path / "design.yaml").write_text(yaml.safe_dump(design, sort_keys=False))
    options = files | {"design": tmp_path / "design.yaml", "db": db}
    servers = []

    def serve(port):
        command = [
            sys.executable,
            "-c",
            "from ctr_helpers.cli import main; main()",
            "serve",
            f"--port={port}",
        ]
        command += [f"--{name}={value}" for name, value in options.items()]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        said = ""
        for line in servers[-1].stdout:
            if found := re.search(r"http://127\.0\.0\.1:(\d+)", said := said + line):
                return found[1]
        raise AssertionError(said)

    acknowledged, interrupted, halfway, restarted = {}, [], threading.Event(), threading.Event()

    def take_part(seed):
        with httpx.Client(**settings) as client:
            person = scripted(client, seed)
            try:
                person.go_to("/done")
            except httpx.TransportError:
                interrupted.append(seed)
                assert restarted.wait(180)
                person.go_to("/done")
        acknowledged[person.code.replace("-", "")] = person.sent
        if len(acknowledged) >= 100:
            halfway.set()

    def assert_stored(responses):
        with closing(sqlite3.connect(db)) as connection:
            ids = dict(connection.execute("SELECT code, id FROM participants WHERE step = 'done'"))
        table = read_trial(db).table.set_index("participant").to_dict("index")
        for code, sent in responses.items():
            assert {name: table[ids[code]][name] for name in sent} == sent

    try:
        port = serve(0)
        settings = {"base_url": f"http://127.0.0.1:{port}", "headers": {"User-Agent": AGENT}, "timeout": 120}
        settings |= {
            "follow_redirects": True,
            "trust_env": False,
            "verify": False,
        }  # plain HTTP: load no certificates
        with ThreadPoolExecutor(20) as threads:
            finished = threads.map(take_part, range(200))
            try:
                assert halfway.wait(300)
                servers[0].kill()
                servers[0].wait()
                assert_stored(dict(acknowledged))
                serve(port)
            finally:
                restarted.set()
            list(finished)
    finally:
        for server in servers:
            server.kill()
        logs = "".join(server.communicate()[0] for server in servers)

    assert len(acknowledged) == len(read_trial(db).table) == 200 and len(interrupted) >= 10
    assert_stored(acknowledged)
    with closing(sqlite3.connect(db)) as connection:
        order = pd.read_sql('SELECT "group" FROM participants ORDER BY allocation', connection)["group"]
    sizes = pd.get_dummies(order).cumsum()
    gaps = sizes.max(axis=1) - sizes.min(axis=1)
    assert sizes.shape == (200, 3) and gaps.max() <= 2 and (gaps[5::6] == 0).all()
    assert logs == ""
    assert AGENT.encode() not in db.read_bytes() and b"127.0.0.1" not in db.read_bytes()
