"""What `--save` wrote, read back as records, so that it is replayed and checked like any others."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from golf_agents._support.files import reading
from golf_agents._support.outputs import COMPARISON_JSON, Saved
from golf_agents.benchmark.starts import Deals
from golf_env.checks import check_format
from golf_env.records import Record

RESULT_FORMAT = 2  # it adds sizes and boards; a comparison with neither is still format 1
REVIEW_FORMAT = 1


def saved_starts(saved: dict[str, Any], key: str = "deals") -> Deals:
    return Deals.of(saved[key], saved.get("size", "full"))


def saved_records(found: Saved, path: Path) -> list[dict[str, Any]]:
    """Each hand as a record's fields, with its `policy`, `run` and `strokes`."""
    saved, is_comparison = found.fields, found.kind == COMPARISON_JSON
    with reading(path):
        check_format(path, saved["format"], RESULT_FORMAT if is_comparison else REVIEW_FORMAT)
        if not all("actions" in each or "reviews" in each for each in saved["policies"]):
            raise ValueError("it lacks the hands, which --save writes and --json leaves out")
        return [*(_compared if is_comparison else _reviewed)(saved)]


def _compared(saved: dict[str, Any]) -> Iterator[dict[str, Any]]:
    headings = [Record(saved["rules"], start, ()).heading() for start in saved_starts(saved).starts]
    for policy in saved["policies"]:
        for run, hands in enumerate(zip(policy["actions"], policy["strokes"], strict=True)):
            if any(len(each) != len(headings) for each in hands):
                raise ValueError(f"{policy['name']} does not have one hand for each deal")
            for heading, digits, strokes in zip(headings, *hands, strict=True):
                played = {"actions": [*map(int, digits)], "strokes": strokes}
                yield heading | played | _tags(policy) | {"run": run}


def _reviewed(saved: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for policy in saved["policies"]:
        for hand in policy["reviews"]:
            yield hand | _tags(policy)


def _tags(policy: dict[str, Any]) -> dict[str, Any]:
    return {"policy": policy["name"], **{key: policy.get(key) for key in ("solver", "baseline")}}
