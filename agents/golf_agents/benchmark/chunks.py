"""Playing entrants on sets of hands, in chunks that give the same result wherever they run."""

import contextlib
import functools
import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from golf_agents._support.executors import Execution, Pool, Progress, one_thread
from golf_agents.benchmark.entrants import Entrant
from golf_agents.benchmark.forecast import Forecast, Timed, with_timing
from golf_agents.benchmark.games import trained_on
from golf_agents.benchmark.hands import Hands, pad, score, unpad
from golf_agents.benchmark.matching import Matched, require_records
from golf_agents.benchmark.playing import play
from golf_agents.benchmark.rechecking import check_same_play
from golf_agents.benchmark.record_files import Recorder, recording
from golf_agents.benchmark.starts import Deals, Reshuffles, Starts
from golf_env.records import Lapses
from golf_env.starts import board_of

CHUNK = 250  # a seeded policy's results depend on it


def play_entrants(
    entrants: Sequence[Entrant],
    sets: Sequence[Starts],
    seed: int,
    record: str | os.PathLike[str] | None,
    execution: Execution,
    *,
    with_positions: bool = False,
) -> list[list[Hands]]:
    """Each entrant's hands on each set. Those that `record` holds are not played again."""
    matched = [require_records(entrant, sets) for entrant in entrants]
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(execution.pool())
        recorders: dict[int, Recorder] = {}
        varies: dict[int, bool] = {}
        if record is not None:
            recorders = _recorders(path := Path(record).absolute(), entrants, sets[0], seed)
            earlier = stack.enter_context(recording(list(recorders.values())))
            for index, records in zip(recorders, earlier, strict=True):
                varies[index] = check_same_play(entrants[index], records, path)
                matched[index] = require_records(replace(entrants[index], records=records), sets)
        to_play = [sum(own.count(None) for own in by_set) for by_set in matched]
        (forecast := Forecast(entrants, to_play, sets, pool)).try_out()

        def hands_of(index: int, starts: Starts, records: Matched) -> Hands:
            entrant = replace(entrants[index], records=(), saved={})
            timed = functools.partial(forecast.hear, index)
            options = recorders.get(index), timed, with_positions, varies.get(index, False)
            job = _Job(entrant, starts, records, seed, *options)
            return job.play_in_chunks(pool, execution.report)

        return [
            [hands_of(index, *each) for each in zip(sets, by_set, strict=True)]
            for index, by_set in enumerate(matched)
        ]


def _recorders(
    path: Path, entrants: Sequence[Entrant], starts: Starts, seed: int
) -> dict[int, Recorder]:
    """By index, for the entrants that play. Those that came as records have their own files."""
    recorders, deals = {}, starts if isinstance(starts, Deals) else starts.layouts
    for index, each in enumerate(entrants):
        if each.can_play:
            tags = {"policy": each.label, "run": each.replica, "seed": seed}
            marks = {
                "solver": each.is_solver,
                "solver_taught": each.is_solver_taught,
                "trained_on": trained_on(each.spec, deals.shapes),
            }
            tags |= {"fingerprint": each.fingerprint} | {k: v for k, v in marks.items() if v}
            recorders[index] = Recorder(path, each.spec.rules, tags)
    if not recorders:
        raise ValueError("there is nothing to record: no policy has a hand to play")
    return recorders


@dataclass(frozen=True)
class _Job:
    """One entrant's hands of one set, or a chunk of them. A recorded one is only checked."""

    entrant: Entrant
    starts: Starts
    records: Matched
    seed: int
    recorder: Recorder | None
    timed: Timed | None  # hears of each turn of play or, from workers, of each chunk
    with_positions: bool
    is_stochastic: bool  # as far as its recorded hands show

    def play_in_chunks(self, pool: Pool, progress: Progress) -> Hands:
        entrant, starts, records = self.entrant, self.starts, self.records
        sent = replace(self, timed=None) if pool.executor else self
        if pool.remote:
            sent = replace(sent, entrant=entrant.packed(), recorder=None)
        task, done = entrant.label + ", reshuffled" * isinstance(starts, Reshuffles), 0
        progress(task, done, len(starts))
        results: dict[int, Hands] = {}
        chunks = map(sent._chunk, range(math.ceil(len(starts) / CHUNK)))
        for number, (hands, seconds) in pool.as_completed(_Job.play, chunks):
            results[number] = hands
            played = enumerate(hands.actions, start=number * CHUNK)
            new = {hand: moves for hand, moves in played if not records[hand]}
            if self.timed and not sent.timed:
                self.timed(len(new), seconds)
            if self.recorder and not sent.recorder:
                self.recorder.append(starts, {hand: unpad(moves) for hand, moves in new.items()})
            progress(task, done := done + len(hands.actions), len(starts))
        in_order = (results[number] for number in sorted(results))
        return Hands(*map(np.concatenate, zip(*in_order, strict=True)))

    def _chunk(self, number: int) -> "_Job":
        first, stop = number * CHUNK, (number + 1) * CHUNK
        key = self.entrant.replica, self.starts.stream, number
        seed = int(np.random.SeedSequence(self.seed, spawn_key=key).generate_state(1)[0])
        part = self.starts.part(first, stop)
        return replace(self, starts=part, records=self.records[first:stop], seed=seed)

    def play(self) -> tuple[Hands, float]:
        """Its hands, and the seconds that playing them took."""
        entrant, part, records, seconds = self.entrant, self.starts, self.records, 0.0
        rules, label = entrant.spec.rules, entrant.label
        boards = [board_of(part.start(index)) for index in range(len(part))]
        actions = np.stack([pad(record.actions if record else ()) for record in records])
        new = [index for index, record in enumerate(records) if record is None]

        if new and self.is_stochastic:
            # Short hands end first, so an interruption keeps those. To draw only the long ones
            # afresh would favour the short, and the whole chunk again gives the first draw.
            new = [*range(len(part))]

        def keep(finished: dict[int, list[int]]) -> None:
            if self.recorder:
                ended = {new[hand]: moves for hand, moves in finished.items()}
                self.recorder.append(part, {k: v for k, v in ended.items() if not records[k]})

        if new:
            policy, began = entrant.build(self.seed), time.perf_counter()
            with one_thread():
                played = play(
                    with_timing(policy, boards[0], self.timed) if self.timed else policy,
                    [boards[index] for index in new],
                    rules,
                    label,
                    lambda hand: part.name(new[hand]),
                    keep if self.recorder else None,
                    seed=self.seed,
                )
            seconds = time.perf_counter() - began
            actions[new] = [
                actions[k] if records[k] else own for k, own in zip(new, played, strict=True)
            ]
        lapses = [record.lapses if record else Lapses() for record in records]
        options = {"with_positions": self.with_positions}
        return score(actions, boards, rules, label, part.name, lapses, **options), seconds
