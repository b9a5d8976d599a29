"""The ways in which training can show the stock's counts, which are an observation's last row."""

from golf_agents.policies.protocol import Observations
from golf_env.checks import one_of
from golf_env.wrappers import without_counts

SHOWN, ZEROS, ONES = COUNTS = "shown", "zeros", "ones"


def shown(observations: Observations, counts: str) -> Observations:
    """With the counts as they are, as `zeros`, or as `ones` while the stock has a card."""
    if one_of("counts", counts, COUNTS) == SHOWN:
        return observations
    return without_counts(observations, show_stock=counts == ONES)
