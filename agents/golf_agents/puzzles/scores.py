"""What answers to puzzles scored, with intervals that allow for puzzles that share a layout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_agents.benchmark import statistics
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.tables import Table, Tabular
from golf_agents.puzzles.puzzle import DIFFICULTIES, NO_MOVE, Puzzle
from golf_agents.puzzles.replies import NoAnswer
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS

_FIGURES = ("loss", "optimal", "no move")

Choice = int | Mapping[int, float]  # an action or `NO_MOVE`, or else the chance of each action


class Score(NamedTuple):
    puzzles: int
    loss: Estimate  # minus the mean reward, so an answer with no move counts too
    optimal_share: Estimate
    no_move_share: Estimate

    @classmethod
    def of(cls, puzzles: Sequence[Puzzle], choices: Sequence[Choice]) -> Self:
        losses, optimal, no_move = np.array([*map(_expected, puzzles, choices)]).T
        layouts = [puzzle.layout for puzzle in puzzles]
        return cls(
            len(puzzles),
            clustered_mean(losses, layouts).within(0, math.inf),
            clustered_share(optimal, layouts),
            clustered_share(no_move, layouts),
        )

    def cells(self) -> list[str]:
        shares = self.optimal_share, self.no_move_share
        return [self.loss.text(), *(share.text(1, percent=True) for share in shares)]

    def as_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"puzzles": self.puzzles}
        for name, estimate in zip(self._fields[1:], self[1:], strict=True):
            fields |= {name: estimate.mean, f"{name}_interval": estimate.interval}
        return fields


def _expected(puzzle: Puzzle, choice: Choice) -> NDArray[np.float64]:
    """Its loss, and the chances that it is optimal and that it is no move."""
    chances = choice if isinstance(choice, Mapping) else {choice: 1.0}
    figures = [
        (loss := puzzle.loss(each), loss < OPTIMAL_LOSS, each == NO_MOVE) for each in chances
    ]
    return np.dot([*chances.values()], figures)


def clustered_mean(values: ArrayLike, clusters: ArrayLike) -> Estimate:
    """The mean of all the values, with the clusters as the independent samples."""
    values, cluster_of = np.asarray(values, float), np.unique(clusters, return_inverse=True)[1]
    excess = np.bincount(cluster_of, values - values.mean())
    spread = statistics.mean(excess * len(excess) / len(values))
    return Estimate.around(values.mean(), spread.high - spread.mean)


def clustered_share(flags: NDArray[Any], clusters: ArrayLike) -> Estimate:
    """Wilson's interval, widened by as much as the clusters widen a mean's."""
    if not np.isin(flags, (0, 1)).all():  # they are chances
        return clustered_mean(flags, clusters).within(0, 1)
    rate, low, high = statistics.share(flags)
    apart, together = statistics.mean(flags.astype(float)), clustered_mean(flags, clusters)
    widening = 1.0
    if not together.interval:
        widening = math.nan
    elif apart.high > apart.low:
        widening = max(1.0, (together.high - together.low) / (apart.high - apart.low))
    wide = Estimate(rate, rate - widening * (rate - low), rate + widening * (high - rate))
    return wide.within(0, 1)


@dataclass(frozen=True, repr=False)
class PuzzleScores(Tabular):
    """A model's answers to some puzzles, beside habits and agents on the same ones."""

    puzzles: Sequence[Puzzle]
    moves: Sequence[int]  # the model's, by puzzle; -1 for no move
    others: Mapping[str, Sequence[Choice]]  # the same, for each habit and agent
    unanswered: Mapping[NoAnswer, int]  # how many of the puzzles had no text to read, and why

    def score(
        self, player: str | None = None, size: str | None = None, difficulty: str | None = None
    ) -> Score:
        """Score one player, on all the puzzles or on some.

        Args:
            player: a habit's or an agent's name. By default the model.
            size: only the puzzles of this size.
            difficulty: only the `easy`, `medium` or `hard` ones.

        Returns:
            The count of `puzzles`, and the estimates `loss`, `optimal_share` and `no_move_share`.
        """
        pairs = [
            (puzzle, move)
            for puzzle, move in zip(
                self.puzzles, self.moves if player is None else self.others[player], strict=True
            )
            if size in (None, puzzle.size) and difficulty in (None, puzzle.difficulty)
        ]
        if not pairs:
            raise ValueError("no puzzle has that size and difficulty")
        return Score.of(*zip(*pairs, strict=True))

    def _groups(self) -> list[tuple[str, str]]:
        sizes = dict.fromkeys(puzzle.size for puzzle in self.puzzles)
        met = {puzzle.difficulty for puzzle in self.puzzles}
        return [("size", size) for size in sizes] + [
            ("difficulty", name) for name in DIFFICULTIES if name in met
        ]

    def table(self, label: str = "answers") -> Table:
        """Each player: overall, and its loss in each group."""
        groups, rows = self._groups(), []
        for player in (None, *self.others):
            losses = (self.score(player, **{key: name}).loss.mean for key, name in groups)
            cells = [*self.score(player).cells(), *(f"{loss:.2f}" for loss in losses)]
            rows.append([player or label, *cells])
        notes = [
            "Loss is in strokes a puzzle, against the best move; the last columns have it for each "
            "group. An answer with no legal move loses one more than the worst move. Brackets are "
            "95% intervals."
        ]
        notes += [
            f"{count:,} of the puzzles {why.value}: each counts as no move."
            for why, count in self.unanswered.items()
            if count
        ]
        header = ["player", *_FIGURES, *(name for _, name in groups)]
        return Table(header, rows[:1], rows[1:], "Beside habits and agents", notes)

    def breakdown(self) -> Table:
        """The model alone, by size and by difficulty."""
        scores = {name: self.score(**{key: name}) for key, name in self._groups()}
        *rows, total = (
            [name, f"{score.puzzles:,}", *score.cells()]
            for name, score in [*scores.items(), ("all", self.score())]
        )
        return Table(["group", "puzzles", *_FIGURES], rows, [total], "The answers")

    def text(self, width: int = 10_000) -> str:
        return f"{self.breakdown().text(width)}\n\n{self.table().text(width)}"

    def __repr__(self) -> str:
        return self.text()

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

        def figures(player: str | None) -> dict[str, Any]:
            fields = self.score(player).as_dict()
            fields["by_size"], fields["by_difficulty"] = {}, {}
            for key, name in self._groups():
                fields[f"by_{key}"][name] = self.score(player, **{key: name}).as_dict()
            return fields

        others = [{"name": name, **figures(name)} for name in self.others]
        counts = {why.name.lower(): count for why, count in self.unanswered.items()}
        return {"format": 1, **figures(None), **counts, "others": others}
