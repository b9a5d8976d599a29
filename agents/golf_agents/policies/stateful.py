"""Agents that remember, and so must see each hand from its start to its end."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from golf_agents.policies.protocol import Masks, Observations, Policy
from golf_env.wrappers import without_counts


@dataclass(frozen=True)
class Stateful:
    """An agent that keeps state, in a form that `compare` and `review_policies` take.

    Args:
        begin: `begin(n)` gives a new policy `act(observations, masks)` for `n` fresh hands.
            Row `i` is the same hand in every call. A hand that is over keeps its row, with a mask
            of all ones, and its answer is ignored.
        hide_counts: show observations as `golf_env.HideCounts` does.
    """

    begin: Callable[[int], Policy]
    _: KW_ONLY
    hide_counts: bool = False

    def __post_init__(self) -> None:
        if not callable(self.begin):
            raise TypeError(f"Stateful takes a function begin(n), not {self.begin!r:.60}")

    def for_hands(self, count: int) -> Policy:
        """Begin some hands, to play them in a loop of your own.

        Args:
            count: how many hands are played side by side.

        Returns:
            A function `act(observations, masks)`, to call once for each of their moves.
        """
        begun: list[Policy] = []  # on the first call, so that a fault is reported like any other

        def act(observations: Observations, masks: Masks) -> Any:
            if not begun:
                begun.append(self.begin(count))
            seen = without_counts(observations) if self.hide_counts else observations
            return begun[0](seen, masks)

        return act

    def __call__(self, observations: Observations, masks: Masks) -> Any:
        raise ValueError("an agent that keeps state plays whole hands, and no single positions")
