"""`critic_error`: a value function against its own policy's true values."""

import itertools
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_agents._support.deal_lists import REGRET_LAYOUTS, VALIDATION_DEALS
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.games import warn_of_other_game
from golf_agents.benchmark.starts import StartList
from golf_agents.evaluation.passes import MOST_STATES, Explorer, States
from golf_agents.evaluation.probabilities import ExactPolicy
from golf_agents.evaluation.states import Floats
from golf_agents.evaluation.totals import Totals
from golf_agents.objectives import Objective, paid_by
from golf_agents.policies.user_code import is_sb3
from golf_env._native.positions import position_of, to_observations
from golf_env.checks import integer
from golf_env.rules import ACTIONS, DRAW
from golf_env.sizes import SizeLike

_FEW_LAYOUTS = VALIDATION_DEALS[:20]


class CriticError(NamedTuple):
    """A critic's values less the true ones, in returns. A positive `bias` overestimates."""

    rmse: float
    bias: float


def critic_error(
    policy: Any,
    values: Callable[[NDArray[np.float32]], Any],
    rules: str | None = None,
    size: SizeLike | None = None,
    deals: StartList = _FEW_LAYOUTS,
    *,
    reward: str | None = None,
    gamma: float | None = None,
    most_states: int = MOST_STATES,
) -> CriticError:
    """How far a critic is from a policy's exact value, in every state that the policy can reach.

    Args:
        policy: a name, a callable, or an SB3 model, which takes its deterministic action.
        values: from observations (n, 481) to n expected returns, as an array or a tensor.
        rules: by default those that the policy knows. A callable needs them.
        size: likewise.
        deals: numbers or boards, of which the layouts of the first 500 are used. By default it is
            the first 20 for validation.
        reward: `cards` or `win`. By default that of an SB3 model's environment, or else `cards`.
        gamma: the discount for each step. By default an SB3 model's, or else 1.
        most_states: it stops with a `ValueError` once the policy can reach more than this on one
            layout.

    Returns:
        `rmse` and `bias`, with each state weighted by the chance of coming to it.
    """
    if not callable(values):
        raise TypeError(f"values must be a function of observations, not {values!r:.60}")
    if gamma is None:
        gamma = policy.gamma if _is_model(policy) else 1.0
    if not 0 <= gamma <= 1:
        raise ValueError(f"gamma must be from 0 to 1, not {gamma}")
    objective, is_name = paid_by(reward or reward_of(policy)), isinstance(policy, str | os.PathLike)
    most_states = integer("most_states", most_states, 1)
    contest = Contest.of(policy, rules, size, deals, objective, trust=False, assume=is_name)
    entrant, layouts = contest.only_player, contest.layouts.part(0, REGRET_LAYOUTS)
    warn_of_other_game(entrant.spec, layouts.shapes)
    exact, moments = ExactPolicy(entrant), np.zeros(3)
    for start in layouts.starts:
        explorer = Explorer(exact, position_of(start), most_states)
        for states, true in _true_values(explorer, objective, gamma):
            observations = to_observations(explorer.layout.positions(states.keys), "float32")
            errors = _answers(values, observations) - true
            moments += [states.occupancy @ errors**power for power in range(3)]
    if not moments[0]:
        raise ValueError("every hand is over from the start, so there is no state to value")
    bias, mean_square = moments[1:] / moments[0]
    return CriticError(float(np.sqrt(mean_square)), float(bias))


def reward_of(policy: Any) -> str:
    """What an SB3 model's environment pays. Anything else is taken to be paid for cards."""
    env = policy.get_env() if _is_model(policy) else None
    return env.get_attr("settings")[0].reward if env and env.has_attr("settings") else "cards"


def _is_model(policy: Any) -> bool:
    return is_sb3(policy) and hasattr(policy, "learn")


def _true_values(
    explorer: Explorer, objective: Objective, gamma: float
) -> Iterator[tuple[States, Floats]]:
    """The policy's states with their expected returns, from the hand's end back to its start."""
    layout, later = explorer.layout, Totals()  # finished hands give 0
    for _, level in itertools.groupby(reversed([*explorer.from_root()]), lambda each: each.level):
        known = Totals()
        for states in level:
            keys, moves, rows = states.keys, states.moves, states.moves // ACTIONS
            strokes = layout.legal_bits_and_strokes(keys)[1][rows]
            rewards = states.probabilities * objective.rewards(moves % ACTIONS != DRAW, strokes)
            sources, targets, chances = layout.outcomes(keys, moves, states.probabilities)
            futures = np.bincount(rows[sources], chances * later[targets], len(keys))
            returns = np.bincount(rows, rewards, len(keys)) + gamma * futures
            known.add(keys, returns.astype(float))
            if len(keys):
                yield states, returns
        later = known


def _answers(values: Callable[[NDArray[np.float32]], Any], observations: NDArray[Any]) -> Floats:
    given, count = values(observations), len(observations)
    answers = np.asarray(given.detach().cpu() if hasattr(given, "detach") else given, np.float64)
    if answers.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"values must give one number a row: for {count} rows it gave shape {answers.shape}"
        )
    if not np.isfinite(answers).all():
        raise ValueError("values gave a number that is not finite")
    return answers.reshape(count)
