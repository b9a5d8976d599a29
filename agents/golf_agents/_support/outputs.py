"""What an output may replace: a file of its own kind, and never a part of a training folder."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from golf_agents._support.files import check_writable, real_path, write_atomically


class Kind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    opening: bytes  # a pattern for how such a file starts


_JSON = rb'\s*\{\s*"format": \d+,\s*"rules": "\w+",\s*'
_PAGE = rb"\s*<!doctype html>.*<title>Golf "

COMPARISON_JSON = Kind("a saved comparison", (".json",), _JSON + rb'"deals"')
COMPARISON_CSV = Kind("a comparison's CSV", (".csv",), rb"policy,run,")
COMPARISON_PAGE = Kind("a comparison's page", (".html", ".htm"), _PAGE + rb"benchmark")
REVIEW_JSON = Kind("a saved review", (".json",), _JSON + rb'"objective": "\w+",\s*"seed"')
REVIEW_CSV = Kind("a review's CSV", (".csv",), rb"policy,solver,")
REVIEW_PAGE = Kind("a review's page", (".html", ".htm"), _PAGE + rb"review")
RECORDS = Kind("a file of records", (".jsonl",), rb'[^\n]*"actions"')
OPTIMA = Kind("a table of optima", (".csv",), rb'[^\n]*format"?,"?deal')
DATASET = Kind("a data set", (".npz",), rb"PK.*format\.npy.*observations\.npy")
ANIMATION = Kind("an animation", (".gif",), rb"GIF8")
_MANIFEST = Kind("a manifest", (), rb'.*"finished": .*"config"')
_KINDS = (
    COMPARISON_JSON, COMPARISON_CSV, COMPARISON_PAGE, REVIEW_JSON, REVIEW_CSV, REVIEW_PAGE,
    DATASET, ANIMATION, RECORDS, OPTIMA, _MANIFEST,
    Kind("a board", (), rb'(?i:.*"tableau piles"|(.*\n)?\W*(talon|foundations):)'),
    Kind("a learning curve", (), rb"steps,hands,"),
    Kind("a kept solve", (), rb"PK.*format\.npy"),
)  # fmt: skip
_TRAINING_FILES = re.compile(
    r"manifest\.json|config\.toml|curve\.(csv|png)|model\.zip|\w+\.safetensors|\.lock"
)


def kind_of(path: Path) -> Kind | None:
    """Which of golf-env's files this is, if it is one."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        opening = file.read(2048)
    return next((kind for kind in _KINDS if re.match(kind.opening, opening, re.DOTALL)), None)


def check_output(path: Path, kind: Kind) -> None:
    """Refuse a path that cannot be written, or where writing would destroy something else."""
    check_writable(path)
    target = real_path(path)
    in_training = kind_of(target.parent / "manifest.json") == _MANIFEST
    if in_training and _TRAINING_FILES.fullmatch(target.name):
        raise ValueError(f"cannot write {path}: it belongs to the training in {target.parent}")
    if not path.is_file() or not path.stat().st_size or (found := kind_of(path)) == kind:
        return
    if kind == RECORDS and not found:
        return  # records are added to, and only after every line has been read
    if found or target.suffix.lower() not in kind.suffixes:
        what = found.name if found else "another kind of file"
        raise ValueError(
            f"cannot write {kind.name} over {path}, which is {what}: choose a new name"
        )


def write_output(path: str | os.PathLike[str], kind: Kind, data: bytes | str) -> None:
    check_output(Path(path), kind)
    write_atomically(Path(path), data)
