"""The pages. A participant is at one step; any other page sends them back to it."""

import re
import sqlite3
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from fastapi.templating import Jinja2Templates
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException as AnyHTTPException

from ctr_helpers.rerank import SHOWN
from ctr_helpers.site import forms
from ctr_helpers.site.ads import AdChooser
from ctr_helpers.site.guard import MAX_BODY_BYTES, Guard, checked_form
from ctr_helpers.site.store import Store

HERE = Path(__file__).parent
PAGES = {"consent": "/", "profile": "/profile", "site": "/site", "questions": "/questions"}  # else /done
TEMPLATES = Jinja2Templates(HERE / "templates")
TEMPLATES.env.trim_blocks = TEMPLATES.env.lstrip_blocks = True
Form = Annotated[FormData, Depends(checked_form)]


def create_app(store: Store, chooser: AdChooser) -> FastAPI:
    design, site = store.design, store.site
    app = FastAPI(
        openapi_url=None,
        max_body_size=MAX_BODY_BYTES,
        # Traces carry addresses and user agents, and an environment variable could switch them on.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.middleware("http")(Guard())
    app.mount("/static", StaticFiles(directory=HERE / "static"))

    def page(request: Request, name: str, status: int = 200, **values: Any) -> Response:
        common = {"site": site, "design": design, "pilot": store.pilot, "answers": {}, "unanswered": []}
        return TEMPLATES.TemplateResponse(request, f"{name}.html", common | values, status)

    def at_step(request: Request) -> sqlite3.Row:
        """The participant, if this page is their step."""
        person = store.find(request.state.session)
        home = PAGES.get(person["step"] if person else "consent", "/done")
        if home != request.scope["path"]:
            raise HTTPException(303, headers={"Location": home})
        return person  # type: ignore[return-value]  # None only on the consent page, which ignores it

    Person = Annotated[sqlite3.Row, Depends(at_step)]  # noqa: N806

    @app.exception_handler(AnyHTTPException)
    def explain(request: Request, error: AnyHTTPException) -> Response:
        if error.status_code == 303:
            return Response(status_code=303, headers=error.headers)
        return page(request, "problem", error.status_code, problem=error.detail)

    @app.exception_handler(Exception)
    def apologise(request: Request, error: Exception) -> Response:
        return page(request, "problem", 500, problem="Something went wrong on our side.")

    @app.get("/")
    def consent(request: Request, _: Person) -> Response:
        return page(request, "consent", fields=forms.screening(design))

    @app.post("/")
    def enrol(request: Request, form: Form, _: Person) -> Response:
        fields = forms.screening(design)
        answers, unanswered = forms.read_answers(
            [*fields, forms.Field("agree", "Your consent", ["yes"])], form
        )
        if unanswered:
            return page(request, "consent", 422, fields=fields, answers=answers, unanswered=unanswered)
        del answers["agree"]
        eligible = all(answers[name] in screen.accept for name, screen in design.eligibility.items())
        store.enrol(request.state.session, answers.items(), eligible)
        return RedirectResponse("/profile", 303)

    @app.get("/profile")
    def profile(request: Request, _: Person) -> Response:
        return page(request, "profile", fields=forms.profile(design))

    @app.post("/profile")
    def randomise(request: Request, form: Form, person: Person) -> Response:
        fields = forms.profile(design)
        answers, unanswered = forms.read_answers(fields, form)
        if unanswered:
            return page(request, "profile", 422, fields=fields, answers=answers, unanswered=unanswered)
        store.randomise(person["id"], answers.items())
        return RedirectResponse("/site", 303)

    @app.get("/site")
    def mock_site(request: Request, person: Person) -> Response:
        if person["shown_at"] is None:
            cards = chooser.cards(
                person["id"], person["group"], store.answers(person["id"]), person["category"]
            )
            if cards is None:
                return page(request, "waiting")
            store.show(person["id"], cards)
        return page(request, "site", category=person["category"], ads=store.impressions(person["id"]))

    @app.post("/site")
    def observe(form: Form, person: Person) -> Response:
        ranks = {str(rank): rank for rank in range(1, SHOWN + 1)}
        if "click" in form and form["click"] not in ranks:
            raise HTTPException(422, "There is no such ad.")
        clicked = ranks.get(str(form.get("click")))
        store.observe(person["id"], clicked, forms.read_dwell(form, SHOWN))
        # The query makes it a new address, so that the browser loads the page and moves the focus.
        return RedirectResponse(f"/site?clicked={clicked}#ad-{clicked}" if clicked else "/questions", 303)

    def ask(request: Request, person: sqlite3.Row, status: int = 200, **values: Any) -> Response:
        fields = forms.questionnaire(design, person["group"])
        return page(
            request, "questions", status, fields=fields, ads=store.impressions(person["id"]), **values
        )

    @app.get("/questions")
    def questions(request: Request, person: Person) -> Response:
        return ask(request, person)

    @app.post("/questions")
    def finish(request: Request, form: Form, person: Person) -> Response:
        answers, unanswered = forms.read_answers(forms.questionnaire(design, person["group"]), form)
        options = design.factors.labels if design.factors else []
        ticked = [option for option in options if option in form.getlist("factors")]
        if unanswered:
            return ask(request, person, 422, answers=answers, unanswered=unanswered, ticked=ticked)
        store.finish(person["id"], [*answers.items(), *(("factors", option) for option in ticked)])
        return RedirectResponse("/done", 303)

    @app.get("/done")
    def done(request: Request, person: Person) -> Response:
        return page(request, "done", step=person["step"], code=person["code"])

    @app.get("/withdraw")
    def withdrawal(request: Request) -> Response:
        # Someone who stops early has seen no code yet, so their own is filled in.
        person = store.find(request.state.session)
        return page(request, "withdraw", code=(person and person["code"]) or "")

    @app.post("/withdraw")
    def withdraw(request: Request, form: Form) -> Response:
        code = re.sub(r"[\W_]", "", str(form.get("code", ""))).upper()
        if store.withdraw(code):
            return page(request, "done", step="withdrawn")
        return page(request, "withdraw", 422, code=code[:12], unknown=True)

    return app
