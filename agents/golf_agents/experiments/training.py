"""`train`: fit an agent, measure it, and note the result in its folder."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from golf_agents._support.deal_lists import BENCHMARK_DEALS, DealList, parse_deals
from golf_agents._support.executors import Progress
from golf_agents.benchmark.comparison import compare
from golf_agents.benchmark.contest import Contest
from golf_agents.benchmark.matching import require_records
from golf_agents.benchmark.policy_result import PolicyResult
from golf_agents.benchmark.results import Comparison
from golf_agents.benchmark.statistics import json_fields
from golf_agents.learners.config import ConfigSource
from golf_agents.learners.folder import TrainingFolder, Watcher
from golf_agents.learners.trainer import Out, choose_folder, config_to_train, train_in
from golf_env.sizes import SizeLike


def train(
    config: ConfigSource,
    out: Out = None,
    *,
    rules: str | None = None,
    seed: int | None = None,
    size: SizeLike | None = None,
    resume: bool = False,
    watch: Watcher | None = None,
    deals: DealList | None = BENCHMARK_DEALS,
) -> Path:
    """Train an agent.

    Args:
        config: a TOML file, a shipped config's name or a dict.
        out: a new or empty folder; by default a numbered one under `runs`.
        rules: over the config's.
        seed: over the config's.
        size: over the config's.
        resume: go on from the checkpoint in `out`, or in the config's latest numbered folder.
        watch: called after each round with the rounds done, the rounds in all and the learning
            curve's last point.
        deals: where to measure the finished agent, for its manifest. `None` skips that.

    Returns:
        The path of its training folder.
    """
    training = Training(config, out, rules=rules, seed=seed, size=size, resume=resume, deals=deals)
    training.fit(watch)
    if deals is not None and "result" not in training.folder.manifest():
        training.measure()
    return training.folder.path


class Training:
    """The steps of `train`. Making one checks every argument, so no mistake waits for the end."""

    def __init__(
        self,
        config: ConfigSource,
        out: Out,
        *,
        rules: str | None,
        seed: int | None,
        size: SizeLike | None,
        resume: bool,
        deals: DealList | None,
        against: Sequence[str] = (),
        trust: bool = False,
    ) -> None:
        self._deals = () if deals is None else parse_deals(deals)
        self._config = config_to_train(
            config, out, rules=rules, seed=seed, size=size, resume=resume
        )
        self._resume, self._against, self._trust = resume, list(dict.fromkeys(against)), trust
        if against:
            game = self._config.rules, self._config.largest_size, self._deals
            with contextlib.chdir(os.getcwd()):  # whatever a policy does, the folder stays put
                contest = Contest.of(self._against, *game, self._config.objective, trust)
            for entrant in contest.files:
                require_records(entrant, [contest.layouts])
        self.folder = choose_folder(config, self._config, out, resume=resume)

    def fit(self, watch: Watcher | None = None) -> None:
        train_in(self.folder, self._config, resume=self._resume, watch=watch)

    def measure(self, workers: int | None = None, progress: Progress | None = None) -> Comparison:
        """The new agent, and then the policies that it is set against."""
        config = self._config
        with contextlib.chdir(os.getcwd()):
            comparison = compare(
                [self.folder.path, *self._against], config.rules, self._deals,
                size=config.largest_size, objective=config.objective, trust=self._trust,
                workers=workers, progress=progress,
            )  # fmt: skip
        note_result(self.folder, next(iter(comparison.values())), config.objective)
        return comparison


def note_result(folder: TrainingFolder, result: PolicyResult, objective: str) -> None:
    with folder.locked():
        if "result" not in folder.manifest():  # resuming a finished training changes nothing
            folder.note(result=headline(result, objective))


def headline(result: PolicyResult, objective: str) -> dict[str, Any]:
    """One policy's main figures, for the manifest of its training folder."""
    figures = json_fields(
        mean_strokes=result.mean_strokes, win_rate=result.win_rate, regret=result.regret
    )
    return {"deals": result.starts.listing(), "objective": objective, **figures}
