"""Many hands in a few arrays. The Gymnasium and SB3 vector environments both wrap this."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from golf_env import kernels
from golf_env.cards import STOCK, Board
from golf_env.checks import integer
from golf_env.deals import Dealer, numbered_deal, pick_deal, stream_key
from golf_env.game import Game
from golf_env.observation import MASK_OF_BITS
from golf_env.positions import ROW, Bytes, Flags, from_boards, to_observations
from golf_env.render import render
from golf_env.rules import ACTIONS, DRAW, adjacency
from golf_env.settings import ILLEGAL_LIMIT, ILLEGAL_MODES, Settings


class Outcome(NamedTuple):
    """What one step did, with a value for each hand."""

    rewards: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    illegal: Flags
    done: Flags


@functools.lru_cache(maxsize=2**16)
def _numbered_row(number: int) -> bytes:
    return np.hstack(from_boards([numbered_deal(number)])).tobytes()


class Batch:
    """Hands that step together. Nothing here resets by itself, and every result is fresh."""

    def __init__(self, size: int, settings: Settings) -> None:
        self.size = size = integer("the number of environments", size, 1)
        self.settings = settings
        self.positions = np.zeros((size, ROW), np.uint8)
        self.stocks = np.zeros((size, STOCK), np.uint8)
        self.tallies = np.zeros((4, size), np.int64)
        self.streams = np.random.PCG64().random_raw(size)
        self.nobody = np.zeros(size, bool)
        self._adjacency = adjacency(settings.rules)
        self._on_illegal = ILLEGAL_MODES.index(settings.illegal)
        self._undealt = np.ones(size, bool)
        self._ready = False
        # Positions have no suits, so a batch that renders also plays each hand as a `Game`.
        self._games: dict[int, Game] = {}

    @functools.cached_property
    def everyone(self) -> Flags:
        return np.ones(self.size, bool)

    @classmethod
    def starting_from(cls, boards: Sequence[Board], rules: str) -> "Batch":
        batch = cls(len(boards), Settings(rules))
        batch._place(batch.everyone, *from_boards(boards))
        return batch

    def seed(self, seeds: Sequence[int | None], chosen: Flags) -> None:
        for hand, seed in enumerate(seeds):
            if seed is not None and chosen[hand]:
                self.streams[hand] = stream_key(seeding.np_random(seed)[0])

    def deal(self, chosen: Flags, board: Board | None = None) -> None:
        """Start the chosen hands from `board`, or else from their streams."""
        if self.settings.render_mode:
            for hand in np.flatnonzero(chosen).tolist():
                start = board or Dealer(int(self.streams[hand]), self.settings.deals).deal()
                self._games[hand] = Game(start, self.settings.rules)
        if board is not None:
            self._place(chosen, *from_boards([board]))
        elif self.settings.deals is not None:
            rows = []
            for hand in np.flatnonzero(chosen).tolist():
                number, self.streams[hand] = pick_deal(int(self.streams[hand]), self.settings.deals)
                rows.append(_numbered_row(number))
            both = np.frombuffer(b"".join(rows), np.uint8).reshape(-1, ROW + STOCK)
            self._place(chosen, both[:, :ROW], both[:, ROW:])
        else:
            kernels.shuffle(
                self.positions, self.stocks, self.tallies, self.streams, chosen, self._adjacency
            )
            if not self._ready:
                self._note_dealt(chosen)

    def _place(self, chosen: Flags, positions: Bytes, stocks: Bytes) -> None:
        self.positions[chosen], self.stocks[chosen] = positions, stocks
        kernels.start(self.positions, self.tallies, np.flatnonzero(chosen), self._adjacency)
        self._note_dealt(chosen)

    def _note_dealt(self, chosen: Flags) -> None:
        self._undealt &= ~chosen
        self._ready = not self._undealt.any()

    def step(self, actions: ArrayLike, skipped: Flags) -> Outcome:
        """One action for each hand. A refused batch moves no hand."""
        self.require_reset()
        moves = np.asarray(actions)
        if moves.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {moves.dtype}")
        if moves.shape != (self.size,):
            raise ValueError(f"actions must have shape ({self.size},), not {moves.shape}")
        rewards, outcomes = np.empty(self.size), np.empty((4, self.size), bool)
        fault = kernels.step(
            self.positions, self.stocks, self.tallies, self._adjacency,
            np.ascontiguousarray(moves, np.int64), skipped, self.settings.reward == "win",
            self._on_illegal, ILLEGAL_LIMIT, rewards, outcomes,
        )  # fmt: skip
        if fault != kernels.ACCEPTED:
            cause = "illegal" if 0 <= moves[fault] <= DRAW else f"not from 0 to {DRAW}"
            raise ValueError(f"action {moves[fault]} for environment {fault} is {cause}")
        for hand, game in self._games.items():
            if not (skipped[hand] or outcomes[2, hand] or game.is_over):
                game.step(moves[hand])
        return Outcome(rewards, outcomes[0], outcomes[1], outcomes[2], outcomes[3])

    def require_reset(self) -> None:
        if not self._ready:
            raise ResetNeeded("call reset() on every environment first")

    @property
    def over(self) -> Flags:
        return self.tallies[kernels.LEGAL_BITS] == 0

    def observations(self, chosen: Flags | None = None) -> NDArray[Any]:
        positions = self.positions if chosen is None else self.positions[chosen]
        return to_observations(positions, self.settings.dtype)

    def masks(self) -> Flags:
        self.require_reset()
        return MASK_OF_BITS.take(self.tallies[kernels.LEGAL_BITS], axis=0).view(bool)

    def infos(self, illegal: Flags) -> dict[str, NDArray[Any]]:
        """The single environment's `info`, with an array for each key."""
        masks, counts = np.empty((self.size, ACTIONS), np.int8), np.empty((4, self.size), np.int64)
        holed_out = np.empty(self.size, bool)
        kernels.describe(self.positions, self.tallies, MASK_OF_BITS, masks, counts, holed_out)
        return {
            "action_mask": masks,
            "strokes": counts[0],
            "stock_left": counts[1],
            "streak": counts[2],
            "longest_streak": counts[3],
            "illegal": illegal,
            "is_success": holed_out,
        }

    def frames(self) -> list[Any]:
        self.require_reset()
        return [render(self._games[hand], self.settings.render_mode) for hand in range(self.size)]
