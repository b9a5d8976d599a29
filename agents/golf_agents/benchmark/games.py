"""Which game a call plays: the rules and the size that it names, or else that its inputs know."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from golf_agents.policies.protocol import TrainedFor
from golf_agents.policies.specs import PolicySpec, RulesWarning
from golf_env.boards import as_board
from golf_env.cards import Board
from golf_env.game import Game
from golf_env.rules import check_rules
from golf_env.sizes import FULL, SIZES, Size, SizeLike, as_size
from golf_env.starts import Start, size_of

Known = tuple[str, TrainedFor]  # an input in words, and what it knows of its game

_FRESH_SHAPES = {((size.depth,) * size.columns, size.stock): size for size in SIZES.values()}


def settle(
    rules: str | None, size: SizeLike | None, known: Sequence[Known], *, assume: bool = True
) -> tuple[str, Size]:
    """What nobody knows is `strict` and `full` or, without `assume`, a `TypeError`."""
    if rules is None:
        rules = _agreed("rules", {game.rules: name for name, game in known})
    if size is None:
        size = _agreed("size", {game.size: name for name, game in known})
    if not assume and (rules is None or size is None):
        raise TypeError(
            'a callable does not tell which game it plays: pass both, as in rules="strict", '
            'size="small"'
        )
    return check_rules("strict" if rules is None else rules), as_size(
        FULL if size is None else size
    )


def _agreed(what: str, names: dict[Any, str]) -> Any:
    names.pop(None, None)
    if len(names) > 1:
        both = ", and ".join(f"{name} has {what} {value}" for value, name in names.items())
        raise ValueError(f"{both}: choose with --{what}, or measure each by itself")
    return next(iter(names), None)


def known_by(positions: Any) -> Iterator[Known]:
    """What the `Game`s and fresh boards among a user's deals know. Numbers know nothing."""
    if isinstance(positions, Board | Game):
        positions = [positions]
    if isinstance(positions, list | tuple):
        for number, each in enumerate(positions, start=1):
            if isinstance(each, Board | Game | str | bytes | os.PathLike):
                board = each if isinstance(each, Board) else as_board(each)
                yield f"board {number}", TrainedFor(None, dealt_size(board))
            if isinstance(each, Game):
                yield "a Game", TrainedFor(each.rules)


def dealt_size(start: Start) -> Size | None:
    """A deal's size, or the named size whose untouched shape a board has."""
    if not isinstance(start, Board):
        return size_of(start)
    return _FRESH_SHAPES.get((tuple(map(len, filter(None, start.columns))), len(start.stock)))


def fits(start: Start, size: Size) -> bool:
    return size.allows(start) if isinstance(start, Board) else size_of(start) == size


def trained_on(spec: PolicySpec, starts: Iterable[Start]) -> str:
    """An agent's game in words, if it is not that of these starts.

    The shipped agents play every size well.
    """
    rules, size = spec.own_rules, spec.trained_for.size
    sizes = spec.folder.config().sizes if spec.folder and size else [size] if size else []
    misfits = (start for start in starts if not any(fits(start, each) for each in sizes))
    if rules == spec.rules and (not sizes or next(misfits, None) is None):
        return ""
    return _in_words(rules, sizes)


def other_game(spec: PolicySpec, starts: Iterable[Start]) -> str:
    """The game of the agent's learning curve, in words, if it is not that of these starts."""
    if not spec.folder:
        return ""
    config = spec.folder.config()
    size, *others = config.sizes
    if config.rules == spec.rules and not others and all(fits(start, size) for start in starts):
        return ""
    return _in_words(config.rules, config.sizes)


def warn_of_other_game(spec: PolicySpec, starts: Iterable[Start]) -> None:
    """For a call that gives no table to say it in."""
    if game := trained_on(spec, starts):
        message = f"{spec.name} was trained on {game}, and is asked to play another game"
        warnings.warn(message, RulesWarning, stacklevel=3)


def _in_words(rules: str, sizes: Sequence[Size]) -> str:
    return f"{rules} rules" + f", size {' and '.join(map(str, sizes))}" * bool(sizes)
