"""Measure the figures of docs/results.md again, and write them between its markers.

python scripts/results.py [SECTION...]

With no section named it does them all. The timed ones need a quiet machine. Set
BLACK_HOLE_SOLVE to that solver's program to time it too, RELEASED to a checkout of 1a5d9e5 to
measure the hidden-stock solver against it, and WORKERS to use fewer cores.
Played hands and finished solves stay in `runs/`: delete it to measure from nothing.
"""

import functools
import re
import sys
from collections.abc import Callable

from golf_env import RULES
from measure import (
    evaluation,
    exact,
    ladders,
    language,
    networks,
    optima,
    pictures,
    sizes,
    solver,
    suite,
    teacher,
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
            optima.optima, ladders.holing_out, ladders.holing_out_deep,
            ladders.tips, ladders.animation,
            exact.review, exact.losses, exact.labels, exact.grades,
            pictures.review_picture, pictures.table_picture,
            exact.deep, exact.regret_and_time, exact.drawing,
            evaluation.evaluation_costs, evaluation.off_policy, evaluation.gae_gradient,
            evaluation.exact_rewards,
            training.training_costs, training.seeds, training.short_trainings, training.passing,
            training.two_cores, sizes.carrying_over, sizes.curriculum, networks.networks,
            teacher.teacher,
            suite.suite,
            language.puzzle_set, language.language,
            timing.speed, timing.scaling, timing.known_stock, timing.hidden_stock,
            timing.exact_costs, solver.solver_gains,
        )
    },
}  # fmt: skip


def main(names: list[str]) -> None:
    if unknown := set(names) - SECTIONS.keys():
        raise SystemExit(f"unknown section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    for name in names or SECTIONS:
        print(f"measuring {name}", flush=True)
        if table := SECTIONS[name]():
            print(table, flush=True)
            page = DOCS / "results.md"
            before, _, after = re.split(f"(?s)(<!-- {name} -->.*?<!-- end -->)", page.read_text())
            page.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- end -->{after}")


if __name__ == "__main__":
    main(sys.argv[1:])
