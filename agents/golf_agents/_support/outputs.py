"""The kinds of file. An output replaces only its own kind, and no part of a training folder."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from golf_agents._support.files import check_writable, real_path, write_atomically
from golf_env.encodings import decode
from golf_env.records import parse_line


class Kind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    opening: bytes = b""  # a pattern for how such a file starts; `saved_in` tells those without


_LARGEST_FILE = 2**32
_PAGE = rb"\s*<!doctype html>.*<title>Golf "

COMPARISON_JSON = Kind("a saved comparison", (".json",))
COMPARISON_CSV = Kind("a comparison's CSV", (".csv",), rb"policy,run,")
COMPARISON_PAGE = Kind("a comparison's page", (".html", ".htm"), _PAGE + rb"benchmark")
REVIEW_JSON = Kind("a saved review", (".json",))
REVIEW_CSV = Kind("a review's CSV", (".csv",), rb"policy,solver,")
REVIEW_PAGE = Kind("a review's page", (".html", ".htm"), _PAGE + rb"review")
RECORDS = Kind("a file of records", (".jsonl",), rb'[^\n]*"actions"')
PUZZLES = Kind("a file of puzzles", (".jsonl",), rb'[^\n]*"losses": ?\[[^\n]*"position"')
OPTIMA = Kind("a table of optima", (".csv",), rb'[^\n]*format"?,"?deal')
DATASET = Kind("a data set", (".npz",), rb"PK.*format\.npy.*observations\.npy")
ANIMATION = Kind("an animation", (".gif",), rb"GIF8")
_MANIFEST = Kind("a manifest", (), rb'.*"finished": .*"config"')
_KINDS = (
    COMPARISON_CSV, COMPARISON_PAGE, REVIEW_CSV, REVIEW_PAGE, DATASET, ANIMATION, RECORDS, OPTIMA,
    PUZZLES, _MANIFEST,
    Kind("a board", (), rb'(?i:.*"tableau piles"|(.*\n)?\W*(talon|foundations):)'),
    Kind("a learning curve", (), rb"steps,hands,"),
    Kind("a kept solve", (), rb"PK.*format\.npy"),
)  # fmt: skip
_TRAINING_FILES = re.compile(
    r"manifest\.json|config\.toml|curve\.(csv|png)|model\.zip|\w+\.safetensors|\.lock"
)


class Saved(NamedTuple):
    """What `--save` wrote."""

    kind: Kind
    fields: dict[str, Any]


def saved_in(text: str) -> Saved | None:
    """The saved comparison or review that a text is, if it is one."""
    if '"policies"' not in text:
        return None
    try:
        fields = parse_line(text)
    except ValueError:
        return None
    if not isinstance(fields, dict) or "policies" not in fields or "actions" in fields:
        return None
    return Saved(COMPARISON_JSON if "deals" in fields else REVIEW_JSON, fields)


def text_of(path: Path) -> str:
    """Of a file of records, or of a saved result."""
    if not path.is_file():
        raise ValueError(f"there is no file of records {path}")
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"{path} is too large: a file of records has at most 4 GiB")
    try:
        return decode(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def kind_of(path: Path) -> Kind | None:
    """Which of golf-env's files this is, if it is one."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        opening = file.read(2048)
    with contextlib.suppress(ValueError):
        if b"{" in opening[:16] and (saved := saved_in(text_of(path))):
            return saved.kind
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
