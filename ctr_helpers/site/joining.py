"""The ways in: consent, declining, and coming back in another browser."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from ctr_helpers.site import forms
from ctr_helpers.site.pages import NEWCOMERS_ONLY, Form, id_query, page, sent_id, store_of
from ctr_helpers.site.store import UNDER_WAY

router = APIRouter(dependencies=[NEWCOMERS_ONLY])
# The last two come from the page that asks someone who would be turned away to check their answers.
AGREE = forms.Field("agree", "Your consent", ["yes", "confirmed", "change"], [])


def _turned_away(request: Request) -> Response | None:
    """The page for someone who cannot start now."""
    store, panel_id = store_of(request), sent_id(request)
    if panel_id and (earlier := store.find(panel_id, by="panel_id")):
        return page(request, "again", under_way=earlier["step"] in UNDER_WAY)
    if not store.is_open():
        return page(request, "closed")
    if store.site.panel and not panel_id:
        return page(request, "identify", unreadable=store.site.panel.id_parameter in request.query_params)
    return None


@router.get("/")
def consent(request: Request) -> Response:
    return _turned_away(request) or page(request, "consent", fields=forms.screening(store_of(request).design))


@router.post("/")
def enrol(request: Request, form: Form) -> Response:
    if refusal := _turned_away(request):
        return refusal
    store = store_of(request)
    fields = forms.screening(store.design)
    answers, unanswered = forms.read_answers([*fields, AGREE], form)
    if unanswered or answers["agree"] == "change":
        status = 422 if unanswered else 200
        return page(request, "consent", status, fields=fields, answers=answers, unanswered=unanswered)
    confirmed = answers.pop("agree") == "confirmed"
    eligible = all(answers[name] in screen.accept for name, screen in store.design.eligibility.items())
    if not (eligible or confirmed):
        return page(request, "confirm", fields=fields, answers=answers)
    store.enrol(request.state.session, answers.items(), eligible, sent_id(request))
    return RedirectResponse(f"/{id_query(request)}", 303)


@router.post("/decline")
def decline(request: Request, _: Form) -> Response:
    store_of(request).decline()
    return RedirectResponse(f"/decline{id_query(request)}", 303)


@router.get("/decline")
def declined(request: Request) -> Response:
    return page(request, "declined")


@router.post("/resume")
def resume(request: Request, _: Form) -> Response:
    """A post, so that a program that previews the link takes nobody's place."""
    store, panel_id = store_of(request), sent_id(request)
    if panel_id and (person := store.find(panel_id, by="panel_id")):
        store.move(person["id"], request.state.session)
    return RedirectResponse(f"/{id_query(request)}", 303)
