"""Train a grid of seeds and settings, and compare the settings over their seeds."""

import functools
import itertools
import math
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from golf_agents._support.deal_lists import VALIDATION_DEALS, DealList, parse_deals
from golf_agents._support.executors import Execution, Progress
from golf_agents._support.extras import require
from golf_agents._support.machine import cores
from golf_agents.benchmark.comparison import compare
from golf_agents.benchmark.results import Comparison
from golf_agents.experiments.training import note_result
from golf_agents.learners.config import Config, parse_config, read_toml
from golf_agents.learners.folder import TrainingFolder, starting_folder
from golf_agents.learners.trainer import (
    RUNS,
    check_same_training,
    refuse_validation_deals,
    train_in,
)
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.registry import load_policy
from golf_agents.policies.user_code import describe
from golf_env.sizes import Size, SizeLike

MOST_TRAININGS = 10_000
DEFAULT_SEEDS = [0, 1, 2]


class Sweep(NamedTuple):
    folder: Path
    comparisons: list[Comparison]  # one for each rule set and size; a label is one cell's settings
    failures: dict[str, str]  # the cause, by training folder
    skipped: int  # trainings that were finished already


class _Training(NamedTuple):
    label: str
    config: Config
    path: Path


def sweep(
    config: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    seeds: list[int] | None = None,
    deals: DealList = VALIDATION_DEALS,
    size: SizeLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Train every combination of the lists in a config's `[sweep]` table.

    Finished trainings in `out` are skipped, and unfinished ones resumed. One that fails is
    reported in `failures`, and the rest go on.

    Args:
        config: a TOML file, or a shipped config's name.
        out: the folder for the trainings; by default one under `runs/`.
        seeds: in place of the table's. Without either, 0, 1 and 2.
        deals: those that the finished agents are compared on.
        size: in place of the config's.
        workers: local processes to use.
        cluster: the address of a Dask scheduler, whose workers must see `out`.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        The `folder`, the `comparisons` with one for each game, the `failures` by training folder,
        and how many trainings were `skipped`.
    """
    root = Path(out) if out is not None else RUNS / f"sweep-{Path(config).stem}"
    trainings, numbers = _grid(config, seeds, size, root), parse_deals(deals)
    execution = Execution(workers, cluster, progress)
    require("train", "a sweep")
    most_threads = max(training.config.threads * training.config.cores for training in trainings)
    if workers and workers > 1 and most_threads > 1 and workers * most_threads > cores():
        raise ValueError(
            f"{workers} workers that use {most_threads} cores each need more than the {cores()} "
            "here: set cores = 1 and threads = 1, or use fewer workers"
        )
    waiting = [training for training in trainings if not _is_finished(training)]
    for training in waiting:
        if not training.path.exists():
            refuse_validation_deals(training.config)
            if training.config.start_from:
                starting_folder(training.config)
    if waiting:
        execution.report("trainings", 0, len(waiting))
    failures = {}
    for done, (training, cause) in enumerate(_train_all(waiting, root, execution), start=1):
        if cause:
            failures[str(training.path)] = cause
        execution.report("trainings", done, len(waiting))

    groups: dict[tuple[str, Size], dict[str, list[Path]]] = {}
    for label, settings, path in trainings:
        if str(path) not in failures:
            game = settings.rules, settings.largest_size
            groups.setdefault(game, {}).setdefault(label, []).append(path)
    objectives: set[str] = {each.config.objective for each in trainings}
    objective = objectives.pop() if len(objectives) == 1 else FEWEST_STROKES
    comparisons = [
        compare(paths, rules, numbers, size=dealt, objective=objective, **vars(execution))
        for (rules, dealt), paths in groups.items()
    ]
    for comparison, paths in zip(comparisons, groups.values(), strict=True):
        for label, pooled in comparison.items():
            for path, hands in zip(paths[label], pooled.runs, strict=True):
                note_result(TrainingFolder(path), replace(pooled, runs=[hands]), objective)
    return Sweep(root, comparisons, dict(sorted(failures.items())), len(trainings) - len(waiting))


def _train_all(
    trainings: list[_Training], root: Path, execution: Execution
) -> Iterator[tuple[_Training, str | None]]:
    """Each training as it ends, with the cause if it failed."""
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=root.absolute(), prefix=".shared-") as token:
        yield from execution.apart(functools.partial(_train, Path(token.name)), trainings)


def _grid(
    source: str | os.PathLike[str], seeds: list[int] | None, size: SizeLike | None, root: Path
) -> list[_Training]:
    base = read_toml(source)
    axes = base.pop("sweep", {})
    if not isinstance(axes, Mapping):
        raise ValueError(f"{source}: sweep must be a table of lists")
    axes = {"seed": DEFAULT_SEEDS, **axes} | ({} if seeds is None else {"seed": seeds})
    if size is not None:
        if "size" in axes:
            raise ValueError(f"{source} sweeps over sizes already: leave out --size")
        base["size"] = size
    for key, values in axes.items():
        if not isinstance(values, list) or not values:
            raise ValueError(f"{source}: sweep.{key} must be a list of distinct values")
    if (count := math.prod(map(len, axes.values()))) > MOST_TRAININGS:
        raise ValueError(
            f"{source}: that is {count:,} trainings; a sweep has {MOST_TRAININGS:,} at most"
        )
    trainings = []
    for values in itertools.product(*axes.values()):
        cell: dict[str, Any] = dict(zip(axes, values, strict=True))
        config = parse_config(base | cell, source)
        # A value is named in its one reading, and a float as it was written.
        read = {
            key: value if isinstance(found := getattr(config, key), float) else found
            for key, value in cell.items()
        }
        label = " ".join(f"{key}={value}" for key, value in read.items() if key != "seed")
        name = re.sub(r"[^\w.+-]+", "-", f"{label} seed={config.seed}".strip().replace(" ", "_"))
        trainings.append(_Training(label or Path(source).stem, config, root / name))
    if len({training.config.model_dump_json() for training in trainings}) < len(trainings):
        raise ValueError(f"{source}: each list under [sweep] must have distinct values")
    return trainings


def _is_finished(training: _Training) -> bool:
    try:
        check_same_training(TrainingFolder(training.path), training.config)
        load_policy(training.path, training.config.rules)
    except (ValueError, OSError):
        return False  # training will begin it, or say what is wrong with it
    return True


def _train(token: Path, training: _Training) -> str | None:
    """The cause of failure, if any. `token` is a file in the sweep's folder."""
    if not token.exists():
        raise ValueError(
            f"a sweep needs a disk shared with its workers, and one cannot see {token.parent}"
        )
    path = token.with_name(training.path.name)  # a worker has another working folder
    try:
        train_in(TrainingFolder(path), training.config, resume=path.exists())
        load_policy(path, training.config.rules)
    except Exception as error:
        return describe(error)
    return None
