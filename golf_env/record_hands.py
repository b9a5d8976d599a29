"""`RecordHands`: the hands of any loop, as records that can be benchmarked and reviewed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from golf_env.boards import is_listing
from golf_env.cards import Board, without_suits
from golf_env.env import Info
from golf_env.game import Game
from golf_env.records import LONGEST_RECORD, Record, append_records
from golf_env.settings import Settings
from golf_env.starts import Start, board_of, sized

_OUT_OF_STEP = (
    "RecordHands did not see the actions that were played: "
    "apply it before any wrapper that changes or repeats them"
)


class RecordHands(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Append a record to `path` for each hand that is played to its end.

    It wraps a single environment, a course or a vector. Ignored illegal actions are left out, and
    so is a hand that is truncated, terminated by an illegal action, or given up by a reset.

    Args:
        path: a `.jsonl` file. It may hold records already, and nothing else.
        policy: a name for the records, so that several agents can share the file.
    """

    def __new__(cls, env: Any = None, *args: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _RecordVector(env, *args, **keywords)
        return super().__new__(cls)

    def __init__(self, env: Any, path: str | os.PathLike[str], policy: str | None = None) -> None:
        RecordConstructorArgs.__init__(self, path=path, policy=policy)
        if not isinstance(env, gymnasium.Env):
            raise TypeError(
                f"RecordHands wraps a Gymnasium environment or vector, not {env!r:.60}. For SB3, "
                "wrap each single environment"
            )
        super().__init__(env)
        self._settings: Settings = env.get_wrapper_attr("settings")
        self._file = _File(path, policy)
        self._hand: _Hand | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._first_deal, self._ended = options.get("deal") if options else None, False
        self._begin(info)
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        hand, was_reset, self._ended = self._hand, self._ended, terminated or truncated
        if was_reset:  # only a wrapper that resets by itself lets a step follow the end
            self._begin(info)
        elif hand and not info["illegal"] and hand.take(info.get("action", action), info):
            self._file.append([hand])
            self._hand = None
            if not terminated:  # a course has gone on to its next hole
                self._begin(info)
        return observation, reward, terminated, truncated, info

    def _begin(self, info: Info) -> None:
        board = self.env.get_wrapper_attr("game").board()
        self._hand = _Hand(board, self._settings, self._first_deal, info)


class _RecordVector(VectorWrapper):
    def __init__(
        self, env: VectorEnv[Any, Any, Any], path: str | os.PathLike[str], policy: str | None = None
    ) -> None:
        super().__init__(env)
        self._base = cast(Any, env.unwrapped)
        self._settings: Sequence[Settings] = self._base.call("settings")
        self._file = _File(path, policy)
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
        self._begin(rows, infos)
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        done, moves, finished = terminated | truncated, np.asarray(actions).tolist(), []
        same_step = self.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP
        for row, hand in sorted(self._hands.items()):
            info = _row_of(infos["final_info"] if same_step and done[row] else infos, row)
            if not (self._ended[row] or info["illegal"]) and hand.take(moves[row], info):
                finished.append(row)
        self._file.append(self._hands.pop(row) for row in finished)
        next_holes = [row for row in finished if not done[row]]
        self._begin([*np.flatnonzero(done if same_step else self._ended), *next_holes], infos)
        self._ended = done & (not same_step)
        return observations, rewards, terminated, truncated, infos

    def _begin(self, rows: Sequence[int], infos: Info) -> None:
        if not rows:
            return
        if hasattr(self._base, "boards"):
            boards = self._base.boards(rows)
        else:
            games = self._base.call("game")
            boards = [games[row].board() for row in rows]
        for row, board in zip(rows, boards, strict=True):
            info = _row_of(infos, row)
            self._hands[row] = _Hand(board, self._settings[row], self._first_deals[row], info)


def _row_of(infos: Info, row: int) -> Info:
    return {
        key: infos[key][row]
        for key in ("illegal", "strokes", "hole", "start_index")
        if key in infos
    }


class _Hand:
    """A hand in play, followed on a game of its own."""

    def __init__(self, board: Board, settings: Settings, first_deal: Any, info: Info) -> None:
        self._game, self._hole = Game.unchecked(board, settings.rules), info.get("hole", 1)
        self._actions: list[int] = []
        index = int(info.get("start_index", -1))
        number = settings.deals[index] if settings.deals and index >= 0 else None
        if first_deal is not None and number is None:
            number = int(first_deal) + int(self._hole) - 1
        self.record = Record(settings.rules, _numbered(board, number, settings), self._actions)

    def take(self, action: Any, info: Info) -> bool:
        """Follow a step that was not illegal, and say whether the hand is over."""
        game = self._game
        if not game.is_over:  # a board can be finished from the start
            try:
                game.step(action)
            except (TypeError, ValueError):
                raise ValueError(_OUT_OF_STEP) from None
            self._actions.append(int(action))
        if info.get("hole", 1) == self._hole and info["strokes"] != game.strokes:
            raise ValueError(_OUT_OF_STEP)
        return game.is_over


def _numbered(board: Board, number: int | None, settings: Settings) -> Start:
    """The deal, if that is what lies on the table. After an autoreset or a reshuffle it is not."""
    deal = board if number is None else sized(number, settings.size)
    return deal if without_suits(board_of(deal)) == without_suits(board) else board


class _File:
    def __init__(self, path: str | os.PathLike[str], policy: str | None) -> None:
        self._path = Path(path).absolute()
        self._tags = {} if policy is None else {"policy": str(policy)}
        with self._path.open("ab+") as file:  # so that a bad path fails now
            file.seek(0)
            if first := file.read(LONGEST_RECORD).removeprefix(b"\xef\xbb\xbf").strip():
                try:
                    Record.parse(first.splitlines()[0].decode())
                except ValueError:
                    raise ValueError(
                        f"cannot record to {path}: it holds something other than UTF-8 records"
                    ) from None
                file.seek(-1, os.SEEK_END)
                file.write(b"" if file.read(1) == b"\n" else b"\n")

    def append(self, hands: Iterable[_Hand]) -> None:
        append_records(self._path, (hand.record for hand in hands), self._tags)
