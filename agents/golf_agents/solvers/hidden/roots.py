"""Which positions can share a solve.

A root covers a position if each of the position's columns is a bottom part of the root's, and its
stock is a part of the root's stock. Every later position of a hand is covered by an earlier one.
"""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from golf_agents.solvers.hidden.plan import seconds
from golf_env._native.compiled import compiled
from golf_env._native.positions import (
    HEIGHTS,
    STOCK_LEFT,
    STROKES,
    UNSEEN,
    Bytes,
    Flags,
    Ints,
    heights,
    tableau,
    unseen,
)
from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK

_SOME_COLUMNS = np.array([*itertools.product((0, 1), repeat=COLUMNS)])
_ROWS_WORTH_AN_INDEX = 2000


def covers(root: Bytes, positions: Bytes) -> Flags:
    return _compare(root, positions, np.arange(len(positions)))[0]


def covered_among(positions: Bytes) -> Callable[[Bytes], Ints]:
    """A function from a root to the rows that it covers, for asking about many roots."""
    everything = np.arange(len(positions))
    index = _ByBottomCards(positions) if len(positions) >= _ROWS_WORTH_AN_INDEX else None

    def covered(root: Bytes) -> Ints:
        rows = index.like(root) if index else everything
        return rows[_compare(root, positions, rows)[0]]

    return covered


def group_by_root(positions: Bytes) -> Iterator[tuple[Bytes, Ints]]:
    """Roots that cover all the positions between them, each with the rows that it answers.

    Hands of one layout that have drawn different cards do not cover each other. They get one
    root that covers them all, unless solving them apart is quicker.
    """
    order = np.argsort(-seconds(positions), kind="stable")
    positions, is_left = positions[order], np.ones(len(order), bool)
    index = _ByBottomCards(positions)
    for first in range(len(positions)):
        if not is_left[first]:
            continue
        root, left = positions[first], index.like(positions[first])
        left = left[is_left[left]]
        related = strangers = left[_compare(root, positions, left)[1]]
        while len(strangers):
            covered, joinable = _compare(root, positions, strangers)
            if len(strangers := strangers[joinable & ~covered]):
                root = _joined(root, positions[strangers[0]])
        rows = related[_compare(root, positions, related)[0]]
        is_left[rows], is_joined = False, (root != positions[first]).any()
        apart = _apart(positions, rows, seconds(root[None])[0]) if is_joined else []
        yield from ((own, order[answered]) for own, answered in apart or [(root, rows)])


class _ByBottomCards:
    """A column's bottom card stays until it is empty, so those cards all but tell a layout."""

    def __init__(self, positions: Bytes) -> None:
        keys = _bottom_digits(positions).sum(axis=1)
        self._rows = keys.argsort()
        self._keys = keys[self._rows]

    def like(self, root: Bytes) -> Ints:
        """In rising order, the rows that have the root's bottom card wherever they have one."""
        keys = np.unique(_SOME_COLUMNS @ _bottom_digits(root[None])[0])
        firsts, stops = self._keys.searchsorted([keys, keys + 1])
        found = [self._rows[firsts[k] : stops[k]] for k in np.flatnonzero(firsts < stops)]
        return np.sort(np.concatenate([self._rows[:0], *found]))


def _bottom_digits(positions: Bytes) -> Ints:
    tall = heights(positions)
    bottoms = np.take_along_axis(tableau(positions), tall[..., None].clip(1) - 1, axis=2)
    return (bottoms[..., 0] + 1) * (tall > 0) * (RANKS + 1) ** np.arange(COLUMNS)


def _apart(positions: Bytes, rows: Ints, budget: float) -> list[tuple[Bytes, Ints]]:
    """The rows under roots from among themselves, or nothing if those exceed `budget` seconds."""
    groups = []
    while len(rows):
        root = positions[rows[0]]
        if (budget := budget - seconds(root[None])[0]) < 0:
            return []
        covered = _compare(root, positions, rows)[0]
        groups.append((root, rows[covered]))
        rows = rows[~covered]
    return groups


def _joined(one: Bytes, other: Bytes) -> Bytes:
    """The smallest root that covers both."""
    root, other = one[None].copy(), other[None]
    taller = heights(other) > heights(root)
    tableau(root)[taller], heights(root)[taller] = tableau(other)[taller], heights(other)[taller]
    np.maximum(unseen(root), unseen(other), out=unseen(root))
    root[:, STOCK_LEFT], root[:, STROKES] = unseen(root).sum(), heights(root).sum()
    return root[0]


@compiled
def _compare(root: Bytes, positions: Bytes, rows: Ints) -> Flags:
    """(2, rows): whether the root covers each, and whether a larger root could cover both."""
    verdicts = np.zeros((2, len(rows)), np.bool_)
    for index, row in enumerate(rows):
        position, inside, agrees = positions[row], True, True
        for column in range(COLUMNS):
            ours, theirs = np.int64(root[HEIGHTS + column]), np.int64(position[HEIGHTS + column])
            inside &= bool(theirs <= ours)
            for from_bottom in range(min(ours, theirs)):
                slot = DEPTH * column - 1 - from_bottom
                agrees &= root[slot + ours] == position[slot + theirs]
            if not agrees:
                break
        if agrees:
            both = 0
            for slot in range(UNSEEN, UNSEEN + RANKS):
                both += max(root[slot], position[slot])
            verdicts[0, index], verdicts[1, index] = (
                inside and both == root[STOCK_LEFT],
                both <= STOCK,
            )
    return verdicts
