"""Played hands: their actions, and replaying those to get their scores."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from golf_env._native.kernels import LONGEST_STREAK
from golf_env._native.positions import STROKES, Bytes, Flags, Ints
from golf_env.batch import Batch
from golf_env.records import Lapses, Record
from golf_env.rules import DRAW, MOST_MOVES
from golf_env.starts import Start, board_of, describe_start

NO_MOVE = 255  # pads the actions of a shorter hand
_IF_GIVEN_UP = ': a hand that was given up has "format": 3 and "unfinished": true'

Namer = Callable[[int], str]  # from a hand's index to words for it, such as "deal 7"


class PolicyError(ValueError):
    """A policy, or its record, did not play a legal hand."""


class Replayed(NamedTuple):
    """A hand that is known to be legal."""

    record: Record
    positions: Bytes  # before each action, and then as it ended

    @property
    def before_moves(self) -> Bytes:
        """Giving up is a move."""
        return self.positions[: len(self.record.actions) + self.record.lapses.unfinished]


class Hands(NamedTuple):
    """Results with a row for each hand, all derived from `actions` and `lapses`."""

    actions: Bytes  # (hands, MOST_MOVES)
    strokes: Bytes
    longest_streak: Bytes
    chances_to_decline: Bytes  # turns on which both a play and a draw were legal
    declined: Bytes  # those on which it drew
    lapses: Ints  # a column for each field of `Lapses`
    positions: Bytes  # those of each hand in turn, if they were asked for

    def record(self, index: int, rules: str, start: Start) -> Record:
        lapses = Lapses(*self.lapses[index].tolist())
        return Record(rules, start, unpad(self.actions[index]), lapses)

    def replayed(self, rules: str, starts: Sequence[Start]) -> list[Replayed]:
        ends = (1 + (self.actions != NO_MOVE).sum(axis=1)).cumsum()
        pairs = enumerate(zip(starts, np.split(self.positions, ends[:-1]), strict=True))
        return [Replayed(self.record(hand, rules, start), own) for hand, (start, own) in pairs]


def lapses_in(sets: Iterable[Hands]) -> Lapses:
    return Lapses.total(hands.lapses.sum(axis=0) for hands in sets)


def pad(actions: Sequence[int]) -> Bytes:
    return np.frombuffer(bytes(actions).ljust(MOST_MOVES, bytes([NO_MOVE])), np.uint8)


def unpad(row: Bytes) -> list[int]:
    return list(row.tobytes().rstrip(bytes([NO_MOVE])))


def among(hands: NDArray[np.intp], name: Namer) -> Namer:
    return lambda row: name(int(hands[row]))


def score(
    actions: Bytes,
    starts: Sequence[Start],
    rules: str,
    label: str,
    name: Namer,
    lapses: Sequence[Lapses] = (),
    *,
    with_positions: bool = False,
) -> Hands:
    """Replay actions from anywhere. They must be legal, and stop early only if `lapses` say so."""
    batch = Batch.starting_from([board_of(start) for start in starts], rules)
    counts = np.array(lapses or [Lapses()] * batch.size, np.int64)
    unfinished = counts[:, 0] > 0

    def refuse(faults: dict[str, Flags]) -> None:
        for fault, hands in faults.items():
            if hands.any():
                whose = f"policy {label}: " if label else ""
                raise PolicyError(f"{whose}the record of {name(int(hands.argmax()))} {fault}")

    chances, declined = np.zeros((2, batch.size), np.uint8)
    along = [batch.positions.copy()]
    for turn, moves in enumerate(actions.T):
        over, masks, stopped = batch.over, batch.masks(), moves == NO_MOVE
        moves = np.where(stopped, DRAW, moves)
        illegal = ~masks[np.arange(batch.size), moves]
        faults = {
            f"is unfinished after {turn} moves{_IF_GIVEN_UP}": stopped & ~over & ~unfinished,
            f"goes on after the hand has ended, at move {turn + 1}": over & ~stopped,
            f"has an illegal action at move {turn + 1}": illegal & ~stopped,
        }
        refuse(faults)
        could_decline = ~stopped & masks[:, DRAW] & masks[:, :DRAW].any(axis=1)
        chances += could_decline
        declined += could_decline & (moves == DRAW)
        batch.step(moves, stopped)
        along += [batch.positions.copy()] if with_positions else []
    refuse({"is marked as unfinished, and the hand has ended": unfinished & batch.over})
    streaks = batch.tallies[LONGEST_STREAK].astype(np.uint8)
    reached = np.insert(actions != NO_MOVE, 0, True, axis=1)
    positions = np.stack(along, axis=1)[reached] if with_positions else along[0][:0]
    strokes = batch.positions[:, STROKES].copy()
    return Hands(actions, strokes, streaks, chances, declined, counts, positions)


def score_records(records: Sequence[Record], label: str, name: Namer, **options: bool) -> Hands:
    """The records must share their rules."""
    rules, starts, actions, lapses = zip(*records, strict=True)
    return score(np.stack([*map(pad, actions)]), starts, rules[0], label, name, lapses, **options)


def replay_all(records: Sequence[Record], label: str = "") -> list[Replayed]:
    """Refuse any record that is not a legal hand. Their rules may differ."""
    replayed: dict[int, Replayed] = {}

    def name(number: int) -> str:
        return f"{describe_start(records[number].start)} (number {number + 1})"

    for rules in {record.rules for record in records}:
        numbers = np.flatnonzero([record.rules == rules for record in records])
        own = [records[number] for number in numbers.tolist()]
        hands = score_records(own, label, among(numbers, name), with_positions=True)
        replayed.update(
            zip(numbers, hands.replayed(rules, [each.start for each in own]), strict=True)
        )
    return [replayed[number] for number in range(len(records))]
