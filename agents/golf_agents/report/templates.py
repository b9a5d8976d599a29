"""Filling in the pages. Whatever goes into one is escaped, so a user's name stays text."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

_FOLDER = Path(__file__).parent
BOARD_FOLDER = _FOLDER / "board"  # the scripts and styles that the review and the table share

_IMPORT = re.compile(r'^import \{[^}]*\} from "(.*)";\n', re.MULTILINE)


def _inline_module(name: str) -> Markup:
    """A JavaScript module after all that it imports, since a page on disk can load no other.

    They share one scope, so their top-level names must differ.
    """
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        source = path.read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            add(path.parent / imported)
        sources.setdefault(path, _IMPORT.sub("", source))

    add(_FOLDER / name)
    return Markup("\n".join(sources.values()))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_TEMPLATES.globals["inline_module"] = _inline_module


def render(template: str | Path, **values: Any) -> str:
    """A template in this folder by its name, or one elsewhere by its path."""
    if isinstance(template, Path):
        return _TEMPLATES.from_string(template.read_text(encoding="utf-8")).render(values)
    return _TEMPLATES.get_template(template).render(values)
