"""The terminal as a card table: one key at a time in, and the position out."""

import os
import sys
from collections.abc import Iterator

import typer

from golf_env import Game
from golf_env._views.render import printable, table_text

_ESCAPE = "\x1b"
# An arrow or function key is a sequence whose letters are not commands. Windows has the last two.
_SEQUENCE_STARTS = (_ESCAPE, "\x00", "\xe0")
_HOME_AND_CLEAR = "\x1b[H\x1b[2J"


def show_table(game: Game, caption: str) -> None:
    live = sys.stdout.isatty()
    colour = live and not os.environ.get("NO_COLOR")
    text = printable(table_text(game, caption, colour=colour), sys.stdout.encoding)
    print(_HOME_AND_CLEAR * live + text, flush=True)


def keys() -> Iterator[str]:
    """Key presses, or a pipe's characters, until the input ends."""
    if sys.stdin is None:
        return
    try:
        if sys.stdin.isatty():
            while pressed := typer.getchar():
                is_sequence = pressed.startswith(_SEQUENCE_STARTS)
                yield from [_ESCAPE] if is_sequence else pressed.replace(" ", "d")
        else:
            while character := sys.stdin.buffer.read(1).decode("latin-1"):
                if not character.isspace() and character not in ",;":
                    yield character
    except EOFError:
        return
