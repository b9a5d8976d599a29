"""The shipped optima of the first deals, and the regrets that the hidden-stock ceilings rest on."""

import functools

from golf_agents import Review
from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.benchmark import statistics
from golf_agents.benchmark.ceilings import anchor_key, read_anchors, write_anchors
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.solvers.optima import SHIPPED_TABLE, TABLED, read_table
from golf_env.sizes import FULL
from measure.common import kept_review, markdown, table_pars
from measure.exact import REVIEWED_DEALS, strict_review

# The layouts of each anchor's review, and the stocks of each. `strict` has the section `review`.
_REVIEWS = {
    ("queens", FEWEST_STROKES): (REVIEWED_DEALS, 2),
    ("wrap", FEWEST_STROKES): (range(1, 301), 2),
    ("wrap", HOLING_OUT): (range(1, 101), 8),
}


def anchor_for(objective: Objective) -> str:
    """`afterstate-win` is too slow for 10,000 deals, so its first release stands in."""
    return "afterstate-search" if objective == FEWEST_STROKES else "afterstate-win-v0"


@functools.cache
def anchor_review(rules: str, objective: Objective) -> Review:
    if rules == "strict":
        return strict_review()
    names, (deals, shuffles) = [anchor_for(objective)], _REVIEWS[rules, objective]
    return kept_review(names, rules, deals, shuffles=shuffles, objective=str(objective))


def optima() -> str:
    for (rules, objective), (deals, _) in _REVIEWS.items():
        reviewed = anchor_review(rules, objective)
        table_pars(reviewed, deals)
        anchors, key = read_anchors(), anchor_key(rules, objective, FULL)
        regret = reviewed[anchor_for(objective)].regret
        write_anchors(anchors | {key: anchors[key]._replace(regret=regret)})
    header = ["rules", "objective", "layouts", "their mean optimum", "agent's regret", "ceiling"]
    return markdown(header, (_row(*goal) for goal in TABLED))


def _row(rules: str, objective: Objective) -> list[str]:
    table, anchor = read_table(SHIPPED_TABLE), read_anchors()[anchor_key(rules, objective, FULL)]
    deals, _ = _REVIEWS.get((rules, objective), (REVIEWED_DEALS, None))
    mean = statistics.mean([table[deal, rules, objective] for deal in deals])
    figures = mean, anchor.regret, anchor.optimum(BENCHMARK_DEALS, objective)
    share = objective.is_share
    texts = (each.text(1 if share else 2, percent=share) for each in figures)
    return [rules, objective, f"1–{len(deals)}", *texts]
