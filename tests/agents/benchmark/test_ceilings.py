"""The shipped ceilings, which rest on an agent's regret, against the optima that ship."""

import pytest

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents.benchmark import statistics
from golf_agents.benchmark.ceilings import anchor_key, read_anchors
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.solvers.optima import TABLED, read_tables
from golf_env import RULES
from golf_env.sizes import FULL


def anchor_and_optima(rules, objective):
    optima = {job.start: v for job, v in read_tables().items() if job[1:] == (rules, objective)}
    optima = {deal: value for deal, value in optima.items() if isinstance(deal, int)}  # full size
    return read_anchors()[anchor_key(rules, objective, FULL)], optima


@pytest.mark.parametrize(("rules", "objective"), TABLED)
def test_the_ceiling_lies_in_the_interval_of_the_mean_optimum(rules, objective):
    anchor, optima = anchor_and_optima(rules, objective)
    optimum = statistics.mean([*optima.values()])
    assert optimum.low < anchor.optimum(BENCHMARK_DEALS, objective).mean < optimum.high


@pytest.mark.parametrize(("rules", "objective"), TABLED)
def test_the_ceiling_is_close_and_its_interval_meets_that_of_the_mean_optimum(rules, objective):
    anchor, optima = anchor_and_optima(rules, objective)
    ceiling = anchor.optimum(BENCHMARK_DEALS, objective)
    optimum = statistics.mean([*optima.values()])
    assert max(optimum.low, ceiling.low) < min(optimum.high, ceiling.high)
    assert ceiling.high - ceiling.mean < (0.02 if objective.is_share else 0.1)


@pytest.mark.parametrize("rules", RULES)
def test_on_the_same_layouts_the_ceiling_leaves_only_the_stocks_luck(rules):
    anchor, optima = anchor_and_optima(rules, FEWEST_STROKES)
    deals = [deal for deal in optima if deal in BENCHMARK_DEALS]
    excess = statistics.mean([int(anchor.strokes[deal - 1], 36) - optima[deal] for deal in deals])
    assert excess.low < anchor.regret.mean < excess.high
