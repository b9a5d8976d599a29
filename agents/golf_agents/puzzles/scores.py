"""What answers to puzzles scored, with intervals that allow for puzzles that share a layout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from golf_agents.benchmark.result import Result
from golf_agents.benchmark.samples import Entry
from golf_agents.benchmark.statistics import Estimate
from golf_agents.display.tables import Table, text_cell
from golf_agents.puzzles.puzzle import DIFFICULTIES
from golf_agents.puzzles.replies import NoAnswer

MODEL = "answers"  # its label


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Entry):
    """One player's figures on some puzzles."""

    @property
    def loss(self) -> Estimate:
        """Minus the mean reward, so an answer with no move counts too."""
        return self.estimate("loss")

    @property
    def optimal_share(self) -> Estimate:
        return self.estimate("optimal_share")

    @property
    def no_move_share(self) -> Estimate:
        return self.estimate("no_move_share")

    @property
    def puzzles(self) -> int:
        return int(self.samples["loss"].values.shape[1])

    def facts(self) -> dict[str, Any]:
        return {"puzzles": self.puzzles} | super().facts()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PuzzleScores(Result[Score]):
    """A model's scores under the label `answers`, beside habits and agents on the same puzzles."""

    kind, entry_type = "puzzle score", Score

    about: Mapping[str, Sequence[str]]  # each puzzle's `id`, `size` and `difficulty`
    unanswered: Mapping[str, int]  # how many had no text to read: missing, failed and cut_off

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
        whole, groups = (
            self[player or MODEL],
            zip(self.about["size"], self.about["difficulty"], strict=True),
        )
        chosen = [size in (None, its) and difficulty in (None, level) for its, level in groups]
        if not any(chosen):
            raise ValueError("no puzzle has that size and difficulty")
        return replace(
            whole, measured={key: each.part(chosen) for key, each in whole.samples.items()}
        )

    def _groups(self, player: str) -> Iterator[tuple[str, str, Score]]:
        for key, order in (
            ("size", dict.fromkeys(self.about["size"])),
            ("difficulty", DIFFICULTIES),
        ):
            for name in filter(self.about[key].__contains__, order):
                yield key, name, self.score(player, **{key: name})

    def caption(self) -> str:
        return "Beside habits and agents"

    def notes(self) -> list[str]:
        return [
            "Loss is in strokes a puzzle, against the best move; the last columns have it for each "
            "group. An answer with no legal move loses one more than the worst move. Brackets are "
            "95% intervals.",
            *(
                f"{count:,} of the puzzles {NoAnswer[why.upper()].value}: each counts as no move."
                for why, count in self.unanswered.items()
                if count
            ),
        ]

    def cells(self, entry: Entry) -> dict[str, str]:
        losses = {name: f"{score.loss.mean:.2f}" for _, name, score in self._groups(entry.name)}
        return super().cells(entry) | losses

    def breakdown(self) -> Table:
        """The model alone, by size and by difficulty."""
        scores = [*((name, score) for _, name, score in self._groups(MODEL)), ("all", self.score())]
        *rows, total = (
            [name, f"{each.puzzles:,}", *each.cells().values()] for name, each in scores
        )
        return Table(["group", "puzzles", *self.score().cells()], rows, [total], "The answers")

    def text(self, width: int = 10_000) -> str:
        return f"{self.breakdown().text(width)}\n\n{self.table().text(width)}"

    def columns(self, entry: Entry) -> Iterator[dict[str, Any]]:
        about = {key: [*map(text_cell, texts)] for key, texts in self.about.items()}
        return (block | about for block in super().columns(entry))

    def as_dict(self, *, whole: bool = False) -> dict[str, Any]:
        fields = super().as_dict(whole=whole)
        for each in fields["policies"]:
            for key, name, score in self._groups(each["name"]):
                each.setdefault(f"by_{key}", {})[name] = score.as_dict()
        model, *others = (
            {k: v for k, v in each.items() if k != "samples"} for each in fields["policies"]
        )
        return (
            fields
            | model
            | {**self.unanswered, "others": others}
            | ({"about": self.about} if whole else {})
        )

    @classmethod
    def keywords(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        unanswered = {why.name.lower(): saved[why.name.lower()] for why in NoAnswer}
        return super().keywords(saved) | {"about": saved["about"], "unanswered": unanswered}
