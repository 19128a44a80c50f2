"""What every route needs: who is asking, and a way to answer with a page."""

import re
import sqlite3
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Request, Response
from fastapi.templating import Jinja2Templates
from starlette.datastructures import FormData

from ctr_helpers.site.guard import checked_form
from ctr_helpers.site.store import Store

PAGES = {"profile": "/profile", "site": "/site", "questions": "/questions"}  # every other step is /done
# This also refuses a placeholder that the panel did not fill in, such as {{%PROLIFIC_PID%}}.
PANEL_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")
TEMPLATES = Jinja2Templates(Path(__file__).with_name("templates"))
TEMPLATES.env.trim_blocks = TEMPLATES.env.lstrip_blocks = True


def store_of(request: Request) -> Store:
    return request.app.state.store


def sent_id(request: Request) -> str | None:
    """The panel id in this page's address. Before consent it is kept there and nowhere else."""
    panel = store_of(request).site.panel
    text = request.query_params.get(panel.id_parameter, "").strip() if panel else ""
    return text if PANEL_ID.fullmatch(text) else None


def id_query(request: Request) -> str:
    """What carries that id on to the next page."""
    panel, panel_id = store_of(request).site.panel, sent_id(request)
    return f"?{urlencode({panel.id_parameter: panel_id})}" if panel and panel_id else ""


def page(request: Request, name: str, status: int = 200, **values: Any) -> Response:
    store = store_of(request)
    common = {"site": store.site, "design": store.design, "pilot": store.pilot, "query": id_query(request)}
    common |= {"panel": store.site.panel, "panel_id": sent_id(request), "answers": {}, "unanswered": []}
    return TEMPLATES.TemplateResponse(request, f"{name}.html", common | values, status)


def go_to(path: str) -> HTTPException:
    return HTTPException(303, headers={"Location": path})


def _visitor(request: Request) -> sqlite3.Row | None:
    """This browser's participant. A link with another panel id makes the browser a stranger first."""
    store = store_of(request)
    person, panel = store.find(request.state.session), store.site.panel
    if person and panel and panel.id_parameter in request.query_params:
        own_id = person["panel_id"] or ""
        if (sent_id(request) or "?").lower() != own_id.lower():
            request.state.forget = True
            raise go_to(f"/{id_query(request)}")
    return person


Visitor = Annotated[sqlite3.Row | None, Depends(_visitor)]


def _newcomer(person: Visitor) -> None:
    if person:
        raise go_to(PAGES.get(person["step"], "/done"))


def _at_step(request: Request, person: Visitor) -> sqlite3.Row:
    """The participant, if this page is their step."""
    if not person:
        raise go_to("/")
    home = PAGES.get(person["step"], "/done")
    if home != request.scope["path"]:
        raise go_to(home)
    return person


NEWCOMERS_ONLY = Depends(_newcomer)
Person = Annotated[sqlite3.Row, Depends(_at_step)]
Form = Annotated[FormData, Depends(checked_form)]
