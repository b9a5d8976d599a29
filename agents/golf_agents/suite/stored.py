"""A folder of runs: a file for each set of layouts, with a line of JSON for each run."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from filelock import FileLock, Timeout
from pydantic import AfterValidator, BaseModel, FiniteFloat, ValidationError, model_validator

from golf_agents._support.files import reading, write_atomically
from golf_agents.suite.learner import Learner
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS, TASKS_VERSION
from golf_env.checks import NewerFormat, check_format, one_of

RUNS_FORMAT = 1

_Figure = Annotated[FiniteFloat, AfterValidator(lambda value: round(value, 3))]


class Measured(BaseModel):
    """What one run scored on one set of layouts."""

    learner: str = ""
    fingerprint: str = ""
    versions: dict[str, str] = {}  # of the libraries that trained it
    task: str
    seed: int
    layouts: str
    steps: int  # that it took
    seconds: _Figure  # of processor time, without the measuring
    curve: list[tuple[int, _Figure]]  # steps and regret, before the end
    regrets: list[_Figure]  # at the end, by layout
    seen: list[_Figure] | None = None  # the same on the layouts that it trained on

    @model_validator(mode="after")
    def _fits_its_task(self) -> Self:
        task = TASKS[one_of("its task", self.task, [*TASKS])]
        measured = task.measured(one_of("its layouts", self.layouts, [*LAYOUT_SETS]), self.seed)
        if (len(self.regrets), len(self.seen or ())) != (len(measured), len(task.seen)):
            raise ValueError("it does not have a regret for each layout")
        return self

    @classmethod
    def of(cls, fields: dict[str, Any], source: object = "a run") -> Self:
        check_format(source, fields["format"], RUNS_FORMAT)
        if (version := fields["tasks_version"]) != TASKS_VERSION:
            raise NewerFormat(
                f"{source} is of version {version} of the tasks, and this golf-env has version "
                f"{TASKS_VERSION}: their scores do not compare"
            )
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(" ".join([*map(str, first["loc"]), first["msg"]])) from None

    def as_dict(self) -> dict[str, Any]:
        heading = {"format": RUNS_FORMAT, "tasks_version": TASKS_VERSION}
        return heading | self.model_dump(exclude_none=True)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def runs(self, layouts: str) -> list[Measured]:
        if not (file := self._file(layouts)).exists():
            return []
        with reading(file):
            lines = filter(bytes.strip, file.read_bytes().splitlines())
            runs = [Measured.of(json.loads(line), file) for line in lines]
            if any(
                (run.fingerprint, run.layouts) != (runs[0].fingerprint, layouts) for run in runs
            ):
                raise ValueError("it mixes learners, or sets of layouts")
            if len({(run.task, run.seed) for run in runs}) < len(runs):
                raise ValueError("it has a run twice")
        return runs

    @contextlib.contextmanager
    def held_by(self, learner: Learner) -> Iterator[None]:
        """For one command at a time, and only if its runs so far are this learner's."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock", timeout=0).acquire()
        except Timeout:
            raise ValueError(f"{self.path} is in use by another command") from None
        with held:
            for run in (run for layouts in LAYOUT_SETS for run in self.runs(layouts)):
                if run.fingerprint != learner.fingerprint:
                    same = run.learner == learner.label
                    whose = run.learner + ", whose code or golf-env has changed since" * same
                    raise ValueError(f"{self.path} holds runs of {whose}: choose a new --out")
            yield

    def add(self, run: Measured) -> None:
        runs = sorted(
            [*self.runs(run.layouts), run], key=lambda each: ([*TASKS].index(each.task), each.seed)
        )
        lines = (json.dumps(each.as_dict(), separators=(",", ":")) + "\n" for each in runs)
        write_atomically(self._file(run.layouts), "".join(lines))

    def _file(self, layouts: str) -> Path:
        return self.path / f"{layouts}.jsonl"
