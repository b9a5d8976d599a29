"""Rows of figures as text for a terminal, or as Markdown, LaTeX or HTML."""

import html
import io
import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import rich.table
from rich import box
from rich.console import Console
from rich.text import Text

SOLVER_MARK = "†"
SOLVER_NOTE = f"{SOLVER_MARK} marks a solver, which works its moves out exactly and is no agent."
NOTHING = "–"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {SOLVER_MARK: r"\dag{}", NOTHING: "--", "−": "$-$"}
)

Rows = Sequence[Sequence[str]]


class Table(NamedTuple):
    """A cell is text, and may end with an interval such as ` [4.1, 4.3]`."""

    header: Sequence[str]
    rows: Rows
    footer: Rows = ()  # rows that are set apart, such as totals
    title: str = ""
    notes: Sequence[str] = ()

    def in_parts(self, most: int) -> list["Table"]:
        """Each with the names and at `most` so many columns more, so that it fits on paper."""
        columns, parts = np.arange(1, len(self.header)), []
        for some in np.array_split(columns, -(-len(columns) // most)):
            lines = (self.header, *self.rows, *self.footer)
            header, *rows = ([row[0], *(row[column] for column in some)] for row in lines)
            parts.append(Table(header, [row for row in rows if any(row[1:])]))
        return parts

    def text(self, width: int = 10_000) -> str:
        """In a narrow terminal, each interval goes under its mean. Nothing is ever cut off."""
        grid = _grid(self.header, self.rows, self.footer)
        if max(map(len, grid.splitlines())) > width:
            header = [textwrap.fill(title, 16) for title in self.header]
            grid = _grid(header, _narrowed(self.rows), _narrowed(self.footer))
        notes = [textwrap.fill(note, min(width, 120)) for note in self.notes]
        return "\n".join(filter(None, [self.title, grid, *notes]))

    def markdown(self, *, escaped: bool = True) -> str:
        """Unless `escaped` is off, a cell is never read as markup."""
        header, *rows = (
            [_in_markdown(cell) if escaped else cell for cell in row]
            for row in (self.header, *self.rows, *self.footer)
        )
        lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
        return "\n".join("| " + " | ".join(line) + " |" for line in lines)

    def latex(self) -> str:
        """A `tabular` for the booktabs package."""
        lines = [rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}"]
        for rule, rows in (("top", [self.header]), ("mid", self.rows), ("mid", self.footer)):
            lines += [rf"\{rule}rule"] * bool(rows)
            # The braces keep a row that starts with [ or * from being an argument of the last one.
            lines += ["{}" + " & ".join(map(_in_latex, row)) + r" \\" for row in rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])

    def html(self) -> str:
        """For a notebook."""

        def section(tag: str, cell: str, rows: Rows) -> str:
            lines = ("".join(f"<{cell}>{_in_html(text)}</{cell}>" for text in row) for row in rows)
            return f"<{tag}>" + "".join(f"<tr>{line}</tr>" for line in lines) + f"</{tag}>"

        head = f"<caption>{_in_html(self.title)}</caption>" + section("thead", "th", [self.header])
        body = section("tbody", "td", [*self.rows, *self.footer])
        notes = "<br>".join(map(_in_html, self.notes))
        return f"<table>{head}{body}</table><p><small>{notes}</small></p>"


class Tabular:
    """A result that has a table. A notebook shows that."""

    def table(self) -> Table:
        raise NotImplementedError

    def markdown(self) -> str:
        """The table as Markdown."""
        return self.table().markdown()

    def latex(self) -> str:
        """A `tabular` for the booktabs package."""
        return self.table().latex()

    def _repr_html_(self) -> str:
        return self.table().html()


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\|<>*_`&$~]|(?<=\])\(", r"\\\g<0>", " ".join(text.splitlines()))


def _in_latex(text: str) -> str:
    """A character that LaTeX has no command for, such as a Chinese one, stays for XeLaTeX."""
    from pylatexenc.latexencode import unicode_to_latex  # its tables take a while to load

    escaped = " ".join(text.splitlines()).translate(_LATEX)
    escaped = unicode_to_latex(escaped, non_ascii_only=True, unknown_char_warning=False)
    return re.sub(r"(?<![^\s\[])-(?=\d)", "$-$", escaped)


def _in_html(text: str) -> str:
    """Notebooks read what lies between two dollar signs as maths."""
    return html.escape(text).replace("$", "<span>$</span>")


def text_cell(text: str) -> str:
    """For CSV. A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text and text.lstrip()[:1] in ("=", "+", "-", "@", "") else text


def marked(name: str, is_solver: bool = True) -> str:
    return f"{SOLVER_MARK} " * is_solver + printable(name)


def printable(name: str) -> str:
    """With each control character spelt out, since it would act on a terminal or spoil a chart."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], name.encode(errors="replace").decode())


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
