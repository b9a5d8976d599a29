"""`TextInterface`: the prompts and answers of `language`, as a wrapper."""

import string
from collections.abc import Sequence
from typing import Any, cast

import gymnasium
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector.utils import read_from_shared_memory

from golf_env.checks import integer
from golf_env.env import Info, NoMove
from golf_env.game import Game
from golf_env.language.answers import LONGEST_ANSWER, judge
from golf_env.language.prompts import position_in_words, rules_in_words
from golf_env.observation import CELLS, GRID, decode
from golf_env.records import Fallback, Forced
from golf_env.rules import DRAW

_LONGEST_TEXT = 2**10

Step = tuple[Any, Any, bool, bool, Info]


class TextInterface(gymnasium.Wrapper[str, str, Any, Any], RecordConstructorArgs):
    """Observations and actions as strings. The text tells what the tensor tells, and no more.

    `prompt` has the rules, and answers are read as by `read_move`. One that names no legal move is
    refused, as an illegal action, and the next text begins with the reason.

    `info` gains `action`, which was played or else named (-1 for none); `reason`, which is empty
    unless the answer was refused; `fallback`; and `fallbacks`, their count in this episode.

    Args:
        env: a single Golf environment, with the plain observation.
        tries: after this many refused answers in a row, the fallback is played: a draw, or with
            an empty stock the leftmost legal column. Every hand is then played to its end.
        play_forced: where only one move is legal, play it without asking. A step's reward then
            includes those moves', and `info["forced"]` counts them.
    """

    _tries: int | None = None  # an older pickle lacks these
    _refusals = _fallbacks = 0
    _play_forced = False

    def __init__(
        self, env: gymnasium.Env[Any, Any], tries: int | None = None, play_forced: bool = False
    ) -> None:
        RecordConstructorArgs.__init__(self, tries=tries, play_forced=play_forced)
        if not isinstance(env, gymnasium.Env):
            raise TypeError("TextInterface wraps a single environment: make one for each player")
        if env.observation_space.shape not in ((CELLS,), GRID):
            raise TypeError("TextInterface needs the plain observation: apply it first")
        super().__init__(env)
        settings = env.get_wrapper_attr("settings")
        if tries is not None and settings.illegal != "ignore":
            raise ValueError(f'tries needs illegal="ignore", not "{settings.illegal}"')
        self._tries = None if tries is None else integer("tries", tries, 1)
        self._play_forced = play_forced
        self._rules: str = settings.rules
        self._seen: Game | None = None
        self.prompt = rules_in_words(self._rules, settings.reward)
        self.observation_space = _Text(_LONGEST_TEXT, charset=string.printable)
        self.action_space = spaces.Text(LONGEST_ANSWER, min_length=0, charset=string.printable)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[str, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._hole = info.get("hole", 0)  # on a course
        if self._play_forced:
            observation, *_, info = self._go_on((observation, 0.0, False, False, info), None)
        self._refusals = self._fallbacks = 0
        info |= {"action": -1, "reason": "", "fallback": False, "fallbacks": 0}
        return self._describe(observation, info, ended=False), info

    def step(self, action: str) -> tuple[str, Any, bool, bool, Info]:
        if not isinstance(action, str):
            raise TypeError(f'an action must be text, such as "column 3", not {action!r:.60}')
        if (seen := self._seen) is None:
            raise gymnasium.error.ResetNeeded("no hand is in play: call reset() first")
        named, reason = judge(action, seen)
        move: Any = named
        if reason and self._refusals + 1 == self._tries and not seen.is_over:
            legal = seen.legal_actions()
            move = Fallback(DRAW if DRAW in legal else legal[0])
        elif reason and (named < 0 or self._tries):
            move = NoMove(reason, counts=not self._tries)
        step = self.env.step(move)
        if self._play_forced:
            step = self._go_on(step, self._hole)
        observation, reward, terminated, truncated, info = step

        fell_back = isinstance(move, Fallback)
        self._refusals = self._refusals + 1 if info["illegal"] else 0
        self._fallbacks += fell_back
        info["action"] = int(move) if fell_back else named
        info["reason"] = reason if info["illegal"] or fell_back else ""
        info["fallback"], info["fallbacks"] = fell_back, self._fallbacks
        text = self._describe(observation, info, ended=terminated or truncated)
        return "\n".join([*self._news(info), text]), reward, terminated, truncated, info

    def _go_on(self, step: Step, hole: int | None) -> Step:
        """Play the forced moves that follow a step on this `hole`, or a reset.

        A hand never ends before its player was asked once, since a reset can tell of no ending.
        So a hand's first forced moves are only draws, short of the stock's last card.
        """
        observation, reward, terminated, truncated, info = step
        forced, begins = 0, False
        while not (terminated or truncated or info["illegal"]):
            game = self.env.get_wrapper_attr("game")
            if not begins and (begins := info.get("hole", 0) != hole):
                self.dealt = game  # for a `RecordHands` around this wrapper
            if len(legal := game.legal_actions()) != 1 or (begins and game.stock_left < 2):
                break
            move: Any = Forced(legal[0])
            observation, gained, terminated, truncated, later = self.env.step(move)
            reward, forced = reward + gained, forced + 1
            info = later | ({"loss": info["loss"]} if "loss" in info else {})  # the answer's
        return observation, reward, terminated, truncated, info | {"forced": forced}

    def _news(self, info: Info) -> list[str]:
        lines = [f"Your answer was refused: {info['reason']}."] if info["reason"] else []
        if info["fallback"]:
            lines.append("You had no tries left, so a move was made for you.")
        if info.get("hole", 0) > self._hole:
            lines.append(f"That hand left {info['scorecard'][-1]} cards. A new one begins.")
        self._hole = info.get("hole", 0)
        return lines

    def _describe(self, observation: Any, info: Info, *, ended: bool) -> str:
        """From the observation, so that neither suits nor the stock's order can show."""
        board = decode(observation)
        counted = len(board.stock) == info["stock_left"]
        if not counted:  # under `HideCounts`. Any ranks will do, since they are not shown
            board = board._replace(stock=(board.waste,) * info["stock_left"])
        self._seen = Game.unchecked(board, self._rules)
        return position_in_words(self._seen, counted=counted, ended=ended)


class _Text(spaces.Text):
    """Gymnasium's asynchronous vector reads plain `Text` from shared memory only once, too soon."""


class _SharedTexts(Sequence[str]):
    """A view of that memory, as arrays have. The vector hands out copies of it."""

    def __init__(self, space: _Text, memory: Any, n: int = 1) -> None:
        self._space, self._memory, self._count = space, memory, n

    def __deepcopy__(self, memo: Any) -> Any:
        return read_from_shared_memory.dispatch(spaces.Text)(self._space, self._memory, self._count)

    def __getitem__(self, index: Any) -> Any:
        return self.__deepcopy__(None)[index]

    def __len__(self) -> int:
        return self._count


read_from_shared_memory.register(_Text)(cast(Any, _SharedTexts))
