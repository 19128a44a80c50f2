"""The ways out: the last page, withdrawing, and clearing a shared browser."""

import re
import sqlite3

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from ctr_helpers.site.pages import Form, Person, Visitor, page, store_of
from ctr_helpers.site.store import UNDER_WAY

router = APIRouter()


def _way_back(request: Request, person: sqlite3.Row) -> str:
    """The panel's link for how this person's part ended. Withdrawing after the end costs nobody their pay."""
    panel = store_of(request).site.panel
    if not panel:
        return ""
    if person["finished"]:
        return panel.link("finished", person["panel_id"])
    return panel.link("screened_out" if person["step"] == "ineligible" else "declined", person["panel_id"])


@router.get("/done")
def done(request: Request, person: Person) -> Response:
    link, randomised = _way_back(request, person), bool(person["group"])
    return page(request, person["step"], person=person, link=link, randomised=randomised)


@router.post("/done")
def clear_browser(request: Request, _: Form, person: Person) -> Response:
    request.state.forget = True
    return page(request, "cleared", person=person, link=_way_back(request, person))


@router.get("/withdraw")
def withdrawal(request: Request, person: Visitor) -> Response:
    return page(request, "withdraw", under_way=bool(person and person["step"] in UNDER_WAY))


@router.post("/withdraw")
def withdraw(request: Request, form: Form, visitor: Visitor) -> Response:
    """Someone who is under way has no code yet, and needs none. Anyone else must give theirs."""
    store, code = store_of(request), re.sub(r"[\W_]", "", str(form.get("code", ""))).upper()
    under_way = bool(visitor and visitor["step"] in UNDER_WAY)
    person = visitor if under_way and "code" not in form else store.find(code, by="code")
    if not person:
        return page(request, "withdraw", 422, code=code[:12], unknown=True)
    store.withdraw(person["id"])
    if visitor and visitor["id"] == person["id"]:
        return RedirectResponse("/done", 303)
    return page(request, "withdrawn", randomised=bool(person["group"]))
