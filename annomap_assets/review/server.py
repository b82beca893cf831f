"""The review page's routes. It has no login, so it answers only its own page, on loopback."""

import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from annomap_assets.errors import AnnomapError
from annomap_assets.review.desk import Desk

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _Decision(BaseModel):
    item: str
    question: int
    answer: str
    reviewer: str = Field(max_length=200)
    cause: str = Field(default="", max_length=200)
    note: str = Field(default="", max_length=10_000)
    blind: bool = False


class _Download(BaseModel):
    format: Literal["csv", "xlsx", "parquet", "jsonl", "conll", "md"]


def application(
    open_desk: Callable[[], Desk], finish: Callable[[str], tuple[str, bytes]], port: int, reviewer: str
) -> Starlette:
    """`finish` brings the tables up to date, and gives the name and the content of the dataset in a format."""
    desk, turn, finishing = open_desk(), threading.Lock(), threading.Lock()
    hosts = {f"{name}{f':{port}' * (port != 80)}" for name in ("127.0.0.1", "localhost")}

    def outline(_: Request, __: bytes) -> object:
        with turn:
            return desk.outline() | {"reviewer": reviewer}

    def view(request: Request, _: bytes) -> object:
        with turn:
            return desk.view(request.query_params)

    def decided(_: Request, __: bytes) -> object:
        with turn:
            return desk.decided()

    def decide(_: Request, body: bytes) -> object:
        given = _Decision.model_validate_json(body)
        remarks = {"cause": given.cause.strip(), "note": given.note.strip(), "blind": given.blind}
        with turn:
            return desk.decide(given.item, given.question, given.answer, given.reviewer, remarks)

    def download(_: Request, body: bytes) -> Response:
        nonlocal desk
        with finishing:
            name, content = finish(_Download.model_validate_json(body).format)
            fresh = open_desk()
        with turn:
            desk = fresh
        return Response(content, media_type="application/octet-stream", headers={"X-File-Name": quote(name)})

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        """Another site can neither read nor write, even under a name of its own that points here."""
        host, origin = request.headers.get("host"), request.headers.get("origin")
        is_own = origin == f"http://{host}" or (origin is None and request.method == "GET")
        if request.url.path.startswith("/api/"):
            is_own &= request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if host not in hosts or not is_own:
            return JSONResponse({"error": f"Open http://127.0.0.1:{port} to review."}, 403)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    routes = [
        *(Route(f"/api/{each.__name__}", _endpoint(each)) for each in (outline, view, decided)),
        *(Route(f"/api/{each.__name__}", _endpoint(each), methods=["POST"]) for each in (decide, download)),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, guard)])


def _endpoint(work: Callable[[Request, bytes], object]) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        try:
            result = await run_in_threadpool(work, request, await request.body())
        except ValidationError as error:
            fault = error.errors()[0]
            return JSONResponse({"error": f"{' '.join(map(str, fault['loc']))}: {fault['msg']}."}, 400)
        except (AnnomapError, OSError) as error:
            return JSONResponse({"error": str(error)}, 409)
        return result if isinstance(result, Response) else JSONResponse(result)

    return respond
