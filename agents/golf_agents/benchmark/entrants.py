"""Who takes part in a comparison: policies with their labels, in a form that workers can build."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from golf_agents.benchmark.games import known_by, settle
from golf_agents.benchmark.record_files import Player, read_records, saved_comparison
from golf_agents.benchmark.saved import saved_starts
from golf_agents.benchmark.starts import Deals, StartList
from golf_agents.policies.protocol import Policy
from golf_agents.policies.registry import BASELINES, parse_policy
from golf_agents.policies.specs import BuiltIn, InMemory, PolicySpec, RecordsFile, RulesWarning
from golf_env.records import Record
from golf_env.sizes import FULL, Size, SizeLike, as_size
from golf_env.starts import size_of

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

    @property
    def is_solver(self) -> bool:
        return self.spec.is_solver or self.player.solver

    @property
    def is_baseline(self) -> bool:
        return self.player.baseline or (
            isinstance(self.spec, BuiltIn) and self.spec.name in BASELINES
        )

    @property
    def can_play(self) -> bool:
        return not isinstance(self.spec, RecordsFile)

    def build(self, seed: int) -> Policy:
        with warnings.catch_warnings(action="ignore", category=RulesWarning):
            policy = self.spec.load(seed)  # `enter` has warned already
        if self.spec.fingerprint() != self.fingerprint:
            raise ValueError(f"policy {self.label} is not the same as when the comparison began")
        return policy

    def packed(self) -> "Entrant":
        """The same entrant, for workers that share no disk."""
        return replace(self, spec=self.spec.packed()) if self.can_play else self


def game_of(
    policies: Policies = (),
    rules: str | None = None,
    size: SizeLike | None = None,
    positions: Any = (),
    *,
    assume: bool = True,
) -> tuple[str, Size]:
    """The rules and the size that a call names, or else that its policies and positions know.

    It loads no policy and reads no records. Inputs that disagree are a `ValueError`. What nobody
    knows is `strict` and `full` or, without `assume`, a `TypeError`.
    """
    known = [(spec.name, spec.trained_for) for _, spec in _labelled(policies, "strict")]
    return settle(rules, size, [*known, *known_by(positions)], assume=assume)


def enter(
    policies: Policies, rules: str, objective: str = "strokes", *, trust: bool = False
) -> list[Entrant]:
    """Label the policies, and load each once so that a bad one fails before any play."""
    entrants, replicas = [], Counter[str]()
    for label, spec in list(_labelled(policies, rules, objective, trust)):  # before user code runs
        for entrant in _entrants_of(label, spec):
            entrants.append(replace(entrant, replica=replicas[entrant.label]))
            replicas[entrant.label] += 1
    if not entrants:
        raise ValueError("give at least one policy")
    return entrants


def by_label(entrants: Sequence[Entrant]) -> dict[str, list[int]]:
    """The indices of each label's entrants, in the order given."""
    groups: dict[str, list[int]] = {}
    for index, entrant in enumerate(entrants):
        groups.setdefault(entrant.label, []).append(index)
    return groups


def saved_among(entrants: Sequence[Entrant]) -> dict[Path, dict[str, Any]]:
    """The fields of each saved comparison that entrants come from."""
    paths = dict.fromkeys(each.spec.files[0] for each in entrants if not each.can_play)
    return {path: fields for path in paths if (fields := saved_comparison(path))}


def choose_deals(
    entrants: Sequence[Entrant], deals: StartList | None, size: SizeLike | None, default: StartList
) -> Deals:
    """What the user left open comes from the files among the entrants, if they settle it.

    A saved comparison has deals and a size. Other records have a size, if they all agree on one.
    """
    files = [entrant for entrant in entrants if not entrant.can_play]
    saved = next(map(saved_starts, saved_among(entrants).values()), None)
    if size is None:
        sizes = {size_of(record.start) for file in files for record in file.records} - {None}
        size = saved.size if saved else sizes.pop() if len(sizes) == 1 else None
    dealt = FULL if size is None else as_size(size)
    if deals is None and saved:
        return replace(saved, size=dealt)
    return Deals.of(default if deals is None else deals, dealt)


def _entrants_of(label: str, spec: PolicySpec) -> list[Entrant]:
    if isinstance(spec, RecordsFile):
        players = read_records(spec.path, spec.rules)
        several = len({player.policy for player in players}) > 1
        return [
            Entrant(
                f"{label}:{player.policy}" if several else label,
                spec,
                records=records,
                player=player,
            )
            for player, records in players.items()
        ]
    spec.load()
    return [Entrant(label, spec, fingerprint=spec.fingerprint())]


def _labelled(
    policies: Policies, rules: str, objective: str = "strokes", trust: bool = False
) -> Iterator[tuple[str, PolicySpec]]:
    if isinstance(policies, Mapping):
        for label, sources in policies.items():
            if not isinstance(label, str) or not label:
                raise ValueError(f"a label must be some text, not {label!r}")
            for source in _each(sources):
                is_name = isinstance(source, str | os.PathLike)
                yield (
                    label,
                    parse_policy(source, rules, objective, trust=trust)[1]
                    if is_name
                    else InMemory(label, rules, source),
                )
        return
    times_used = Counter[str]()
    for source in _each(policies):
        if isinstance(source, str | os.PathLike):
            yield parse_policy(source, rules, objective, trust=trust)
        else:  # nobody chose its label, so it shares it with no other
            name = getattr(source, "__name__", type(source).__name__)
            times_used[name] += 1
            label = name + f" {times_used[name]}" * (times_used[name] > 1)
            yield label, InMemory(label, rules, source)


def _each(sources: Any) -> list[Any]:
    alone = isinstance(sources, str) or callable(sources) or not isinstance(sources, Iterable)
    return [sources] if alone else list(sources)
