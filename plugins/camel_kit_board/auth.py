"""Restricts the board to requests that have its token, its host name and its origin."""

import secrets

from attrs import frozen
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
lazy from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 64 * 1024
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@frozen
class AuthMiddleware:
    """Rejects invalid requests to `app`, and adds SECURITY_HEADERS to every response."""

    app: ASGIApp
    port: int
    token: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        await (self._validate_request(Request(scope)) or self.app)(scope, receive, send_with_headers)

    def _validate_request(self, request: Request) -> PlainTextResponse | None:
        """Return an error response if `request` has a wrong host, origin, token or length, else None."""
        host, is_read_only = request.headers.get("host", ""), request.method in {"GET", "HEAD"}
        # Any other host name that resolves to this machine indicates DNS rebinding.
        if host not in {f"127.0.0.1:{self.port}", f"localhost:{self.port}"}:
            return PlainTextResponse(f"The Host header must be 127.0.0.1:{self.port} or localhost:{self.port}.", 403)
        if request.headers.get("origin", f"http://{host}" if is_read_only else "") != f"http://{host}":
            return PlainTextResponse(f"The Origin header must be http://{host}.", 403)
        if is_read_only and request.scope["path"].startswith("/static/"):
            return None
        # The token is not a cookie, because browsers send cookies to every port of a host.
        token = request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get(
            "token", ""
        )
        if not secrets.compare_digest(token.encode(), self.token.encode()):
            return PlainTextResponse("Open the address that `camel-kit board` printed, with its token.", 401)
        content_length = request.headers.get("content-length", "")
        if not is_read_only and not (content_length.isdigit() and int(content_length) <= MAX_REQUEST_BYTES):
            return PlainTextResponse(f"Content-Length is required, and must be at most {MAX_REQUEST_BYTES}.", 413)
        return None
