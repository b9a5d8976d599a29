"""`regret`: one policy's distance from perfect play, as one number."""

from golf_agents._support.deal_lists import REGRET_LAYOUTS, DealList, parse_deals
from golf_agents.benchmark.comparison import compare
from golf_agents.benchmark.entrants import Source
from golf_agents.benchmark.statistics import Estimate
from golf_env.sizes import SizeLike


def regret(
    policy: Source,
    rules: str | None = None,
    size: SizeLike | None = None,
    deals: DealList = "validation",
    objective: str = "strokes",
) -> Estimate:
    """How far a policy falls short of perfect play with the stock hidden, in strokes a hand."""
    layouts = parse_deals(deals)[:REGRET_LAYOUTS]
    found = compare(
        {"policy": [policy]}, rules or "strict", layouts[:1], size=size, objective=objective,
        layouts=layouts, shuffles=16,
    )["policy"].regret  # fmt: skip
    assert found
    return found
