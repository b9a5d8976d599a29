"""Counting through the states in compiled code, with no division after the first."""

import numpy as np

from golf_env._native.compiled import compiled, inlined
from golf_env._native.positions import Ints
from golf_env.cards import COLUMNS


@compiled
def digits_and_slots(state: int, heights: Ints) -> tuple[Ints, Ints]:
    """By column: the state's digit, and its slot, counted through all the columns' windows."""
    digits, slots = np.empty(COLUMNS, np.int64), np.empty(COLUMNS, np.int64)
    window, first = 1, 0
    for column in range(COLUMNS):
        digits[column] = state // window % (heights[column] + 1)
        slots[column] = first + state % window
        first, window = first + window, window * (heights[column] + 1)
    return digits, slots


@inlined
def count_on(digits: Ints, slots: Ints, heights: Ints, windows: Ints) -> None:
    """Make those the next state's."""
    carry = 1
    for column in range(COLUMNS):
        slots[column] += 1 - carry * windows[column]
        digit = digits[column] + carry
        carry = int(digit > heights[column])
        digits[column] = 0 if carry else digit
