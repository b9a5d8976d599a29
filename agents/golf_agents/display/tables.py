"""Rows of figures as text for a terminal, or as Markdown."""

import io
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

SOLVER_MARK = "†"
SOLVER_NOTE = f"{SOLVER_MARK} marks a solver, which works its moves out exactly and is no agent."
NOTHING = "–"

Rows = Sequence[Sequence[str]]


class Table(NamedTuple):
    """A cell is text, and may end with an interval such as ` [4.1, 4.3]`."""

    header: Sequence[str]
    rows: Rows
    footer: Rows = ()  # rows that are set apart, such as totals
    title: str = ""
    notes: Sequence[str] = ()

    def text(self, width: int = 10_000) -> str:
        """In a narrow terminal, each interval goes under its mean. Nothing is ever cut off."""
        grid = _grid(self.header, self.rows, self.footer)
        if max(map(len, grid.splitlines())) > width:
            header = [textwrap.fill(title, 16) for title in self.header]
            grid = _grid(header, _narrowed(self.rows), _narrowed(self.footer))
        notes = [textwrap.fill(note, min(width, 120)) for note in self.notes]
        return "\n".join(filter(None, [self.title, grid, *notes]))

    def markdown(self) -> str:
        lines = [self.header, ["---", *["--:"] * (len(self.header) - 1)], *self.rows, *self.footer]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)


def marked(name: str, is_solver: bool = True) -> str:
    return f"{SOLVER_MARK} {name}" if is_solver else name


def _narrowed(rows: Rows) -> Rows:
    return [
        [textwrap.fill(name, 18), *(cell.replace(" [", "\n[") for cell in cells)]
        for name, *cells in rows
    ]


def _grid(header: Sequence[str], *sections: Rows) -> str:
    grid = rich.table.Table(box=box.HORIZONTALS, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(header):
        grid.add_column(Text(title), justify="right" if index else "left")
    for rows in sections:
        for row in rows:
            grid.add_row(*map(Text, row))  # as `Text`, so that a name is never read as markup
        grid.add_section()
    console = Console(file=io.StringIO(), width=10_000, color_system=None)
    with console.capture() as captured:
        console.print(grid)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
