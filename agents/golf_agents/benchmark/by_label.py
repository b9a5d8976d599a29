"""What a comparison and a review share: a result for each label, and a table of them."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from golf_agents.display.tables import Tabular
from golf_agents.objectives import Objective, as_objective

Result = TypeVar("Result")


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
