"""The shipped optima, and the regrets that the hidden-stock ceilings rest on."""

import functools
import itertools

from golf_agents import Review
from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution
from golf_agents.benchmark import statistics
from golf_agents.benchmark.ceilings import anchor_key, read_anchors, write_anchors
from golf_agents.objectives import FEWEST_STROKES, Objective
from golf_agents.solvers.optima import SHIPPED_TABLE, TABLED, compute_table, read_table
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS
from golf_env import RULES
from golf_env.sizes import FULL, SIZES
from measure.common import WORKERS, kept_review, markdown, table_pars
from measure.exact import REVIEWED_DEALS, strict_review


def anchor_for(objective: Objective) -> str:
    """`afterstate-win` is too slow for 10,000 deals, so its first release stands in."""
    return "afterstate-search" if objective == FEWEST_STROKES else "afterstate-win-v0"


@functools.cache
def anchor_review(rules: str, objective: Objective) -> Review:
    if rules == "strict":
        return strict_review()
    names = [anchor_for(objective)]
    return kept_review(names, rules, REVIEWED_DEALS, shuffles=2, objective=str(objective))


def shipped_optima() -> None:
    """Solve whatever the shipped table lacks, as `golf table` does."""
    execution, layouts = Execution(WORKERS), [*itertools.chain(*LAYOUT_SETS.values())]
    for task in TASKS.values():
        deals = [*layouts, *task.seen, *itertools.chain(*(task.picks or {}).values())]
        compute_table(SHIPPED_TABLE, deals, task.rules, task.objective, execution, task.size)
    for size, rules in itertools.product(reversed(SIZES.values()), RULES):
        compute_table(SHIPPED_TABLE, layouts, rules, FEWEST_STROKES, execution, size)


def optima() -> str:
    """For every rule set but `strict`, whose solves are the section `review`."""
    for rules, objective in TABLED[1:]:
        reviewed = anchor_review(rules, objective)
        table_pars(reviewed, REVIEWED_DEALS)
        anchors, key = read_anchors(), anchor_key(rules, objective, FULL)
        regret = reviewed[anchor_for(objective)].regret
        write_anchors(anchors | {key: anchors[key]._replace(regret=regret)})
    header = ["rules", "objective", "mean optimum, 1–500", "agent's regret", "ceiling, 1–10000"]
    return markdown(header, (_row(*goal) for goal in TABLED))


def _row(rules: str, objective: Objective) -> list[str]:
    table, anchor = read_table(SHIPPED_TABLE), read_anchors()[anchor_key(rules, objective, FULL)]
    mean = statistics.mean([table[deal, rules, objective] for deal in REVIEWED_DEALS])
    figures = mean, anchor.regret, anchor.optimum(BENCHMARK_DEALS, objective)
    share = objective.is_share
    return [rules, objective, *(each.text(1 if share else 2, percent=share) for each in figures)]
