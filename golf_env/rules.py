"""Which rank may go on which, under each reading of the rule books."""

import functools

import numpy as np
from numpy.typing import NDArray

from golf_env.cards import ACE, COLUMNS, KING, QUEEN, RANKS, SPOKEN_RANKS, STOCK, TABLEAU
from golf_env.checks import one_of

DRAW = COLUMNS
"""The action that draws from the stock. Actions 0-6 play a column."""
ACTIONS = COLUMNS + 1
MOST_MOVES = TABLEAU + STOCK
STRONG_STREAK, EXCEPTIONAL_STREAK = 6, 10  # as players call them

Followers = tuple[tuple[int, ...], ...]  # by the waste's rank: the ranks that may go on it


def _followers(on_ace: tuple[int, ...], on_king: tuple[int, ...]) -> Followers:
    return (on_ace, *((rank - 1, rank + 1) for rank in range(ACE + 1, KING)), on_king)


FOLLOWERS = {
    "strict": _followers(on_ace=(ACE + 1,), on_king=()),
    "queens": _followers(on_ace=(ACE + 1,), on_king=(QUEEN,)),
    "wrap": _followers(on_ace=(KING, ACE + 1), on_king=(QUEEN, ACE)),
}
RULES = tuple(FOLLOWERS)
"""The names of the rule sets, which differ in what goes on a King or an Ace."""


def check_rules(rules: str) -> str:
    return one_of("rules", rules, RULES)


def ends_in_words(rules: str) -> str:
    """What goes on an Ace and on a King, which is where the rule sets differ."""

    def goes_on(waste: int) -> str:
        cards = " or ".join(SPOKEN_RANKS[rank] for rank in FOLLOWERS[check_rules(rules)][waste])
        return f"{'only ' + cards if cards else 'nothing'} goes on {SPOKEN_RANKS[waste]}"

    both = f"{goes_on(ACE)}, and {goes_on(KING)}."
    return both[0].upper() + both[1:]


def adjacency(rules: str) -> NDArray[np.bool_]:
    """The read-only table `[waste, rank]`: may `rank` go on `waste`?

    Rank 13 stands for "no card". It takes nothing and goes on nothing.
    """
    return _adjacency(check_rules(rules))


@functools.cache
def _adjacency(rules: str) -> NDArray[np.bool_]:
    table = np.zeros((RANKS + 1, RANKS + 1), bool)
    for waste, ranks in enumerate(FOLLOWERS[rules]):
        table[waste, list(ranks)] = True
    table.flags.writeable = False
    return table
