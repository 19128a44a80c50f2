"""What every request passes through: a rate limit, a session cookie and strict headers."""

import hashlib
import re
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable
from time import monotonic

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.datastructures import FormData

COOKIE = "study"
MAX_BODY_BYTES = 64_000
# A lecture hall may share one address, so an address is allowed far more than a browser.
PER_MINUTE = {"browser": 120, "address": 6000, "enrolments": 300}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",  # so that going back asks the server where the participant is
}


class Guard:
    def __init__(self) -> None:
        self._minute, self._counts = 0, Counter[tuple[str, int]]()

    def _over(self, kind: str, who: str) -> bool:
        """Count in memory, by hash, for the current minute alone."""
        if (minute := int(monotonic() // 60)) != self._minute:
            self._minute, self._counts = minute, Counter()
        self._counts[kind, hash(who)] += 1
        return self._counts[kind, hash(who)] > PER_MINUTE[kind]

    async def __call__(self, request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        address, path = request.client.host if request.client else "", request.scope["path"]
        sent = request.cookies.get(COOKIE, "")
        cookie = sent if re.fullmatch(r"[0-9a-f]{64}", sent) else secrets.token_hex(32)
        # Neither value gives away the cookie, so a copy of the database opens nobody's session.
        request.state.session = hashlib.sha256(f"session {cookie}".encode()).hexdigest()
        request.state.csrf = hashlib.sha256(f"form {cookie}".encode()).hexdigest()
        request.state.forget = False  # a page sets this to make the browser a stranger again
        is_page = not path.startswith("/static/")
        if (
            (is_page and cookie == sent and self._over("browser", cookie))
            or self._over("address", address)
            or (request.method == "POST" and path == "/" and self._over("enrolments", address))
        ):
            text = "Too many requests. Wait a minute, then reload this page. Your place is kept."
            return PlainTextResponse(text, 429, HEADERS | {"Retry-After": "60"})
        response = await proceed(request)
        response.headers.update(HEADERS if is_page else HEADERS | {"Cache-Control": "max-age=600"})
        # A cross-site post comes without the cookie; answering it with a new one would end a session.
        secure = request.url.scheme == "https"
        if request.state.forget:
            response.delete_cookie(COOKIE, httponly=True, samesite="lax", secure=secure)
        elif cookie != sent and is_page and request.method == "GET" and response.status_code == 200:
            response.set_cookie(COOKIE, cookie, 90 * 86_400, httponly=True, samesite="lax", secure=secure)
        return response


async def checked_form(request: Request) -> FormData:
    """The posted form, if it came from one of our own pages in this browser."""
    origin = request.headers.get("origin")
    same_host = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if request.headers.get("sec-fetch-site", "same-origin" if same_host else "") != "same-origin":
        raise HTTPException(403, "This form was sent from another site.")
    form = await request.form(max_files=0)
    if not secrets.compare_digest(str(form.get("csrf")).encode(), request.state.csrf.encode()):
        raise HTTPException(403, "This form has expired, or your browser blocks the study's one cookie.")
    return form
