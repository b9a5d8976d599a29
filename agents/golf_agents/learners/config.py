"""Training configs: TOML files, checked by name before any work starts."""

import difflib
import os
import tomllib
from collections.abc import Callable, Mapping
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from golf_agents._support.deal_lists import (
    BENCHMARK_DEALS,
    VALIDATION_DEALS,
    format_deals,
    parse_deals,
)
from golf_env.checks import as_typed, check_format
from golf_env.encodings import decode
from golf_env.sizes import Size, as_size

CONFIG_FORMAT = 1
_MAX_CONFIG_BYTES, _MAX_DEPTH, _MOST_SIZES = 2**20, 8, 32

Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


def _size_or_mix(value: Any) -> str | list[str]:
    """A list of numbers is one size, and any other list is a mix."""
    if not isinstance(value, list) or all(isinstance(as_typed(each), int) for each in value):
        return str(_read(as_size, value))
    if len(value) > _MOST_SIZES:
        raise ValueError(f"a mix has at most {_MOST_SIZES} sizes")
    mix = [str(_read(as_size, as_typed(each))) for each in value]
    return mix if len(set(mix)) > 1 else mix[0]


def _deals_text(value: Any) -> str:
    if isinstance(value, str) and not value:
        return ""
    numbers = _read(parse_deals, value)
    if (lowest := min(numbers)) in BENCHMARK_DEALS:
        raise ValueError(
            f"deal {lowest} is the benchmark's, and not for training: use those from "
            f"{VALIDATION_DEALS.stop}"
        )
    return format_deals(numbers)


def _read(parse: Callable[[Any], Any], value: Any) -> Any:
    try:
        return parse([*map(as_typed, value)] if isinstance(value, list) else value)
    except TypeError as error:  # pydantic names the key only for a `ValueError`
        raise ValueError(str(error)) from None


class _Common(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)

    _SHARED_OUT: ClassVar[tuple[str, ...]]  # the keys that are split between cores
    _LENGTH: ClassVar[str]

    format: Literal[1] = 1
    learner: str
    rules: Literal["strict", "queens", "wrap"] = "strict"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    size: Annotated[str | list[str], BeforeValidator(_size_or_mix)] = "full"
    deals: Annotated[str, BeforeValidator(_deals_text)] = ""  # to train on, in place of shuffles
    reshuffle: bool = False  # give those deals' stocks a new order each time
    width: Annotated[int, Field(ge=8, le=1024)] = 32  # of each card's and rank's vector
    layers: Annotated[int, Field(ge=1, le=64)] = 4
    start_from: str = ""  # a training folder or a shipped agent, in place of random weights
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.008  # falls linearly to zero
    weight_decay: Share = 0.01
    cores: Annotated[int, Field(ge=1, le=64)] = 1  # processes; the weights depend on it
    threads: Annotated[int, Field(ge=1, le=1024)] = 1  # torch's; the weights depend on it
    device: Annotated[str, Field(pattern=r"^(cpu|auto|mps|cuda(:\d+)?)$")] = "cpu"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # bfloat16 is for a GPU
    tensorboard: bool = False
    checkpoint_seconds: Annotated[float, Field(ge=0, le=60)] = 20.0
    # Trainings that come first. Each has this config's settings, but for the keys that it gives.
    stages: Annotated[list[dict[str, Any]], Field(max_length=20)] = []

    @model_validator(mode="after")
    def _something_to_reshuffle(self) -> Self:
        if self.reshuffle and not self.deals:
            raise ValueError("reshuffle needs deals: without them every hand is a shuffle")
        return self

    @model_validator(mode="after")
    def _equal_shards(self) -> Self:
        for key in self._SHARED_OUT:
            if getattr(self, key) % self.cores:
                raise ValueError(f"cores = {self.cores} must divide {key} = {getattr(self, key)}")
        return self

    def shard(self, number: int) -> Self:
        """One core's part of the training. It has as many rounds, on hands of its own."""
        shares = {
            key: -(-getattr(self, key) // self.cores) for key in (*self._SHARED_OUT, self._LENGTH)
        }
        seed = np.random.SeedSequence([self.seed, number]).generate_state(1, np.uint64)[0] // 2
        return self.model_copy(update=shares | {"seed": int(seed), "cores": 1})

    @property
    def sizes(self) -> tuple[Size, ...]:
        """Each hand's size is drawn from these."""
        return tuple(map(as_size, self.size if isinstance(self.size, list) else [self.size]))

    @property
    def largest_size(self) -> Size:
        """The one that the trained agent is measured at."""
        return max(self.sizes, key=lambda size: (size.tableau, size.stock))

    def environment(self, size: Size | None = None) -> dict[str, Any]:
        """The keywords of the environment that it trains in, for one of its sizes."""
        deals = parse_deals(self.deals) if self.deals else None
        dealt = str(size or self.largest_size)
        return {"rules": self.rules, "size": dealt, "deals": deals, "reshuffle": self.reshuffle}


class PPOConfig(_Common):
    _SHARED_OUT, _LENGTH = ("envs", "batch_size"), "steps"

    learner: Literal["ppo"] = "ppo"
    objective: Literal["strokes"] = "strokes"
    steps: Count = 1_000_000
    envs: Annotated[int, Field(ge=1, le=2**16)] = 256
    rollout_steps: Annotated[int, Field(ge=2, le=2**12)] = 32  # in each environment, for an update
    batch_size: Annotated[int, Field(ge=2)] = 512
    epochs: Count = 1
    gae_lambda: Share = 0.6
    clip_range: Annotated[float, Field(gt=0, le=1)] = 0.2
    entropy_weight: Weight = 0.01
    value_weight: Weight = 2.0
    skip_forced: bool = False  # the network is not asked where only one action is legal

    @model_validator(mode="after")
    def _whole_batches(self) -> Self:
        if (rollout := self.envs * self.rollout_steps) % self.batch_size:
            raise ValueError(f"batch_size must divide envs * rollout_steps, which is {rollout}")
        if self.batch_size < 2 * self.cores:
            raise ValueError("batch_size must be at least 2 for each core")
        return self


class AfterstateConfig(_Common):
    _SHARED_OUT, _LENGTH = ("hands_per_round", "batch_size"), "hands"

    learner: Literal["afterstate"] = "afterstate"
    objective: Literal["strokes", "win"] = "strokes"
    hands: Count = 50_000
    hands_per_round: Annotated[int, Field(ge=1, le=2**16)] = 128  # played between updates
    batch_size: Count = 256
    epochs: Count = 1
    td_lambda: Share = 0.5
    backup: Literal["sampled", "expected", "exact"] = "sampled"
    shortlist: Annotated[int, Field(ge=0)] = 0  # the most afterstates of a choice; 0 for all

    @model_validator(mode="after")
    def _something_to_choose(self) -> Self:
        if self.shortlist == 1:
            raise ValueError("shortlist = 1 leaves no choice to learn from: give 0, or 2 or more")
        return self


Config = PPOConfig | AfterstateConfig
ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config
_LEARNERS: dict[str, type[Config]] = {"ppo": PPOConfig, "afterstate": AfterstateConfig}


def shipped_configs() -> dict[str, Path]:
    folder = Path(str(resources.files("golf_agents.configs")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_toml(source: str | os.PathLike[str]) -> dict[str, Any]:
    """The table in a TOML file, or in the shipped config of that name."""
    shipped = shipped_configs()
    path = Path(source)
    if isinstance(source, str) and (source in shipped or not path.is_file()):
        path = shipped.get(source.lower(), path)
    if not path.exists() or path.is_dir():
        raise ValueError(f"no config {source}: give a TOML file, or one of {', '.join(shipped)}")
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_CONFIG_BYTES + 1)
        if len(data) > _MAX_CONFIG_BYTES:
            raise ValueError("it is larger than 1 MiB")
        fields = tomllib.loads("\n".join(decode(data).replace("\u00a0", " ").splitlines()))
        if _depth(fields) > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        return fields
    except RecursionError:
        raise ValueError(f"{source} is not a TOML config: it is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{source} is not a TOML config: {error}") from None


def _depth(value: Any) -> int:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inside), default=0)


def parse_config(fields: Mapping[str, Any], source: object = "config") -> Config:
    fields = {
        key: value if key == "start_from" else as_typed(value) for key, value in fields.items()
    }
    if type(fields.get("format")) is int:  # the model names any other type
        check_format(source, fields["format"], CONFIG_FORMAT)
    if "sweep" in fields:
        raise ValueError(f"{source} has a [sweep] table: run it with `golf sweep`")
    learner = fields.get("learner")
    if not isinstance(learner, str) or learner not in _LEARNERS:
        found = f"not {learner!r}" if "learner" in fields else f"but the keys are {list(fields)}"
        raise ValueError(f'{source}: learner must be "ppo" or "afterstate", {found}')
    model = _LEARNERS[learner]
    try:
        config = model.model_validate(dict(fields))
    except ValidationError as error:
        faults = "; ".join(_describe(fault, list(model.model_fields)) for fault in error.errors())
        raise ValueError(f"{source}: {faults}") from None
    if config.stages:
        in_stages(config, source)
    return config


def in_stages(config: Config, source: object = "config") -> list[Config]:
    """Each stage in order, with the config's own training last. Stage `i` has `seed + i`."""
    shared, stages = config.model_dump(exclude={"stages"}), list[Config]()
    for index, own in enumerate([*config.stages, {}]):
        name = f"{source}, stage {index + 1}"
        if fixed := own.keys() & {"stages", "seed", "start_from"}:
            raise ValueError(f"{name}: {min(fixed)} belongs above the stages")
        later = {"seed": config.seed + index, "start_from": ""} if index else {}
        stages.append(parse_config(shared | own | later, name))
        if index and (cause := why_not_start_from(stages[-2], stages[-1])):
            raise ValueError(f"{name} cannot start from the one before: {cause}")
    return stages


def why_not_start_from(earlier: Config, config: Config) -> str | None:
    """Why one training's network does not fit into another's."""
    for key in ("learner", "objective", "width"):
        if (theirs := getattr(earlier, key)) != (ours := getattr(config, key)):
            return f"it has {key} = {theirs!r}, not {ours!r}"
    if earlier.layers > config.layers:
        return f"it has {earlier.layers} layers, so layers cannot be {config.layers}"
    return None


def load_config(source: ConfigSource, **overrides: Any) -> Config:
    """A checked config from a file, a shipped name or a dict. Overrides of `None` are ignored."""
    given = {key: value for key, value in overrides.items() if value is not None}
    if isinstance(source, BaseModel):
        return parse_config(source.model_dump() | given)
    if isinstance(source, Mapping):
        return parse_config({**source, **given})
    return parse_config(read_toml(source) | given, source)


def _describe(fault: Mapping[str, Any], keys: list[str]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key.lower(), keys, n=1)
        return f"unknown key {key!r}" + (f" (did you mean {close[0]!r}?)" if close else "")
    cause = str(fault["msg"]).removeprefix("Value error, ").replace("Input should", "should")
    return f"{key} = {fault['input']!r}: {cause}" if key else cause
