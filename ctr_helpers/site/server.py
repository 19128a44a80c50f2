"""Check that a design can be run with a model and its ads, then serve it."""

import hashlib
import re
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
from fastapi import FastAPI

from ctr_helpers.data import demo_ads, find_column
from ctr_helpers.errors import InputError
from ctr_helpers.rerank import Recommender, Weights, demo_model, make_writer
from ctr_helpers.rerank.briefs import Writer
from ctr_helpers.rerank.clicks import ClickModel
from ctr_helpers.site.ads import AdChooser
from ctr_helpers.site.app import create_app
from ctr_helpers.site.store import Store
from ctr_helpers.survey.database import is_database, read_trial
from ctr_helpers.survey.design import Design, Site, load_design
from ctr_helpers.survey.questions import Answers

if TYPE_CHECKING:
    from ctr_helpers.predictor import Predictor

GEMINI_TERMS = (
    "Google's terms require a paid key if anyone in the EEA, Switzerland or the UK takes part, "
    "and forbid sending personal information with a free one. See docs/user-study.md."
)


def runnable(design: Design) -> Site:
    """The design's `site`, if the design holds all that the pages need."""
    if design.site is None or not design.groups:
        raise InputError(
            "To be served, a design needs `site` and `groups`. `ctr-study init` writes one to edit."
        )
    choices = {name: q for name, q in design.questions.items() if isinstance(q, Answers)}
    problems = [f"give the group {name} its `ads`" for name, group in design.groups.items() if not group.ads]
    problems += [f"give {name} its `text`" for name, asked in design.questions.items() if not asked.text]
    problems += [f"give {name} its `labels`" for name, asked in choices.items() if not asked.labels]
    scales = [*choices.values(), *map(design.scale_of, design.constructs)]
    # A browser rewrites line breaks in a form, so such a question could never be answered.
    sent = [*design.questions, *design.groups, *(text for s in scales for text in [*s.labels, *s.missing])]
    unsendable = [text for text in dict.fromkeys(sent) if not text.strip() or re.search(r"[\0\r\n]", text)]
    problems += [f"make the name or answer {text!r} one line of text" for text in unsendable]
    if design.site.writer == "openai" and not design.site.writer_model:
        problems.append("name the `writer_model` that the openai writer is to ask for")
    if design.site.block_size % len(design.groups):
        problems.append(f"make `block_size` a multiple of the {len(design.groups)} groups")
    if problems:
        raise InputError(f"To serve this design, {'; '.join(problems)}.")
    return design.site


def _check_fields(design: Design, site: Site, clicks: ClickModel) -> None:
    """A misnamed field or value would raise no error later: the model would just not personalise."""
    model = clicks.model
    filled = {q.field: q.values or q.labels for q in design.profile.values() if q.field and not q.text_only}
    if site.category_field:
        filled[site.category_field] = site.categories
    for field, values in filled.items():
        if not (column := find_column(field, model.columns)):
            raise InputError(
                f"The design fills the field {field!r}, but the model has {', '.join(model.columns)}. "
                "Correct or remove that `field` or `category_field`, or mark the question `text_only: true`."
            )
        known = model.typical([column])[column].dropna().astype(str)
        if model.schema.columns[column].kind == "categorical" and not known.isin(values).any():
            raise InputError(
                f"The model knows none of the design's values for {field!r}, such as {values[0]!r}. "
                f"Its commonest are {known.head(8).tolist()}: use those under `values` or `categories`."
            )
        for doubt in dict.fromkeys(doubt for value in values for doubt in clicks.doubts({field: value})):
            print(f"Warning: {doubt}", file=sys.stderr)


def open_site(
    design: Any = None,
    model: "Predictor | Path | None" = None,
    ads: Path | None = None,
    db: Path | None = None,
    writer: Writer | None = None,
) -> FastAPI:
    """The website, as an ASGI app. `writer` replaces the one that the design names."""
    if design is None and db and is_database(Path(db)):
        design = read_trial(db).design
    design = load_design(design)
    site = runnable(design)
    if (model is None) != (ads is None):
        raise InputError("Give both --model and --ads, or neither for a pilot on the demo's.")
    # With no exposure or feedback term, what one participant sees never depends on another.
    recommender = Recommender(
        model or demo_model(),
        ads or demo_ads(),
        embedder=site.embedder,
        writer=writer or make_writer(site.writer, site.writer_model or None),
        interests=[question.field for question in design.profile.values() if question.interests],
        text=site.text_column or None,
        weights=Weights(exposure=0),
        feedback=None,
    )
    assert recommender.clicks
    predictor = recommender.clicks.model
    pilot = site.pilot or model is None or predictor.simulated
    _check_fields(design, site, recommender.clicks)
    chooser = AdChooser(recommender, design, site)
    for doubt in chooser.rehearse():  # before the database binds the trial to this design
        print(f"Warning: {doubt}", file=sys.stderr)
    db = Path(db or ("pilot.sqlite" if pilot else "study.sqlite"))
    pool = hashlib.sha256(
        recommender.pool.frame.to_csv(index=False, lineterminator="\n").encode()
    ).hexdigest()
    store = Store(db, design, site, predictor.fingerprint, pool, pilot)
    return create_app(store, chooser)


def make_server(app: FastAPI) -> uvicorn.Server:
    # The access log and WebSocket messages hold addresses.
    return uvicorn.Server(
        uvicorn.Config(
            app,
            access_log=False,
            log_level="warning",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=5,
        )
    )


def run_site(
    design: Path | None, model: Path | None, ads: Path | None, db: Path | None, host: str, port: int
) -> None:
    try:  # first, so that a port in use is reported at once
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error.strerror}.") from error
    with listener:
        print("Loading the model and the ads...", flush=True)
        app = open_site(design, model, ads, db)
        store = app.state.store
        if not (store.pilot or store.site.contact):
            print("The design has no `contact`, so participants cannot see who runs this study.")
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(
            f"{'Pilot' if store.pilot else 'Trial'} at {address} with responses in {store.path}", flush=True
        )
        if panel := store.site.panel:
            print(f"Give {panel.name} your public address, followed by /?{panel.id_parameter}= and the id.")
        if not store.is_open():
            print("Enrolment is closed. Those who have started can still finish.")
        if store.site.writer == "gemini":
            print(GEMINI_TERMS)
        sys.stdout.flush()
        make_server(app).run([listener])
