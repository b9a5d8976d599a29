"""One solve: a pass down from the root to see what can happen, and a pass back up to value it."""

from collections.abc import Callable

import numpy as np

from golf_agents._support.machine import reserve_memory
from golf_agents.solvers.hidden.kernel import WIDE, Floats, solve_states
from golf_agents.solvers.hidden.lattice import INNER, LANES
from golf_agents.solvers.hidden.pipeline import Pipeline, SolveProgress
from golf_agents.solvers.hidden.plan import Plan
from golf_agents.solvers.hidden.reach import bytes_to_find, find_reachable
from golf_env._native.positions import Bytes, Ints, unseen
from golf_env._native.runs import Runs
from golf_env.cards import RANKS

_VALUES_IN_A_STEP = 4_000_000  # between looks at progress and Ctrl-C: a few milliseconds
_UP_TO_DOWN = 6  # about how much longer the second pass takes than the first
_WHAT = "this hidden-stock solve"


def solve_totals(
    plan: Plan, to_win: bool, afterstates: Bytes, stocks: Bytes, progress: SolveProgress | None
) -> tuple[Floats, Floats]:
    """The total of each afterstate, and those of [state, stock]: NaN where they cannot lead."""

    def report(done: int) -> None:
        if progress:
            progress(done, (1 + _UP_TO_DOWN) * plan.size)

    order, starts = _starts(plan, afterstates)
    kept = plan.lattice.indices(stocks)
    with reserve_memory(bytes_to_find(plan) + 4 * plan.size * len(kept), _WHAT):
        table = np.empty((plan.size, len(kept)), np.float32)
        rows = _Rows(plan, find_reachable(plan, starts, kept, table, report))
    listed = np.empty(len(afterstates), np.float32)
    with reserve_memory(4 * rows.size, _WHAT):
        listed[order] = _value(
            plan,
            rows,
            to_win,
            starts,
            kept,
            table,
            lambda done: report(plan.size + _UP_TO_DOWN * done),
        )
    return listed, table


def bytes_needed(plan: Plan) -> int:
    """What a solve of the root takes. Only the first pass can tell."""
    _, starts = _starts(plan, Runs.of(plan.root[None], plan.follows).afterstates)
    nothing, no_table = np.empty(0, np.int64), np.empty((plan.size, 0), np.float32)
    with reserve_memory(bytes_to_find(plan), _WHAT):
        rows = _Rows(plan, find_reachable(plan, starts, nothing, no_table, lambda _: None))
    return max(bytes_to_find(plan), 4 * rows.size + rows.live.nbytes + rows.stored.nbytes)


def most_bytes(plan: Plan) -> int:
    """What it would take if everything could be reached."""
    return bytes_to_find(plan) + 4 * plan.lay_out(np.full(plan.windows.sum(), plan.lattice.size))[1]


def _starts(plan: Plan, afterstates: Bytes) -> tuple[Ints, Ints]:
    """The afterstates' order by state, and in that order their states and multisets."""
    starts = np.stack([plan.states(afterstates), plan.lattice.indices(unseen(afterstates))])
    order = starts[0].argsort()
    return order, np.ascontiguousarray(starts[:, order])


class _Rows:
    """Each slot's row stores just the vectors that are live in some state that uses the slot."""

    def __init__(self, plan: Plan, live: Ints) -> None:
        unions = [live]
        for window in plan.windows[::-1]:
            unions.append(np.bitwise_or.reduce(unions[-1].reshape(-1, window, live.shape[1])))
        self.live, self.stored = live, np.concatenate(unions[:0:-1])
        vectors = np.bitwise_count(self.stored.view(np.uint64)).sum(axis=1, dtype=np.int64)
        self.starts, self.size = plan.lay_out(LANES * vectors)


def _value(
    plan: Plan,
    rows: _Rows,
    to_win: bool,
    starts: Ints,
    kept: Ints,
    totals: Floats,
    report: Callable[[int], None],
) -> Floats:
    lattice = plan.lattice
    places = LANES * lattice.by_size.argsort()
    spare = lattice.size  # what no multiset can take goes here
    strides = np.array(lattice.strides[INNER:], int)[:, None] // LANES
    room = lattice.held[INNER:] < np.array(lattice.copies[INNER:], int)[:, None]
    larger = np.where(room, places[(np.arange(lattice.vectors) + strides) * room], spare)
    larger = np.ascontiguousarray(larger.T[lattice.by_size], np.uint32)
    sizes = lattice.held.sum(axis=0)[lattice.by_size]
    followers = np.sort(np.where(plan.follows, np.arange(RANKS + 1), RANKS))[:, :2].copy()
    probes = np.stack([starts[0], places[starts[1] // LANES] + starts[1] % LANES])
    kept = places[kept // LANES] + kept % LANES
    probed = np.empty(starts.shape[1], np.float32)
    draws = [_aligned(lattice.size + 2 * LANES) for _ in range(plan.threads)]
    plays = [_aligned((8 + 20) * WIDE) for _ in range(plan.threads)]
    for each in plays:
        each[:] = np.inf
    arena = _aligned(rows.size)

    def step(thread: int, first: int, stop: int) -> None:
        solve_states(
            first, stop, plan.cards, plan.heights, plan.windows, followers, to_win,
            lattice.ranks, sizes, larger, rows.live.view(np.uint32), rows.stored.view(np.uint32),
            rows.starts[thread], arena,
            draws[thread], plays[thread], probes, probed, kept, totals,
        )  # fmt: skip

    Pipeline(plan, step, _VALUES_IN_A_STEP // lattice.size).run(report)
    return probed


def _aligned(size: int) -> Floats:
    spare = np.zeros(size + LANES, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size]
