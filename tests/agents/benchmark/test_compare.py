import itertools
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from golf_agents import (
    Optimum,
    PolicyError,
    compare,
    load_comparison,
    regret_boards,
    save_json,
    solve,
    solve_hidden,
)
from golf_agents._support import machine
from golf_agents.benchmark import ceilings, forecast
from golf_agents.solvers import many
from golf_agents.solvers.optima import read_tables
from golf_env import Game, numbered_deal, replay
from golf_env.records import Record
from support import trimmed


def shipped_optima(rules, objective):
    return [read_tables()[deal, rules, objective] for deal in range(1, 501)]


def leftmost(observations, masks):
    return masks.argmax(axis=1)


def by_hand(board):
    game = Game(board)
    while not game.is_over:
        game.step(game.legal_actions()[0])
    return game


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records))


def test_results_equal_a_plain_loop():
    deals = [900, *range(1, 300)]
    result = compare({"mine": leftmost}, deals=deals)["mine"]
    games = [by_hand(numbered_deal(deal)) for deal in deals]
    assert result.strokes.tolist() == [game.strokes for game in games]
    assert result.estimate("streak_of_6_rate").mean == np.mean(
        [game.longest_streak >= 6 for game in games]
    )
    assert result.estimate("nine_hole_score").mean == pytest.approx(9 * result.strokes.mean())
    assert list(replay(result.record(0)))[-1].info["strokes"] == games[0].strokes


def test_voluntary_draws_are_counted():
    def draws_first(observations, masks):
        return 7 - masks[:, ::-1].argmax(axis=1)

    result = compare([leftmost, draws_first], deals="1-20")
    assert [each.voluntary_draw_rate for each in result.values()] == [0, 1]


def test_differences_are_from_the_best_baseline():
    result = compare(["random", "deepest", "best=tips-without-keep-bridges"], deals="1-300")
    assert list(result) == ["random", "deepest", "best"]
    assert result.reference.name == "deepest"
    gap = result["random"].strokes - result["deepest"].strokes
    assert result.difference("random").mean == pytest.approx(gap.mean())


def test_a_path_is_never_taken_for_a_built_in_name():
    Path("tips").mkdir()
    with pytest.raises(ValueError, match="not a training folder"):
        compare(Path("tips"), deals=1)


def test_a_seed_fixes_a_random_policy_whoever_else_plays():
    def strokes(names, seed):
        return compare(names, deals="1-300", seed=seed)["random"].strokes.tolist()

    assert strokes(["random"], 1) == strokes(["greedy", "random"], 1) != strokes(["random"], 2)


def test_policies_that_share_a_label_are_seeds():
    pooled = compare(["a=random", "a=deepest", "b=deepest"], deals="1-300")
    assert pooled["a"].by_run("strokes").shape == (2, 300)
    assert pooled["a"].mean_strokes.high - pooled["a"].mean_strokes.low > 20  # two far-apart seeds


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda o, m: np.zeros(len(m), int), "illegal action 0 on deal 1"),
        (lambda o, m: np.full(len(m), -1), "illegal action -1 on deal 1"),
        (lambda o, m: m.fill(True) or np.zeros(len(m), int), "illegal action 0 on deal 1"),
        (lambda o, m: m.argmax(1)[:, None], r"shape \(3, 1\) on deal 1"),
        (lambda o, m: m.argmax(1) * 1.0, "float64 .* on deal 1"),
        (lambda o, m: sys.exit(0), "deal 1 .*SystemExit"),
        (lambda o, m: None, "None on deal 1"),
        (lambda o, m: 1 / 0, "deal 1 .*ZeroDivisionError.*line"),
    ],
)
def test_a_faulty_policy_is_named_with_the_deal(policy, cause):
    with pytest.raises(PolicyError, match=f"policy mine .*{cause}"):
        compare({"mine": policy}, deals="1-3")


def test_records_give_the_same_result_and_are_not_believed():
    played = compare(["greedy", "deepest"], deals="1-30", record="both.jsonl")
    write_lines("both.jsonl", [record | {"strokes": 0} for record in lines("both.jsonl")[::-1]])
    replayed = compare("both.jsonl", deals="1-30")
    for name in played:
        assert (replayed[f"both.jsonl:{name}"].strokes == played[name].strokes).all()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: [r | {"actions": r["actions"][:-1]}], "deal 2 is unfinished"),
        (lambda r: [r | {"actions": [0, *r["actions"]]}], "deal 2 has an illegal action at move 1"),
        (lambda r: [r | {"actions": [*r["actions"], 7]}], "deal 2.* goes on after"),
        (lambda r: [r | {"actions": [9]}], "line 2, deal 2"),
        (lambda r: [r | {"rules": "wrap"}], "deal 2 was played under wrap"),
        (lambda r: [r, r], "deal 2 is recorded twice"),
        (lambda r: [], "deal 2 is missing"),
    ],
)
def test_a_faulty_record_is_named_with_the_deal(spoil, cause):
    result = compare("deepest", deals="1-2")["deepest"]
    write_lines("mine.jsonl", [result.record(0), *spoil(result.record(1))])
    with pytest.raises(ValueError, match=f"mine.jsonl.*{cause}"):
        compare("mine.jsonl", deals="1-2")


def test_an_interrupted_comparison_keeps_its_hands_and_goes_on():
    batches = []

    def fragile(observations, masks):
        batches.append(len(masks))
        if len(batches) == 42:
            raise KeyboardInterrupt
        return leftmost(observations, masks)

    with pytest.raises(KeyboardInterrupt):
        compare({"mine": fragile}, deals="1-100", record="kept.jsonl")
    unfinished = batches[-1]
    assert 0 < len(lines("kept.jsonl")) == 100 - unfinished < 100
    with open("kept.jsonl", "a") as file:
        file.write('{"format": 1, "rul')
    resumed = compare({"mine": fragile}, deals="1-100", record="kept.jsonl")["mine"]
    assert max(batches[42:]) == unfinished
    assert (resumed.strokes == compare(leftmost, deals="1-100")["leftmost"].strokes).all()
    assert [record["deal"] for record in lines("kept.jsonl")] == list(range(1, 101))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 1}, "another seed"),
        ({"rules": "wrap"}, "strict"),
        ({"policies": "a=tips"}, "version"),
    ],
)
def test_records_of_something_else_are_not_reused(change, cause):
    first = {"policies": "a=greedy", "deals": 1, "record": "kept.jsonl"}
    compare(**first)
    before = Path("kept.jsonl").read_bytes()
    with pytest.raises(ValueError, match=cause):
        compare(**first | change)
    assert Path("kept.jsonl").read_bytes() == before


def test_recording_never_overwrites_another_file():
    Path("notes.txt").write_text("my notes")
    with pytest.raises(ValueError, match=r"notes\.txt"):
        compare("greedy", deals=1, record="notes.txt")
    assert Path("notes.txt").read_text() == "my notes"


def test_regret_is_the_mean_over_reshuffles_minus_the_optimum():
    boards = regret_boards(3, layouts="1-48")
    assert len({board.stock for board in boards}) == 3 * 48
    for index, board in enumerate(boards):
        dealt = numbered_deal(index % 48 + 1)
        assert (board[:2], sorted(board.stock)) == (dealt[:2], sorted(dealt.stock))
    expected = np.mean([by_hand(b).strokes for b in boards]) - np.mean(
        shipped_optima("strict", "strokes")[:48]
    )
    played = compare(leftmost, deals="1-48", regret=True, shuffles=3, record="mine.jsonl").best()
    assert played.regret.mean == pytest.approx(expected)
    assert compare("mine.jsonl", deals=1, regret=True).best().regret == played.regret


def test_regret_for_holing_out_needs_wrap():
    with pytest.raises(ValueError, match="wrap"):
        compare("greedy", regret=True, objective="win")
    result = compare("random", "wrap", 1, layouts="test", objective="win", shuffles=1)
    assert result["random"].regret.mean == pytest.approx(
        np.mean(shipped_optima("wrap", "win")), abs=0.005
    )


def test_ceilings_are_marked_and_say_their_hands():
    result = compare("greedy", deals="1-2", ceilings=True)
    assert result.ceilings[1].mean_strokes.mean == 3  # 6 and 0, by Black Hole Solver
    assert list(result) == ["greedy"]
    assert "† best possible, stock known: a solver's ceiling, measured on deals 1-2" in str(result)
    assert "stock hidden: a solver's ceiling, measured on deals 1-2" in str(result)


@pytest.mark.parametrize("objective", ["strokes", "win"])
@pytest.mark.parametrize("deals", ["10001-10030", [trimmed(n, 2, 4) for n in range(1, 7)]])
def test_ceilings_are_for_the_hands_that_were_played(deals, objective):
    options = {"deals": deals, "size": "small", "objective": objective}
    result = compare("greedy", ceilings=True, **options)
    goal, starts = result.objective, result.starts.starts
    hidden, known = (each.score(goal).mean for each in result.ceilings)
    assert hidden == compare("optimal", **options).best().estimate(goal.metric).mean
    assert known == goal.outcomes([solve(start).strokes for start in starts]).mean()
    assert goal.sign * hidden >= goal.sign * known


def test_a_stored_ceiling_is_never_better_than_a_known_stock_allows():
    for deal in range(1, 9):
        hidden, known = compare("greedy", deals=deal, size="small", ceilings=True).ceilings
        assert hidden.mean_strokes.mean >= known.mean_strokes.mean


def test_a_ceiling_that_would_take_too_long_is_left_out_with_the_way_to_get_it(monkeypatch):
    monkeypatch.setattr(ceilings, "_SOLVING_SECONDS", 0)
    options = {"deals": "10001-10005", "size": "small", "ceilings": True, "objective": "win"}
    without = compare("greedy", **options)
    assert [each.name for each in without.ceilings] == ["best possible, stock known"]
    assert "add the policy optimal" in " ".join(without.table().notes)
    advised = compare(["greedy", "optimal"], **options)
    assert advised.ceilings[0].win_rate == advised["optimal"].win_rate
    save_json(advised, "saved.json")
    assert str(load_comparison("saved.json")) == str(advised)


def test_the_ceiling_for_holing_out_credits_the_agent_that_plays_for_that():
    hidden = compare("greedy", "wrap", "1-3", objective="win", ceilings=True).ceilings[0]
    assert hidden.measured_on.startswith("deals 1-3, as the score of afterstate-win")
    assert "plus its exact regret" in hidden.measured_on.partition(";")[0]


def test_a_tie_does_not_go_by_the_order_given():
    for names in (["a=deepest", "b=deepest"], ["b=deepest", "a=deepest"]):
        result = compare(names, deals="1-3", objective="win")
        ladder = result.figures()["ladder"].axes[0].get_yticklabels()
        assert (result.best().name, [each.get_text() for each in ladder]) == ("a", ["b", "a"])


def test_regret_on_one_board_has_an_interval_over_its_stocks():
    board = trimmed(1)
    regret = compare(leftmost, boards=[board], regret=True, shuffles=40).best().regret
    strokes = [by_hand(each).strokes for each in regret_boards(40, layouts=[board])]
    expected = stats.ttest_1samp(np.array(strokes) - solve_hidden(board).value, 0)
    assert regret[1:] == pytest.approx(expected.confidence_interval())


# Ours is tried on two hands before any play, and a user's is timed on its first two turns.
@pytest.mark.parametrize(
    ("policy", "time", "fewer"),
    [("deepest", "62 minutes", "1-10"), (leftmost, "10 minutes", "1-70")],
)
def test_a_long_comparison_says_so_once_and_early(policy, time, fewer, monkeypatch, caplog):
    compare({"slow": policy}, deals="1-750", size="small")
    assert not caplog.messages
    said_by, clock = [], SimpleNamespace(perf_counter=itertools.count(step=10.0).__next__)
    monkeypatch.setattr(forecast, "time", clock)
    compare(
        {"slow": policy}, deals="1-750", size="small",
        progress=lambda task, done, total: said_by.extend([done] * len(caplog.messages)),
    )  # fmt: skip
    (message,) = caplog.messages
    assert said_by[0] <= 250
    assert f"about {time}, and slow is the slowest" in message
    assert f"try --deals {fewer}," in message


def test_regret_on_other_layouts_comes_from_a_table_or_a_solve(monkeypatch):
    asked = []
    monkeypatch.setattr(
        many, "solve_hidden", lambda deal, *_, **__: asked.append(deal) or Optimum(2.0, {}, None)
    )
    monkeypatch.setattr(machine, "available_memory", lambda: 10**12)
    Path("mine.csv").write_text("format,deal,rules,objective,optimum\n1,20001,strict,strokes,1.5\n")
    layouts = [10_001, 20_001, 20_002]
    result = compare(leftmost, deals=1, shuffles=2, layouts=layouts, table="mine.csv")
    strokes = np.reshape([by_hand(b).strokes for b in regret_boards(2, layouts=layouts)], (2, 3))
    expected = strokes.mean(axis=0) - [read_tables()[10_001, "strict", "strokes"], 1.5, 2.0]
    assert asked == [numbered_deal(20_002)]
    assert result["leftmost"].regret_by_layout == pytest.approx(expected)
    assert result.as_dict()["policies"][0]["regret_by_layout"] == pytest.approx(expected)
    assert "each layout of deals 10001, 20001-20002" in str(result)


LEFT, RIGHT = "def act(o, m): return m.argmax(1)", "def act(o, m): return 7 - m[:, ::-1].argmax(1)"


def test_two_versions_of_an_agent_keep_their_own_helpers():
    for folder, helper in (("v1", LEFT), ("v2", RIGHT)):
        Path(folder).mkdir()
        Path(folder, "helper.py").write_text(helper)
        Path(folder, "agent.py").write_text("from helper import act")
    result = compare(["v1/agent.py:act", "v2/agent.py:act"], deals="1-20")
    assert [each.voluntary_draw_rate for each in result.values()] == [0, 1]


def test_an_edited_policy_is_never_mixed_with_its_old_self():
    Path("bots").mkdir()
    Path("bots/bot.py").write_text(LEFT)
    compare("bots.bot:act", deals=1, record="kept.jsonl")

    def edit(task, done, total):
        if done:
            Path("bots/bot.py").write_text(RIGHT)

    with pytest.raises(ValueError, match="not the same as when"):
        compare("bots/bot.py:act", deals="1-500", progress=edit)
    with pytest.raises(ValueError, match="another version"):
        compare("bots.bot:act", deals=1, record="kept.jsonl")


def test_callables_without_labels_are_not_pooled():
    assert list(compare([leftmost, leftmost], deals=1)) == ["leftmost", "leftmost 2"]


def test_records_that_beat_perfect_play_get_a_warning():
    starts = [1, *regret_boards(1, layouts="1-48")]
    write_lines(
        "seer.jsonl", [Record("strict", start, solve(start).actions).as_dict() for start in starts]
    )
    with pytest.warns(UserWarning, match="sight of the stock"):
        compare("seer.jsonl", deals=1, regret=True, shuffles=1)


def test_a_short_file_of_records_names_the_flag_that_mends_it():
    compare("deepest", deals="1-9", regret=True, shuffles=2, record="short.jsonl")
    with pytest.raises(PolicyError, match=r"deal 10 is missing.* --deals 1-9$"):
        compare("short.jsonl")
    with pytest.raises(PolicyError, match=r"stock 3 is missing.* --shuffles 2$"):
        compare("short.jsonl", deals="1-9", regret=True, shuffles=3)


def test_records_are_read_as_people_type_them_and_a_long_line_is_called_long():
    record = compare("deepest", deals=2).best().record(0)
    typed = {
        "format": 1.0,
        "rules": "Strict",
        "deal": 2.0,
        "actions": [*map(float, record["actions"])],
    }
    Path("typed.jsonl").write_text(json.dumps(typed) + "\r\n", "utf-16")
    assert compare("typed.jsonl", deals="2e0").best().record(0) == record
    write_lines("long.jsonl", [record | {"note": "x" * 2**20}])
    with pytest.raises(ValueError, match="line 1: the line is too long"):
        compare("long.jsonl", deals=2)


def test_a_built_in_name_takes_any_case_unless_a_folder_has_that_name():
    assert list(compare(["Deepest", "a=TIPS"], deals=1)) == ["deepest", "a"]
    Path("Deepest").mkdir()
    with pytest.raises(ValueError, match="not a training folder"):
        compare("Deepest", deals=1)


def test_a_stochastic_policy_goes_on_as_if_it_had_not_been_interrupted():
    whole = compare("greedy", deals="1-40", size="small", record="kept.jsonl").best().strokes
    write_lines(
        "kept.jsonl", sorted(lines("kept.jsonl"), key=lambda each: len(each["actions"]))[:20]
    )
    resumed = compare("greedy", deals="1-40", size="small", record="kept.jsonl").best().strokes
    assert (resumed.tolist(), len(lines("kept.jsonl"))) == (whole.tolist(), 40)


def test_the_interquartile_mean_says_that_it_is_of_strokes_under_any_objective():
    result = compare(["a=deepest", "a=tips"], deals=1, size="small", objective="win")
    assert "strokes, interquartile mean" in result.table().header
