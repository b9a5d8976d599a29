import itertools
import os
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from golf_agents import solve, solve_hidden, solve_hidden_many, solve_many
from golf_agents._support import machine
from golf_agents.solvers import hidden, many, optima
from golf_agents.solvers.hidden import jobs, lattice, pipeline, totals
from golf_env import RULES, Game, numbered_deal, replay
from golf_env.records import Record
from golf_env.sizes import SIZES
from golf_env.starts import sized
from support import any_rules, boards, plain_action_values, rows_of, trimmed


@pytest.mark.parametrize("rules", RULES)
def test_known_stock_agrees_with_black_hole_solver_and_replays(rules):
    rows = [row for row in rows_of("known-stock.csv") if row["rules"] == rules]
    deals = [int(row["deal"]) for row in rows]
    assert len(deals) == 200
    for deal, row, solution in zip(deals, rows, solve_many(deals, rules), strict=True):
        *_, last = replay(Record(rules, deal, solution.actions).as_dict())
        assert last.terminated
        assert last.info["strokes"] == solution.strokes == int(row["fewest_strokes"])


@settings(max_examples=100)
@given(boards(3, 6), any_rules)
def test_known_stock_agrees_with_plain_search(board, rules):
    solution, game = solve(board, rules), Game(board, rules)
    for action in solution.actions:
        game.step(action)
    assert game.is_over
    assert game.strokes == solution.strokes == plain_action_values(board, rules, int, False)[0]


@settings(max_examples=100)
@given(boards(2, 6) | boards(1, 8) | boards(5, 2), any_rules, st.booleans(), st.integers(1, 3))
def test_hidden_stock_agrees_with_plain_expectimax(board, rules, to_win, threads):
    cost = (lambda left: -(left == 0)) if to_win else float
    value, by_action = plain_action_values(board, rules, cost, hidden=True)
    objective = "win" if to_win else "strokes"
    optimum = solve_hidden(board, rules, objective, threads=threads)
    assert optimum.value == pytest.approx(abs(value), abs=1e-5)
    assert optimum.action_values == pytest.approx(
        {a: abs(v) for a, v in by_action.items()}, abs=1e-5
    )
    assert solve_hidden(board._replace(stock=board.stock[::-1]), rules, objective) == optimum


@pytest.mark.parametrize(("rules", "objective"), optima.TABLED)
def test_a_shipped_optimum_comes_out_again(rules, objective):
    shipped = optima.read_table(optima.SHIPPED_TABLE)[1, rules, objective]
    try:
        assert solve_hidden(1, rules, objective).value == pytest.approx(shipped, abs=1e-4)
    except MemoryError as error:
        pytest.skip(str(error))


def test_the_shipped_table_is_complete_and_agrees_with_the_reference():
    shipped = optima.read_table(optima.SHIPPED_TABLE)
    assert set(shipped) >= {
        *((deal, *goal) for deal in range(1, 501) for goal in optima.TABLED),
        *((deal, r, "strokes") for deal in range(10_001, 10_501) for r in RULES),
        *(
            (sized(deal, SIZES[size]), rules, "strokes")
            for deal in (*range(1, 501), *range(10_001, 10_501))
            for size in ("small", "medium")
            for rules in RULES
        ),
    }
    for size, deal in (("small", 10_500), ("medium", 500)):
        solved = solve_hidden(numbered_deal(deal, size), "queens").value
        assert shipped[sized(deal, SIZES[size]), "queens", "strokes"] == pytest.approx(
            solved, abs=1e-4
        )
    for goal in optima.TABLED:
        full = (key[0] for key in shipped if key[1:] == goal and isinstance(key[0], int))
        deals = sorted(deal for deal in full if deal <= 10_000)
        assert deals == [*range(1, len(deals) + 1)]
    reference = {
        (int(row["deal"]), row["rules"], row["objective"]): float(row["optimum"])
        for row in rows_of("hidden-stock.csv")
    }
    shared = sorted(shipped.keys() & reference.keys())
    assert len(shared) == 22
    assert [shipped[key] for key in shared] == pytest.approx(
        [reference[k] for k in shared], abs=1e-4
    )


@given(st.lists(st.integers(0, 51), max_size=9, unique=True), st.sets(st.integers(0, 12)))
def test_the_lattice_numbers_each_multiset_of_live_ranks_once(stock, dead):
    counts = np.bincount(np.array(stock, int) % 13, minlength=13)
    uses = np.array([rank not in dead for rank in range(13)])
    stocks = np.array(list(itertools.product(*map(range, counts + 1))), np.uint8)
    numbered = lattice.Lattice(counts.tolist(), uses.tolist())
    indices = numbered.indices(stocks)
    assert (indices == numbered.indices(stocks * uses)).all()
    assert len(set(indices)) == np.prod(counts[uses] + 1)
    assert 0 == indices.min() <= indices.max() < numbered.size


@pytest.mark.parametrize("threads", [1, 2])
def test_an_interruption_stops_every_thread(threads, monkeypatch):
    def interrupt(done, total):
        assert done < total / 100
        raise KeyboardInterrupt

    monkeypatch.setattr(pipeline, "_SECONDS_BETWEEN_REPORTS", 0)
    running = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        solve_hidden(10_001, threads=threads, progress=interrupt)
    assert threading.active_count() == running


def test_too_little_memory_is_refused_before_any_value_is_worked_out(monkeypatch):
    one = hidden.memory_needed(1, threads=1)
    monkeypatch.setattr(totals, "solve_states", None)
    monkeypatch.setattr(machine, "available_memory", lambda: one // 2)
    with pytest.raises(MemoryError, match=r"would need 0\.\d+ GB"):
        solve_hidden(1)
    for module in (machine, jobs):
        monkeypatch.setattr(module, "available_memory", lambda: int(1.5 * one))
    with pytest.raises(MemoryError, match="2 solves at once"):
        next(solve_hidden_many([1, 1], workers=2))


def test_the_memory_estimate_is_what_a_solve_takes():
    board = numbered_deal(1, "medium")
    needed = hidden.memory_needed(board, rules="wrap")
    solve_hidden(trimmed(1, 2, 2))  # compiles
    tracemalloc.start()
    try:
        solve_hidden(board, "wrap")
        assert needed == pytest.approx(tracemalloc.get_traced_memory()[1], rel=0.1)
    finally:
        tracemalloc.stop()


def test_solves_that_start_together_count_each_other(monkeypatch, tmp_path):
    monkeypatch.setattr(machine.tempfile, "tempdir", os.fspath(tmp_path))
    monkeypatch.setattr(machine, "available_memory", lambda: 3 * 10**9)
    with machine.reserve_memory(2 * 10**9, "one"), pytest.raises(MemoryError, match="other solves"):
        machine.reserve_memory(2 * 10**9, "another").__enter__()
    assert not list(tmp_path.glob("*/*.booking"))


def test_the_table_goes_on_where_it_stopped(monkeypatch, tmp_path):
    asked = []

    def stand_in(board, rules, objective, **more):
        deal = 1 if board == numbered_deal(1) else 2
        asked.append((deal, rules, objective))
        if len(asked) == 4:
            raise KeyboardInterrupt
        return hidden.Optimum(deal / 4, {}, None)

    monkeypatch.setattr(many, "solve_hidden", stand_in)
    monkeypatch.setattr(machine, "available_memory", lambda: 10**12)
    with pytest.raises(KeyboardInterrupt):
        optima.compute_table(tmp_path / "optima.csv", [1, 2])
    optima.compute_table(tmp_path / "optima.csv", [1, 2])
    assert len(asked) == 9
    assert optima.read_table(tmp_path / "optima.csv") == {key: key[0] / 4 for key in asked}


@pytest.mark.parametrize(
    ("own", "files"),
    [
        (
            "0::/slurm/job/step",
            {
                "slurm/job/memory.max": 900,
                "slurm/job/memory.current": 500,
                "slurm/job/memory.stat": "inactive_file 100",
                "slurm/cpu.max": "50000 100000",
                "slurm/job/step/memory.max": "max",
                "slurm/job/cpu.max": "max 100000",
            },
        ),
        (
            "4:memory:/job\n3:cpu,cpuacct:/job",
            {
                "memory/job/memory.limit_in_bytes": 900,
                "memory/job/memory.usage_in_bytes": 500,
                "memory/job/memory.stat": "total_inactive_file 100",
                "cpu/job/cpu.cfs_quota_us": 100_000,
                "cpu/job/cpu.cfs_period_us": 100_000,
            },
        ),
    ],
)
def test_limits_in_nested_control_groups_count(own, files, monkeypatch, tmp_path):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_OWN_CGROUPS", tmp_path / "own")
    assert (machine.available_memory(), machine.cores()) == (500, 1)


def test_a_very_long_list_begins_at_once_and_says_how_long_it_takes(caplog, monkeypatch):
    monkeypatch.setattr(machine, "available_memory", lambda: 10**12)
    monkeypatch.setattr(many, "solve_hidden", lambda board, *_, **__: board)
    assert next(solve_hidden_many(range(1, 10**12))) == numbered_deal(1)
    assert "days of one core" in caplog.text
