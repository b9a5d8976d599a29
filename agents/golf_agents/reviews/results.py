"""What a review of policies found."""

import functools
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from golf_agents.benchmark import statistics
from golf_agents.benchmark.by_label import ByLabel, with_lapses
from golf_agents.benchmark.starts import Starts
from golf_agents.benchmark.statistics import Estimate, flat_fields
from golf_agents.display.tables import NOTHING, SOLVER_NOTE, Table, marked, printable
from golf_agents.display.words import describe_mistake, watch_command
from golf_agents.objectives import Objective
from golf_agents.reviews.hand import GAVE_UP, KINDS, HandReview
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values
from golf_env.cards import STOCK, Board, layout_of
from golf_env.records import Lapses
from golf_env.starts import Start, board_of, describe_start

_STOCK_BANDS = ((16, 13), (12, 9), (8, 5), (4, 1), (0, 0))
_WORST_MOVES = 3


class Mistake(NamedTuple):
    loss: float
    hand: HandReview
    move: int  # an index into the hand's actions

    @property
    def action(self) -> int:
        return int(self.hand.actions[self.move])

    @property
    def better_action(self) -> int:
        return int(self.hand.best_actions[self.move])

    @property
    def kind(self) -> str:
        return str(self.hand.kinds[self.move])

    @property
    def command(self) -> str:
        """A command that shows the position before the move."""
        return watch_command(self.hand.record, self.move)


@dataclass(frozen=True, eq=False)
class PolicyReview:
    """One label's hands. Policies that share the label are pooled as seeds."""

    name: str
    by_seed: Sequence[Sequence[HandReview]] = field(repr=False)
    is_solver: bool = False
    seed_names: Sequence[str] = field(default=(), repr=False)  # such as each one's folder

    @property
    def title(self) -> str:
        """The name as tables show it, with a mark if it is a solver."""
        return marked(self.name, self.is_solver)

    @functools.cached_property
    def hands(self) -> list[HandReview]:
        return [hand for hands in self.by_seed for hand in hands]

    @functools.cached_property
    def lapses(self) -> Lapses:
        """Its `unfinished` hands, `illegal_moves`, `fallback_moves`, `hints` and `undos`."""
        return Lapses.total(hand.record.lapses for hand in self.hands)

    @functools.cached_property
    def samples(self) -> dict[object, list[float]]:
        """The independent units behind the intervals, with each seed's mean loss in each.

        They are the layouts. If there is only one, they are its hands.
        """
        boards = [[board_of(hand.record.start) for hand in hands] for hands in self.by_seed]
        units: Sequence[Sequence[object]] = [[*map(layout_of, own)] for own in boards]
        if len(set().union(*units)) == 1:
            units = _told_apart(boards)
        losses: dict[object, list[list[float]]] = defaultdict(lambda: [[] for _ in self.by_seed])
        for seed, hands in enumerate(self.by_seed):
            for hand, unit in zip(hands, units[seed], strict=True):
                losses[unit][seed].append(hand.loss)
        if not all(all(by_seed) for by_seed in losses.values()):
            raise ValueError(f"the files that share the label {self.name} hold different hands")
        return {unit: [sum(own) / len(own) for own in by_seed] for unit, by_seed in losses.items()}

    @property
    def regret(self) -> Estimate:
        """The mean loss a hand, with each layout counted once."""
        worst = self.hands[0].objective.most
        return statistics.mean(np.transpose([*self.samples.values()])).within(0, worst)

    @property
    def beats_par(self) -> bool:
        """Whether its scores are clearly better than par, which no fair policy's can be."""
        sign = self.hands[0].objective.sign
        return (
            statistics.mean([sign * (hand.outcome - hand.par) for hand in self.hands]).high
            < -OPTIMAL_LOSS
        )

    @property
    def regret_by_layout(self) -> Values:
        """In the order in which the layouts were first played."""
        losses = defaultdict(list)
        for hand in self.hands:
            losses[layout_of(board_of(hand.record.start))].append(hand.loss)
        return np.array([np.mean(own) for own in losses.values()])

    @functools.cached_property
    def optimal_share(self) -> float:
        """Of the moves that had a choice. Ties count as optimal."""
        choices = sum(int(hand.had_choice.sum()) for hand in self.hands)
        return 1 - sum(int(hand.is_mistake.sum()) for hand in self.hands) / max(1, choices)

    @functools.cached_property
    def loss_by_stock_left(self) -> Values:
        """The mean loss a hand, by the cards left in the stock, from 0 to 16."""
        each = [np.bincount(hand.stock_left, hand.losses, STOCK + 1) for hand in self.hands]
        return np.mean(each, axis=0)

    @functools.cached_property
    def loss_by_kind(self) -> dict[str, float]:
        """The mean loss a hand, by the kind of mistake."""
        kinds = np.concatenate([hand.kinds for hand in self.hands])
        losses = np.concatenate([hand.losses for hand in self.hands])
        hands = len(self.hands)
        return {kind: float(losses[kinds == kind].sum()) / hands for kind in (*KINDS, GAVE_UP)}

    def worst_moves(self, count: int = _WORST_MOVES) -> list[Mistake]:
        """The costliest mistakes. One that several hands make alike is given once."""
        mistakes = {}
        for hand in reversed(self.hands):
            for move in np.flatnonzero(hand.is_mistake).tolist():
                same = hand.action_values[move].tobytes(), hand.actions[move]
                mistakes[same] = Mistake(float(hand.losses[move]), hand, move)
        return heapq.nlargest(count, mistakes.values(), key=lambda mistake: mistake.loss)


def _told_apart(by_seed: Sequence[Sequence[Board]]) -> list[list[tuple[Board, int]]]:
    """Each board with a number for its repeats, since a small stock has few orders.

    Repeats stay as one if they are all of one order, or if the seeds' repeats cannot be paired.
    """
    first, *others = map(Counter, by_seed)
    step = int(len(first) > 1 and all(other == first for other in others))
    numbered = []
    for boards in by_seed:
        turns: dict[Board, Iterator[int]] = defaultdict(lambda: itertools.count(0, step))
        numbered.append([(board, next(turns[board])) for board in boards])
    return numbered


@dataclass(frozen=True, eq=False)
class Review(ByLabel[PolicyReview]):
    """Reviews by label, in the order given."""

    rules: str
    objective: Objective
    seed: int
    starts: Starts = field(repr=False)
    policies: Mapping[str, PolicyReview]

    @property
    def reference(self) -> PolicyReview:
        """The policy with the least regret, other than a solver."""
        return min(self.values(), key=lambda each: (each.is_solver, each.regret.mean, each.name))

    def difference(self, label: str, other: str | None = None) -> Estimate | None:
        """The difference in regret from `other`, by default the reference, paired by layout.

        It is `None` for files of records that have no layout in common.
        """
        first, second = self[label], self.reference if other is None else self[other]
        if first is second:
            return Estimate(0.0, 0.0, 0.0)
        if not (shared := [unit for unit in first.samples if unit in second.samples]):
            return None
        pair = (np.transpose([each.samples[unit] for unit in shared]) for each in (first, second))
        most = self.objective.most
        return statistics.paired_difference(*pair).within(-most, most)

    @functools.cached_property
    def largest_stock(self) -> int:
        starts = {hand.record.start for each in self.values() for hand in each.hands}
        return max(len(board_of(start).stock) for start in starts)

    def name_of(self, hand: HandReview) -> str:
        """Its start and, among pooled seeds, who played it."""
        return self.start_of(hand) + self._players.get(hand, "")

    def start_of(self, hand: HandReview) -> str:
        """Such as "deal 7 with reshuffled stock 3". A stock that repeats has its first number."""
        return self._names.get(hand.record.start) or describe_start(hand.record.start)

    @functools.cached_property
    def _names(self) -> dict[Start, str]:
        last_first = reversed(range(len(self.starts)))
        return {self.starts.start(index): self.starts.name(index) for index in last_first}

    @functools.cached_property
    def _players(self) -> dict[HandReview, str]:
        players: dict[HandReview, str] = {}
        for each in self.values():
            named = len(set(each.seed_names)) == len(each.by_seed)
            for seed, hands in enumerate(each.by_seed if len(each.by_seed) > 1 else ()):
                words = (
                    f", by {printable(each.seed_names[seed])}" if named else f", seed {seed + 1}"
                )
                players |= dict.fromkeys(hands, words)
        return players

    def table(self) -> Table:
        """Each policy's regret and its share of optimal moves."""
        reference, several = self.reference, len(self) > 1
        header = [
            "policy",
            "hands",
            "regret",
            *[f"vs {printable(reference.name)}"] * several,
            "optimal moves",
        ]
        rows = []
        for label, each in self.items():
            difference = None if each is reference else self.difference(label)
            gap = difference.in_units(self.objective, signed=True) if difference else NOTHING
            figures = [each.regret.in_units(self.objective), *[gap] * several]
            rows.append([each.title, f"{len(each.hands):,}", *figures, f"{each.optimal_share:.1%}"])
        units = (
            "layouts" if len(reference.regret_by_layout) > 1 else "the stocks of this one layout"
        )
        notes = [
            f"Regret is the {self.objective.unit} lost a hand to best play with the stock hidden.",
            f"Brackets are 95% intervals over {units}. Optimal moves are of those with a choice.",
            *[SOLVER_NOTE] * any(each.is_solver for each in self.values()),
        ]
        table = Table(header, rows, (), f"{self.rules} rules, {self.starts.describe()}", notes)
        return with_lapses(table, [each.lapses for each in self.values()])

    def loss_table(self) -> Table:
        """Each policy's regret split twice: by cards left in the stock, and by kind."""
        top = self.largest_stock
        spans = [(min(most, top), least) for most, least in _STOCK_BANDS if least <= top]
        bands = [f"{most}–{least}" if most > least else str(most) for most, least in spans]
        kinds = [*KINDS, *[GAVE_UP] * any(each.lapses.unfinished for each in self.values())]
        rows = []
        for each in self.values():
            losses = [each.loss_by_stock_left[least : most + 1].sum() for most, least in spans]
            losses += [each.loss_by_kind[kind] for kind in kinds]
            rows.append([each.title, *map(self.objective.text, losses)])
        return Table(
            ["policy", *bands, *kinds],
            rows,
            (),
            "The loss a hand, by cards left in the stock and by kind",
        )

    def rows(self) -> list[dict[str, Any]]:
        """A flat dict of numbers for each policy, as `pandas.DataFrame` takes them."""
        return [
            {"policy": label, "hands": len(each.hands), "solver": each.is_solver}
            | flat_fields(regret=each.regret, difference=self.difference(label))
            | {"optimal_share": each.optimal_share, **each.loss_by_kind, **each.lapses._asdict()}
            for label, each in self.items()
        ]

    def _repr_html_(self) -> str:
        return self.table().html() + self.loss_table().html()

    def text(self, width: int = 10_000) -> str:
        lines = [self.table().text(width), "", self.loss_table().text(width)]
        for label, each in self.items():
            mistakes = each.worst_moves()
            lines += [f"The worst moves of {printable(label)}"] * bool(mistakes)
            for mistake in mistakes:
                lines += [f"  {self.describe(mistake)}", f"    {mistake.command}"]
        return "\n".join(lines)

    def describe(self, mistake: Mistake) -> str:
        return (
            f"{self.objective.text(mistake.loss)} lost on {self.name_of(mistake.hand)}, "
            f"move {mistake.move + 1}: it {describe_mistake(mistake.action, mistake.better_action)}"
        )
