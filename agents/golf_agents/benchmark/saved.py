"""What `--save` wrote, with its hands as records, so that they are checked like any others."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from golf_agents._support.files import Damaged, reading
from golf_agents.benchmark.result import RESULT_FORMAT, saved_deals
from golf_env.checks import check_format
from golf_env.records import Record

_MARKS = ("solver", "baseline", "solver_taught", "trained_on")
_OPENING = re.compile(r'\{\s*"format":\s*\d+,\s*("kind"|"rules":\s*"\w+",\s*"(deals|objective)"):')


def saved_result(text: str, path: Path, *, expected: bool = False) -> dict[str, Any] | None:
    """The fields of the saved result that a file's text is, if it is one.

    Where one is `expected`, any JSON that breaks off is taken for the start of one.
    """
    text = text.strip()
    try:
        fields, end = json.JSONDecoder().raw_decode(text)  # of records, only the first
    except (ValueError, RecursionError):
        if not (_OPENING.match(text) or (expected and text[:1] in ("{", ""))):
            return None
        fields, end = {"policies": ()}, -1
    keys = fields.keys() if isinstance(fields, dict) else set()
    if "actions" in keys or not ("policies" in keys or keys >= {"format", "kind"}):
        return None
    if end != len(text):
        raise Damaged(f"{path} is a saved result that is cut short or damaged: save it again")
    with reading(path):
        check_format(path, fields["format"], RESULT_FORMAT)
    return {"kind": "comparison" if "deals" in fields else "review"} | fields  # before format 4


def saved_records(saved: Mapping[str, Any], path: Path) -> list[dict[str, Any]]:
    """Each hand as a record's fields, with its `policy` and `run`."""
    if saved["kind"] not in ("comparison", "review"):
        raise ValueError(f"{path} is a saved {saved['kind']}, which holds no hands")
    with reading(path):
        return [
            hand | {"policy": each["name"], **{key: each.get(key) for key in _MARKS}}
            for each in saved["policies"]
            for hand in hands_in(saved, each)
        ]


def hands_in(saved: Mapping[str, Any], policy: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Those of one policy of a comparison or a review."""
    if "reviews" in policy:
        yield from policy["reviews"]
        return
    if "actions" not in policy:
        raise ValueError("it lacks the hands, which --save writes and --json leaves out")
    headings = [Record(saved["rules"], start, ()).heading() for start in saved_deals(saved).starts]
    lapses = {(each["run"], each["hand"]): each for each in policy.get("lapses", ())}
    for run, hands in enumerate(policy["actions"]):
        if len(hands) != len(headings):
            raise ValueError(f"{policy['name']} does not have one hand for each deal")
        for hand, (heading, digits) in enumerate(zip(headings, hands, strict=True)):
            yield (
                heading | {"actions": [*map(int, digits)], "run": run} | lapses.get((run, hand), {})
            )
