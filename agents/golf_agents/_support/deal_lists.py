"""Lists of deals, as people write them: `7`, `1-1000`, `1-10,42` or `validation`."""

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from golf_env.checks import as_typed
from golf_env.deals import check_deal, check_deals

BENCHMARK_DEALS = range(1, 10_001)
VALIDATION_DEALS = range(10_001, 12_001)  # for choosing settings and checkpoints
NAMED_DEALS = {"test": BENCHMARK_DEALS, "validation": VALIDATION_DEALS}
REGRET_LAYOUTS = 500  # regret is measured on the layouts of this many deals, from the first
MOST_DEALS = 10_000_000

DealList = str | int | Iterable[int]

_NUMBER = r"\s*([0-9]{1,30}(?:\.[0-9]+)?(?:[eE][0-9]{1,2})?)\s*"
_PART = re.compile(f"{_NUMBER}(?:[-–]{_NUMBER})?")


def parse_deals(deals: DealList) -> Sequence[int]:
    """Distinct deal numbers, in the order given."""
    if isinstance(deals, str):
        parts: list[Sequence[int]] = [_span(part, deals) for part in deals.split(",")]
    elif isinstance(deals, Sequence) or (isinstance(deals, np.ndarray) and deals.ndim):
        parts = [check_deals(deals)]
    elif isinstance(deals, Iterable) and not isinstance(deals, np.ndarray):
        parts = [check_deals(list(itertools.islice(deals, MOST_DEALS + 1)))]
    else:
        parts = [[check_deal(deals)]]
    if sum(len(part[: MOST_DEALS + 1]) for part in parts) > MOST_DEALS:
        raise ValueError(f"too many deals: the most at once is {MOST_DEALS:,}")
    if len(parts) == 1 and isinstance(parts[0], range):
        return parts[0]
    numbers = tuple(itertools.chain(*parts))
    number, times = Counter(numbers).most_common(1)[0]
    if times > 1:
        raise ValueError(f"deal {number} is listed twice")
    return numbers


def layouts_of(deals: DealList) -> Sequence[int]:
    """Where each deal costs a solve, a named set stands for those that regret is measured on."""
    is_named = isinstance(deals, str) and deals.strip().lower() in NAMED_DEALS
    return parse_deals(deals)[: REGRET_LAYOUTS if is_named else None]


def _span(part: str, whole: str) -> range:
    if named := NAMED_DEALS.get(part.strip().lower()):
        return named
    match = _PART.fullmatch(part)
    # A leading zero is the sign of a thousands separator, as in 1-10,000.
    if not match or re.match("0[0-9]", match[1]):
        raise ValueError(
            f"cannot read the deals {whole!r}: write them as 7, 1-1000 or 1-10,42, "
            "or give test or validation"
        )
    first, last = (check_deal(whole_number(end)) for end in (match[1], match[2] or match[1]))
    if last < first:
        raise ValueError(f"the deals {part.strip()!r} run backwards")
    return range(first, last + 1)


def whole_number(text: str) -> int:
    """`1000`, `1e3` or `1000.0`. Not `1.000`, whose point may be a thousands separator."""
    with contextlib.suppress(ValueError):
        return int(text)
    with contextlib.suppress(ValueError):
        if isinstance(number := as_typed(float(text)), int) and not text.endswith(".000"):
            return number
    raise ValueError(f"{text!r} is not a whole number")


def format_deals(deals: Sequence[int]) -> str:
    """The shortest text that `parse_deals` reads back as these deals."""
    if isinstance(deals, range) and deals.step == 1 and len(deals) > 1:
        return f"{deals[0]}-{deals[-1]}"
    spans = []
    for _, span in itertools.groupby(enumerate(deals), lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in span]
        first, last = numbers[0], numbers[-1]
        spans.append(str(first) if first == last else f"{first}-{last}")
    return ",".join(spans)
