"""The board's HTTP routes and their handlers."""

import json
import mimetypes
from importlib.resources import files
from pathlib import Path

from attrs import frozen
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
lazy from starlette.requests import Request
lazy from starlette.types import ASGIApp

from camel_kit_board import actions, views
from camel_kit_board.auth import AuthMiddleware
from camel_kit_board.backlog import BacklogCache
from camel_kit_board.cards import CardCache
from camel_kit_board.documents import build_document_tree
from camel_kit_board.evidence import find_evidence_file
from camel_kit_core import api
from camel_kit_core.api import ErrorCode, Refusal, compute_digest, load_run, load_settings, read_run_documents
lazy from camel_kit_core.api import Context
lazy from camel_kit_core.models import Run

STATIC_DIRECTORY = Path(__file__).parent / "static"


@frozen
class RequestHandlers:
    context: Context
    cards: CardCache
    backlog: BacklogCache

    def get_index(self, _: Request) -> Response:
        return FileResponse(STATIC_DIRECTORY / "index.html")

    def get_board(self, request: Request) -> Response:
        runs = self.cards.list_cards()
        backlog = self.backlog.get_backlog({card["issue"] for card in runs})
        return _create_conditional_response(
            request, {"project": self.context.project.name, "runs": runs, "backlog": backlog}
        )

    def get_settings(self, request: Request) -> Response:
        settings = load_settings(self.context.project)
        rows = views.build_setting_rows(settings, self.context)
        return _create_conditional_response(
            request, {"rows": rows, "errors": views.list_setting_errors(settings, self.context)}
        )

    def get_run(self, request: Request) -> Response:
        return _create_conditional_response(request, views.build_run_details(self._load_run(request), self.context))

    def get_diff(self, request: Request) -> Response:
        return _create_conditional_response(request, views.build_file_diffs(self._load_run(request)))

    def get_document(self, request: Request) -> Response:
        markdown = read_run_documents(self._load_run(request)).get(request.path_params["name"], "")
        return _create_conditional_response(request, build_document_tree(markdown))

    def get_evidence_file(self, request: Request) -> Response:
        """Respond with a screenshot as an image, and with any other file as a download."""
        run, relative_path = self._load_run(request), request.path_params["path"]
        if (path := find_evidence_file(run, relative_path)) is None:
            return PlainTextResponse(f"run {run.id} has no screenshot or trace {relative_path!r}", 404)
        if path.suffix == ".png":
            return FileResponse(path, media_type="image/png")
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    def get_layout_script(self, _: Request) -> Response:
        """Respond with the layout of `camel-kit graph`, which the board's diagrams also use."""
        script = files("camel_kit_graph.output").joinpath("static/layout.js").read_text(encoding="utf-8")
        return Response(f"{script}\nexport {{ layOutGraph, NODE_WIDTH }};\n", media_type="text/javascript")

    async def post_action(self, request: Request) -> Response:
        try:
            fields = await request.json()
        except ValueError, RecursionError:
            raise Refusal(ErrorCode.INVALID_INPUT, "the request body must be JSON") from None
        run = await run_in_threadpool(self._load_run, request)
        await run_in_threadpool(actions.execute_action, run, request.path_params["action"], fields)
        return Response(status_code=204)

    def _load_run(self, request: Request) -> Run:
        if (run_id := request.path_params["id"]) not in api.list_run_ids(self.context.project):
            raise Refusal(ErrorCode.NO_SUCH_RUN, f"the project has no run {run_id!r}")
        return load_run(self.context.project, run_id)


def create_app(context: Context, port: int, token: str) -> ASGIApp:
    """Return the board's application for `context`. It accepts only requests to `port` that carry `token`."""
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
    handlers = RequestHandlers(context, CardCache(context), BacklogCache(context))
    routes = [
        Route("/", handlers.get_index),
        Route("/api/board", handlers.get_board),
        Route("/api/settings", handlers.get_settings),
        Route("/api/runs/{id}", handlers.get_run),
        Route("/api/runs/{id}/diff", handlers.get_diff),
        Route("/api/runs/{id}/documents/{name}", handlers.get_document),
        Route("/api/runs/{id}/files/{path:path}", handlers.get_evidence_file),
        Route("/api/runs/{id}/{action}", handlers.post_action, methods=["POST"]),
        Route("/static/layout.js", handlers.get_layout_script),
        Mount("/static", StaticFiles(directory=STATIC_DIRECTORY)),
    ]
    return AuthMiddleware(Starlette(routes=routes, exception_handlers={Refusal: _create_error_response}), port, token)


def _create_conditional_response(request: Request, content: object) -> Response:
    """Return `content` as JSON with an ETag, or status 304 if `request` already has that ETag."""
    body = json.dumps(content, separators=(",", ":"))
    etag = f'"{compute_digest(body)[:20]}"'
    if request.headers.get("if-none-match") == etag:
        return Response(status_code=304)
    return Response(body, media_type="application/json", headers={"ETag": etag})


def _create_error_response(_: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    return PlainTextResponse(error.message, {"no-such-run": 404, "invalid-input": 400}.get(error.code, 409))
