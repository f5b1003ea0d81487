"""An address for the current report, since a browser will not follow a link to a file."""

import secrets
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from pipeline.web.links import REPORT_FILE
from warehouse.artifacts import Store
from warehouse.errors import RpgError
from warehouse.home import Home


def serve_report(home: Home, host: str) -> str:
    """Serve it until this process ends, at a path that another site's page cannot guess."""
    path = f"/{secrets.token_urlsafe(12)}/{REPORT_FILE}"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = None
            with suppress(RpgError, OSError):
                if self.path == path and (report := Store(home).current("report")):
                    page = (report.path / REPORT_FILE).read_bytes()
            if page is None:
                self.send_error(HTTPStatus.NOT_FOUND, "There is no report here. Materialise it")
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(page)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer((host, 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{host}:{server.server_port}{path}"
