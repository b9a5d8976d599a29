"""What `--save` wrote, read back as records, so that it is replayed and checked like any others."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from golf_agents._support.files import Damaged, reading
from golf_agents._support.outputs import COMPARISON_JSON, Saved, saved_in
from golf_agents.benchmark.starts import Deals
from golf_env.checks import check_format
from golf_env.records import RECORD_FORMAT, Record, parse_line

# Format 2 adds sizes and boards to a comparison. Format 3 adds lapses to either, as it does to
# records. A result is written in the oldest format that says the same.
RESULT_FORMAT = REVIEW_FORMAT = 3

_OPENING = re.compile(r'\s*\{\s*"format":\s*\d+,\s*"rules":\s*"\w+",\s*"(deals|objective)":')


def saved_result(text: str, path: Path) -> Saved | None:
    """The saved comparison or review that a file's text is, if it is one."""
    if not (saved := saved_in(text)) and _OPENING.match(text) and not _has_actions(text):
        raise Damaged(f"{path} is a saved result that is cut short or damaged: save it again")
    return saved


def _has_actions(text: str) -> bool:
    """Whether its first line is a whole record, as one with keys of a user's own could be."""
    try:
        return "actions" in parse_line(text.lstrip().partition("\n")[0])
    except ValueError:
        return False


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
        lapses = {(each["run"], each["hand"]): each for each in policy.get("lapses", ())}
        for run, hands in enumerate(zip(policy["actions"], policy["strokes"], strict=True)):
            if any(len(each) != len(headings) for each in hands):
                raise ValueError(f"{policy['name']} does not have one hand for each deal")
            for hand, (heading, digits, strokes) in enumerate(zip(headings, *hands, strict=True)):
                played = {"actions": [*map(int, digits)], "strokes": strokes}
                if (run, hand) in lapses:
                    played |= lapses[run, hand] | {"format": RECORD_FORMAT}
                yield heading | played | _tags(policy) | {"run": run}


def _reviewed(saved: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for policy in saved["policies"]:
        for hand in policy["reviews"]:
            yield hand | _tags(policy)


def _tags(policy: dict[str, Any]) -> dict[str, Any]:
    return {"policy": policy["name"], **{key: policy.get(key) for key in ("solver", "baseline")}}
