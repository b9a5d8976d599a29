"""Filling in the pages. Whatever goes into one is escaped, so a user's name stays text."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from golf_agents._support.versions import library_versions
from golf_agents.benchmark.result import Result
from golf_agents.display.tables import printable
from golf_agents.display.words import counted
from golf_agents.report import scales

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
_TEMPLATES.globals |= {"inline_module": _inline_module, "counted": counted, "scales": scales}


def render(template: str | Path, **values: Any) -> str:
    """A template in this folder by its name, or one elsewhere by its path."""
    if isinstance(template, Path):
        return _TEMPLATES.from_string(template.read_text(encoding="utf-8")).render(values)
    return _TEMPLATES.get_template(template).render(values)


def render_page(
    result: Result[Any], command: str | None, template: str | Path = "page.html", **values: Any
) -> str:
    """A result's page, with what every one has."""
    about = {"command": command and printable(command), "versions": library_versions()}
    return render(template, result=result, summary=result.table(), **about, **values)
