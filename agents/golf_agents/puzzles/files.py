"""Reading puzzles, and answers as people save them."""

import contextlib
import csv
import functools
import io
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from golf_agents._support.outputs import text_of
from golf_agents.puzzles.puzzle import Puzzle, id_of
from golf_agents.puzzles.replies import Answer, NoAnswer, answer_in, names_a_move, was_cut_off
from golf_env.sizes import SizeLike, as_size

TEST_FILE = Path(__file__).with_name("test.jsonl")
TEST_SIZES = ("small", "medium", "full")

_ANSWER_KEYS = ("answer", "completion", "response", "output")
_ENVELOPE_KEYS = {"choices", "output", "candidates", "usage", "status_code"}
_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_LONGEST_CELL = 2**31 - 1

Row = tuple[int, dict[str, Any]]  # with the line where it starts


def shipped_puzzles(size: SizeLike | None = None) -> list[Puzzle]:
    """The test set, or its part of one size."""
    if size is not None and (size := str(as_size(size))) not in TEST_SIZES:
        raise ValueError(f"the test set has the sizes {', '.join(TEST_SIZES)}, and not {size}")
    return [puzzle for puzzle in _shipped() if size in (None, puzzle.size)]


@functools.cache
def _shipped() -> list[Puzzle]:
    return read_puzzles(TEST_FILE)


def read_puzzles(path: Path) -> list[Puzzle]:
    puzzles, lines = [], dict[str, int]()
    for line, fields in _objects(text_of(path), path):
        try:
            puzzles.append(puzzle := Puzzle.parse(fields))
            _check_new(puzzle.id, line, lines)
        except ValueError as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    if not puzzles:
        raise ValueError(f"{path} holds no puzzles")
    return puzzles


def read_answers(path: Path, puzzles: Mapping[str, Puzzle]) -> dict[str, Answer]:
    """By id: from lines of JSON, a JSON list, or CSV. A failed request may be tried again."""
    text, answers, lines = text_of(path), dict[str, Answer](), dict[str, int]()
    is_json = text.lstrip()[:1] in "[{"
    for line, row in _objects(text, path) if is_json else _csv_rows(text, path):
        try:
            name, reply = _id_and_reply({key.strip().lower(): row[key] for key in row})
            if (answer := answer_to(name, reply, puzzles)) is NoAnswer.FAILED:
                answers.setdefault(name, answer)
            else:
                _check_new(name, line, lines)
                answers[name] = answer
        except (TypeError, ValueError) as error:
            raise ValueError(f"{path}, line {line}: {error}") from None
    return answers


def answer_to(name: str, reply: Any, puzzles: Mapping[str, Puzzle]) -> Answer:
    if name not in puzzles:
        raise ValueError(f"no puzzle has the id {name!r:.60}")
    if isinstance(reply, str) and reply.startswith("{"):  # an envelope may be saved as its text
        with contextlib.suppress(ValueError, RecursionError):
            if (fields := json.loads(reply)).keys() & _ENVELOPE_KEYS and not names_a_move(fields):
                reply = fields
    return reply if isinstance(reply, NoAnswer) else answer_in(reply)


def _id_and_reply(fields: Mapping[str, Any]) -> tuple[str, Any]:
    name = fields.get("custom_id", fields.get("id"))  # a batch has ids of its own
    key = next((key for key in _ANSWER_KEYS if key in fields), None)
    if name is None or not (key or fields.get("error")):
        raise ValueError(
            'an answer needs "id" and "answer", or as in a batch\'s output "custom_id" and '
            '"response"'
        )
    if fields.get("object") == "response":  # with the puzzle's id put into it
        return id_of(name), fields
    if key is None or (fields.get("error") and fields[key] in (None, "")):
        return id_of(name), NoAnswer.FAILED
    return id_of(name), NoAnswer.CUT_OFF if was_cut_off(fields) else fields[key]


def _check_new(name: str, line: int, lines: dict[str, int]) -> None:
    if name in lines:
        raise ValueError(f"the id {name!r:.60} is repeated: it is also on line {lines[name]}")
    lines[name] = line


def _objects(text: str, path: Path) -> Iterator[Row]:
    """Whether they have a line each, or are indented, or in a list."""
    text = re.sub(r"\r+\n?", "\n", text)
    decoder, line, start, end = json.JSONDecoder(), 1, 0, 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            fields, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too large, or nested too deeply")
            raise ValueError(f"{path}, line {line}: not valid JSON: {cause}") from None
        if not isinstance(fields, dict):
            raise ValueError(f"{path}, line {line}: expected a JSON object, not {fields!r:.40}")
        yield line, fields


def _csv_rows(text: str, path: Path) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)  # thinking is long
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    header, line = None, 1
    try:
        for cells in reader:
            if not any(map(str.strip, cells)):
                pass
            elif header is None:
                if not {"id", "custom_id"} & {
                    *(header := [cell.strip().lower() for cell in cells])
                }:
                    raise csv.Error("expected lines of JSON, or CSV with columns id and answer")
            elif any(cells[len(header) :]):
                raise csv.Error("more cells than the header has: put the answer in quotes")
            else:
                yield line, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path}, line {line}: {error}") from None
