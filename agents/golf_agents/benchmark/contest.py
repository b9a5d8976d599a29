"""What every measurement begins with: who takes part, in which game, and on which deals."""

import functools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

from golf_agents._support.deal_lists import REGRET_LAYOUTS, VALIDATION_DEALS
from golf_agents.benchmark.entrants import Entrant, Policies, labelled, named, only
from golf_agents.benchmark.games import known_by, settle, trained_on
from golf_agents.benchmark.record_files import read_played
from golf_agents.benchmark.result import saved_deals
from golf_agents.benchmark.starts import Deals, StartList, starts_in
from golf_agents.objectives import Objective, as_objective
from golf_env.game import Game
from golf_env.sizes import SIZES, Size, SizeLike

_FEW_LAYOUTS = 20


class Contest(NamedTuple):
    entrants: Sequence[Entrant]
    rules: str
    size: Size
    objective: Objective
    deals: Deals | None  # the user's, or else those of a saved comparison among the policies

    @classmethod
    def of(
        cls,
        policies: Policies,
        rules: str | None,
        size: SizeLike | None,
        deals: StartList | None,
        objective: str,
        trust: bool,
        layouts: StartList | None = None,
        assume: bool = True,
    ) -> Self:
        """From a public function's arguments. `layouts` only have a say in the game, and
        `assume` is that of `settle`.
        """
        sources, read = [*labelled(policies)], functools.cache(read_played)
        starts = None if deals is None else starts_in(deals)
        if not (entrants := named(sources, read=read)):
            raise ValueError("give at least one policy")
        given = deals if isinstance(deals, list | tuple) else [deals]
        games = [each for each in given if isinstance(each, Game)]
        known = [each for entrant in entrants for each in entrant.known()]
        known += [*known_by(games), *known_by(starts), *known_by(layouts)]
        rules, size = settle(rules, size, known, assume=assume)
        entrants = [each.loaded() for each in named(sources, rules, objective, trust, read)]
        saved = [each.saved for each in entrants if each.saved.get("kind") == "comparison"]
        if starts is None and saved:
            starts = saved_deals(saved[0]).deals
        chosen = None if starts is None else Deals(starts, size).distinct()
        return cls(entrants, rules, size, as_objective(objective), chosen)

    @property
    def files(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.can_play]

    @property
    def only_player(self) -> Entrant:
        return only(self.entrants)

    @property
    def is_small(self) -> bool:
        """Whether a solve takes milliseconds."""
        small = SIZES["small"]
        return self.size.tableau <= small.tableau and self.size.stock <= small.stock

    @property
    def layouts(self) -> Deals:
        """The deals where each costs a solve. By default they are for validation, to tune on."""
        count = REGRET_LAYOUTS if self.is_small else _FEW_LAYOUTS
        return self.deals or Deals(VALIDATION_DEALS[:count], self.size)

    def labels(self, deals: Deals) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """For each label, the indices of its entrants and the keywords of its `Entry`."""
        shapes = deals.shapes
        for label in dict.fromkeys(each.label for each in self.entrants):
            own = {index: each for index, each in enumerate(self.entrants) if each.label == label}
            games = (each.trained_on or trained_on(each.spec, shapes) for each in own.values())
            keywords = {
                "name": label,
                "is_solver": any(each.is_solver for each in own.values()),
                "is_solver_taught": any(each.is_solver_taught for each in own.values()),
                "trained_on": "; ".join(dict.fromkeys(filter(None, games))),
                "seed_names": [each.spec.name for each in own.values()],
            }
            yield list(own), keywords

    def warn_of_sight(self, own: Sequence[int]) -> None:
        """Of a label that has beaten the optimum. Our own policies can only have been lucky."""
        if not all(self.entrants[index].spec.is_ours for index in own):
            warnings.warn(
                f"{self.entrants[own[0]].label} scores better than perfect play with the stock "
                "hidden. Beyond chance, that needs sight of the stock, such as the known-stock "
                "solver has, or a copy of the environment",
                stacklevel=3,
            )
