"""The site's routes, and the server that runs them."""

import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from shlex import quote
from threading import Thread
from typing import Any
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from pipeline.sample_home import MARKER
from pipeline.web.browser import character, games, interest, network, reading
from pipeline.web.browser.game import OpenGame
from pipeline.web.browser.guard import HEADERS, SameOrigin
from pipeline.web.browser.library import Library, NoReleaseError, NotFoundError
from pipeline.web.browser.paging import choice
from pipeline.web.links import DEFAULT_ORIGIN, LOOPBACK, REPORT_FILE, Links
from pipeline.web.templating import render, templates
from warehouse.diagnosis import explained
from warehouse.errors import InputError, RpgError
from warehouse.home import Home

MAX_FORM_BYTES = 10_000

View = Callable[[Request, Library], Response]


def create_app(home: Home) -> Starlette:
    app = Starlette(
        routes=[
            Route("/", _with_library(_games)),
            Route("/games/{story_id:path}", _with_library(_game)),
            Route("/characters/{character_id:path}", _with_library(_character)),
            Route("/characters/{character_id:path}", _correct, methods=["POST"]),
            Route("/search", _with_library(_search)),
            Route("/report", _with_library(_report)),
        ],
        middleware=[Middleware(SameOrigin)],
        exception_handlers={RpgError: _problem, HTTPException: _problem},
    )
    app.state.home = home
    return app


def serve(home: Home, port: int, host: str = LOOPBACK) -> None:
    """Answer until Ctrl-C. Port 0 is any free one."""
    import uvicorn

    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port."
        ) from None
    Thread(target=_warm_up, args=(home,), daemon=True).start()
    url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    print(f"Browsing {home.root}; Ctrl-C stops it. Open\n{url}", file=sys.stderr, flush=True)
    config = uvicorn.Config(create_app(home), log_level="warning", ws="none", proxy_headers=False)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def _warm_up(home: Home) -> None:
    """Do a first game's work while the user reads the list. Its request reports any fault."""
    with suppress(RpgError), explained(home):
        library = Library.open(home)
        derived = (source.tables for source in (library.scores, library.events) if source)
        for tables in (library.tables, *derived):
            _ = tables.file_names
    for name in templates().list_templates(filter_func=lambda name: "report/" not in name):
        templates().get_template(name)


def _with_library(view: View) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        with explained(home := request.app.state.home):
            return view(request, Library.open(home))

    return endpoint


def _page(
    request: Request, name: str, library: Library | None, status: int = 200, **values: Any
) -> Response:
    home = request.app.state.home
    text = render(
        f"browser/{name}.html",
        library=library,
        pending=library.pending if library else None,
        links=Links(),
        query=dict(request.query_params),
        home_flag=f" --home {quote(str(home.root))}",
        is_sample=(home.root / MARKER).exists(),
        **values,
    )
    return HTMLResponse(text, status, HEADERS)


def _games(request: Request, library: Library) -> Response:
    return _page(request, "games", library, **games.games_page(library, request.query_params))


def _search(request: Request, library: Library) -> Response:
    return _page(request, "search", library, **games.search_page(library, request.query_params))


def _game(request: Request, library: Library) -> Response:
    game, query = OpenGame(library, request.path_params["story_id"]), request.query_params
    common: dict[str, Any] = {
        "game": game,
        "story": game.story,
        "curve": interest.interest_curve(game),
    }
    tab = choice(query, "tab", (*reading.TABS, "cast", "interest"))
    if tab == "cast":
        return _page(request, "cast", library, **common, **network.cast_page(game))
    if tab == "interest":
        return _page(request, "interest", library, **common, **interest.interest_page(game))
    return _page(request, "reading", library, **common, **reading.reading_page(game, tab, query))


def _character(request: Request, library: Library, refused: str | None = None) -> Response:
    character_id = request.path_params["character_id"]
    game = character.game_of(library, character_id)
    values = character.character_page(game, character_id, request.query_params)
    status = 400 if refused else 200
    return _page(request, "character", library, status, game=game, refused=refused, **values)


async def _correct(request: Request) -> Response:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            raise HTTPException(413, "That is too long for a correction.")
    form = dict(parse_qsl(body.decode(errors="replace"), keep_blank_values=True))
    character_id = request.path_params["character_id"]

    def store(request: Request, library: Library) -> Response:
        try:
            character.apply_form(library, character_id, form)
        except InputError as error:
            return _character(request, library, str(error))
        except OSError as error:
            return _character(request, library, f"The correction cannot be stored: {error}.")
        return RedirectResponse(Links().character(character_id), 303, HEADERS)

    return await run_in_threadpool(_with_library(store), request)


def _report(request: Request, library: Library) -> Response:
    if report := library.report:
        # Quotation marks in users' text are escaped, so only the page's own links match.
        page = (report.path / REPORT_FILE).read_text(encoding="utf-8")
        return HTMLResponse(page.replace(f'href="{DEFAULT_ORIGIN}/', 'href="/'), headers=HEADERS)
    message = "There is no report on the current release, models and scores."
    return _page(request, "problem", library, title="Report", message=message, command="report")


def _problem(request: Request, error: Exception) -> Response:
    title, message, status, command = "This page cannot be shown", str(error), 500, None
    if isinstance(error, NoReleaseError):
        title, status, command = "Nothing to read yet", 200, "build"
    elif isinstance(error, NotFoundError):
        title, status = "Not found", 404
    elif isinstance(error, HTTPException):
        title, message, status = error.detail, "", error.status_code
    return _page(request, "problem", None, status, title=title, message=message, command=command)
