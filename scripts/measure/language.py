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
    """Its answers stay in `runs/`, so that an interruption loses nothing."""
    from measure.small_model import MODEL, NEW_TOKENS, answers  # transformers is slow to import

    RUNS.mkdir(exist_ok=True)
    write_test_puzzles(test_set := RUNS / "test-puzzles.jsonl")
    version = zlib.crc32(test_set.read_bytes() + repr((MODEL, NEW_TOKENS)).encode())
    (kept := RUNS / f"answers-{version:08x}.jsonl").touch()
    done = {row["id"] for row in rows_of(kept)}
    for batch in answers([row for row in rows_of(test_set) if row["id"] not in done]):
        append_records(kept, batch)

    scores = score_puzzles(test_set, kept, against=["tips", *AGENTS, "afterstate-deep"])
    name = MODEL.partition("/")[2]
    likeliest = {row["id"]: row["likeliest"] for row in rows_of(kept)}
    model, *others = scores.values()
    helped = score_puzzles(test_set, likeliest, against=()).score()
    rows = replace(model, name=name), replace(helped, name="its likeliest legal move"), *others
    return replace(scores, policies={each.name: each for each in rows}).markdown()


def rows_of(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text().splitlines()]
