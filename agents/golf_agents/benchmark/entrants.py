"""Who takes part in a comparison: policies with their labels, in a form that workers can build."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from golf_agents.benchmark.games import Known, dealt_size, known_by, settle, warn_of_other_game
from golf_agents.benchmark.record_files import Played, Player, read_played
from golf_agents.policies.protocol import Policy, TrainedFor
from golf_agents.policies.registry import BASELINES, parse_policy
from golf_agents.policies.specs import BuiltIn, InMemory, PolicySpec, RecordsFile
from golf_env.records import Record
from golf_env.sizes import Size, SizeLike
from golf_env.starts import Start, describe_start

Source = str | os.PathLike[str] | Policy
Policies = Source | Iterable[Source] | Mapping[str, Source | Iterable[Source]]


@dataclass(frozen=True)
class Entrant:
    label: str
    spec: PolicySpec
    replica: int = 0  # which of the policies that share this label, as a training's seeds do
    fingerprint: str = ""  # as it entered, so that two versions of a policy are never mixed
    records: Sequence[Record] = ()  # hands that it has played already
    player: Player = Player()  # noqa: RUF009  (what a file says of whoever played them)
    saved: Mapping[str, Any] = field(default_factory=dict)  # the saved result that they are from
    trained_on: str = ""  # its own game, if the file says that they are of another

    @property
    def is_solver(self) -> bool:
        return self.spec.is_solver or self.player.solver

    @property
    def is_solver_taught(self) -> bool:
        folder = self.spec.folder
        return folder.is_solver_taught() if folder else self.player.solver_taught

    @property
    def is_baseline(self) -> bool:
        return self.player.baseline or (
            isinstance(self.spec, BuiltIn) and self.spec.name in BASELINES
        )

    @property
    def can_play(self) -> bool:
        return not isinstance(self.spec, RecordsFile)

    def known(self) -> list[Known]:
        """What it knows of its game."""
        games = {TrainedFor(self.records[0].rules, dealt_size(each.start)) for each in self.records}
        return [(self.spec.name, game) for game in games or [self.spec.trained_for]]

    def loaded(self) -> "Entrant":
        """With its fingerprint. It is tried once, so that a bad one fails before any play."""
        if other := next((each for each in self.records if each.rules != self.spec.rules), None):
            raise ValueError(
                f"{self.spec.name}: {describe_start(other.start)} was played under {other.rules} "
                f"rules, not {self.spec.rules}"
            )
        if not self.can_play:
            return self
        self.spec.load()
        return replace(self, fingerprint=self.spec.fingerprint())

    def build(self, seed: int) -> Policy:
        policy = self.spec.load(seed)
        if self.spec.fingerprint() != self.fingerprint:
            raise ValueError(f"policy {self.label} is not the same as when the comparison began")
        return policy

    def packed(self) -> "Entrant":
        """The same entrant, for workers that share no disk."""
        return replace(self, spec=self.spec.packed()) if self.can_play else self


def game_of(
    policies: Policies,
    rules: str | None = None,
    size: SizeLike | None = None,
    positions: Any = (),
    *,
    assume: bool = True,
) -> tuple[str, Size]:
    """The rules and the size that a call names, or else that its policies and positions know.

    It loads no policy. Inputs that disagree are a `ValueError`. `assume` is that of `settle`.
    """
    known = [each for entrant in named(labelled(policies)) for each in entrant.known()]
    return settle(rules, size, [*known, *known_by(positions)], assume=assume)


def one_entrant(
    policy: Source, rules: str, objective: str, starts: Iterable[Start] = (), *, trust: bool = False
) -> Entrant:
    """A policy that is ready to play these rules, with a warning if this is not its game."""
    entrant = only(named(labelled(policy), rules, objective, trust)).loaded()
    warn_of_other_game(entrant.spec, starts)
    return entrant


def only(entrants: Sequence[Entrant]) -> Entrant:
    if len(entrants) != 1 or not entrants[0].can_play:
        raise ValueError("give one policy, which must be able to play: records cannot")
    return entrants[0]


def named(
    sources: Iterable[tuple[str, Any]],
    rules: str = "strict",
    objective: str = "strokes",
    trust: bool = False,
    read: Callable[[Path], Played] = read_played,
) -> list[Entrant]:
    """From what `labelled` gives. It runs none of the user's code."""
    entrants, replicas = [], Counter[str]()
    for label, source in sources:
        if isinstance(source, str | os.PathLike):
            name, spec = parse_policy(source, rules, objective, trust=trust)
        else:
            name, spec = label, InMemory(label, rules, source)
        for entrant in _entrants_of(label or name, spec, read):
            entrants.append(replace(entrant, replica=replicas[entrant.label]))
            replicas[entrant.label] += 1
    return entrants


def _entrants_of(label: str, spec: PolicySpec, read: Callable[[Path], Played]) -> list[Entrant]:
    if not isinstance(spec, RecordsFile):
        return [Entrant(label, spec)]
    players, saved, trained_on = read(spec.path)
    several = len({player.policy for player in players}) > 1
    return [
        Entrant(
            label + f":{player.policy}" * several, spec, records=own, player=player,
            saved=saved or {}, trained_on=trained_on.get(player.policy, ""),
        )
        for player, own in players.items()
    ]  # fmt: skip


def labelled(policies: Policies) -> Iterator[tuple[str, Any]]:
    """A name's label is empty if the name itself is to give it."""
    if isinstance(policies, Mapping):
        for label, sources in policies.items():
            if not isinstance(label, str) or not label:
                raise ValueError(f"a label must be some text, not {label!r}")
            yield from ((label, source) for source in _each(sources))
        return
    times_used = Counter[str]()
    for source in _each(policies):
        if isinstance(source, str | os.PathLike):
            yield "", source
        else:  # nobody chose its label, so it shares it with no other
            name = getattr(source, "__name__", type(source).__name__)
            times_used[name] += 1
            yield name + f" {times_used[name]}" * (times_used[name] > 1), source


def _each(sources: Any) -> list[Any]:
    alone = isinstance(sources, str) or callable(sources) or not isinstance(sources, Iterable)
    return [sources] if alone else list(sources)
