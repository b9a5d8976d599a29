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
from golf_env.settings import Settings
from golf_env.wrappers import GolfVectorWrapper


class ExactRewards(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Each step's reward is minus its move's exact loss, so a hand's return is minus its regret.

    **A solver is teaching**: say so beside any result, since the agent no longer learns from the
    game's rewards alone. A hand costs one hidden-stock solve at most, which takes a second or more
    at full size and milliseconds in the small game.

    It wraps a single environment, a course or a vector. `info["loss"]` has the loss: in strokes or,
    with `reward="win"`, in the chance of holing out. An ignored illegal action loses nothing. One
    that ends the episode loses all that perfect play would still have gained and, on a course, the
    most that each later hole could have paid.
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
        board, loss = cast(Any, self.unwrapped).game.board(), 0.0
        observation, _, terminated, truncated, info = self.env.step(action)
        was_reset, self._ended = self._ended, terminated or truncated
        if not was_reset:  # only a wrapper that resets by itself lets a step follow the end
            played = info.get("action", action)  # what a text's answer named
            loss = self._teacher.loss(board, played, illegal=info["illegal"], ends=self._ended)
            if info["illegal"] and self._ended and "hole" in info:
                loss += self._teacher.forfeit(self.get_wrapper_attr("holes") - info["hole"])
        return observation, 0.0 - loss, terminated, truncated, info | {"loss": loss}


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
        losses = np.zeros(self.num_envs)
        for row in rows:
            own = infos["final_info"] if same_step and done[row] else infos
            played, illegal = own.get("action", actions)[row], own["illegal"][row]
            losses[row] = self._teachers[row].loss(
                boards[row], played, illegal=illegal, ends=done[row]
            )
            if illegal and done[row] and "hole" in own:
                holes = cast(Any, self.unwrapped).call("holes")[row]
                losses[row] += self._teachers[row].forfeit(holes - own["hole"][row])
        self._ended = done & (not same_step)
        infos = infos | {"loss": losses, "_loss": np.ones(self.num_envs, bool)}
        if "final_info" in infos:
            infos["final_info"] |= {"loss": losses * done, "_loss": done.copy()}
        return observations, 0.0 - losses, terminated, truncated, infos

    def _boards(self) -> list[Board]:
        base: Any = self.unwrapped
        if hasattr(base, "boards"):
            return base.boards(range(self.num_envs))
        return [game.board() for game in base.call("game")]


class _Teacher:
    """Prices one environment's steps. It solves a hand at its first choice, and keeps that."""

    def __init__(self, settings: Settings) -> None:
        self._rules, self._objective = settings.rules, paid_by(settings.reward)
        self._most_a_hole = min(self._objective.most, settings.size.tableau)
        self._lookup: Lookup | None = None
        self._expected: Board | None = None  # any other means a reset, or a course's next hole

    def loss(self, board: Board, action: Any, *, illegal: bool, ends: bool) -> float:
        """Of a step from `board`, which `ends` the episode or not. An illegal one moves nothing."""
        game, loss = Game.unchecked(board, self._rules), 0.0
        if board != self._expected:
            self._lookup = None
        if illegal:
            if ends:  # or giving up would be the best move there is
                loss = int(self._objective.outcomes(game.strokes)) - self._best_and_all(board)[0]
        elif legal := game.legal_actions():
            if action not in legal:
                raise ValueError(
                    "ExactRewards did not see the actions that were played: "
                    "apply it before any wrapper that changes them"
                )
            if len(legal) > 1:
                best, values = self._best_and_all(board)
                loss = values[int(action)] - best
            game.step(action)
        self._expected = game.board()
        return abs(float(loss))

    def forfeit(self, holes: int) -> float:
        """For holes that are never dealt. No play of them loses more, so giving up cannot pay."""
        return float(holes * self._most_a_hole)

    def _best_and_all(self, board: Board) -> tuple[float, Values]:
        """The value of the best action, and of each."""
        position = position_of(board)
        if self._lookup is None:
            # The stock's order decides which values are kept, and has no bearing on what they are.
            _, self._lookup = solve_afterstates(
                position, self._rules, self._objective, stocks=stocks_along([board])
            )
        (values,) = Choices(position[None], self._rules).values(self._lookup, self._objective)
        return float(best_values(values, self._objective)), values


def _not_golf(env: object) -> TypeError:
    return TypeError(
        f"ExactRewards wraps a Golf environment or vector, not {env!r:.60}. For SB3, wrap each "
        "single environment"
    )
