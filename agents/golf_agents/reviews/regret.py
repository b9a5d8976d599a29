"""`regret`: one policy's distance from perfect play, as one number."""

import os
from typing import Any

from golf_agents._support.deal_lists import REGRET_LAYOUTS
from golf_agents._support.executors import Execution
from golf_agents.benchmark.chunks import play_entrants
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.games import warn_of_other_game
from golf_agents.benchmark.regrets import regret_sample
from golf_agents.benchmark.starts import Reshuffles, StartList
from golf_agents.benchmark.statistics import Estimate
from golf_agents.policies.layers import Layers
from golf_agents.pretrained.searches import NO_SEARCH
from golf_agents.reviews.policies import play_and_price
from golf_agents.reviews.policy_review import PolicyReview
from golf_agents.solvers.many import OptimumJob
from golf_agents.solvers.optima import read_tables
from golf_env.sizes import SizeLike

_SCORED_FOR_ONE_PRICED = 10  # hands that give about the same interval
_CARDS_FOR_A_QUICK_SOLVE = 4  # each card fewer in the stock about halves a solve


def regret(
    policy: Any,
    rules: str | None = None,
    size: SizeLike | None = None,
    deals: StartList = "validation",
    objective: str = "strokes",
    *,
    trust: bool = False,
) -> Estimate:
    """How far a policy falls short of perfect play with the stock hidden.

    It plays 10,000 hands and takes away the shipped optima, as `compare` does. Where optima would
    have to be solved, or solves cost less than the policy's hands, it prices the moves of a tenth
    as many, as `review_policies` does.

    Args:
        policy: a name as `load_policy` takes it, a callable, a `Stateful` agent, or an SB3 model,
            which takes its deterministic action.
        rules: by default those that the policy knows. A name that knows none plays `strict`.
        size: by default the one that the policy knows. A name that knows none plays `full`. A
            callable needs both.
        deals: `validation` to tune on, `test` for a published figure, numbers or boards. The
            layouts of the first 500 are used.
        objective: `strokes`, or `win` for the chance of holing out.
        trust: let a zip run its own pickled code.

    Returns:
        The mean a hand, with a 95% interval that counts layouts and stocks.
    """
    is_name = isinstance(policy, str | os.PathLike)
    contest = Contest.of(policy, rules, size, deals, objective, trust, assume=is_name)
    entrant, layouts = contest.only_player, contest.layouts.part(0, REGRET_LAYOUTS)
    warn_of_other_game(entrant.spec, layouts.shapes)
    stocks, objective, known = Reshuffles.of(layouts), contest.objective, read_tables()
    jobs = [OptimumJob(start, contest.rules, objective) for start in layouts.starts]
    if _is_slow(entrant, contest) or not all(job in known for job in jobs):
        few = Reshuffles.of(layouts, stocks.stocks // _SCORED_FOR_ONE_PRICED)
        hands = play_and_price([entrant], few, objective, 0, Execution(), keep=None)
        return PolicyReview(name=entrant.label, by_seed=hands, layouts=layouts.span).regret
    (played,) = play_entrants([entrant], [stocks], 0, None, Execution())
    return regret_sample(played, layouts, [known[job] for job in jobs], objective).estimate


def _is_slow(entrant: Entrant, contest: Contest) -> bool:
    """Whether its hands on a layout cost more than solving that layout."""
    if entrant.is_solver:
        return contest.size.stock - Layers(entrant.build(0)).solved_stock < _CARDS_FOR_A_QUICK_SOLVE
    return contest.is_small and bool(getattr(entrant.spec, "search", NO_SEARCH).passes)
