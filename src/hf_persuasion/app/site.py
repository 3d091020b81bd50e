"""The page and its routes, in front of Gradio's."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from gradio.route_utils import get_root_url
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..analysis.suggestions.elements import BLANK
from ..data.formats import FORMATS
from . import draft, own_models, runs, settings, table, versions
from .endpoint import GIVES, parameters
from .problems import explain
from .rendering import render
from .uploads import ExpiredError
from .workshop import Allowed, Shop, Workshop

_MOST_JSON_BYTES = 2_000_000
_HEADERS = {
    # Nothing on the page can load from, or send to, another address.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Front:
    """Sends the page's calls to `site`, and leaves Gradio the rest: the API and any login."""

    def __init__(self, gradio: Any, site: FastAPI) -> None:
        self.gradio, self.site = gradio, site
        self.limited = RequestBodyLimitMiddleware(site, _MOST_JSON_BYTES)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        app = self.gradio
        if scope["type"] == "http" and await _is_ours(Request(scope)):
            # A file has a limit of its own.
            app = self.site if scope["path"].endswith("/app/uploads") else self.limited
        await app(scope, receive, send)


async def _is_ours(request: Request) -> bool:
    path, gradio = request.scope["path"].removeprefix(request.scope.get("root_path", "")), request.app
    if not (path in ("", "/") or path.startswith("/app/")):
        return False
    if not (gradio.auth or gradio.auth_dependency):
        return True
    request.scope["login"] = await gradio.get_current_user(request)
    return request.scope["login"] is not None


def build_site(workshop: Workshop) -> FastAPI:
    site = FastAPI(openapi_url=None)
    site.state.workshop = workshop
    site.api_route("/", methods=["GET", "HEAD"])(_page)
    for screen in (settings, draft, versions, table, runs, own_models):
        site.include_router(screen.routes, prefix="/app")
    # Windows may call a script plain text, and a browser would then refuse it.
    mimetypes.add_type("text/javascript", ".js")
    site.mount("/app/static", StaticFiles(directory=Path(__file__).with_name("static")))
    site.middleware("http")(_with_headers)
    for kind in (ValueError, OSError):
        site.add_exception_handler(kind, lambda _, error: JSONResponse(explain(error), 400))
    site.add_exception_handler(ExpiredError, lambda *_: _refusal("The server no longer has this. Run it again.", 410))
    return site


def _page(request: Request, shop: Shop, limits: Allowed) -> HTMLResponse:
    offered = list(shop.shelf.offered)
    api = {"takes": parameters(shop.shelf), "gives": GIVES, "address": get_root_url(request, "/", None)}
    examples = {name: example for name, example in draft.EXAMPLES.items() if example[1] in offered}
    drafting = {"examples": examples, "blank": BLANK.pattern}
    return HTMLResponse(render("page.html", limits=limits, formats=FORMATS, settings=offered, **api, **drafting))


async def _with_headers(request: Request, answer: Any) -> Response:
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response


def _refusal(message: str, status: int) -> Response:
    return JSONResponse({"message": message, "field": None}, status)
