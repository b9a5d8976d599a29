"""Setting a training up: its config, its folder, and whether it may go on. It loads no torch."""

import os
import re
from pathlib import Path
from typing import Any

from golf_agents._support.deal_lists import VALIDATION_DEALS, parse_deals
from golf_agents._support.extras import require
from golf_agents.learners.config import (
    Config,
    ConfigSource,
    in_stages,
    load_config,
    shipped_configs,
)
from golf_agents.learners.folder import TrainingFolder, Watcher, starting_folder

Out = str | os.PathLike[str] | None

RUNS = Path("runs")
_MAY_CHANGE_ON_RESUME = {"threads", "device", "tensorboard", "checkpoint_seconds"}


def config_to_train(config: ConfigSource, out: Out, *, resume: bool, **overrides: Any) -> Config:
    """The checked config. A resumed training keeps the overrides that it was begun with."""
    name = _shipped_name(config) if resume else None
    settings = load_config(name or config, **overrides)
    folder = choose_folder(config, settings, out, resume=True) if resume else None
    if folder and folder.manifest_file.exists():
        begun = folder.config()
        if name and begun.learner == settings.learner and folder.is_of_another_release():
            settings = load_config(begun, **overrides)  # there the name may have meant another
        kept = {key: getattr(begun, key) for key, value in overrides.items() if value is None}
        settings = load_config(settings, **kept)
    else:
        refuse_validation_deals(settings)
        if settings.start_from:
            starting_folder(settings)
    require("train", "training")
    from golf_agents.learners.learner import device_of

    for stage in in_stages(settings):
        device_of(stage)
    return settings


def _shipped_name(config: ConfigSource) -> str | None:
    """The shipped config that a name stands for, whatever version it gives."""
    if not isinstance(config, str) or (config not in shipped_configs() and os.path.isfile(config)):
        return None
    name = re.sub(r"-v[0-9]+$", "", config.lower())
    return name if name in shipped_configs() else None


def refuse_validation_deals(config: Config) -> None:
    """For a new training. It is no rule of the config's, so that every stored folder opens."""
    for stage in in_stages(config):
        if stage.deals and (lowest := min(parse_deals(stage.deals))) in VALIDATION_DEALS:
            raise ValueError(
                f"deal {lowest} is for validation, and not for training: use those from "
                f"{VALIDATION_DEALS.stop}"
            )


def choose_folder(
    config: ConfigSource, settings: Config, out: Out, *, resume: bool
) -> TrainingFolder:
    if out is not None:
        if os.path.isfile(out):
            raise ValueError(f"{out} is a file: a training needs a new folder")
        return TrainingFolder(out)
    name = Path(config).stem if isinstance(config, str | os.PathLike) else settings.learner
    return (TrainingFolder.latest if resume else TrainingFolder.numbered)(RUNS, name)


def train_in(
    folder: TrainingFolder,
    config: Config,
    *,
    resume: bool,
    watch: Watcher | None = None,
    earlier: TrainingFolder | None = None,
) -> None:
    """Each of the config's stages in a folder inside this one, and then its own training."""
    from golf_agents.learners.loop import holds_work, train_to_the_end

    if not folder.is_empty() and not folder.manifest_file.exists():
        raise ValueError(f"{folder.path} exists and is not a training folder: choose a new one")
    if resume and not folder.path.exists():
        raise ValueError(f"nothing to resume: there is no folder {folder.path}")
    with folder.locked():
        if folder.is_empty() or not holds_work(folder):
            folder.checkpoint_file.unlink(missing_ok=True)
            folder.begin(config)
        elif not resume:
            raise ValueError(
                f"{folder.path} already holds a training: resume it, or choose a new folder"
            )
        check_same_training(folder, config)
        if folder.manifest()["finished"]:
            return
        *stages, last = in_stages(config)
        for number, stage in enumerate(stages, start=1):
            inner = folder.stage(number)
            train_in(inner, stage, resume=inner.path.exists(), watch=watch, earlier=earlier)
            earlier = inner
        train_to_the_end(last, folder, watch, earlier)


def check_same_training(folder: TrainingFolder, config: Config) -> None:
    begun = folder.config().model_dump()
    for key, value in config.model_dump(exclude=_MAY_CHANGE_ON_RESUME).items():
        if begun.get(key) != value:
            raise ValueError(
                f"{folder.path} was begun with {key} = {begun.get(key)!r}, not {value!r}: "
                f"to go on, use the same settings, which are in {folder.path / 'config.toml'}"
            )
