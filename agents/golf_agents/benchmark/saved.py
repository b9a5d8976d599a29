"""What `--save` wrote, read back as records, so that it is replayed and checked like any others."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from golf_agents._support.files import Damaged, reading
from golf_agents._support.outputs import COMPARISON_JSON, Saved, saved_in
from golf_agents.benchmark.starts import Deals
from golf_agents.learners.folder import CurvePoint
from golf_env.checks import check_format
from golf_env.records import RECORD_FORMAT, Record

# Format 2 adds sizes and boards to a comparison. Format 3 adds lapses to either, as it does to
# records, and a ceiling without strokes. A result is written in the oldest format that will do.
RESULT_FORMAT = REVIEW_FORMAT = 3

Training = tuple[list[CurvePoint], str]  # a learning curve, and its game if that is another

_OPENING = re.compile(r'\s*\{\s*"format":\s*\d+,\s*"rules":\s*"\w+",\s*"(deals|objective)":')


def saved_result(text: str, path: Path, *, expected: bool = False) -> Saved | None:
    """The saved comparison or review that a file's text is, if it is one.

    Where one is `expected`, any JSON that breaks off is taken for the start of one.
    """
    saved = saved_in(text)
    opens_so = _OPENING.match(text) or (expected and text.lstrip()[:1] in ("{", ""))
    if not saved and opens_so and not _starts_whole(text):
        raise Damaged(f"{path} is a saved result that is cut short or damaged: save it again")
    return saved


def _starts_whole(text: str) -> bool:
    """Whether it begins with a whole JSON value, as a file of records does."""
    try:
        json.JSONDecoder().raw_decode(text.lstrip())
    except (ValueError, RecursionError):
        return False
    return True


def saved_starts(saved: dict[str, Any], key: str = "deals") -> Deals:
    return Deals.of(saved[key], saved.get("size", "full"))


def saved_trainings(policy: dict[str, Any]) -> list[Training]:
    """From one policy's fields."""
    curves = [
        [CurvePoint(int(a), int(b), *map(float, rest)) for a, b, *rest in curve]
        for curve in policy.get("curves", ())
    ]
    games = policy.get("curve_games") or [""] * len(curves)
    return list(zip(curves, map(str, games), strict=True))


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
