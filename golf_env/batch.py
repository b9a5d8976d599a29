"""Many hands in a few arrays. The Gymnasium and SB3 vector environments both wrap this."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from golf_env._native import kernels
from golf_env._native.dealer import shuffler_for, starts_of
from golf_env._native.positions import (
    Bytes,
    Flags,
    Ints,
    aligned_rows,
    from_boards,
    to_observations,
)
from golf_env._views.render import render
from golf_env.cards import STOCK, Board
from golf_env.checks import integer
from golf_env.deals import after_one_hand, numbered_deal, stream_key
from golf_env.game import Game
from golf_env.observation import CELLS, MASK_OF_BITS, make_info
from golf_env.rules import ACTIONS, DRAW, adjacency
from golf_env.settings import ILLEGAL_LIMIT, ILLEGAL_MODES, Settings

Array = NDArray[Any]

_MOST_LISTED_STARTS = 2**16  # that are laid out beforehand; from a longer list Python deals


class Outcome(NamedTuple):
    """What one step did, with a value for each hand."""

    rewards: NDArray[np.float64]
    terminated: Flags
    truncated: Flags
    illegal: Flags
    done: Flags


def _no_episodes(size: int) -> Ints:
    return np.repeat([[0], [-1]], size, axis=1).astype(np.int64)


class Batch:
    """Hands that step together. Nothing here resets unasked, and every result is fresh."""

    def __init__(self, size: int, settings: Settings, time_limit: int | None = None) -> None:
        self.size = size = integer("the number of environments", size, 1)
        self.settings, self.time_limit = settings, time_limit
        self.positions = aligned_rows(size)
        self.stocks = np.zeros((size, STOCK), np.uint8)
        self.tallies = np.zeros((4, size), np.int64)
        self.streams = np.random.PCG64().random_raw(size)
        self.episodes = _no_episodes(size)
        self.nobody, self.everyone = np.zeros(size, bool), np.ones(size, bool)
        self._adjacency = adjacency(settings.rules)
        self._undealt = np.ones(size, bool)
        self._ready = False
        # Positions have no suits, so a batch that renders also plays each hand as a `Game`.
        self._games: dict[int, Game] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        size = state["size"]
        later = {
            "time_limit": None,
            "everyone": np.ones(size, bool),
            "episodes": _no_episodes(size),
        }
        vars(self).update(later | state)  # an older pickle lacks those

    @functools.cached_property
    def _flag_keys(self) -> list[str]:
        """Gymnasium's names for which environments have each value of the infos."""
        return [f"_{key}" for key in self.infos(self.nobody)]

    @functools.cached_property
    def deals_in_python(self) -> bool:
        return (
            bool(self.settings.render_mode) or len(self.settings.starts or ()) > _MOST_LISTED_STARTS
        )

    @functools.cached_property
    def _step_arguments(self) -> tuple[Bytes, Bytes, Ints, Ints, Flags, Ints]:
        settings = self.settings
        options = np.array([
            settings.reward == "win", ILLEGAL_MODES.index(settings.illegal), ILLEGAL_LIMIT,
            min(self.time_limit or 0, 2**62), settings.size.deck, settings.reshuffle,
        ], np.int64)  # fmt: skip
        return self.positions, self.stocks, self.tallies, self.episodes, self._adjacency, options

    @functools.cached_property
    def _deal_arguments(self) -> tuple[Bytes, Bytes, Ints, Ints, Flags, Ints, Array, Bytes, Bytes]:
        size, listed = self.settings.size, self.settings.starts or ()
        boards = [each if isinstance(each, Board) else numbered_deal(each, size) for each in listed]
        return *self._step_arguments, self.streams, shuffler_for(size), starts_of(boards)

    @classmethod
    def starting_from(cls, boards: Sequence[Board], rules: str) -> "Batch":
        batch = cls(len(boards), Settings(rules))
        batch.deal(batch.everyone, boards)
        return batch

    def seed(self, seeds: Sequence[int | None], chosen: Flags) -> None:
        for hand, seed in enumerate(seeds):
            if seed is not None and chosen[hand]:
                self.streams[hand] = stream_key(seeding.np_random(seed)[0])

    def deal(self, chosen: Flags, boards: Sequence[Board | None] = ()) -> None:
        """Start the chosen hands: each from its entry in `boards`, or else from its stream."""
        placed = {hand: board for hand, board in enumerate(boards) if board and chosen[hand]}
        from_streams = chosen
        if placed:
            from_streams = chosen.copy()
            from_streams[list(placed)] = False
            self.episodes[kernels.START_INDEX, list(placed)] = -1
        if self.deals_in_python:
            placed |= {
                hand: self._next_board(hand) for hand in np.flatnonzero(from_streams).tolist()
            }
        elif not placed or from_streams.any():
            kernels.deal(*self._deal_arguments, from_streams)
        if placed:
            self._place(placed)
        if not self._ready:
            self._undealt &= ~chosen
            self._ready = not self._undealt.any()

    def _next_board(self, hand: int) -> Board:
        dealer = self.settings.dealer(int(self.streams[hand]))
        board = dealer.deal()
        self.streams[hand] = after_one_hand(int(self.streams[hand]))
        self.episodes[kernels.START_INDEX, hand] = dealer.start_index
        return board

    def _place(self, boards: dict[int, Board]) -> None:
        hands = np.array(list(boards), np.int64)
        self.positions[hands], self.stocks[hands] = from_boards(boards.values())
        kernels.begin(self.positions, self.tallies, self.episodes, hands, self._adjacency)
        if self.settings.render_mode:
            self._games |= {h: Game.unchecked(b, self.settings.rules) for h, b in boards.items()}

    def step(self, actions: ArrayLike, skipped: Flags) -> Outcome:
        """One action for each hand that is not skipped. A refused batch moves no hand."""
        moves = self._checked(actions)
        rewards, outcomes = np.empty(self.size), np.empty((4, self.size), bool)
        fault = kernels.step(*self._step_arguments, moves, skipped, rewards, outcomes)
        if fault != kernels.ACCEPTED:
            raise self._refusal(moves, fault)
        for hand, game in self._games.items():
            if not (skipped[hand] or outcomes[kernels.ILLEGAL, hand] or game.is_over):
                game.step(moves[hand])
        return Outcome(rewards, *outcomes)

    def step_and_report(
        self, actions: ArrayLike, ended: Flags, kept: Array | None
    ) -> tuple[Array, Array, Flags, Flags, Flags, dict[str, Array]]:
        """`step`, `deal` for the ended hands, `observations` and Gymnasium's infos, in one call.

        `kept` may hold the last observations, to be brought up to date in place. It gives the
        observations, rewards, terminated, truncated, done and infos. It cannot deal in Python.
        """
        moves, size = self._checked(actions), self.size
        observations = np.empty((size, CELLS), self.settings.dtype) if kept is None else kept
        rewards, outcomes = np.empty(size), np.empty((13, size), bool)
        masks, counts = np.empty((size, ACTIONS), np.int8), np.empty((4, size), np.int64)
        fault = kernels.step_and_report(
            *self._deal_arguments, moves, ended, rewards, outcomes, masks, counts, observations,
            kept is not None,
        )  # fmt: skip
        if fault != kernels.ACCEPTED:
            raise self._refusal(moves, fault)
        infos = self._infos(masks, counts, outcomes[kernels.ILLEGAL], outcomes[kernels.HOLED_OUT])
        infos.update(zip(self._flag_keys, outcomes[kernels.HOLED_OUT + 1 :], strict=False))
        return observations, rewards, outcomes[0], outcomes[1], outcomes[3], infos

    def _checked(self, actions: ArrayLike) -> Ints:
        if not self._ready:
            self.require_reset()
        moves = np.asarray(actions)
        if moves.dtype.kind not in "iu":
            raise TypeError(f"actions must be integers, not {moves.dtype}")
        if moves.shape != (self.size,):
            raise ValueError(f"actions must have shape ({self.size},), not {moves.shape}")
        return np.ascontiguousarray(moves, np.int64)

    def _refusal(self, moves: Ints, hand: int) -> ValueError:
        cause = "illegal" if 0 <= moves[hand] <= DRAW else f"not from 0 to {DRAW}"
        return ValueError(f"action {moves[hand]} for environment {hand} is {cause}")

    def require_reset(self) -> None:
        if not self._ready:
            raise ResetNeeded("call reset() on every environment first")

    @property
    def over(self) -> Flags:
        return self.tallies[kernels.LEGAL_BITS] == 0

    def observations(self, chosen: Flags | None = None) -> Array:
        positions = self.positions if chosen is None else self.positions[chosen]
        return to_observations(positions, self.settings.dtype)

    def masks(self) -> Flags:
        self.require_reset()
        return MASK_OF_BITS.take(self.tallies[kernels.LEGAL_BITS], axis=0).view(bool)

    def infos(self, illegal: Flags) -> dict[str, Array]:
        """The single environment's `info`, with an array for each key."""
        masks, counts = np.empty((self.size, ACTIONS), np.int8), np.empty((4, self.size), np.int64)
        holed_out = np.empty(self.size, bool)
        kernels.describe(self.positions, self.tallies, masks, counts, holed_out)
        return self._infos(masks, counts, illegal, holed_out)

    def _infos(self, masks: Array, counts: Ints, illegal: Flags, won: Flags) -> dict[str, Array]:
        infos = make_info(masks, counts[0], counts[1], counts[2], counts[3], illegal, won)
        if self.settings.starts is not None:
            infos["start_index"] = self.episodes[kernels.START_INDEX].copy()
        return infos

    def frames(self, chosen: Flags | None = None) -> list[Any]:
        if not self.settings.render_mode:
            return [None] * self.size
        self.require_reset()
        hands = np.flatnonzero(self.everyone if chosen is None else chosen).tolist()
        return [render(self._games[hand], self.settings.render_mode) for hand in hands]
