"""Playing an entrant on a set of hands, in chunks that give the same result wherever they run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from golf_agents._support.executors import Pool, Progress, one_thread
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.hands import Hands, PolicyError, pad, score, unpad
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.record_files import Recorder
from golf_agents.benchmark.starts import Reshuffles, Starts, hand_key
from golf_env import Board
from golf_env.rules import MOST_MOVES
from golf_env.starts import board_of, describe_start

CHUNK = 250  # a seeded policy's results depend on it


class _Chunk(NamedTuple):
    entrant: Entrant  # with the records of this chunk's hands only
    starts: Starts
    seed: int
    recorder: Recorder | None


def play_all(
    entrant: Entrant,
    starts: Starts,
    seed: int,
    pool: Pool,
    recorder: Recorder | None,
    progress: Progress,
) -> Hands:
    """Every hand's result. Hands that the entrant has records for are checked, not played."""
    if pool.remote:
        entrant = entrant.packed()

    def chunks() -> Iterator[_Chunk]:
        for number, first in enumerate(range(0, len(starts), CHUNK)):
            part = starts.part(first, first + CHUNK)
            keys = (
                hand_key(part.start(index)) for index in range(len(part) if entrant.records else 0)
            )
            records = [entrant.recorded[key] for key in keys if key in entrant.recorded]
            sequence = np.random.SeedSequence(
                seed, spawn_key=(entrant.replica, starts.stream, number)
            )
            yield _Chunk(
                replace(entrant, records=records),
                part,
                int(sequence.generate_state(1)[0]),
                None if pool.remote else recorder,
            )

    actions = np.empty((len(starts), MOST_MOVES), np.uint8)
    results = Hands(actions, *np.empty((len(Hands._fields) - 1, len(starts)), np.uint8))
    task, done = entrant.label + (", reshuffled" if isinstance(starts, Reshuffles) else ""), 0
    progress(task, done, len(starts))
    for number, hands in pool.as_completed(_play_chunk, chunks()):
        indices = range(number * CHUNK, number * CHUNK + len(hands.actions))
        for whole, part in zip(results, hands, strict=True):
            whole[indices.start : indices.stop] = part
        if pool.remote and recorder:
            played = ((starts.start(index), unpad(actions[index])) for index in indices)
            recorder.append(hand for hand in played if hand_key(hand[0]) not in entrant.recorded)
        progress(task, done := done + len(indices), len(starts))
    return results


def require_records(entrant: Entrant, sets: Sequence[Starts]) -> None:
    """An entrant that cannot play must have one record of every hand."""
    if entrant.can_play:
        return
    wanted = Counter[Board]()  # a small stock has few orders, so reshuffles can repeat
    for starts in sets:
        for index in range(len(starts)):
            if (board := hand_key(starts.start(index))) not in entrant.recorded:
                raise PolicyError(
                    f"policy {entrant.label}: {starts.name(index)} is missing from its records: "
                    + starts.advice(index, [record.start for record in entrant.records])
                )
            wanted[board] += 1
    for board, times in Counter(hand_key(record.start) for record in entrant.records).items():
        if times > wanted[board] > 0:  # or a policy could be scored on its best of many tries
            hand = describe_start(entrant.recorded[board].start)
            raise PolicyError(f"policy {entrant.label}: {hand} is recorded twice")


def _play_chunk(chunk: _Chunk) -> Hands:
    entrant, part, seed, recorder = chunk
    rules = entrant.spec.rules
    starts = [part.start(index) for index in range(len(part))]
    boards = [board_of(start) for start in starts]
    records = [entrant.recorded.get(hand_key(each)) if entrant.records else None for each in boards]
    actions = np.stack([pad(record.actions if record else ()) for record in records])
    new = [index for index, record in enumerate(records) if record is None]

    def keep(finished: dict[int, list[int]]) -> None:
        if recorder:
            recorder.append((starts[new[hand]], moves) for hand, moves in finished.items())

    if new:
        policy = entrant.build(seed)
        with one_thread():
            actions[new] = play(
                policy,
                [boards[index] for index in new],
                rules,
                entrant.label,
                lambda hand: part.name(new[hand]),
                keep if recorder else None,
            )
    return score(actions, boards, rules, entrant.label, part.name)
