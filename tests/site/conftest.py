import random
import re
import socket
import threading
from contextlib import contextmanager
from html import unescape

import pytest
import yaml
from fastapi.testclient import TestClient

from ctr_helpers.data import demo_ads, simulate_rows
from ctr_helpers.predictor import fit_log, load_model
from ctr_helpers.site.server import make_server, open_site
from ctr_helpers.survey import DEFAULT_DESIGN

ARMS = {"treatment": "pipeline", "ensemble": "ensemble", "control": "random"}


class Participant:
    """A script that fills in whatever form its page shows."""

    def __init__(self, client, seed=0):
        self.client, self.random, self.sent = client, random.Random(seed), {}

    def open(self, path="/"):
        self.page = self.client.get(path)
        return self.page

    @property
    def at(self):
        return self.page.url.path

    def form(self, **answers):
        options = {}
        for name, value in re.findall(r'<input type="\w+" name="(\w+)" value="([^"]*)"', self.page.text):
            options.setdefault(name, []).append(unescape(value))
        chosen = {name: self.random.choice(values) for name, values in options.items()}
        return chosen | {name: "Yes" for name in ("adult", "online") if name in chosen} | answers

    def submit(self, **answers):
        form = self.form(**answers)
        action = re.search(r'<form method="post" action="([^"]*)"', self.page.text)[1]
        self.page = self.client.post(unescape(action), data=form)
        self.sent |= {name: value for name, value in form.items() if name not in ("csrf", "agree")}
        return self.page

    def post(self, path, **fields):
        """Press a button of the page's that is not in its first form."""
        self.page = self.client.post(path, data={"csrf": self.form()["csrf"], **fields})
        return self.page

    def go_to(self, path, start="/"):
        self.open(start)
        while self.at != path:
            self.submit().raise_for_status()
        return self

    @property
    def code(self):
        return re.search(r'id="code">([\w-]+)<', self.page.text)[1]

    @property
    def completion(self):
        return re.search(r'id="completion">(\w+)<', self.page.text)[1]

    @property
    def way_back(self):
        found = re.search(r'id="way-back" href="([^"]*)"', self.page.text)
        return found and unescape(found[1])


@pytest.fixture(scope="session")
def scripted():
    return Participant


@pytest.fixture(scope="session")
def make_design():
    def make(*groups, short=True, **site):
        design = yaml.load(DEFAULT_DESIGN.read_text(), yaml.BaseLoader)
        if short:  # each label costs a pass of the model at the start
            interests = ["Food", "Travel", "Pets", "Cars"]
            design["site"]["categories"] = [interest.lower() for interest in interests]
            design["profile"]["interest"] |= {"labels": interests, "values": design["site"]["categories"]}
        design["groups"] = {name: {"ads": ARMS[name]} for name in groups or ARMS}
        design["site"] |= {"embedder": "tfidf", "block_size": 2 * len(design["groups"])} | site
        return design

    return make


@pytest.fixture(scope="session")
def fit():
    def fit_on(rows, model="logistic", **options):
        features = ["age_band", "interest", "site_category", "slot", "category"]
        roles = {"label": "click", "time": "time", "user": "user_id", "ad": "ad_id"}
        return fit_log(rows, **roles, features=features, model=model, holdout=False, **options)

    return fit_on


@pytest.fixture(scope="session")
def files(fit, tmp_path_factory):
    """A quick model and its ads, saved as a researcher would have them."""
    folder = tmp_path_factory.mktemp("site")
    fit(simulate_rows(2000)).save(folder / "model")
    demo_ads().groupby("category").head(3).to_csv(folder / "ads.csv", index=False)
    return {"model": folder / "model", "ads": folder / "ads.csv"}


@pytest.fixture(scope="session")
def ensemble(fit, tmp_path_factory):
    """The paper's kind of model, for the tests of what each condition shows."""
    folder = tmp_path_factory.mktemp("ensemble") / "model"
    settings = {"embedding_dim": 4, "hidden": (8,), "max_epochs": 1, "precision": "float32"}
    fit(simulate_rows(2000), "ensemble", settings=settings).save(folder)
    return load_model(folder)


@pytest.fixture(scope="session")
def serving():
    """Runs an app on a free loopback port, and gives its address."""

    @contextmanager
    def serve(app):
        server = make_server(app)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def db(tmp_path):
    return tmp_path / "study.sqlite"


@pytest.fixture
def site(files, make_design, db):
    """Opens a site, and returns a function that brings a new participant to it."""

    def open_with(design=None, **options):
        app = open_site(design or make_design(), **files | {"db": db} | options)
        return lambda seed=0: Participant(TestClient(app, raise_server_exceptions=False), seed)

    return open_with
