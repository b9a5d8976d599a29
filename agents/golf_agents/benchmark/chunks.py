"""Playing an entrant on a set of hands, in chunks that give the same result wherever they run."""

import math
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from golf_agents._support.executors import Pool, Progress, one_thread
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.forecast import Timed, with_timing
from golf_agents.benchmark.hands import Hands, pad, score, unpad
from golf_agents.benchmark.matching import Matched
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.record_files import Recorder
from golf_agents.benchmark.starts import Reshuffles, Starts
from golf_env.records import Lapses
from golf_env.starts import board_of

CHUNK = 250  # a seeded policy's results depend on it


class _Chunk(NamedTuple):
    entrant: Entrant
    starts: Starts
    records: Matched
    seed: int
    recorder: Recorder | None
    timed: Timed | None  # only where the chunk runs in this process


def play_all(
    entrant: Entrant,
    starts: Starts,
    records: Matched,
    seed: int,
    pool: Pool,
    recorder: Recorder | None,
    progress: Progress,
    timed: Timed | None = None,
) -> Hands:
    """Every hand's result. A hand that has a record is checked, and not played.

    `timed` hears of each turn of play or, from workers, of each chunk.
    """
    entrant = replace(entrant.packed() if pool.remote else entrant, records=())

    def chunk(number: int) -> _Chunk:
        first, stop = number * CHUNK, (number + 1) * CHUNK
        sequence = np.random.SeedSequence(seed, spawn_key=(entrant.replica, starts.stream, number))
        return _Chunk(
            entrant,
            starts.part(first, stop),
            records[first:stop],
            int(sequence.generate_state(1)[0]),
            None if pool.remote else recorder,
            None if pool.executor else timed,
        )

    task, done = entrant.label + (", reshuffled" if isinstance(starts, Reshuffles) else ""), 0
    progress(task, done, len(starts))
    results: dict[int, Hands] = {}
    chunks = map(chunk, range(math.ceil(len(starts) / CHUNK)))
    for number, (hands, seconds) in pool.as_completed(_play_chunk, chunks):
        results[number] = hands
        if timed and pool.executor:
            timed(records[number * CHUNK : (number + 1) * CHUNK].count(None), seconds)
        if pool.remote and recorder:
            played = enumerate(map(unpad, hands.actions), start=number * CHUNK)
            recorder.append(starts, {hand: moves for hand, moves in played if not records[hand]})
        progress(task, done := done + len(hands.actions), len(starts))
    in_order = (results[number] for number in sorted(results))
    return Hands(*map(np.concatenate, zip(*in_order, strict=True)))


def _play_chunk(chunk: _Chunk) -> tuple[Hands, float]:
    """Its hands, and the seconds that playing them took."""
    entrant, part, records, seed, recorder, timed = chunk
    rules, seconds = entrant.spec.rules, 0.0
    boards = [board_of(part.start(index)) for index in range(len(part))]
    actions = np.stack([pad(record.actions if record else ()) for record in records])
    new = [index for index, record in enumerate(records) if record is None]

    def keep(finished: dict[int, list[int]]) -> None:
        if recorder:
            recorder.append(part, {new[hand]: moves for hand, moves in finished.items()})

    if new:
        policy, began = entrant.build(seed), time.perf_counter()
        with one_thread():
            actions[new] = play(
                with_timing(policy, boards[0], timed) if timed else policy,
                [boards[index] for index in new],
                rules,
                entrant.label,
                lambda hand: part.name(new[hand]),
                keep if recorder else None,
                seed=seed,
            )
        seconds = time.perf_counter() - began
    lapses = [record.lapses if record else Lapses() for record in records]
    return score(actions, boards, rules, entrant.label, part.name, lapses), seconds
