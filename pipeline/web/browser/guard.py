"""Keep other sites' pages from reading the corpus or correcting it."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# A name of another site's choosing could be pointed at this machine.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # Not "no-referrer", under which our own forms would be sent with the origin "null".
    "Referrer-Policy": "same-origin",
    # A forgotten member's posts must not stay in the browser's cache.
    "Cache-Control": "no-store",
}


class SameOrigin:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = (
            _refusal(scope["method"], Headers(scope=scope)) if scope["type"] == "http" else None
        )
        await (refusal or self.app)(scope, receive, send)


def _refusal(method: str, headers: Headers) -> PlainTextResponse | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return PlainTextResponse("Open the browser at 127.0.0.1 or localhost.", 400)
    # A web browser states the origin of every change. A script, which states none, is the user's.
    is_foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    is_foreign |= headers.get("sec-fetch-site", "same-origin") != "same-origin"
    if is_foreign and method not in ("GET", "HEAD"):
        return PlainTextResponse("Corrections are taken only from the browser's own pages.", 403)
    return None
