"""Saying early that playing will take long, and how to make it quicker."""

import logging
import time
from collections.abc import Callable, Sequence
from typing import Any

from golf_agents._support.executors import Pool, one_thread
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.starts import Starts
from golf_agents.policies.protocol import Masks, Observations, Policy
from golf_agents.policies.specs import Solver
from golf_agents.policies.stateful import Stateful
from golf_agents.solvers.hidden import plan
from golf_agents.solvers.hidden.jobs import say_how_long
from golf_env._native.positions import position_of
from golf_env.cards import Board
from golf_env.starts import board_of

_LONG_SECONDS, _QUICK_SECONDS = 180, 60
_NEGLIGIBLE_SECONDS = 20
_SHARE_PLAYED = 0.75  # of the tableau, in a typical hand
_TRIAL_SECONDS, _TRIAL_HANDS = 1.5, (1, 2, 8, 32)
_FEWEST_FOR_A_TRIAL = 20

Timed = Callable[[float, float], None]  # hears of hands played, and the seconds that they took


class Forecast:
    """It speaks once, as a log record, which Python shows on standard error by default."""

    def __init__(
        self, entrants: Sequence[Entrant], hands: Sequence[int], sets: Sequence[Starts], pool: Pool
    ) -> None:
        """`hands` is how many each entrant has to play."""
        self._entrants, self._hands, self._sets, self._pool = entrants, hands, sets, pool
        self._seconds = [0.0] * len(entrants)  # what each will take in all, on one core
        self._paces: list[list[float]] = [[] for _ in entrants]
        self._has_spoken = False

    def try_out(self) -> None:
        """Time our own policies on a few hands. A user's may cost money or keep state, so waits."""
        starts, solvers = self._sets[0], []
        for index, (entrant, hands) in enumerate(zip(self._entrants, self._hands, strict=True)):
            if isinstance(entrant.spec, Solver) and hands:
                root = position_of(starts.start(0))[None]
                self._seconds[index] = hands * plan.seconds(root, entrant.spec.rules)[0]
                solvers.append(index)
            elif entrant.spec.is_ours and hands >= _FEWEST_FOR_A_TRIAL:
                self._seconds[index] = _trial(entrant, starts, hands)
        say_how_long(sum(self._hands[i] for i in solvers), sum(self._seconds[i] for i in solvers))
        self._speak()

    def hear(self, index: int, hands: float, seconds: float) -> None:
        """An entrant has played so many hands' worth. Its first try may include warming up."""
        paces = self._paces[index]
        if hands and len(paces) < 2 and not isinstance(self._entrants[index].spec, Solver):
            paces.append(seconds / hands)
            if len(paces) == 2:
                self._seconds[index] = min(paces) * self._hands[index]
                self._speak()

    def _speak(self) -> None:
        seconds = sum(self._seconds) / self._pool.size
        if self._has_spoken or seconds < _LONG_SECONDS:
            return
        self._has_spoken = True
        slowest = self._entrants[self._seconds.index(max(self._seconds))].label
        minutes = seconds / 60
        duration = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes:.0f} minutes"
        fewer = " ".join(starts.fewer(_QUICK_SECONDS / seconds) for starts in self._sets)
        logging.getLogger("golf_agents").warning(
            f"playing will take about {duration}, and {slowest} is the slowest. For a quicker "
            f"look, try {fewer}" + ", or share the work with --workers" * (self._pool.size == 1)
        )


def with_timing(policy: Policy, board: Board, timed: Timed) -> Policy:
    """The same policy. Each move counts as its share of a hand that starts like `board`."""
    if isinstance(policy, Stateful):
        return Stateful(lambda count: with_timing(policy.for_hands(count), board, timed))
    moves = max(1.0, len(board.stock) + _SHARE_PLAYED * sum(map(len, board.columns)))

    def act(observations: Observations, masks: Masks) -> Any:
        began = time.perf_counter()
        answer = policy(observations, masks)
        timed(len(masks) / moves, time.perf_counter() - began)
        return answer

    return act


def _trial(entrant: Entrant, starts: Starts, hands: int) -> float:
    """The seconds for so many hands. Larger batches cost less a hand, so they grow as needed."""
    policy, rules, estimate = entrant.build(0), entrant.spec.rules, 0.0
    for count in _TRIAL_HANDS:
        boards = [board_of(starts.start(index % len(starts))) for index in range(count)]
        began = time.perf_counter()
        with one_thread():
            play(policy, boards, rules, entrant.label, lambda row: starts.name(row % len(starts)))
        seconds = time.perf_counter() - began
        estimate = seconds / count * hands
        is_warm = count > _TRIAL_HANDS[0]
        if estimate < _NEGLIGIBLE_SECONDS or (is_warm and seconds >= _TRIAL_SECONDS):
            break
    return estimate
