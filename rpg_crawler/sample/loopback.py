"""An HTTP server on loopback that records its requests and can be told to misbehave."""

import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ssl import SSLContext
from typing import NamedTuple, Self


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: str | bytes = ""
    headers: dict[str, str] = field(default_factory=dict)
    # Seconds to wait before answering.
    stall: float = 0.0
    # Hang up after this many bytes of the body.
    cut_at: int | None = None


NOT_FOUND = Reply(404, "Not Found", {"content-type": "text/plain; charset=utf-8"})


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status, "", {"location": location})


class Seen(NamedTuple):
    path: str
    at: float
    agent: str


@dataclass
class _Fault:
    pattern: re.Pattern[str]
    reply: Reply | Callable[[Reply], Reply]
    times: float


class LoopbackServer:
    """A context manager. Subclasses say what each path holds."""

    def __init__(self, port: int = 0, tls: SSLContext | None = None) -> None:
        self.url = ""
        self.requests: list[Seen] = []
        self._port, self._tls = port, tls
        self._faults: list[_Fault] = []
        self._closing = threading.Event()

    def respond(self, path: str) -> Reply:
        return NOT_FOUND

    def fault(
        self, pattern: str, reply: Reply | Callable[[Reply], Reply], times: float = float("inf")
    ) -> None:
        """Answer paths that match with `reply`, or with what it makes of the true answer."""
        self._faults.append(_Fault(re.compile(pattern), reply, times))

    def heal(self) -> None:
        self._faults.clear()

    def __enter__(self) -> Self:
        self._closing.clear()
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), self._handler())
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def _reply(self, path: str, agent: str) -> Reply:
        self.requests.append(Seen(path, time.monotonic(), agent))
        for fault in self._faults:
            if fault.times > 0 and fault.pattern.search(path):
                fault.times -= 1
                reply = fault.reply(self.respond(path)) if callable(fault.reply) else fault.reply
                self._closing.wait(reply.stall)
                return reply
        return self.respond(path)

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        reply_to = self._reply

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with suppress(ConnectionError):  # A client may be killed at any moment.
                    super().handle()

            def do_GET(self) -> None:
                reply = reply_to(self.path, self.headers.get("User-Agent", ""))
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.send_response(reply.status)
                headers = {"content-type": "text/html; charset=utf-8", **reply.headers}
                for name, value in {**headers, "content-length": str(len(body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body[: reply.cut_at])
                self.close_connection = reply.cut_at is not None

            def log_message(self, format: str, *args: object) -> None:
                pass

        return Handler
