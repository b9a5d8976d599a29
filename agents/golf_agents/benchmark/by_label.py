"""What a comparison and a review share: a result for each label, and a table of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from golf_agents.display.tables import Table, Tabular
from golf_agents.objectives import Objective, as_objective
from golf_env.records import Lapses

Result = TypeVar("Result")

_LAPSE_NOTES = {
    "unfinished": "An unfinished hand scores the cards that were left where it stopped.",
    "illegal_moves": "Illegal moves changed nothing.",
    "fallback_moves": "Fallback moves were played for a player whose tries had run out.",
    "hints": "Hints were advice from a policy or the solver, so that play is not the player's own.",
    "undos": "An undo takes a move back, so the player may have seen the stock's next cards.",
}


class ByLabel(Mapping[str, Result], Tabular):
    """For a frozen dataclass that has these fields."""

    rules: str
    policies: Mapping[str, Result]
    objective: Objective

    def __post_init__(self) -> None:
        object.__setattr__(self, "objective", as_objective(self.objective))

    def __getitem__(self, label: str) -> Result:
        return self.policies[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self.policies)

    def __len__(self) -> int:
        return len(self.policies)

    def __str__(self) -> str:
        return self.text()

    def text(self, width: int = 10_000) -> str:
        """The table for a terminal of this width."""
        return self.table().text(width)


def with_lapses(table: Table, by_row: Sequence[Lapses]) -> Table:
    """The table with a column for each kind of lapse that any of its rows has."""
    kinds = [kind for kind in Lapses._fields if any(getattr(each, kind) for each in by_row)]
    if not kinds:
        return table
    return table._replace(
        header=[*table.header, *(kind.replace("_", " ") for kind in kinds)],
        rows=[
            [*row, *(f"{getattr(lapses, kind):,}" for kind in kinds)]
            for row, lapses in zip(table.rows, by_row, strict=True)
        ],
        footer=[[*row, *[""] * len(kinds)] for row in table.footer],
        notes=[*table.notes, " ".join(_LAPSE_NOTES[kind] for kind in kinds)],
    )
