"""The policies that a round may ask for a move or play against, each under its label."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from golf_agents._support.extras import MissingExtra, require
from golf_agents.benchmark.games import warn_of_other_size
from golf_agents.display.tables import printable
from golf_agents.play.coach import Coach
from golf_agents.play.single import play_one, suggest
from golf_agents.policies.answers import Sampler
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import BASELINES, BUILT_IN, OPTIMAL, parse_policy
from golf_agents.policies.specs import PolicySpec, Solver
from golf_env import RULES, Game
from golf_env.records import Record
from golf_env.starts import Start, board_of


class Players:
    """The built-in policies, and those that `add` was given. No other name is ever loaded.

    Its methods take as long as the policy does. Only one thread at a time may use a label.
    """

    def __init__(self, coach: Coach) -> None:
        """`optimal` plays from the coach's solve, and makes none of its own."""
        self.coach = coach
        self._added: dict[str, dict[str, PolicySpec]] = {}  # by label, and then by rules
        self._loaded: dict[tuple[str, str], Policy] = {}
        self._samplers = defaultdict[str, Sampler](Sampler)
        self._built_in = _runnable()

    @property
    def labels(self) -> list[str]:
        return [label for label in self._added if label not in self._built_in] + [*self._built_in]

    def add(self, name: str, rules: str, starts: Iterable[Start]) -> str:
        """The label of a policy that the user named. It is loaded now, so a fault shows at once."""
        label, spec = parse_policy(name, rules)
        label = printable(label)
        if label in self._added and self._added[label][rules] != spec:
            raise ValueError(f"two policies have the label {label}: write label=POLICY for one")
        self._added[label] = {each: parse_policy(name, each)[1] for each in RULES}
        if not self.is_solver(label):
            self._policy(label, rules)
            warn_of_other_size(spec, starts)
        return label

    def offered(self, label: str) -> str:
        if label not in self.labels:
            raise ValueError(f"{label!r:.60} is not on offer: name it with --against")
        return label

    def is_solver(self, label: str) -> bool:
        return isinstance(self._spec(label, RULES[0]), Solver)

    def next_action(self, label: str, so_far: Record) -> int:
        *_, game = so_far.games()
        if self.is_solver(label):
            return self.coach.wait_for(so_far.start, so_far.rules).best_action(game)
        return suggest(self._policy(label, so_far.rules), label, game, self._samplers[label])

    def hand(self, label: str, start: Start, rules: str) -> Record:
        """The hand that `golf watch` shows: a fresh policy's, which no hint has disturbed."""
        if not self.is_solver(label):
            return play_one(self._spec(label, rules).load(), label, start, rules)
        solved, game, actions = self.coach.wait_for(start, rules), Game(board_of(start), rules), []
        while not game.is_over:
            actions.append(solved.best_action(game))
            game.step(actions[-1])
        return Record(rules, start, actions)

    def _spec(self, label: str, rules: str) -> PolicySpec:
        if label in self._added:
            return self._added[label][rules]
        return parse_policy(self.offered(label), rules)[1]

    def _policy(self, label: str, rules: str) -> Policy:
        if (label, rules) not in self._loaded:
            self._loaded[label, rules] = self._spec(label, rules).load()
        return self._loaded[label, rules]


def _runnable() -> Sequence[str]:
    try:
        require("train", "a trained agent")
    except MissingExtra:
        return (*BASELINES, OPTIMAL)
    return BUILT_IN
