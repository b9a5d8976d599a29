"""The training folder, which is the same for every learner. It holds no pickle that we load.

manifest.json           format, full config, library versions, cost and result
config.toml             the full config, ready to train again
weights.safetensors     the agent, once training has finished
checkpoint.safetensors  all that resuming needs, until then
curve.csv, curve.png    the learning curve
model.zip               for PPO, SB3's own format
stage-1/, ...           the training folders of any earlier stages
"""

import contextlib
import csv
import itertools
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w
from filelock import FileLock, Timeout

from golf_agents._support.files import PARTIAL, csv_text, reading, write_atomically
from golf_agents._support.versions import library_versions
from golf_agents.learners.config import Config, in_stages, parse_config, why_not_start_from
from golf_agents.pretrained import SHIPPED, shipped_folder
from golf_env import __version__
from golf_env.checks import check_format
from golf_env.rules import check_rules

FOLDER_FORMAT = 1


class CurvePoint(NamedTuple):
    """The totals so far, and the mean result of the training hands since the last point."""

    steps: int
    hands: int
    seconds: float
    strokes: float
    win_rate: float


Watcher = Callable[[int, int, CurvePoint | None], None]  # rounds done, rounds in all, last point


def starting_folder(config: Config) -> "TrainingFolder":
    """The folder that `start_from` names, if its network fits into the config's."""
    try:
        folder = TrainingFolder(_named_path(config.start_from, config.rules))
        earlier = folder.config()
        if not folder.manifest()["finished"]:
            raise ValueError("its training has not finished")
        if cause := why_not_start_from(earlier, in_stages(config)[0]):
            raise ValueError(cause)
    except ValueError as error:
        raise ValueError(f"start_from = {config.start_from!r}: {error}") from None
    return folder


def _named_path(start: str, rules: str) -> Path:
    """A folder, or else a shipped agent's network: `NAME`, or `NAME/RULES` for other rules."""
    name, _, other_rules = start.partition("/")
    if name not in SHIPPED or TrainingFolder(start).manifest_file.exists():
        return Path(start)
    return shipped_folder(name, check_rules(other_rules or rules))


class TrainingFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.manifest_file = self.path / "manifest.json"
        self.weights_file = self.path / "weights.safetensors"
        self.checkpoint_file = self.path / "checkpoint.safetensors"
        self.curve_file = self.path / "curve.csv"
        self._lock_file = self.path / ".lock"

    @classmethod
    def numbered(cls, parent: Path, name: str) -> "TrainingFolder":
        """A new folder such as `runs/demo-003`."""
        parent.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(max(cls._numbers(parent, name), default=0) + 1):
            with contextlib.suppress(FileExistsError):
                (path := parent / f"{name}-{number:03}").mkdir()
                break
        return cls(path)

    @classmethod
    def latest(cls, parent: Path, name: str) -> "TrainingFolder":
        if not (numbers := cls._numbers(parent, name)):
            raise ValueError(f"nothing to resume in {parent}: name the folder with --out")
        return cls(parent / f"{name}-{max(numbers):03}")

    @staticmethod
    def _numbers(parent: Path, name: str) -> list[int]:
        names = (path.name.rpartition("-") for path in parent.glob("*-*"))
        return [int(number) for stem, _, number in names if stem == name and number.isdecimal()]

    def stage(self, number: int) -> "TrainingFolder":
        return TrainingFolder(self.path / f"stage-{number}")

    def locked(self) -> contextlib.AbstractContextManager[Any]:
        """Hold the folder for one trainer. The system lets go if that process dies."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            return FileLock(self._lock_file).acquire(timeout=0)
        except Timeout:
            raise ValueError(f"{self.path} is in use by another trainer") from None

    def is_empty(self) -> bool:
        files = self.path.iterdir() if self.path.exists() else ()
        return all(file == self._lock_file or file.name.endswith(PARTIAL) for file in files)

    def begin(self, config: Config) -> None:
        settings = config.model_dump()
        manifest = {"format": FOLDER_FORMAT, "finished": False, "config": settings}
        self._write_manifest(manifest | {"versions": library_versions()})
        write_atomically(self.path / "config.toml", tomli_w.dumps(settings))

    def manifest(self) -> dict[str, Any]:
        if not self.manifest_file.is_file():
            raise ValueError(f"{self.path} is not a training folder: it has no manifest.json")
        with reading(self.manifest_file):
            manifest: dict[str, Any] = json.loads(self.manifest_file.read_bytes())
            check_format(self.path, manifest["format"], FOLDER_FORMAT)
            if not (
                isinstance(manifest["finished"], bool) and isinstance(manifest["config"], dict)
            ):
                raise ValueError("its fields have the wrong types")
        return manifest

    def config(self) -> Config:
        return parse_config(self.manifest()["config"], self.manifest_file)

    def is_solver_taught(self) -> bool:
        """Whether these weights, or any that they started from, learnt from exact values."""
        return bool(self.manifest().get("solver_taught"))

    def is_of_another_release(self) -> bool:
        return bool(self.manifest().get("versions", {}).get("golf-env") != __version__)

    def note(self, **fields: Any) -> None:
        """Add to the manifest."""
        self._write_manifest(self.manifest() | fields)

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        write_atomically(self.manifest_file, json.dumps(manifest, indent=2) + "\n")

    def curve(self) -> list[CurvePoint]:
        if not self.curve_file.exists():
            return []
        with reading(self.curve_file, csv.Error):
            _, *rows = csv.reader(self.curve_file.read_text().splitlines())
            return [CurvePoint(int(a), int(b), *map(float, rest)) for a, b, *rest in rows]

    def write_curve(self, curve: Sequence[CurvePoint]) -> None:
        write_atomically(self.curve_file, csv_text([CurvePoint._fields, *curve], "\n"))
