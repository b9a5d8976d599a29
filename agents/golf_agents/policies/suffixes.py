"""Suffixes such as `+10%random`, which make one policy from another. Each is a row of a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from golf_agents.learners.folder import TrainingFolder
from golf_agents.policies.answers import Sampler
from golf_agents.policies.endings import with_exact_ending
from golf_agents.policies.optimal import Optimal
from golf_agents.policies.protocol import Policy, TrainedFor
from golf_agents.policies.simple import Random
from golf_agents.policies.specs import (
    PolicySpec,
    RecordsFile,
    SavedModel,
    Trained,
    UserCode,
    short_hash,
)
from golf_agents.policies.stateful import Stateful
from golf_agents.policies.stochastic import Noisy, Sampled, noisy_agent
from golf_agents.pretrained.searches import BY_DEPTH, DEPTHS
from golf_env.cards import STOCK

_PERCENTAGE = re.compile(r"(\d+\.?\d*|\.\d+)%", re.ASCII)


@dataclass(frozen=True)
class Suffixed(PolicySpec):
    base: PolicySpec

    def __post_init__(self) -> None:
        if isinstance(self.base, RecordsFile):
            raise ValueError(f"{self.base.name} holds played hands, so no suffix can change them")

    @property
    def files(self) -> tuple[Path, ...]:
        return self.base.files

    @property
    def folder(self) -> TrainingFolder | None:
        return self.base.folder

    @property
    def trained_for(self) -> TrainedFor:
        return self.base.trained_for

    @property
    def is_ours(self) -> bool:
        return self.base.is_ours

    @property
    def is_solver(self) -> bool:
        return self.base.is_solver

    def moved_to(self, folder: Path) -> Self:
        return replace(self, base=self.base.moved_to(folder))

    @property
    def _stream(self) -> int:
        """Each suffix samples with random bits of its own."""
        return 1 + (self.base._stream if isinstance(self.base, Suffixed) else 0)


class WithMask(Suffixed):
    """`model.zip+masked`. Our other policies keep to the mask as they are."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.base, Suffixed) or not self.base.is_ours:
            raise ValueError(f"cannot read {self.name!r}: +masked goes straight after an SB3 .zip")

    @property
    def _masked(self) -> PolicySpec:
        return replace(self.base, masked=True) if isinstance(self.base, SavedModel) else self.base

    @property
    def _stream(self) -> int:
        return 0

    def load(self, seed: int = 0) -> Policy:
        return self._masked.load(seed)

    def fingerprint(self) -> str:
        return self._masked.fingerprint()


class WithSampling(Suffixed):
    """`POLICY+sampled`."""

    def load(self, seed: int = 0) -> Policy:
        if isinstance(self.base, UserCode):
            raise ValueError(
                f"{self.name}: leave out +sampled. Your own policy is sampled from whenever it "
                "returns probabilities"
            )
        if isinstance(self.base, WithExactEnding):
            raise ValueError(f"cannot read {self.name!r}: +sampled goes before +exact")
        policy = self.base.load(seed)
        if isinstance(policy, Random | Sampled | Noisy):  # it samples already
            return policy
        if isinstance(policy, Stateful):
            raise ValueError(f"{self.base.name} remembers, and plays only its likeliest action")
        if not (logits := getattr(policy, "logits", None)):
            raise ValueError(
                f"{self.base.name} has no probabilities to sample from, as PPO and A2C have: "
                f"to make it explore, write {self.base.name}+10%random"
            )
        return Sampled(logits, Sampler(seed, self._stream))

    def fingerprint(self) -> str:
        return short_hash(f"{self.base.fingerprint()} sampled")


@dataclass(frozen=True)
class WithNoise(Suffixed):
    """`POLICY+10%random`."""

    share: float  # from 0 to 1

    @classmethod
    def of(cls, name: str, base: PolicySpec, objective: str, percentage: str) -> Self:
        if not _PERCENTAGE.fullmatch(percentage) or (share := float(percentage[:-1]) / 100) > 1:
            raise ValueError(
                f"cannot read {name!r}: the share of random moves goes from 0% to 100%, "
                f"as in {base.name}+10%random"
            )
        return cls(name, base.rules, base, share)

    def load(self, seed: int = 0) -> Policy:
        policy = self.base.load(seed)
        if isinstance(policy, Stateful):
            return noisy_agent(policy, self.share, self.rules)
        return Noisy(policy, self.share, Sampler(seed, self._stream))

    def fingerprint(self) -> str:
        return short_hash(f"{self.base.fingerprint()} {self.share!r} random")


@dataclass(frozen=True)
class WithDepth(Suffixed):
    """`AGENT+depth2`: an afterstate agent that looks this many draws ahead."""

    base: Trained
    depth: int

    @classmethod
    def of(cls, name: str, base: PolicySpec, objective: str, depth: str) -> Self:
        if not isinstance(base, Trained) or base.folder.config().learner != "afterstate":
            raise ValueError(
                f"cannot read {name!r}: +depth goes straight after an afterstate agent, "
                "as in afterstate+depth2 or runs/mine+depth2"
            )
        if depth not in map(str, DEPTHS):
            raise ValueError(f"cannot read {name!r}: the depth goes from 0 to {DEPTHS[-1]}")
        return cls(name, base.rules, base, int(depth))

    def load(self, seed: int = 0) -> Policy:
        return self.base.load_with(BY_DEPTH[self.base.objective][self.depth])

    def fingerprint(self) -> str:
        return short_hash(f"{self.base.objective} {self.depth}", self.base.folder.weights_file)


@dataclass(frozen=True)
class WithExactEnding(Suffixed):
    """`POLICY+exact12`."""

    objective: str
    cards: int

    @classmethod
    def of(cls, name: str, base: PolicySpec, objective: str, cards: str) -> Self:
        if cards not in map(str, range(STOCK + 1)):
            raise ValueError(
                f"cannot read {name!r}: perfect play starts at a stock of 0 to {STOCK} cards, "
                f"as in {base.name}+exact12"
            )
        return cls(name, base.rules, base, objective, int(cards))

    @property
    def is_solver(self) -> bool:
        return True

    def load(self, seed: int = 0) -> Policy:
        solver = Optimal(self.rules, seed, self.objective)
        return with_exact_ending(self.base.load(seed), self.cards, solver)

    def fingerprint(self) -> str:
        return short_hash(f"{self.base.fingerprint()} exact {self.cards} {self.objective}")


class Suffix(NamedTuple):
    example: str
    pattern: str  # of what follows the +, in lower case
    # From the whole name, the base's spec, the command's objective and the pattern's groups.
    make: Callable[..., PolicySpec]


SUFFIXES = (
    Suffix("+sampled", "sampled", lambda name, base, _: WithSampling(name, base.rules, base)),
    Suffix("+10%random", r"([^:/\\]*)random", WithNoise.of),
    Suffix("+masked", "masked", lambda name, base, _: WithMask(name, base.rules, base)),
    Suffix("+depth2", r"depth([^:/\\]*)", WithDepth.of),
    Suffix("+exact12", r"exact([^:/\\]*)", WithExactEnding.of),
)
