"""Which of an entrant's records answers which hand. Each recorded hand counts once."""

import itertools
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.hands import PolicyError
from golf_agents.benchmark.starts import Starts, hand_key
from golf_env.records import Record
from golf_env.starts import Start, describe_start

Matched = list[Record | None]  # for each hand in turn


def require_records(entrant: Entrant, sets: Sequence[Starts]) -> list[Matched]:
    """For each set, the entrant's record of each hand. One that cannot play must have them all."""
    if not entrant.records:
        return [[None] * len(starts) for starts in sets]
    every_start = [starts.start(index) for starts in sets for index in range(len(starts))]
    matched, spare = _match(entrant.records, every_start)
    if not entrant.can_play:
        _check_spare(entrant.label, matched, spare)
        _fill_repeats(entrant.label, matched, every_start)
    in_turn = iter(matched)
    by_set = [list(itertools.islice(in_turn, len(starts))) for starts in sets]
    for starts, own in zip(sets, by_set, strict=True):
        if None in own and not entrant.can_play:
            index = own.index(None)
            raise PolicyError(
                f"policy {entrant.label}: {starts.name(index)} is missing from its records: "
                + starts.advice(index, [record.start for record in entrant.records])
            )
    return by_set


def _match(records: Sequence[Record], starts: Sequence[Start]) -> tuple[Matched, list[Record]]:
    """Each start's record, and the records that are left over.

    A small stock has few orders, so starts can repeat, and they take their records in turn. A
    record goes to a start that is written as its own is, or else to any with the same ranks.
    """
    matched: Matched = [None] * len(starts)
    spare = list(records)
    for key in (lambda start: start, hand_key):
        if not spare or None not in matched:
            break
        waiting: dict[Start, deque[int]] = defaultdict(deque)
        for index, start in enumerate(starts):
            if matched[index] is None:
                waiting[key(start)].append(index)
        offered, spare = spare, []
        for record in offered:
            if places := waiting[key(record.start)]:
                matched[places.popleft()] = record
            else:
                spare.append(record)
    return matched, spare


def _check_spare(label: str, matched: Matched, spare: Sequence[Record]) -> None:
    """A policy must not be scored on its best of many tries."""
    counted = [record for record in matched if record] if spare else []
    room = Counter(hand_key(record.start) for record in counted)
    tries = [record for record in spare if hand_key(record.start) in room]
    for record in counted + tries if tries else ():
        room[board := hand_key(record.start)] -= not record.lapses.unfinished
        if room[board] < 0:
            raise PolicyError(f"policy {label}: {describe_start(record.start)} is recorded twice")
    if tries:
        warnings.warn(
            f"policy {label}: only the first try at a hand counts, even if it is unfinished. That "
            f"leaves out {len(tries):,} of its records, the first of "
            + describe_start(tries[0].start),
            stacklevel=4,
        )


def _fill_repeats(label: str, matched: Matched, starts: Sequence[Start]) -> None:
    """A file may hold each distinct hand once, as is enough for a policy that never varies."""
    if None not in matched:
        return
    counted = [record for record in matched if record]
    by_board = {hand_key(record.start): record for record in counted}
    filled = [by_board.get(hand_key(start)) for start in starts]
    if len(by_board) == len(counted) and None not in filled:
        matched[:] = filled
        warnings.warn(
            f"policy {label}: these {len(starts):,} hands have {len(counted):,} distinct starts, "
            "and it has one record of each, which stands for the repeats too",
            stacklevel=4,
        )
