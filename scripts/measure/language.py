"""A small open language model on the test set of puzzles, beside the habits and the agents."""

import json
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from golf_agents import score_puzzles, write_test_puzzles
from golf_agents._support.executors import Execution
from golf_agents.puzzles.making import save_test_set
from golf_agents.puzzles.scoring import AGENTS
from golf_env.records import append_records
from measure.common import RUNS, WORKERS


def puzzle_set() -> None:
    """Make the shipped test set again."""
    save_test_set(Execution(WORKERS))


def language() -> str:
    RUNS.mkdir(exist_ok=True)
    write_test_puzzles(test_set := RUNS / "test-puzzles.jsonl")
    unanswered = {rows_of(test_set)[0]["id"]: ""}  # only the rows beside the model's are wanted
    scores = score_puzzles(test_set, unanswered, against=["tips", *AGENTS, "afterstate-deep"])
    return replace(scores, policies=dict([*scores.items()][1:])).markdown()


def language_model(every: int = 7) -> str:
    """Its answers stay in `runs/`, so that an interruption loses nothing."""
    from measure.small_model import MODEL, NEW_TOKENS, answers  # transformers is slow to import

    RUNS.mkdir(exist_ok=True)
    write_test_puzzles(whole := RUNS / "test-puzzles.jsonl")
    some = RUNS / "some-puzzles.jsonl"
    some.write_text("".join(whole.read_text().splitlines(keepends=True)[::every]))
    version = zlib.crc32(some.read_bytes() + repr((MODEL, NEW_TOKENS)).encode())
    (kept := RUNS / f"answers-{version:08x}.jsonl").touch()
    done = {row["id"] for row in rows_of(kept)}
    for batch in answers([row for row in rows_of(some) if row["id"] not in done]):
        append_records(kept, batch)

    scores, name = score_puzzles(some, kept, against=()), MODEL.partition("/")[2]
    likeliest = {row["id"]: row["likeliest"] for row in rows_of(kept)}
    helped = replace(score_puzzles(some, likeliest, against=()).score(), name="its likeliest move")
    rows = replace(scores.score(), name=name), helped, scores["first legal move"]
    return replace(scores, policies={each.name: each for each in rows}).markdown()


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]
