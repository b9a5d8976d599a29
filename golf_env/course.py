"""A course: several hands in one episode."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from golf_env.checks import integer
from golf_env.deals import check_deal, numbered_deal
from golf_env.env import GolfEnv, Info, Observation, Step
from golf_env.settings import check_seed, chosen_start

HOLES = 9


class GolfCourseEnv(GolfEnv):
    """`holes` hands in a row. It takes `GolfEnv`'s keywords, and rewards each hand alike.

    `info` gains `hole`, from 1, and `scorecard`, the strokes of each finished hole. The step that
    ends a hole returns the next hole's first observation and `info`. A truncation, or an illegal
    action under `terminate`, ends the course and leaves that hole unscored. From `{"deal": n}`
    the holes are deals `n`, `n + 1`, ...; a board is hole 1.

    Args:
        holes: the hands in an episode.
        **keywords: those of `GolfEnv`.
    """

    def __init__(self, holes: int = HOLES, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.holes = integer("holes", holes, 1)
        self._hole = 1
        self._scorecard: tuple[int, ...] = ()
        self._first_deal: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        chosen_start(options, self._settings.size)  # these first: a refusal changes nothing
        check_seed(seed)
        first = int(options["deal"]) if options and "deal" in options else None
        if first:
            check_deal(first + self.holes - 1)
        self._hole, self._scorecard, self._first_deal = 1, (), first
        observation, info = super().reset(seed=seed, options=options)
        return observation, self._with_card(info)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = super().step(action)
        if terminated and not info["illegal"]:
            self._scorecard += (info["strokes"],)
            if self._hole < self.holes:
                first, size = self._first_deal, self._settings.size
                start = numbered_deal(first + self._hole, size) if first else None
                self._hole += 1
                observation, info = self._begin_hand(start)
                terminated = False
        return observation, reward, terminated, truncated, self._with_card(info)

    def _with_card(self, info: Info) -> Info:
        info["hole"], info["scorecard"] = self._hole, self._scorecard
        return info

    def _caption(self) -> str:
        return f"Hole {self._hole} of {self.holes}, total {sum(self._scorecard)}"


class FullScorecard(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """`info["scorecard"]` as an array with a place for every hole, and -1 for those to come.

    Tianshou and Minari stack each entry of `info`, so none may grow. One hand is left as it is.

    Args:
        env: a single environment.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        RecordConstructorArgs.__init__(self)
        if not isinstance(env, gymnasium.Env):
            raise TypeError(f"FullScorecard wraps a single environment, not {env!r:.60}")
        super().__init__(env)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, self._filled(info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return observation, reward, terminated, truncated, self._filled(info)

    def _filled(self, info: Info) -> Info:
        if "scorecard" not in info:
            return info
        card = np.full(self.get_wrapper_attr("holes"), -1)
        card[: len(info["scorecard"])] = info["scorecard"]
        return info | {"scorecard": card}
