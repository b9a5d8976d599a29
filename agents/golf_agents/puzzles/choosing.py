"""Which positions of a layout become puzzles.

Left to chance, the longest chain's first card is the best move in most positions, and a draw in
almost none. So puzzles come in sets of three: a draw is best, the longest chain is, and another
card is. A habit then does no better than a guess.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.simple import LongestChain
from golf_agents.puzzles.puzzle import Puzzle
from golf_agents.solvers.hidden.choices import Values, action_losses
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_agents.solvers.values import ValuesJob
from golf_env import Board, Game
from golf_env._native.positions import (
    ROW,
    STOCK_LEFT,
    Bytes,
    after_moving,
    heights,
    legal_actions,
    position_of,
    to_observations,
    unseen,
)
from golf_env.observation import decode
from golf_env.rules import ACTIONS, DRAW, adjacency
from golf_env.sizes import SIZES, Size

LEAST_MARGIN, LEAST_SPREAD = 0.1, 0.5  # the least losses of the second-best move, and of the worst

_HANDS = 192
_EAGERNESS = np.array([1.0] * DRAW + [0.6])  # hands mostly play a card when they can
_DECIMALS = 4  # the solver is good to about 1e-5


class Layout(NamedTuple):
    """One solve, and the puzzles that it gives: often none at the smaller sizes."""

    name: str
    board: Board
    size: Size
    rules: str
    most: int  # puzzles

    @property
    def root(self) -> Bytes:
        return position_of(self.board)

    def solve(self, threads: int | None, progress: SolveProgress | None) -> list[Puzzle]:
        root = self.root
        bits = np.random.PCG64(root.tolist())  # raw bits are the same in every NumPy
        # Below `small`, positions with three moves, or of all three kinds, are too rare.
        fewest = 3 if np.greater_equal(self.size, SIZES["small"]).all() else 2
        positions = _met_in_play(root, self.rules, fewest, bits)
        if not len(positions):
            return []
        values = ValuesJob(root, positions, self.rules, FEWEST_STROKES).solve(threads, progress)
        losses = action_losses(values, FEWEST_STROKES).round(_DECIMALS)
        rows = _balanced(positions, losses, self.rules, fewest, self.most, bits)
        return [
            Puzzle(
                f"{self.name}-{number}",
                Game.unchecked(decode(observation), self.rules),
                tuple(None if np.isnan(loss) else loss for loss in losses[row].tolist()),
                str(self.size),
                self.name,
            )
            for number, (row, observation) in enumerate(
                zip(rows, to_observations(positions[rows]), strict=True), start=1
            )
        ]


def _met_in_play(root: Bytes, rules: str, fewest_moves: int, bits: np.random.PCG64) -> Bytes:
    """The distinct positions with enough legal moves, from random hands on random stocks."""
    hands, met, follows = np.tile(root, (_HANDS, 1)), [], adjacency(rules)
    while len(hands):
        legal = legal_actions(hands, follows)
        met.append(hands[legal.sum(axis=1) >= fewest_moves])
        in_play = legal.any(axis=1)
        hands, legal = hands[in_play], legal[in_play]
        # The test set rests on how the stream is spent: on each hand's card, then on each move.
        chances = (bits.random_raw((len(hands), 1 + ACTIONS)) >> 11) / 2.0**53  # never 1
        actions = np.where(legal, chances[:, 1:] * _EAGERNESS, -1).argmax(axis=1)
        places = chances[:, :1] * hands[:, STOCK_LEFT, None]  # in the sorted stock
        hands = after_moving(hands, actions, (unseen(hands).cumsum(axis=1) <= places).sum(axis=1))
    return np.unique(np.concatenate(met).view(f"V{ROW}")).view(np.uint8).reshape(-1, ROW)


def _balanced(
    positions: Bytes,
    losses: Values,
    rules: str,
    fewest_kinds: int,
    most: int,
    bits: np.random.PCG64,
) -> list[int]:
    """Rows with a clear best move: as many of each kind, no two on one tableau, in no order."""
    clear = np.sort(losses, axis=1)[:, 1] >= LEAST_MARGIN
    clear &= np.nanmax(losses, axis=1) >= LEAST_SPREAD
    best, chain = np.nanargmin(losses, axis=1), np.full(len(positions), -1)
    chain[clear] = LongestChain(rules)(
        to_observations(positions[clear], "int8"), ~np.isnan(losses[clear])
    )
    kinds = best == DRAW, (best != DRAW) & (best != chain), best == chain  # the rarest first
    order, tableaus = bits.random_raw(len(positions)).argsort(), heights(positions)
    chosen: dict[bytes, int] = {}
    for _ in range(most // len(kinds)):
        found = dict(chosen)
        for kind in kinds:
            rows = (row for row in order[(kind & clear)[order]].tolist())
            if (row := next((r for r in rows if tableaus[r].tobytes() not in found), -1)) >= 0:
                found[tableaus[row].tobytes()] = row
        if len(found) - len(chosen) < fewest_kinds:
            break
        chosen = found
    picked = np.array([*chosen.values()], int)
    return picked[bits.random_raw(len(picked)).argsort()].tolist()
