"""The site, and the study's own steps. A participant is at one step; any other page sends them back to it."""

import sqlite3
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException as AnyHTTPException

from ctr_helpers.rerank import SHOWN
from ctr_helpers.site import forms, joining, leaving
from ctr_helpers.site.ads import AdChooser
from ctr_helpers.site.guard import MAX_BODY_BYTES, Guard
from ctr_helpers.site.pages import Form, Person, page, store_of
from ctr_helpers.site.store import Store

steps = APIRouter()


def create_app(store: Store, chooser: AdChooser) -> FastAPI:
    app = FastAPI(
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        # Traces carry addresses and user agents, and an environment variable could switch them on.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.store, app.state.chooser = store, chooser
    app.middleware("http")(Guard())
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for router in (joining.router, steps, leaving.router):
        app.include_router(router)

    @app.exception_handler(AnyHTTPException)
    def explain(request: Request, error: AnyHTTPException) -> Response:
        if error.status_code == 303:
            return Response(status_code=303, headers=error.headers)
        return page(request, "problem", error.status_code, problem=error.detail)

    @app.exception_handler(Exception)
    def apologise(request: Request, error: Exception) -> Response:
        return page(request, "problem", 500, problem="Something went wrong on our side.")

    return app


@steps.get("/profile")
def profile(request: Request, _: Person) -> Response:
    return page(request, "profile", fields=forms.profile(store_of(request).design))


@steps.post("/profile")
def randomise(request: Request, form: Form, person: Person) -> Response:
    store = store_of(request)
    fields = forms.profile(store.design)
    answers, unanswered = forms.read_answers(fields, form)
    if unanswered:
        return page(request, "profile", 422, fields=fields, answers=answers, unanswered=unanswered)
    store.randomise(person["id"], answers.items())
    return RedirectResponse("/site", 303)


@steps.get("/site")
def mock_site(request: Request, person: Person) -> Response:
    store, chooser = store_of(request), request.app.state.chooser
    if person["shown_at"] is None:
        cards = chooser.cards(person["id"], person["group"], store.answers(person["id"]), person["category"])
        if cards is None:
            return page(request, "waiting")
        if not cards:
            store.screen_out(person["id"])
            return RedirectResponse("/done", 303)
        store.show(person["id"], cards)
    return page(request, "site", category=person["category"], ads=store.impressions(person["id"]))


@steps.post("/site")
def observe(request: Request, form: Form, person: Person) -> Response:
    ranks = {str(rank): rank for rank in range(1, SHOWN + 1)}
    if "click" in form and form["click"] not in ranks:
        raise HTTPException(422, "There is no such ad.")
    clicked = ranks.get(str(form.get("click")))
    store_of(request).observe(person["id"], clicked, forms.read_dwell(form, SHOWN))
    # The query makes it a new address, so that the browser loads the page and moves the focus.
    return RedirectResponse(f"/site?clicked={clicked}#ad-{clicked}" if clicked else "/questions", 303)


def _questions(store: Store, person: sqlite3.Row) -> dict[str, Any]:
    """Someone whose ad came with no explanation is asked what one would have done."""
    ads = store.impressions(person["id"])
    fields = forms.questionnaire(store.design, explained=any(ad["reason"] for ad in ads[:1]))
    return {"ads": ads, "fields": fields, "factors": forms.multi_select(store.design)}


@steps.get("/questions")
def questions(request: Request, person: Person) -> Response:
    return page(request, "questions", **_questions(store_of(request), person))


@steps.post("/questions")
def finish(request: Request, form: Form, person: Person) -> Response:
    store, ticked = store_of(request), list[str]()
    asked = _questions(store, person)
    answers, unanswered = forms.read_answers(asked["fields"], form)
    if asked["factors"]:
        ticked, answered = forms.read_ticks(asked["factors"], form)
        if not answered:
            unanswered.append(asked["factors"])
    if unanswered:
        return page(request, "questions", 422, answers=answers, unanswered=unanswered, ticked=ticked, **asked)
    store.finish(person["id"], [*answers.items(), *(("factors", option) for option in ticked)])
    return RedirectResponse("/done", 303)
