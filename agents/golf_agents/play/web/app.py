"""The server's routes. Each is quick, or waits for a policy without holding up the others."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from golf_agents.display.tables import printable
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.play import MOST_HOLES, remarks
from golf_agents.play.web import forms, views
from golf_agents.play.web.guard import Guard
from golf_agents.play.web.lobby import Gone, Lobby, Overtaken
from golf_agents.play.web.table import Refused, Table
from golf_agents.report.templates import BOARD_FOLDER, render
from golf_env.board_text import MAX_BOARD_BYTES
from golf_env.course import HOLES
from golf_env.rules import RULES, ends_in_words
from golf_env.sizes import SIZES

MOST_BODY_BYTES = 2 * MAX_BOARD_BYTES  # JSON writes some characters as two

_PAGE_FOLDER = Path(__file__).parent / "page"
_POLL_SECONDS = 0.05
_STATUSES = {Gone: 404, Overtaken: 409}


def make_app(lobby: Lobby, *, review: bool) -> ASGIApp:
    """With `review`, each hand opens as a review when it ends."""
    page = render(
        _PAGE_FOLDER / "index.html",
        labels=lobby.players.labels,
        rule_sets={rules: ends_in_words(rules) for rules in RULES},
        sizes=SIZES,
        course=HOLES,
        most_holes=MOST_HOLES,
        goal=remarks.GOAL,
        value_name=FEWEST_STROKES.value_name,
        review=review,
    )
    turns = Table.undo, Table.advance, Table.hint, Table.think, Table.step
    commands = {turn.__name__: _turn(turn, forms.Turn) for turn in turns}
    commands["move"] = _turn(Table.move, forms.Move)
    commands |= {"settings": _settings, "retry": _retry, "delete": _delete}
    app = Starlette(
        routes=[
            Route("/", HTMLResponse(page)),
            Mount("/page", StaticFiles(directory=_PAGE_FOLDER)),
            Mount("/board", StaticFiles(directory=BOARD_FOLDER)),
            Route("/rounds", _played),
            Route("/rounds", _open, methods=["POST"]),
            Route("/rounds/{id}", _look),
            Route("/rounds/{id}/review", _review),
            Route("/rounds/{id}/records", _records),
            *(
                Route("/rounds/{id}/" + name, command, methods=["POST"])
                for name, command in commands.items()
            ),
        ],
        exception_handlers={Refused: _refusal, ValueError: _mistake, ClientDisconnect: _mistake},
        max_body_size=MOST_BODY_BYTES,
    )
    app.state.lobby = lobby
    return Guard(app)


async def _played(request: Request) -> Response:
    return JSONResponse(request.app.state.lobby.played())


async def _open(request: Request) -> Response:
    lobby, form = request.app.state.lobby, forms.NewRound.model_validate_json(await request.body())
    return _shown(request, lobby.open(form.setup(lobby.usual)))


async def _look(request: Request) -> Response:
    while True:
        with contextlib.suppress(Overtaken):
            return _shown(request, _table(request))


async def _review(request: Request) -> Response:
    form = forms.Review.model_validate(dict(request.query_params))
    line = [*map(int, form.line)]
    return JSONResponse(views.review_view(_table(request), form.hole, form.by == "opponent", line))


async def _records(request: Request) -> Response:
    whose = forms.Whose.model_validate(dict(request.query_params)).by
    while whose == "opponent" and _table(request).awaited_holes():
        await asyncio.sleep(_POLL_SECONDS)
    return Response(
        views.records_text(_table(request), whose == "opponent"),
        media_type="application/jsonl",
        headers={"Content-Disposition": f'attachment; filename="golf-{whose}.jsonl"'},
    )


def _turn(
    command: Callable[..., Awaitable[object]], kind: type[forms.Turn]
) -> Callable[[Request], Awaitable[Response]]:
    """The route of a command that holds only for the position which the page has on show."""

    async def route(request: Request) -> Response:
        form, table = kind.model_validate_json(await request.body()), _table(request)
        if form.revision != table.revision:
            raise Overtaken
        await command(table, **form.model_dump(exclude={"revision"}))
        return _shown(request, table)

    return route


async def _settings(request: Request) -> Response:
    form, table = forms.Settings.model_validate_json(await request.body()), _table(request)
    table.seat(form.opponent or table.opponent, form.adviser or table.adviser)
    if form.values is not None:
        table.shows_values = form.values
    return _shown(request, table)


async def _retry(request: Request) -> Response:
    (table := _table(request)).try_again()
    return _shown(request, table)


async def _delete(request: Request) -> Response:
    request.app.state.lobby.delete(request.path_params["id"])
    return JSONResponse({})


def _table(request: Request) -> Table:
    return request.app.state.lobby.find(request.path_params["id"])


def _shown(request: Request, table: Table) -> Response:
    """The round is on disk before the page is told of it."""
    view = views.round_view(table) | {"unkept": ""}
    try:
        request.app.state.lobby.keep(table)
    except OSError as error:  # the game can go on, and the next request tries again
        view["unkept"] = printable(f"This round is not being kept: {error}")
    return JSONResponse(view)


async def _refusal(_: Request, refused: Exception) -> Response:
    return JSONResponse({"refused": str(refused).encode(errors="replace").decode()})


async def _mistake(_: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return PlainTextResponse(": ".join(map(str, [*first["loc"], first["msg"]]))[:200], 400)
    return PlainTextResponse(printable(str(error)), _STATUSES.get(type(error), 400))
