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
from golf_agents.solvers.hidden.afterstates import solve_afterstates
from golf_agents.solvers.hidden.choices import Choices, Values, action_losses
from golf_agents.solvers.hidden.pipeline import SolveProgress
from golf_env import Board, Game
from golf_env._native.compiled import compiled, inlined, move_bytes
from golf_env._native.positions import (
    ROW,
    STOCK_LEFT,
    STROKES,
    UNSEEN,
    Bytes,
    Flags,
    heights,
    legal_bits,
    move,
    position_of,
    to_observations,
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
        choices = Choices(positions, self.rules)
        costs, _ = solve_afterstates(
            root, self.rules, FEWEST_STROKES, afterstates=choices.afterstates, threads=threads,
            progress=progress,
        )  # fmt: skip
        losses = action_losses(choices.values(costs, FEWEST_STROKES), FEWEST_STROKES)
        losses = losses.round(_DECIMALS)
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
    most_turns = _HANDS * (int(root[STROKES]) + int(root[STOCK_LEFT]))
    before = bits.state
    chances = (bits.random_raw((most_turns, 1 + ACTIONS)) >> 11) / 2.0**53  # never 1
    met, turns = _play_at_random(root, adjacency(rules), fewest_moves, chances)
    bits.state = before
    bits.advance(chances[:turns].size)  # the test set rests on spending no more of the stream
    return np.unique(met.view(f"V{ROW}")).view(np.uint8).reshape(-1, ROW)


@compiled
def _play_at_random(
    root: Bytes, follows: Flags, fewest_moves: int, chances: Values
) -> tuple[Bytes, int]:
    """The positions met, and the turns taken. A turn's chances: of the card, then of each move."""
    hands, met = np.empty((_HANDS, ROW), np.uint8), np.empty((len(chances), ROW), np.uint8)
    turns = count = 0
    for place in range(len(chances)):  # the hands take turns
        position = hands[place % _HANDS]
        if place < _HANDS:
            move_bytes(position, 0, root, 0, ROW)
        legal = legal_bits(position, follows)
        if legal:
            moves, action = _keenest(legal, chances[turns, 1:])
            if moves >= fewest_moves:
                move_bytes(met[count], 0, position, 0, ROW)
                count += 1
            rank = _drawn(position, chances[turns, 0]) if action == DRAW else 0
            move(position, np.uint8(action), np.uint8(rank))
            turns += 1
    return met[:count], turns


@inlined
def _keenest(legal: int, chances: Values) -> tuple[int, int]:
    """How many moves are legal, and the one whose weighted chance is highest."""
    moves, chosen, most = 0, 0, -1.0
    for action in range(ACTIONS):
        if (legal >> action) & 1:
            moves += 1
            if chances[action] * _EAGERNESS[action] > most:
                chosen, most = action, chances[action] * _EAGERNESS[action]
    return moves, chosen


@inlined
def _drawn(position: Bytes, chance: float) -> int:
    """The rank that lies this far through the sorted stock."""
    rank, cards = 0, np.int64(position[UNSEEN])
    while cards <= chance * position[STOCK_LEFT]:
        rank += 1
        cards += position[UNSEEN + rank]
    return rank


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
