"""One solve: a pass down from the root to see what can happen, and a pass back up to value it."""

from collections.abc import Callable

import numpy as np

from golf_agents._support.machine import reserve_memory
from golf_agents.solvers.hidden.agenda import SCRATCH, WIDE, Floats
from golf_agents.solvers.hidden.kernel import solve_states
from golf_agents.solvers.hidden.lattice import LANES
from golf_agents.solvers.hidden.pipeline import Pipeline, SolveProgress
from golf_agents.solvers.hidden.plan import Plan
from golf_agents.solvers.hidden.reach import bytes_to_find, find_reachable
from golf_env._native.positions import Bytes, Ints, unseen
from golf_env._native.runs import Runs

_VALUES_IN_A_STEP = 4_000_000  # between looks at progress and Ctrl-C: a few milliseconds
_UP_TO_DOWN = 6  # about how much longer the second pass takes than the first
_WHAT = "this hidden-stock solve"


def solve_totals(
    plan: Plan, to_win: bool, afterstates: Bytes, kept: Ints, progress: SolveProgress | None
) -> tuple[Floats, Floats]:
    """The total of each afterstate, and those of [state, kept multiset].

    The second is NaN wherever play cannot come from the afterstates.
    """

    def down(done: int) -> None:
        if progress:
            progress(done, (1 + _UP_TO_DOWN) * plan.size)

    def up(done: int) -> None:
        down(plan.size + _UP_TO_DOWN * done)

    order, starts = _starts(plan, afterstates)
    with reserve_memory(bytes_to_find(plan) + 4 * plan.size * len(kept), _WHAT):
        table = np.empty((plan.size, len(kept)), np.float32)
        rows = _Rows(plan, find_reachable(plan, starts, kept, table, down))
    listed = np.empty(len(afterstates), np.float32)
    with reserve_memory(4 * rows.size, _WHAT):
        listed[order] = _value(plan, rows, to_win, starts, kept, table, up)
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
    """A slot's row stores only the vectors that may be live both before its card and after."""

    def __init__(self, plan: Plan, live: Ints) -> None:
        stored, somewhere = [], live
        for window in plan.windows[::-1]:
            by_height = somewhere.reshape(-1, window, live.shape[1])
            stored.append(np.bitwise_or.reduce(by_height[1:] & by_height[:-1]))
            somewhere = np.bitwise_or.reduce(by_height)
        self.live, self.stored = live.view(np.uint32), np.concatenate(stored[::-1]).view(np.uint32)
        vectors = np.bitwise_count(self.stored).sum(axis=1, dtype=np.int64)
        self.starts, self.size = plan.lay_out(LANES * vectors)


def _value(
    plan: Plan,
    rows: _Rows,
    to_win: bool,
    starts: Ints,
    kept: Ints,
    table: Floats,
    report: Callable[[int], None],
) -> Floats:
    lattice = plan.lattice
    probes, kept = np.stack([starts[0], lattice.places(starts[1])]), lattice.places(kept)
    probed, sizes, larger = np.empty(starts.shape[1], np.float32), lattice.sizes, lattice.larger
    is_live = rows.live[:, 0] != 0  # whoever comes to a state can draw on to the empty stock
    arena = _aligned_zeros(rows.size + plan.threads * SCRATCH)
    arena[rows.size :].reshape(-1, SCRATCH)[:, :WIDE] = np.inf  # the value of no play
    # After its vectors, `draw` has one that takes the draws which cannot be, and one of zeros.
    draws = [_aligned_zeros(lattice.size + 2 * LANES) for _ in range(plan.threads)]

    def step(thread: int, first: int, stop: int) -> None:
        solve_states(
            first, stop, plan.cards, plan.heights, plan.windows, plan.followers, to_win,
            lattice.ranks, sizes, larger, is_live, rows.live, rows.stored, rows.starts[thread],
            arena, rows.size + thread * SCRATCH, draws[thread], probes, probed, kept, table,
        )  # fmt: skip

    Pipeline(plan, step, _VALUES_IN_A_STEP // lattice.size).run(report)
    return probed


def _aligned_zeros(size: int) -> Floats:
    """Each vector is one cache line."""
    spare = np.zeros(size + LANES, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size]
