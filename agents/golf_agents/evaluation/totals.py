"""A sum for each state of a level: a hash table, which is where equal states merge."""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

from golf_agents._support.machine import require_memory
from golf_agents.evaluation.states import Floats, Keys
from golf_env._native.compiled import compiled, compiled_in_place, inlined, prefetch

Slots = NDArray[np.uint64]  # (2**n, 2): a key, or 0 if it is free, and the bits of its total

_u = np.uint64
_GOLDEN_RATIO = _u(0x9E3779B97F4A7C15)  # of 2**64, which spreads keys that lie close together
_FULLEST = 0.6
_AHEAD = 16  # keys: a slot is fetched this long before it is needed, since memory is the limit
_SLOTS_WORTH_A_CHECK = 2**22


class Totals:
    """By key, a total that starts at 0. It has room for `expected` keys, and grows past that."""

    def __init__(self, expected: int = 0) -> None:
        self._slots, self._count = _free_slots(expected), 0

    def __len__(self) -> int:
        return self._count

    def add(self, keys: Keys, amounts: Floats) -> None:
        if (most := self._count + len(keys)) > _FULLEST * len(self._slots):
            held = self.items()
            self._slots = _free_slots(most)
            _add(self._slots, self._slots.view(np.float64), *held)
        self._count += _add(self._slots, self._slots.view(np.float64), keys, amounts)

    def __getitem__(self, keys: Keys) -> Floats:
        return _look_up(self._slots, self._slots.view(np.float64), keys)

    def items(self) -> tuple[Keys, Floats]:
        return _items(self._slots, self._slots.view(np.float64), self._count)


def _free_slots(keys: int) -> Slots:
    count = 2 << int(keys / _FULLEST / 2).bit_length()
    if count >= _SLOTS_WORTH_A_CHECK:
        require_memory(32 * count, "the next level of states")  # the slots, and then their items
    return np.zeros((count, 2), np.uint64)


@inlined
def _home(slots: Slots, key: np.uint64) -> np.uint64:
    return key * _GOLDEN_RATIO >> _u(leading_zeros(len(slots) - 1))


@inlined
def _slot(slots: Slots, keys: Keys, index: int) -> np.uint64:
    """The one that holds `keys[index]`, or the free one where it belongs."""
    prefetch(slots, 2 * np.int64(_home(slots, keys[_u(min(index + _AHEAD, len(keys) - 1))])), 2)
    key = keys[index]
    slot = _home(slots, key)
    while min(slots[slot, 0], slots[slot, 0] ^ key):  # one test for both, as it is seldom true
        slot = slot + _u(1) & _u(len(slots) - 1)
    return slot


@compiled_in_place
def _add(slots: Slots, totals: Floats, keys: Keys, amounts: Floats) -> int:
    """It gives the number of new keys."""
    new = 0
    for index in range(len(keys)):
        slot = _slot(slots, keys, index)
        new += slots[slot, 0] == 0
        slots[slot, 0] = keys[index]
        totals[slot, 1] += amounts[index]
    return new


@compiled
def _look_up(slots: Slots, totals: Floats, keys: Keys) -> Floats:
    found = np.empty(len(keys))
    for index in range(len(keys)):
        found[index] = totals[_slot(slots, keys, index), 1]
    return found


@compiled
def _items(slots: Slots, totals: Floats, count: int) -> tuple[Keys, Floats]:
    keys, sums, place = np.empty(count + 1, np.uint64), np.empty(count + 1), _u(0)
    for slot in range(len(slots)):
        keys[place], sums[place] = slots[slot, 0], totals[slot, 1]
        place += _u(slots[slot, 0] != 0)  # a free slot is written over, which saves a branch
    return keys[:count], sums[:count]
