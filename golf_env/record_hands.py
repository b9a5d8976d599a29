"""`RecordHands`: the hands of any loop, as records that can be benchmarked and reviewed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv

from golf_env.boards import is_listing
from golf_env.cards import Board, without_suits
from golf_env.env import Info
from golf_env.game import Game
from golf_env.records import (
    LONGEST_RECORD,
    Fallback,
    Forced,
    Lapses,
    Record,
    append_records,
    this_launch,
    untorn,
)
from golf_env.settings import Settings
from golf_env.starts import Start, board_of, sized
from golf_env.wrappers import GolfVectorWrapper

_OUT_OF_STEP = (
    "RecordHands did not see the actions that were played: "
    "apply it before any wrapper that changes or repeats them"
)


class RecordHands(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Append a record to `path` for each hand, with a count of its illegal and fallback moves.

    It wraps a single environment, a course or a vector. A hand that is truncated, terminated by an
    illegal action, or given up by a reset is marked as unfinished, and scores as it stands.

    A hand that the end of your loop merely cuts off has no record. That is one without a step, one
    that an autoreset dealt before you reset everything, and one that is in play at `close()`,
    unless a reset option chose its start.

    Args:
        env: what to record.
        path: a `.jsonl` file. It may hold records already, and nothing else.
        policy: a name for the records, so that several agents can share the file.
        launch: each run of a script, with its worker processes, counts as a policy of its own.
            Runs that give the same name here count as one, as the jobs of an array should.
    """

    def __new__(cls, env: Any = None, *args: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _RecordVector(env, _File(*args, **keywords))
        return super().__new__(cls)

    def __init__(
        self,
        env: Any,
        path: str | os.PathLike[str],
        policy: str | None = None,
        launch: str | None = None,
    ) -> None:
        RecordConstructorArgs.__init__(self, path=path, policy=policy, launch=launch)
        if not isinstance(env, gymnasium.Env):
            raise TypeError(
                f"RecordHands wraps a Gymnasium environment or vector, not {env!r:.60}. For SB3, "
                "wrap each single environment"
            )
        super().__init__(env)
        self._settings: Settings = env.get_wrapper_attr("settings")
        self._file = _File(path, policy, launch)
        self._hand: _Hand | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._first_deal, self._ended = options.get("deal") if options else None, False
        left = self._hand
        self._begin(info, _Origin.of_reset(options))
        self._file.append([left] if left and left.origin >= _Origin.RESET else [])
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        hand, was_reset, self._ended = self._hand, self._ended, terminated or truncated
        if was_reset:  # only a wrapper that resets by itself lets a step follow the end
            self._begin(info, _Origin.AUTORESET)
        elif hand and (hand.take(action, info) or self._ended):
            self._hand = None
            if not self._ended:  # a course has gone on to its next hole
                self._begin(info, hand.origin)
            self._file.append([hand])
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        left, self._hand = self._hand, None
        super().close()
        self._file.append([left] if left and left.origin is _Origin.CHOSEN else [])

    def _begin(self, info: Info, origin: "_Origin") -> None:
        # `TextInterface` may have drawn already.
        board = self.env.get_wrapper_attr("dealt" if "forced" in info else "game").board()
        self._hand = _Hand(board, self._settings, self._first_deal, info, origin)


class _RecordVector(GolfVectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], file: "_File") -> None:
        super().__init__(env)
        self._base = cast(Any, env.unwrapped)
        self._settings: Sequence[Settings] = self._base.call("settings")
        self._file = file
        self._hands: dict[int, _Hand] = {}
        self._first_deals: dict[int, Any] = {}
        self._ended = np.zeros(env.num_envs, bool)  # those that the next step will deal anew

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Info]:
        given = dict(options) if isinstance(options, Mapping) else {}  # Gymnasium edits the dict
        observations, infos = self.env.reset(seed=seed, options=options)
        chosen, deal = given.get("reset_mask", np.ones(self.num_envs, bool)), given.get("deal")
        for row in (rows := np.flatnonzero(chosen).tolist()):
            self._first_deals[row] = deal[row] if deal is not None and is_listing(deal) else deal
        self._ended &= ~chosen
        left = [self._hands[row] for row in rows if row in self._hands]
        self._begin(dict.fromkeys(rows, _Origin.of_reset(given)), infos)
        given_up = "reset_mask" in given
        self._file.append(hand for hand in left if given_up or hand.origin >= _Origin.RESET)
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        done, ended = terminated | truncated, {}
        moves = np.asarray(actions, object).tolist()  # they may be long texts
        same_step = self.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP
        for row, hand in sorted(self._hands.items()):
            info = _row_of(infos["final_info"] if same_step and done[row] else infos, row)
            if not self._ended[row] and (hand.take(moves[row], info) or done[row]):
                ended[row] = self._hands.pop(row)
        dealt = np.flatnonzero(done if same_step else self._ended).tolist()
        next_holes = {row: hand.origin for row, hand in ended.items() if not done[row]}
        self._begin(dict.fromkeys(dealt, _Origin.AUTORESET) | next_holes, infos)
        self._ended = done & (not same_step)
        self._file.append(ended.values())
        return observations, rewards, terminated, truncated, infos

    def close(self, **keywords: Any) -> None:
        left, self._hands = self._hands, {}
        super().close(**keywords)
        self._file.append(hand for _, hand in sorted(left.items()) if hand.origin is _Origin.CHOSEN)

    def _begin(self, origins: Mapping[int, "_Origin"], infos: Info) -> None:
        if not (rows := list(origins)):
            return
        if hasattr(self._base, "boards"):
            boards = self._base.boards(rows)
        else:
            games = self._base.call("dealt" if "forced" in infos else "game")
            boards = [games[row].board() for row in rows]
        for row, board in zip(rows, boards, strict=True):
            info, first_deal = _row_of(infos, row), self._first_deals[row]
            self._hands[row] = _Hand(board, self._settings[row], first_deal, info, origins[row])


def _row_of(infos: Info, row: int) -> Info:
    keys = "illegal", "strokes", "stock_left", "hole", "start_index", "action", "fallback", "forced"
    return {key: infos[key][row] for key in keys if key in infos}


class _Origin(IntEnum):
    """How surely the user's loop meant an episode to be played to its end."""

    AUTORESET = 0
    RESET = 1
    CHOSEN = 2  # by a reset's options

    @classmethod
    def of_reset(cls, options: Any) -> "_Origin":
        return cls.CHOSEN if options and {"deal", "board"} & set(options) else cls.RESET


class _Hand:
    """A hand in play, followed on a game of its own."""

    # Defaults, which a hand from an older pickle needs too.
    origin, was_stepped, _illegal_moves, _fallback_moves = _Origin.RESET, False, 0, 0

    def __init__(
        self, board: Board, settings: Settings, first_deal: Any, info: Info, origin: _Origin
    ) -> None:
        self._game, self._hole = Game.unchecked(board, settings.rules), info.get("hole", 1)
        self._actions: list[int] = []
        self.origin = origin
        index = int(info.get("start_index", -1))
        number = settings.deals[index] if settings.deals and index >= 0 else None
        if first_deal is not None and number is None:
            number = int(first_deal) + int(self._hole) - 1
        self.record = Record(settings.rules, _numbered(board, number, settings), self._actions)
        if "forced" in info:
            self._follow_forced(self._game.stock_left - info["stock_left"])

    def take(self, action: Any, info: Info) -> bool:
        """Follow a step, and say whether the hand is over."""
        game, is_fallback = self._game, isinstance(action, Fallback) or bool(info.get("fallback"))
        self.was_stepped |= not isinstance(action, Forced)
        self._fallback_moves += is_fallback
        self._illegal_moves += is_fallback or bool(info["illegal"])  # a fallback replaces one
        if info["illegal"] and not is_fallback:
            return False
        if not game.is_over:  # a board can be finished from the start
            action = info.get("action", action)
            try:
                game.step(action)
            except (TypeError, ValueError):
                raise ValueError(_OUT_OF_STEP) from None
            self._actions.append(int(action))
        self._follow_forced(info.get("forced", 0))
        if info.get("hole", 1) == self._hole and info["strokes"] != game.strokes:
            raise ValueError(_OUT_OF_STEP)
        return game.is_over

    def _follow_forced(self, count: int) -> None:
        for _ in range(count):
            if legal := self._game.legal_actions():  # the rest were on a course's next hole
                self._game.step(legal[0])
                self._actions.append(legal[0])

    def as_it_stands(self) -> Record:
        lapses = Lapses(not self._game.is_over, self._illegal_moves, self._fallback_moves)
        return self.record._replace(lapses=lapses)


def _numbered(board: Board, number: int | None, settings: Settings) -> Start:
    """The deal, if that is what lies on the table. After an autoreset or a reshuffle it is not."""
    deal = board if number is None else sized(number, settings.size)
    return deal if without_suits(board_of(deal)) == without_suits(board) else board


class _File:
    def __init__(
        self, path: str | os.PathLike[str], policy: str | None = None, launch: str | None = None
    ) -> None:
        self._path, given = Path(path).absolute(), {"policy": policy, "launch": launch}
        self._tags = {key: str(name) for key, name in given.items() if name is not None}
        with self._path.open("ab+") as file:  # so that a bad path fails now
            file.seek(0)
            opening = file.read(LONGEST_RECORD).removeprefix(b"\xef\xbb\xbf").strip()
        try:
            lines = (whole for line in opening.splitlines() for whole in untorn(line.decode()))
            if first := next(lines, None):
                Record.parse(first)
        except ValueError:
            raise ValueError(
                f"cannot record to {path}: it holds something other than UTF-8 records"
            ) from None

    def append(self, hands: Iterable[_Hand]) -> None:
        if records := [hand.as_it_stands() for hand in hands if hand.was_stepped]:
            tags = {"launch": this_launch()} | self._tags
            append_records(self._path, (record.as_dict() | tags for record in records))
