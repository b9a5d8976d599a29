"""An environment's spec as JSON, from which Minari and others make the environment again."""

import dataclasses
import json
import os
from typing import Any, Self

import numpy as np
from gymnasium.envs.registration import EnvSpec

from golf_env.boards import write_board
from golf_env.settings import Settings

_MOST_LISTED_DEALS = 10**6


class GolfSpec(EnvSpec):
    """Its keywords stay as they were given, and become plain values only when it is written."""

    settings: Settings

    @classmethod
    def of(cls, spec: EnvSpec, settings: Settings) -> Self:
        own = cls(**_arguments(spec))
        own.settings = settings
        return own

    def to_json(self) -> str:
        settings = self.settings
        checked = {
            "dtype": settings.dtype,
            "size": str(settings.size),
            "deals": settings.deals,
            "boards": settings.boards and [*map(write_board, settings.boards)],
        }
        keywords = {key: checked.get(key, value) for key, value in self.kwargs.items()}
        wrappers = tuple(
            dataclasses.replace(each, kwargs=_plain(each.kwargs))
            for each in self.additional_wrappers
        )
        changes = {"kwargs": _plain(keywords), "additional_wrappers": wrappers}
        return EnvSpec(**_arguments(self) | changes).to_json()


def _arguments(spec: EnvSpec) -> dict[str, Any]:
    return {each.name: getattr(spec, each.name) for each in dataclasses.fields(spec) if each.init}


def _plain(keywords: Any) -> Any:
    def convert(value: Any) -> Any:
        if isinstance(value, range) and len(value) <= _MOST_LISTED_DEALS:
            return list(value)
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        raise TypeError(f"{value!r:.60} has no short form in JSON")

    return json.loads(json.dumps(keywords, default=convert))
