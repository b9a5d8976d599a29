"""The eight tasks. A change to any number here needs a new `TASKS_VERSION`, and new references."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from golf_agents._support.deal_lists import NAMED_DEALS, REGRET_LAYOUTS
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_env.checks import as_typed, one_of
from golf_env.sizes import FULL, SIZES, Size

TASKS_VERSION = 1
LAYOUT_SETS = {name: deals[:REGRET_LAYOUTS] for name, deals in NAMED_DEALS.items()}
CHECKPOINTS = (1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4)  # shares of the budget
STOCKS, EARLY_STOCKS = 16, 2  # of each layout: at the end, and at a checkpoint

# The first deals above 20100 on which greedy's regret is at least 2.
_ONE_LAYOUT = {
    "validation": (20_101, 20_104, 20_105, 20_106, 20_109),
    "test": (20_110, 20_113, 20_114, 20_116, 20_117),
}


class Task(NamedTuple):
    name: str
    tests: str  # what it asks of a learner
    size: Size = SIZES["small"]
    steps: int = 2**18
    rules: str = "strict"
    objective: Objective = FEWEST_STROKES
    picks: Mapping[str, Sequence[int]] | None = None  # one of these is trained on, and measured
    seen: Sequence[int] = ()  # the layouts to train on, where they are not fresh shuffles
    delayed: bool = False
    noise: float = 0  # the deviation of each reward
    counts: str = "shown"

    def measured(self, layouts: str, seed: int) -> Sequence[int]:
        """A deal for each sample of regret. A single layout repeats, with other stocks."""
        if self.picks is None:
            return LAYOUT_SETS[layouts]
        return [self.picks[layouts][seed % len(self.picks[layouts])]] * REGRET_LAYOUTS

    def settings(self, layouts: str, seed: int) -> dict[str, Any]:
        """The keywords of its environments."""
        deals = self.measured(layouts, seed)[:1] if self.picks else self.seen
        starts = {"deals": deals, "reshuffle": True} if deals else {}
        return {"rules": self.rules, "size": self.size, "reward": self.objective.reward, **starts}

    @property
    def hidden_info(self) -> tuple[str, ...]:
        """The keys of `info` that would tell what it hides."""
        hides_cards = self.delayed or self.noise or self.objective.is_share
        cards = ("strokes", "streak", "longest_streak") if hides_cards else ()
        return cards + ("stock_left",) * (self.counts != "shown")


TASKS = {
    task.name: task
    for task in (
        Task("small", "the base"),
        Task("full", "scale", FULL, 2**20),
        Task("one-layout", "a finite MDP", picks=_ONE_LAYOUT),
        Task("few-layouts", "generalisation", seen=range(20_001, 20_101)),
        Task("delayed", "credit assignment", delayed=True),
        Task("noisy", "noise", noise=2),
        Task("sparse", "rare rewards", rules="wrap", objective=HOLING_OUT),
        Task("memory", "memory", counts="ones"),
    )
}


def parse_tasks(names: str | None) -> list[Task]:
    """From text such as `small,noisy`. Without any, all of them."""
    if names is None:
        return [*TASKS.values()]
    chosen = {one_of("a task", as_typed(name), [*TASKS]) for name in names.split(",")}
    return [task for task in TASKS.values() if task.name in chosen]
