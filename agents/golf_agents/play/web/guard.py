"""Only the table's own page, in a browser on this machine, may use the server."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Another site can point its own name at 127.0.0.1, and that name is then the Host. The port is
# free, since SSH may forward it under another number.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = _objection(scope["method"], scope["path"], Headers(scope=scope))
        app = PlainTextResponse(*objection) if objection else self._app
        await app(scope, receive, send_with_headers)


def _objection(method: str, path: str, headers: Headers) -> tuple[str, int] | None:
    host = headers.get("host", "")
    if not _LOCAL_HOST.fullmatch(host):
        return "This server answers only as 127.0.0.1 or localhost.", 403
    follows_a_link = (method, path, headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    is_own = headers.get("sec-fetch-site", "none") in ("none", "same-origin") or follows_a_link
    if not is_own or headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server takes no requests from other sites.", 403
    # No browser lets another site send JSON without asking first, whatever headers it leaves out.
    if method == "POST" and headers.get("content-type", "").split(";")[0] != "application/json":
        return "The body must be JSON.", 415
    return None
