"""Files of puzzles: fresh ones for training, and the fixed test set."""

import contextlib
import itertools
import json
import math
import os
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path

import numpy as np

from golf_agents._support.deal_lists import BENCHMARK_DEALS
from golf_agents._support.executors import Execution, Progress, in_order
from golf_agents._support.files import check_writable, write_atomically
from golf_agents._support.seeds import seed_for
from golf_agents.puzzles.choosing import Layout
from golf_agents.puzzles.files import TEST_FILE, TEST_SIZES, shipped_puzzles
from golf_agents.puzzles.puzzle import PUZZLE_FORMAT, Puzzle
from golf_agents.solvers.hidden.jobs import solve_all
from golf_env.checks import integer
from golf_env.deals import Dealer, numbered_deal
from golf_env.rules import check_rules
from golf_env.sizes import Size, SizeLike, as_size

TEST_COUNT = 500  # at each size

_STREAM = 3  # so that its layouts are not those of an environment or a data set with the same seed
_MOST_A_LAYOUT, _MOST_A_TEST_LAYOUT = 12, 6  # more save solves, and widen the intervals
_MOST_BARREN_LAYOUTS = 3000
_KEYS = {"format", "id", "layout", "rules", "size", "difficulty", "losses", "position", "prompt"}
_OPENING = f'{{"format": {PUZZLE_FORMAT}, "id": '.encode()


def make_puzzles(
    out: str | os.PathLike[str],
    count: int = 1000,
    size: SizeLike = "small",
    rules: str = "strict",
    seed: int | None = None,
    *,
    chat: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> int:
    """Write puzzles for training, as lines of JSON. They come from fresh shuffles.

    The same call goes on where it stopped, and a larger `count` adds to the file.

    Args:
        out: the `.jsonl` file.
        count: how many puzzles it is to hold.
        size: `small`, `medium`, `full` or a `Size`.
        rules: `strict`, `queens` or `wrap`.
        seed: fixes the puzzles. By default the file's own or, for a new file, a fresh one, which
            is printed. Files of different seeds have different layouts and ids.
        chat: write each prompt as a list of chat messages, in place of a string.
        workers: local processes to use.
        cluster: the address of a Dask scheduler to use.
        progress: called with what is being done, how much is done, and how much there is in all.

    Returns:
        The seed.
    """
    path, count, size = Path(out), integer("count", count, 1), as_size(size)
    game = f"{size}-{check_rules(rules)}-".replace(",", "x")
    execution = Execution(workers, cluster, progress)
    seed = None if seed is None else integer("seed", seed, 0)
    if (names := _written(path, game, chat)[0]) and seed is None:
        seed = int(names[0].partition("-")[0])
    with contextlib.ExitStack() as until_the_file_has_the_seed:
        seed = until_the_file_has_the_seed.enter_context(seed_for(path, seed))
        written, end = _written(path, stem := f"{game}{seed}-", chat)
        if (done := len(written)) > count:
            raise ValueError(
                f"{path} has {done:,} puzzles already: ask for more, or choose a new name"
            )
        if path.exists():
            os.truncate(path, end)  # a torn last line
        if done == count:
            return seed
        # The last layout is solved again, because some of its puzzles may not have been written.
        first, taken = max(([*map(int, name.split("-"))] for name in written), default=(1, 0))
        layouts = itertools.islice(_fresh_layouts(stem, seed, size, rules), first - 1, None)
        puzzles = _puzzles_of(layouts, math.ceil((count - done) / _MOST_A_LAYOUT), size, execution)
        execution.report("making puzzles", done, count)
        with contextlib.closing(puzzles):
            for puzzle in itertools.islice(puzzles, taken, taken + count - done):
                with path.open("ab") as file:
                    if file.tell() != end:
                        raise ValueError(f"another program is writing to {path}")
                    end += file.write(_line(puzzle, chat).encode())
                until_the_file_has_the_seed.close()
                execution.report("making puzzles", done := done + 1, count)
    return seed


def write_test_puzzles(
    out: str | os.PathLike[str], size: SizeLike | None = None, *, chat: bool = False
) -> int:
    """Write the fixed test set, which has 500 puzzles at each named size.

    Args:
        out: the `.jsonl` file.
        size: only the puzzles of this size.
        chat: write each prompt as a list of chat messages, in place of a string.

    Returns:
        How many puzzles were written.
    """
    puzzles = shipped_puzzles(size)
    _written(Path(out), "test-", None)
    write_atomically(Path(out), "".join(_line(puzzle, chat) for puzzle in puzzles))
    return len(puzzles)


def save_test_set(execution: Execution) -> None:
    """Make the shipped file again, from the benchmark's first deals. It holds no prompts."""
    lines = []
    for name in TEST_SIZES:
        size = as_size(name)
        layouts = (
            Layout(
                f"test-{size}-{deal}",
                numbered_deal(deal, size),
                size,
                "strict",
                _MOST_A_TEST_LAYOUT,
            )
            for deal in BENCHMARK_DEALS
        )
        solves = math.ceil(TEST_COUNT / _MOST_A_TEST_LAYOUT)
        with contextlib.closing(_puzzles_of(layouts, solves, size, execution)) as puzzles:
            for puzzle in itertools.islice(puzzles, TEST_COUNT):
                fields = {key: value for key, value in puzzle.as_dict().items() if key != "prompt"}
                lines.append(json.dumps(fields) + "\n")
    write_atomically(TEST_FILE, "".join(lines))


def _fresh_layouts(stem: str, seed: int, size: Size, rules: str) -> Iterator[Layout]:
    key = np.random.SeedSequence(seed, spawn_key=(_STREAM,)).generate_state(1, np.uint64)
    dealer = Dealer(int(key[0]), size=size)
    for number in itertools.count(1):
        yield Layout(f"{stem}{number}", dealer.deal(), size, rules, _MOST_A_LAYOUT)


def _line(puzzle: Puzzle, chat: bool) -> str:
    return json.dumps(puzzle.as_dict(chat=chat)) + "\n"


def _puzzles_of(
    layouts: Iterable[Layout], fewest_solves: int, size: Size, execution: Execution
) -> Generator[Puzzle]:
    """In the layouts' order, so that workers change nothing."""
    solved = solve_all(layouts, fewest_solves, Execution(execution.workers, execution.cluster))
    barren = 0
    for puzzles in in_order(solved):
        if (barren := 0 if puzzles else barren + 1) == _MOST_BARREN_LAYOUTS:
            raise ValueError(
                f"size {size} has too few real choices for puzzles: {barren:,} layouts in a row "
                "had none. Choose a larger size"
            )
        yield from puzzles


def _written(path: Path, stem: str, chat: bool | None) -> tuple[list[str], int]:
    """The ids of the file's whole lines, without the stem that all must have, and their end."""
    check_writable(path)
    if not path.exists():
        return [], 0
    if not path.is_file():
        raise ValueError(f"cannot write puzzles to {path}: it is not a regular file")
    names, end = [], 0
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            fields = {}
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                fields = dict(json.loads(line))
            is_whole, name = line.endswith(b"\n"), str(fields.get("id"))
            if not (fields or is_whole) and _OPENING.startswith(line[: len(_OPENING)]):
                break
            is_ours = name.startswith(stem) and fields.keys() == _KEYS  # answers have such ids too
            if not is_ours or chat == isinstance(fields.get("prompt"), str):
                raise ValueError(
                    f"{path}, line {number}: this is no puzzle of the same size, rules, seed and "
                    "kind of prompt: choose a new name"
                )
            if is_whole:
                names.append(name.removeprefix(stem))
                end += len(line)
    return names, end
