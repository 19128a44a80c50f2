"""A saved model over HTTP: `/predict` for rows, and `/recommend` for a user."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, FiniteFloat, StrictBool, StringConstraints
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ctr_helpers.errors import InputError
from ctr_helpers.predictor import Predictor
from ctr_helpers.rerank.results import Recommendation

if TYPE_CHECKING:
    from ctr_helpers.rerank.recommender import Recommender

MOST_BYTES, MOST_ROWS, MOST_COLUMNS, MOST_ITEMS, MOST_CHARACTERS = 2_000_000, 1000, 500, 200, 5000
LOOPBACK = ("127.0.0.1", "localhost", "::1")
FEW_ROWS = 16  # are scored at once: handing them to a thread would cost more than they do

Text = Annotated[str, StringConstraints(max_length=MOST_CHARACTERS, strict=True)]
Whole = Annotated[int, Field(strict=True, gt=-(10**30), lt=10**30)]
Value = Text | StrictBool | Whole | Annotated[FiniteFloat, Field(strict=True)]
Cell = Value | Annotated[list[Value], Field(max_length=MOST_ITEMS)] | None
Row = Annotated[dict[Annotated[str, StringConstraints(max_length=200)], Cell], Field(max_length=MOST_COLUMNS)]
Message = MutableMapping[str, Any]


class Rows(BaseModel, extra="forbid"):
    rows: Annotated[list[Row], Field(max_length=MOST_ROWS, fail_fast=True)]


class Scores(BaseModel):
    p_click: list[float]


class Visit(BaseModel, extra="forbid"):
    user: Row
    context: Row = {}


class SizeLimit:
    """Refuses a long body as it arrives, whatever length it declares."""

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app

    async def __call__(self, scope: Message, receive: Callable[[], Awaitable[Message]], send: Any) -> None:
        size = 0

        async def counted() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MOST_BYTES:
                raise HTTPException(413, f"A request may hold {MOST_BYTES:,} bytes. Send fewer rows.")
            return message

        await self.app(scope, counted, send)


def make_api(model: Predictor, recommender: "Recommender | None" = None, host: str = LOOPBACK[0]) -> FastAPI:
    limits = (
        f"A request may hold {MOST_BYTES:,} bytes and {MOST_ROWS:,} rows, each of {MOST_COLUMNS} columns."
        f" A cell is a number, a truth value, null, a text of up to {MOST_CHARACTERS:,} characters,"
        f" or a list of up to {MOST_ITEMS} values."
    )
    app = FastAPI(title="ctr-study", summary="Click probabilities from a saved model.", description=limits)
    app.add_middleware(SizeLimit)
    if host in LOOPBACK:  # or a web page could reach it under a name of its own
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, "[::1]"])

    @app.exception_handler(InputError)
    async def bad_input(request: Request, error: InputError) -> JSONResponse:
        return _refusal(str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_form(request: Request, error: RequestValidationError) -> JSONResponse:
        """The first fault alone, without the input, which may be large or not JSON."""
        first = error.errors()[0]
        place = first["loc"][1:4] if first["loc"][1:2] == ("rows",) else first["loc"][1:3]
        is_cell = len(first["loc"]) > len(place) + 1
        reason = f"not a valid cell. {limits}" if is_cell else first["msg"]
        return _refusal(f"{'.'.join(map(str, place)) or 'the body'}: {reason}")

    needed = ", ".join(f"`{name}`" for name in model.columns if name not in model.history_columns)

    @app.post("/predict", description=f"Each row needs {needed}. Cells may be null; other keys are ignored.")
    async def predict(body: Rows) -> Scores:
        if len(body.rows) <= FEW_ROWS and not model.texts:
            return Scores(p_click=model.predict(body.rows).tolist())
        return Scores(p_click=(await run_in_threadpool(model.predict, body.rows)).tolist())

    @app.post("/recommend")
    def recommend(body: Visit) -> Recommendation:
        """The best ads for one user, as a line of `ctr-study recommend`."""
        if recommender is None:
            raise HTTPException(404, "This server has no ads to recommend. Start it with --ads CSV.")
        return recommender.recommend(body.user, body.context)

    model.predict(model.sample)  # so that the first request finds the common values remembered
    return app


def _refusal(reason: str) -> JSONResponse:
    return JSONResponse({"detail": reason.encode(errors="replace").decode()}, 422)
