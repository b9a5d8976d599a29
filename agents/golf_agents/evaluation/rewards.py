"""`ExactRewards`: the solver as a teacher, which pays minus each move's loss."""

from collections.abc import Mapping
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv

from golf_agents.objectives import paid_by
from golf_agents.solvers.hidden.afterstates import Lookup, solve_afterstates, stocks_along
from golf_agents.solvers.hidden.choices import Choices, Values, best_values
from golf_env._native.positions import position_of
from golf_env.cards import Board
from golf_env.env import GolfEnv, Info
from golf_env.game import Game
from golf_env.records import Fallback
from golf_env.settings import Settings
from golf_env.wrappers import GolfVectorWrapper


class ExactRewards(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Each move's reward is minus its exact loss, so a hand's return is minus its regret.

    **A solver is teaching**: say so beside any result, since the agent no longer learns from the
    game's rewards alone. A hand costs one hidden-stock solve at most, which takes a second or more
    at full size and milliseconds in the small game.

    `info["loss"]` has the loss: in strokes or, with `reward="win"`, in the chance of holing out.
    An illegal action that ends the episode loses all that perfect play would still have gained
    and, on a course, the most that each later hole could have paid.

    A wasted step, which is an illegal action or a refused answer, is paid one less than the worst
    legal move, or minus its loss if that is less. So stalling never pays, under any time limit.

    Args:
        env: a single Golf environment, a course or a vector.
    """

    def __new__(cls, env: Any = None, *args: Any, **keywords: Any) -> Any:
        if isinstance(env, VectorEnv):
            return _ExactVector(env)
        return super().__new__(cls)

    def __init__(self, env: Any) -> None:
        RecordConstructorArgs.__init__(self)
        if not isinstance(env, gymnasium.Env) or not isinstance(env.unwrapped, GolfEnv):
            raise _not_golf(env)
        super().__init__(env)
        self._teacher = _Teacher(env.get_wrapper_attr("settings"))
        self._ended = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._ended = False
        return observation, info | {"loss": 0.0}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        board, loss, cost = cast(Any, self.unwrapped).game.board(), 0.0, 0.0
        observation, _, terminated, truncated, info = self.env.step(action)
        was_reset, self._ended = self._ended, terminated or truncated
        if not was_reset:  # only a wrapper that resets by itself lets a step follow the end
            later_holes = getattr(self.unwrapped, "holes", 1) - info.get("hole", 1)
            loss, cost = self._teacher.price(board, action, info, self._ended, later_holes)
        return observation, 0.0 - cost, terminated, truncated, info | {"loss": loss}


class _ExactVector(GolfVectorWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        try:
            self._teachers = [*map(_Teacher, cast(Any, env.unwrapped).call("settings"))]
        except AttributeError:
            raise _not_golf(env) from None
        self._ended = np.zeros(env.num_envs, bool)  # those that the next step will deal anew

    def reset(self, *, seed: Any = None, options: Any = None) -> tuple[Any, Info]:
        given = dict(options) if isinstance(options, Mapping) else {}  # Gymnasium edits the dict
        observations, infos = self.env.reset(seed=seed, options=options)
        chosen = given.get("reset_mask", np.ones(self.num_envs, bool))
        self._ended &= ~chosen
        return observations, infos | {"loss": np.zeros(self.num_envs), "_loss": chosen.copy()}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        boards, rows = self._boards(), np.flatnonzero(~self._ended).tolist()
        observations, _, terminated, truncated, infos = self.env.step(actions)
        done, same_step = terminated | truncated, self.autoreset_mode is AutoresetMode.SAME_STEP
        losses, costs = np.zeros((2, self.num_envs))
        for row in rows:
            own = infos["final_info"] if same_step and done[row] else infos
            info = {key: own[key][row] for key in ("action", "illegal", "fallback") if key in own}
            later_holes = 0
            if info["illegal"] and done[row] and "hole" in own:
                later_holes = cast(Any, self.unwrapped).call("holes")[row] - own["hole"][row]
            losses[row], costs[row] = self._teachers[row].price(
                boards[row], actions[row], info, done[row], later_holes
            )
        self._ended = done & (not same_step)
        infos = infos | {"loss": losses, "_loss": np.ones(self.num_envs, bool)}
        if "final_info" in infos:
            infos["final_info"] |= {"loss": losses * done, "_loss": done.copy()}
        return observations, 0.0 - costs, terminated, truncated, infos

    def _boards(self) -> list[Board]:
        base: Any = self.unwrapped
        if hasattr(base, "boards"):
            return base.boards(range(self.num_envs))
        return [game.board() for game in base.call("game")]


class _Teacher:
    """Prices one environment's steps. It keeps a solve for as long as that has the values."""

    def __init__(self, settings: Settings) -> None:
        self._rules, self._objective = settings.rules, paid_by(settings.reward)
        self._most_a_hole = min(self._objective.most, settings.size.tableau)
        self._lookup: Lookup | None = None

    def price(
        self, board: Board, action: Any, info: Info, ends: bool, later_holes: int
    ) -> tuple[float, float]:
        """The loss of a step from `board`, which `ends` the episode or not, and what it costs."""
        game, loss = Game.unchecked(board, self._rules), 0.0
        is_wasted = info["illegal"] or info.get("fallback") or isinstance(action, Fallback)
        losses = self._losses(game)
        if info["illegal"]:
            if ends:  # or giving up would be the best move there is
                outcome = int(self._objective.outcomes(game.strokes))
                loss = abs(outcome - self._best_and_all(board)[0])
                loss += later_holes * self._most_a_hole  # no play of them loses more
        elif losses:
            action = info.get("action", action)  # what a text's answer named
            if action not in game.legal_actions():
                raise ValueError(
                    "ExactRewards did not see the actions that were played: "
                    "apply it before any wrapper that changes them"
                )
            loss = losses[int(action)]
        return float(loss), float(max(loss, max(losses.values()) + 1) if is_wasted else loss)

    def _losses(self, game: Game) -> dict[int, float]:
        """Of each legal action."""
        if len(legal := game.legal_actions()) < 2:
            return dict.fromkeys(legal, 0.0)
        best, values = self._best_and_all(game.board())
        return {action: abs(float(values[action] - best)) for action in legal}

    def _best_and_all(self, board: Board) -> tuple[float, Values]:
        """The value of the best action, and of each."""
        position = position_of(board)
        choices, values = Choices(position[None], self._rules), None
        if self._lookup:
            (values,) = choices.values(self._lookup, self._objective)
        if values is None or np.isnan(values[choices.legal[0]]).any():
            # The stock's order decides which values are kept, and has no bearing on what they are.
            _, self._lookup = solve_afterstates(
                position, self._rules, self._objective, stocks=stocks_along([board])
            )
            (values,) = choices.values(self._lookup, self._objective)
        return float(best_values(values, self._objective)), values


def _not_golf(env: object) -> TypeError:
    return TypeError(
        f"ExactRewards wraps a Golf environment or vector, not {env!r:.60}. For SB3, wrap each "
        "single environment"
    )
