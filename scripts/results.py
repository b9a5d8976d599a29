"""Measure the figures of docs/results.md again, and write them between its markers.

python scripts/results.py [SECTION...]

With no section named it does them all. The timed ones need a quiet machine. Set
BLACK_HOLE_SOLVE to that solver's program to time it too, and WORKERS to use fewer cores.
Played hands and finished solves stay in `runs/`: delete it to measure from nothing.
"""

import functools
import re
import sys
from collections.abc import Callable, Sequence

from golf_env import RULES
from measure import (
    contrasts,
    evaluation,
    exact,
    ladders,
    language,
    learners,
    optima,
    pictures,
    sizes,
    suite,
    timing,
    training,
)
from measure.common import DOCS

SECTIONS: dict[str, Callable[[], str | None]] = {
    **{rules: functools.partial(ladders.ladder, rules) for rules in RULES},
    **{size: functools.partial(sizes.sized_ladder, size) for size in ("medium", "small")},
    **{
        section.__name__: section
        for section in (
            optima.shipped_optima, optima.optima, ladders.holing_out, ladders.holing_out_deep,
            ladders.tips, ladders.animation,
            exact.review, exact.labels, exact.grades,
            pictures.review_picture, pictures.table_picture,
            exact.deep, exact.near_optimal, exact.regret_and_time, exact.drawing,
            evaluation.evaluation_costs, evaluation.off_policy, evaluation.gae_gradient,
            training.training_costs, training.short_trainings, training.passing,
            sizes.carrying_over, learners.learners,
            suite.suite, contrasts.suite_contrasts, pictures.suite_picture,
            language.puzzle_set, language.language, language.language_model,
            timing.speed, timing.scaling, timing.known_stock, timing.hidden_stock,
            timing.exact_costs,
        )
    },
}  # fmt: skip
# The columns that the page keeps, after the first, where it does not keep them all.
COLUMNS = {
    "strict": ("strokes", "holed out"),
    **dict.fromkeys(("queens", "wrap"), ("strokes",)),
    **dict.fromkeys(("medium", "small"), ("strokes", "regret")),
    **dict.fromkeys(("review", "deep"), ("regret", "optimal moves")),
    "holing_out_deep": ("regret",),
    "regret_and_time": ("ms a hand",),
    "grades": ("loss",),
    "training_costs": ("starts from", "steps", "cores", "minutes"),
    "carrying_over": ("small", "medium", "full"),
    "language": ("loss", "optimal"),
    "language_model": ("loss", "optimal", "no move"),
}


def with_columns(table: str, titles: Sequence[str]) -> str:
    rows = [line[2:-2].split(" | ") for line in table.splitlines()]
    header = [title.partition(", deals")[0] for title in rows[0]]
    kept = [0, *map(header.index, titles)]
    return "\n".join("| " + " | ".join(row[column] for column in kept) + " |" for row in rows)


def main(names: list[str]) -> None:
    if unknown := set(names) - SECTIONS.keys():
        raise SystemExit(f"unknown section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    for name in names or SECTIONS:
        print(f"measuring {name}", flush=True)
        if table := SECTIONS[name]():
            print(table, flush=True)
            table = with_columns(table, COLUMNS[name]) if name in COLUMNS else table
            page = DOCS / "results.md"
            before, _, after = re.split(f"(?s)(<!-- {name} -->.*?<!-- end -->)", page.read_text())
            page.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- end -->{after}")


if __name__ == "__main__":
    main(sys.argv[1:])
