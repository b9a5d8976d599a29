"""The policies that a round may ask for a move or play against, each under its label."""

import copy
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from golf_agents._support.extras import MissingExtra, require
from golf_agents.benchmark.games import warn_of_other_game
from golf_agents.benchmark.playing import answer_of
from golf_agents.display.tables import printable
from golf_agents.play.coach import Coach
from golf_agents.policies.answers import Sampler
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import BASELINES, BUILT_IN, OPTIMAL, parse_policy
from golf_agents.policies.specs import PolicySpec, Solver
from golf_agents.policies.stateful import Stateful
from golf_env import RULES
from golf_env.records import Record
from golf_env.starts import Start, describe_start

Chooser = Callable[[Record], int]  # from a hand so far to its next action


class Player:
    """One version of a policy. It is loaded once, so no later edit of its files changes its play.

    Its methods take as long as the policy does, and only one thread at a time may use them.
    """

    def __init__(self, label: str, spec: PolicySpec, coach: Coach, loaded: Policy | None) -> None:
        self.label, self.spec, self.version = label, spec, spec.fingerprint()
        self._coach, self._loaded = coach, loaded
        self._adviser: Chooser | None = None

    def suggest(self, so_far: Record) -> int:
        """An action for any position."""
        self._adviser = self._adviser or self.chooser(whole_hand=False)
        return self._adviser(so_far)

    def chooser(self, *, whole_hand: bool) -> Chooser:
        """For any positions or else, as in `golf watch`, for each of one whole hand in turn."""
        if isinstance(self.spec, Solver):
            return self._best_action
        policy, sampler = self._fresh_policy(), Sampler()
        if whole_hand and isinstance(policy, Stateful):
            policy = policy.for_hands(1)

        def choose(so_far: Record) -> int:
            *_, game = so_far.games()
            place = f"{describe_start(so_far.start)}, move {len(so_far.actions) + 1}"
            shown = game.observation()[None], game.action_mask()[None]
            return int(sampler(answer_of(policy, *shown, self.label, lambda _: place))[0])

        return choose

    def _best_action(self, so_far: Record) -> int:
        """`optimal` plays from the coach's solve, and makes none of its own."""
        *_, game = so_far.games()
        return self._coach.wait_for(so_far.start, so_far.rules).best_action(game)

    def _fresh_policy(self) -> Policy:
        if self._loaded is None:
            loaded = self.spec.load()
            if self.spec.fingerprint() != self.version:
                raise ValueError("its file has changed since `golf play` started: start that again")
            self._loaded = loaded
        try:
            return copy.deepcopy(self._loaded)
        except Exception:  # it holds a lock or an open file, so all hands share it
            return self._loaded


class Players:
    """The built-in policies, and those that `add` was given. No other name is ever loaded."""

    def __init__(self, coach: Coach) -> None:
        self.coach = coach
        # One for each label, so that a slow policy holds up neither the table nor another.
        self.threads = defaultdict[str, ThreadPoolExecutor](lambda: ThreadPoolExecutor(1))
        self._built_in = _runnable()
        self._added: list[str] = []
        self._players: dict[tuple[str, str], Player] = {}  # by label and rules

    @property
    def labels(self) -> list[str]:
        return [label for label in self._added if label not in self._built_in] + [*self._built_in]

    def add(
        self, name: str, rules: str, starts: Sequence[Start] = (), *, trust: bool = False
    ) -> Player:
        """A policy that the user named. It is loaded now, so a fault shows at once."""
        label, spec = parse_policy(name, rules, trust=trust)
        if (label := printable(label)) not in self._added:
            warn_of_other_game(spec, starts)
            self._added.append(label)
            self._players[label, rules] = Player(label, spec, self.coach, spec.load())
            for other in set(RULES) - {rules}:
                other_spec = parse_policy(name, other, trust=trust)[1]
                self._players[label, other] = Player(label, other_spec, self.coach, None)
        if self._players[label, rules].spec != spec:
            raise ValueError(f"two policies have the label {label}: write label=POLICY for one")
        return self._players[label, rules]

    def get(self, label: str, rules: str) -> Player:
        if label not in self.labels:
            raise ValueError(f"{label!r:.60} is not on offer: name it with --against")
        if (label, rules) not in self._players:
            spec = parse_policy(label, rules)[1]
            self._players[label, rules] = Player(label, spec, self.coach, None)
        return self._players[label, rules]


def _runnable() -> Sequence[str]:
    try:
        require("train", "a trained agent")
    except MissingExtra:
        return (*BASELINES, OPTIMAL)
    return BUILT_IN
