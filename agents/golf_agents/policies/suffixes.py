"""Suffixes such as `+10%random`, which make one policy from another. Each is a row of a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from golf_agents.policies.answers import Sampler
from golf_agents.policies.layers import ExactEnding, Noisy, keeping_state
from golf_agents.policies.protocol import Policy
from golf_agents.policies.specs import (
    Derived,
    PolicySpec,
    SavedModel,
    Trained,
    UserCode,
    short_hash,
)
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.stochastic import Sampled, Stochastic
from golf_agents.pretrained.searches import BY_DEPTH
from golf_env.cards import STOCK

_PERCENTAGE = re.compile(r"(\d+\.?\d*|\.\d+)%", re.ASCII)


@dataclass(frozen=True)
class _Wrapped(Derived):
    """Once the base is loaded, `wrap` is given it, a sampler and the further arguments."""

    wrap: Callable[..., Policy]
    arguments: tuple[object, ...]

    def load(self, seed: int = 0) -> Policy:
        policy = self.wrap(self.base.load(seed), Sampler(seed, self.stream), *self.arguments)
        return keeping_state(policy, self.rules)

    def fingerprint(self) -> str:
        return short_hash(f"{self.base.fingerprint()} {self.identity}")


def _wrapped(
    name: str, base: PolicySpec, identity: str, wrap: Callable[..., Policy], *arguments: object
) -> PolicySpec:
    return _Wrapped.around(
        base, name=name, identity=identity, stream=base.stream + 1, wrap=wrap, arguments=arguments
    )


def _sampling(policy: Policy, sampler: Sampler, name: str) -> Policy:
    if isinstance(policy, Stochastic | Noisy):  # it samples already
        return policy
    if isinstance(policy, ExactEnding):
        raise ValueError(
            f"{name} ends as a solver, which has nothing to sample: +sampled goes before any +exact"
        )
    if isinstance(policy, Stateful):
        raise ValueError(f"{name} remembers, and plays only its likeliest action")
    if not (logits := getattr(policy, "logits", None)):
        raise ValueError(
            f"{name} has no probabilities to sample from, as PPO and A2C have: "
            f"to make it explore, write {name}+10%random"
        )
    return Sampled(logits, sampler)


def _sampled(name: str, base: PolicySpec, objective: str) -> PolicySpec:
    if isinstance(base, UserCode):
        raise ValueError(
            f"{name}: leave out +sampled. Your own policy is sampled from whenever it returns "
            "probabilities"
        )
    return _wrapped(name, base, "sampled", _sampling, base.name)


def _random(name: str, base: PolicySpec, objective: str, percentage: str) -> PolicySpec:
    if not _PERCENTAGE.fullmatch(percentage) or (share := float(percentage[:-1]) / 100) > 1:
        raise ValueError(
            f"cannot read {name!r}: the share of random moves goes from 0% to 100%, "
            f"as in {base.name}+10%random"
        )
    return _wrapped(name, base, f"{share!r} random", Noisy, share)


def _masked(name: str, base: PolicySpec, objective: str) -> PolicySpec:
    if base.stream or not base.is_ours:
        raise ValueError(f"cannot read {name!r}: +masked goes straight after an SB3 .zip")
    if isinstance(base, SavedModel):
        return replace(base, name=name, masked=True)
    return replace(base, name=name)  # our other policies keep to the mask as they are


def _depth(name: str, base: PolicySpec, objective: str, depth: str) -> PolicySpec:
    learner = base.folder and base.folder.config().learner
    if not isinstance(base, Trained) or base.stream or learner != "afterstate":
        raise ValueError(
            f"cannot read {name!r}: +depth goes straight after an afterstate agent, "
            "as in afterstate+depth2 or runs/mine+depth2"
        )
    searches = BY_DEPTH[base.objective]
    if depth not in map(str, range(len(searches))):
        raise ValueError(f"cannot read {name!r}: the depth goes from 0 to {len(searches) - 1}")
    search = searches[int(depth)]._replace(pruning=(pruning := base.search.pruning))
    identity = f"{base.objective} {depth}" + f" {pruning}" * bool(pruning)
    return replace(base, name=name, identity=identity, search=search, stream=1)


def _exact(name: str, base: PolicySpec, objective: str, cards: str) -> PolicySpec:
    if cards not in map(str, range(STOCK + 1)):
        raise ValueError(
            f"cannot read {name!r}: perfect play starts at a stock of 0 to {STOCK} cards, "
            f"as in {base.name}+exact12"
        )
    return with_exact_ending(name, base, objective, int(cards))


def with_exact_ending(name: str, base: PolicySpec, objective: str, *limits: int) -> PolicySpec:
    """The limits are those of `ExactEnding`."""
    identity = " ".join(["exact", *map(str, limits), objective])
    spec = _wrapped(name, base, identity, ExactEnding, base.rules, objective, *limits)
    return replace(spec, is_solver=True)


class Suffix(NamedTuple):
    example: str
    pattern: str  # of what follows the +, in lower case
    # From the whole name, the base's spec, the command's objective and the pattern's groups.
    make: Callable[..., PolicySpec]


SUFFIXES = (
    Suffix("+sampled", "sampled", _sampled),
    Suffix("+10%random", r"([^:/\\]*)random", _random),
    Suffix("+masked", "masked", _masked),
    Suffix("+depth2", r"depth([^:/\\]*)", _depth),
    Suffix("+exact12", r"exact([^:/\\]*)", _exact),
)
