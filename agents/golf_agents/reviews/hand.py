"""One hand, with every move priced."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from golf_agents.benchmark.hands import Replayed
from golf_agents.display.tables import Table, Tabular
from golf_agents.display.words import GIVE_UP, describe_action, describe_lapses, score_split
from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values, best_actions, best_values
from golf_env._native.positions import STROKES, Bytes, Flags, Ints, unseen
from golf_env.records import Record
from golf_env.rules import DRAW
from golf_env.starts import describe_start

KINDS = ("wrong card", "needless draw", "missed draw")
GAVE_UP = "gave up"


@dataclass(frozen=True, eq=False)
class HandReview(Tabular):
    """`strokes = par + sum(losses) + luck`.

    Under the objective `win`, values are chances of holing out, and the outcome of 0 or 1 is
    `par - sum(losses) + luck`.

    An unfinished hand has one move more than its record has actions: giving up, whose action is
    -1. It loses all that was still to be had.
    """

    record: Record = field(repr=False)
    objective: Objective = field(repr=False)
    par: float  # the value of the hand's start
    luck: float  # what the draws changed
    strokes: int
    losses: Values = field(repr=False)  # by move: how much worse it was than the best action
    luck_by_move: Values = field(repr=False)
    action_values: Values = field(repr=False)  # (moves, 8); NaN where an action was illegal
    positions: Bytes = field(repr=False)  # before each move, and then as it ended

    @classmethod
    def of(cls, hand: Replayed, objective: Objective, values: Values) -> Self:
        """The review of a `hand`, from the `values` of the actions at each of its moves."""
        record, last = hand.record, hand.positions[-1]
        actions = _moves_of(record)
        expected = np.append(best_values(values, objective), objective.outcomes(last[STROKES]))
        taken = np.where(actions == GIVE_UP, expected[-1], values[np.arange(len(values)), actions])
        luck = np.where(actions == DRAW, expected[1:] - taken, 0.0)
        losses = np.abs(taken - expected[:-1])
        par, strokes = float(expected[0]), int(last[STROKES])
        figures = par, float(luck.sum()), strokes, losses, luck, values
        return cls(record, objective, *figures, hand.positions)

    @property
    def actions(self) -> Ints:
        """By move: the one that was taken."""
        return _moves_of(self.record)

    @property
    def loss(self) -> float:
        """What the hand's mistakes cost in all."""
        return float(self.losses.sum())

    @property
    def outcome(self) -> int:
        """The strokes, or 1 for holing out and 0 for not."""
        return int(self.objective.outcomes(self.strokes))

    @property
    def best_actions(self) -> Ints:
        """By move: the first of those that tie for best."""
        return best_actions(self.action_values, self.objective)

    @property
    def had_choice(self) -> Flags:
        """By move. A mistake always had one, even if it was to give up."""
        return (np.count_nonzero(~np.isnan(self.action_values), axis=1) > 1) | self.is_mistake

    @property
    def is_mistake(self) -> Flags:
        """By move: whether it lost 0.0001 or more."""
        return self.losses >= OPTIMAL_LOSS

    @property
    def kinds(self) -> NDArray[np.str_]:
        """Each mistake's entry in `KINDS` or `GAVE_UP`, and "" for an optimal move.

        A draw was missed if it was better than every card.
        """
        actions = self.actions
        cases = [~self.is_mistake, actions == GIVE_UP, actions == DRAW, self.best_actions == DRAW]
        return np.select(cases, ["", GAVE_UP, *KINDS[1:]], KINDS[0])

    @property
    def stock_left(self) -> Ints:
        """The cards in the stock before each move."""
        return unseen(self.positions[: len(self.losses)]).sum(axis=1, dtype=np.int64)

    def table(self) -> Table:
        """A row for each mistake, under the split of the score."""
        split = score_split(self.outcome, self.par, self.loss, self.luck, self.objective)
        rows = [
            [
                str(move + 1),
                describe_action(self.actions[move]),
                describe_action(self.best_actions[move]),
                self.objective.text(self.losses[move]),
            ]
            for move in np.flatnonzero(self.is_mistake)
        ]
        lapses = describe_lapses(self.record.lapses)
        name = describe_start(self.record.start) + f" ({lapses})" * bool(lapses)
        title = f"{name}: " + ", ".join(map(" ".join, split))
        return Table(["move", "played", "best", "loss"], rows, (), title)


def _moves_of(record: Record) -> Ints:
    return np.array([*record.actions, *[GIVE_UP] * record.lapses.unfinished], np.int64)
