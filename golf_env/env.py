"""One hand of Golf as a Gymnasium environment: a thin adapter over `Game`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from golf_env._views.render import render
from golf_env.boards import BoardLike
from golf_env.cards import Board
from golf_env.checks import integer
from golf_env.deals import stream_key
from golf_env.game import Game
from golf_env.observation import MASK_OF_BITS, Encoder, make_info
from golf_env.rules import ACTIONS, DRAW
from golf_env.settings import (
    ILLEGAL_LIMIT,
    RENDER_FPS,
    RENDER_MODES,
    Settings,
    check_seed,
    chosen_start,
)
from golf_env.sizes import SizeLike
from golf_env.spec import GolfSpec

Observation = NDArray[Any]
Info = dict[str, Any]
Step = tuple[Observation, float, bool, bool, Info]

_INFO_MASKS = list(MASK_OF_BITS)  # copying a ready row is quicker than indexing first
_BOOL_MASKS = list(MASK_OF_BITS.astype(bool))


class NoMove(NamedTuple):
    """What a wrapper passes to `step` for an answer that it refuses. It is always illegal."""

    reason: str
    counts: bool = True  # towards truncation; not so where the wrapper limits the tries itself


class GolfEnv(gymnasium.Env[Observation, Any]):
    """Clear seven columns of five cards onto the waste, one rank up or down at a time.

    Actions
        0-6 play that column's exposed card, and 7 draws from the stock.
    Observation
        481 values that reshape to 37 rows of 13 ranks. Row `5 * c + d` is the card `d` beneath
        column `c`'s exposed one, row 35 is the waste's top, and row 36 counts the unseen ranks.
    Episode
        It terminates when the tableau is clear or no action is legal. The mask is then all ones.
    Info
        `action_mask`, `strokes` (cards left in the tableau), `stock_left`, `streak`,
        `longest_streak`, `illegal` and `is_success`. With `deals` or `boards`, also `start_index`:
        the start's place in that list, or -1 if a reset option chose it.
    Reset options
        `{"deal": n}` for PySolFC's deal `n`, or `{"board": board}`. Neither uses up a shuffle.

    Args:
        rules: `strict` (nothing goes on a King), `queens` (a Queen does), or `wrap` (Kings and
            Aces also go on each other). By default those of any `Game` in `boards`, or `strict`.
        reward: `cards` gives 1 for each tableau card played, and `win` 1 for holing out.
        illegal: what a masked-out action does. `ignore` changes nothing, and the 100th in a
            hand truncates; `terminate` ends the episode; `raise` raises `ValueError`.
        deals: deal numbers that each reset picks from, in place of uniform shuffles.
        dtype: `float32` or `int8`, for the observation.
        render_mode: `ansi`, `rgb_array`, or `human`, which prints each position.
        size: `full`, `medium`, `small` or a `Size`: how many cards are dealt.
        boards: like `deals`, for `Board`s or board texts.
        reshuffle: with `deals` or `boards`, give the stock a new order at each reset.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(
        self,
        rules: str | None = None,
        reward: str = "cards",
        illegal: str = "ignore",
        deals: Sequence[int] | None = None,
        dtype: Any = "float32",
        render_mode: str | None = None,
        size: SizeLike = "full",
        boards: Sequence[BoardLike] | None = None,
        reshuffle: bool = False,
    ) -> None:
        self._settings = settings = Settings(
            rules, reward, illegal, deals, dtype, render_mode, size, boards, reshuffle
        )
        self.metadata = dict(self.metadata)  # vector environments write to it
        self.rules: str = settings.rules
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = settings.observation_space()
        self._card_reward = float(reward == "cards")
        self._encoder = Encoder(settings.dtype)
        self._game: Game | None = None
        self._dealer_seeded_by: np.random.Generator | None = None
        self._running = False
        self._start_index: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        later = {"_start_index": None, "_spec": state.get("spec")}
        vars(self).update(later | state)  # older pickles lack those

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        """Begin an episode.

        Args:
            seed: any integer from 0. `None` continues the stream of shuffles.
            options: `{"deal": n}` or `{"board": board}` chooses the start. A refused one changes
                nothing.

        Returns:
            The observation and `info`.
        """
        start = chosen_start(options, self._settings.size)  # first: a refusal changes nothing
        if seed is not None:
            super().reset(seed=check_seed(seed))
        if self._dealer_seeded_by is not self.np_random:
            self._dealer = self._settings.dealer(stream_key(self.np_random))
            self._dealer_seeded_by = self.np_random
        return self._begin_hand(start)

    def _begin_hand(self, start: Board | None) -> tuple[Observation, Info]:
        board = start or self._dealer.deal()
        if self._settings.starts is not None:
            self._start_index = -1 if start else self._dealer.start_index
        self._game = game = Game.unchecked(board, self.rules)
        self._encoder.load(*board)
        self._legal_bits = game.legal_bits  # zero once the episode has terminated
        self._illegal_actions = 0
        self._running = True
        return self._report(game, False)

    def step(self, action: Any) -> Step:
        """Take an action. After the episode's end that raises `ResetNeeded`.

        Args:
            action: 0-6 for a column, or 7 to draw.

        Returns:
            The observation, the reward, terminated, truncated and `info`.
        """
        game = self._game
        if game is None or not self._running:
            raise ResetNeeded("no hand is in play: call reset() first")
        if type(action) is np.int64:  # what spaces and argmax give, so it skips the full check
            action = int(action)
        if type(action) is not int or not 0 <= action <= DRAW:
            if isinstance(action, NoMove):
                return self._step_masked_out(game, action)
            action = integer("an action", action, 0, DRAW)
        if not self._legal_bits >> action & 1:
            return self._step_masked_out(game, action)
        if action == DRAW:
            self._encoder.draw(game.draw_unchecked())
            reward = 0.0
        else:
            self._encoder.play(action, game.play_unchecked(action))
            reward = self._card_reward if game.strokes else 1.0
        self._legal_bits = game.legal_bits
        self._running = running = game.legal_bits != 0
        observation, info = self._report(game, False)
        return observation, reward, not running, False, info

    def _step_masked_out(self, game: Game, action: int | NoMove) -> Step:
        illegal = not game.is_over  # a board can be finished from the start
        if illegal and self._settings.illegal == "raise":
            if isinstance(action, NoMove):
                raise ValueError(f"the answer is illegal: {action.reason}")
            raise ValueError(f"action {action} is illegal: {game.why_illegal(action)}")
        terminated = not illegal or self._settings.illegal == "terminate"
        self._illegal_actions += action.counts if isinstance(action, NoMove) else 1
        truncated = self._illegal_actions >= ILLEGAL_LIMIT
        if terminated:
            self._legal_bits = 0
        self._running = not (terminated or truncated)
        observation, info = self._report(game, illegal)
        return observation, 0.0, terminated, truncated, info

    def _report(self, game: Game, illegal: bool) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        info = make_info(
            _INFO_MASKS[self._legal_bits].copy(), game.strokes, game.stock_left, game.streak,
            game.longest_streak, illegal, not game.strokes,
        )  # fmt: skip
        if self._start_index is not None:
            info["start_index"] = self._start_index
        return self._encoder.cells.copy(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, under the name that sb3-contrib looks for.

        Returns:
            Eight booleans, which are all true after termination.
        """
        self._dealt()
        return _BOOL_MASKS[self._legal_bits].copy()

    @property
    def settings(self) -> Settings:
        """The keywords that it was made with, as checked. They are for reading only."""
        return self._settings

    @property
    def spec(self) -> EnvSpec | None:
        """What `gymnasium.make` made it from."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Not through `vars(self)`: that slows every attribute from then on, and `step` by a sixth.
        self._spec = spec and GolfSpec.of(spec, self._settings)

    @property
    def game(self) -> Game:
        """A copy of the hand in play. It knows the stock: search from `game.reshuffled()`."""
        return self._dealt().copy()

    def render(self) -> Any:
        """Show the table, with the stock only counted.

        Returns:
            Text for `ansi`, an array for `rgb_array`, or else `None`.
        """
        return render(self._dealt(), self.render_mode, self._caption())

    def _caption(self) -> str:
        return ""

    def _dealt(self) -> Game:
        if self._game is None:
            raise ResetNeeded("no hand has been dealt: call reset() first")
        return self._game
