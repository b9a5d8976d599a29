"""What the views may read of a `Game`. The stock's order is not among it."""

from typing import Protocol

from golf_env.cards import Card


class Visible(Protocol):
    columns: list[tuple[Card, ...]]
    waste: Card
    stock_left: int
    strokes: int
    streak: int
    longest_streak: int

    @property
    def is_over(self) -> bool: ...

    def legal_actions(self) -> list[int]: ...
