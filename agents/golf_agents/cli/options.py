"""Options that several commands share."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from golf_agents._support.deal_lists import parse_deals, whole_number
from golf_agents._support.files import real_path
from golf_agents._support.outputs import RECORDS, Kind, check_output
from golf_agents.display.words import INLINE_BREAK
from golf_env import Board, load_board, read_board
from golf_env.board_text import MAX_BOARD_BYTES
from golf_env.checks import as_typed, integer
from golf_env.sizes import as_size
from golf_env.starts import Start


def name(help: str) -> Any:
    """An option that takes a built-in name, in any letter case."""
    return Option(help=help, parser=as_typed, metavar="NAME")


def number(help: str, least: int, most: int | None = None, *flags: str, metavar: str = "N") -> Any:
    """An option that takes a whole number, which may be written as a float."""

    def parse(text: str | int) -> int:
        try:
            return integer("it", whole_number(str(text)), least, most)
        except ValueError as error:
            raise BadParameter(str(error)) from None

    return Option(*flags, help=help, parser=parse, metavar=metavar)


Rules = Annotated[str, name("strict, queens or wrap.")]
RulesIfGiven = Annotated[
    str | None, name("strict, queens or wrap. By default the inputs' own, or else strict.")
]
Objective = Annotated[str, name("strokes, or win for the chance of holing out.")]
_SIZE = Option(
    help="full, medium, small, or columns,depth,suits,stock such as 6,3,2,7. By default the "
    "inputs' own, or else full.",
    parser=as_typed,
    metavar="SIZE",
    show_default=False,
)
Size = Annotated[str, _SIZE]
SizeIfGiven = Annotated[str | None, _SIZE]
BoardFiles = Annotated[
    list[str] | None,
    Option("--board", metavar="FILE", help="A board, in place of --deals. Repeat it."),
]
_DEALS = "test (1-10000), validation (10001-12000), or numbers such as 7 or 1-10,42."
Deals = Annotated[str, Option(help=_DEALS)]
Layouts = Annotated[
    str | None,
    Option(
        help=f"{_DEALS} Of a named set, the first 500. By default a file's own hands, or else "
        "validation in the small game, and its first 20 in larger ones."
    ),
]
Deal = Annotated[int | None, number("A numbered deal.", 0, None, "--deal", "--deals")]
BoardFile = Annotated[
    str | None,
    Option("--board", metavar="FILE", help="A board file, or board text with ' / ' between lines."),
]
Seed = Annotated[int, number("For stochastic policies.", 0)]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Trust = Annotated[bool, Option("--trust", help="Let a .zip run its own pickled code.")]
Save = Annotated[Path | None, Option(help="Write everything as JSON, for load_results.")]
Table = Annotated[
    Path | None, Option(help="Optima from `golf table`, for layouts that are not shipped.")
]
Workers = Annotated[int | None, number("Local processes to use.", 1)]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, such as tcp://127.0.0.1:8786.")
]


def _policies(*more: str) -> Any:
    kinds = (
        "random, greedy, deepest, longest-chain, tips, rollouts, ppo, afterstate, "
        "afterstate-search, afterstate-deep, afterstate-win, near-optimal, optimal, a training "
        "folder, an SB3 .zip, module:name, file.py:name"
    )
    return Argument(
        metavar="POLICY",
        help=f"{', '.join([kinds, *more])}. A name may end in +10%random, +exact12, +sampled, "
        "+masked or +depth2. label=POLICY names one; those that share a label are pooled as seeds.",
    )


Policies = Annotated[list[str], _policies("a .jsonl of records", "or what --save wrote")]
PlayingPolicies = Annotated[list[str], _policies()]
Record = Annotated[
    Path | None,
    Option(help="Keep each hand in this .jsonl file; the same command goes on from it."),
]
Keep = Annotated[
    str,
    Option(
        metavar="DIR",
        help="Keep finished solves here; the same command goes on from them. '' keeps none.",
    ),
]
KEEP = "runs/solved"


def files_of(policies: Sequence[str]) -> list[Path]:
    from golf_agents.policies.registry import parse_policy

    return [file for name in policies for file in parse_policy(name, "strict")[1].files]


def check_outputs(
    outputs: Sequence[tuple[Path | None, Kind]], inputs: Sequence[str | Path | None]
) -> None:
    """Refuse, before any work, an output that cannot be written or would destroy something."""
    taken = {real_path(path) for path in inputs if path}
    for path, kind in outputs:
        if path:
            if real_path(path) in taken:
                raise ValueError(f"{path} is named twice: each output needs a file of its own")
            check_output(path, kind)
            taken.add(real_path(path))


def check_results(
    kind: str, inputs: Sequence[str | Path | None] = (), **outputs: Path | None
) -> None:
    """The same for a result's `save`, `csv` and `html`, and its `record`."""
    from golf_agents.report.saving import output_kinds

    kinds = output_kinds(kind) | {"record": RECORDS}
    check_outputs([(path, kinds[flag]) for flag, path in outputs.items()], inputs)


def board_from(source: str) -> Board:
    if source == "-":
        return read_board(sys.stdin.buffer.read(MAX_BOARD_BYTES + 1))
    if (INLINE_BREAK in source or "\n" in source) and not os.path.exists(source):
        return read_board(source.replace(INLINE_BREAK, "\n"))
    return load_board(source)


def was_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def deals_or_boards(deals: str | None, boards: Sequence[str] | None) -> str | list[Board] | None:
    if boards and deals is not None:
        raise ValueError("give either --deals or --board, not both")
    return [*map(board_from, boards)] if boards else deals


def one_start(deal: int | None, board: str | None) -> Start | None:
    if deal is not None and board is not None:
        raise ValueError("give either --deal or --board, not both")
    return board_from(board) if board else None if deal is None else parse_deals(deal)[0]


def many_starts(files: Sequence[str], deals: str | None, size: str) -> Sequence[Start]:
    from golf_agents.benchmark.starts import Deals

    if not files and deals is None:
        raise ValueError("give board files, or --deals such as 1-10")
    numbers = Deals(() if deals is None else parse_deals(deals), as_size(size)).starts
    return [*map(board_from, files), *numbers] if files else numbers
