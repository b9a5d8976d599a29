"""Any policy's exact values, against a plain recursion, sampled hands and the solver."""

import functools
import json
import zlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import golf_agents
from golf_agents import action_probabilities, evaluate, evaluate_policies, q_values, solve_hidden
from golf_env import RULES, Board, Game, numbered_deal
from golf_env.observation import decode
from support import any_rules, boards, golf, plain_action_values, plays, random_legal, trimmed

small_boards = boards(tallest=2, most_stock=3)
quickly = settings(max_examples=20, phases=[Phase.generate])  # shrinking a failure takes minutes


def weights_of(observation, mask):
    """Arbitrary, and so a policy that tells any two positions apart. Some legal ones are 0."""
    seed = zlib.crc32(observation.astype(np.int8).tobytes())
    weights = mask * np.array([seed >> 4 * action & 3 for action in range(8)])
    return weights if weights.any() else mask


def stochastic(observations, masks):
    weights = np.array([*map(weights_of, observations, masks)], float)
    return weights / weights.sum(axis=1, keepdims=True)


def deterministic(observations, masks):
    return stochastic(observations, masks).argmax(axis=1)


any_policy = st.sampled_from([stochastic, deterministic])


class Plain:
    """A recursion that shares no code with the evaluation. A state is columns, waste and stock."""

    def __init__(self, policy, rules):
        self.policy, self.rules = policy, rules
        self.chances = functools.cache(self.chances)
        self.value = functools.cache(self.value)

    def outcomes(self, state):
        columns, waste, stock = state
        after = {a: [(*each, stock)] for a, each in plays(columns, waste, self.rules).items()}
        if stock and any(columns):
            after[7] = [(columns, card, stock[:i] + stock[i + 1 :]) for i, card in enumerate(stock)]
        return after

    def chances(self, state):
        mask = np.isin(range(8), [*self.outcomes(state)])
        (answer,) = self.policy(observation_of(state)[None], mask[None])
        return answer if np.ndim(answer) else np.eye(8)[answer]

    def q(self, state, reward, gamma):
        def paid(action, after):
            return action != 7 and (reward == "cards" or not any(after[0]))

        return {
            action: np.mean([paid(action, s) + gamma * self.value(s, reward, gamma) for s in after])
            for action, after in self.outcomes(state).items()
        }

    def value(self, state, reward, gamma):
        return sum(self.chances(state)[a] * q for a, q in self.q(state, reward, gamma).items())

    def distribution_and_occupancy(self, start):
        distribution, occupancy, level = np.zeros(36), Counter(), {start: 1.0}
        while level:
            level, earlier = Counter(), level
            for state, chance in earlier.items():
                if not self.outcomes(state):
                    distribution[sum(map(len, state[0]))] += chance
                    continue
                occupancy[observation_of(state).astype(np.int8).tobytes()] += chance
                for action, after in self.outcomes(state).items():
                    for each in after if self.chances(state)[action] else ():
                        level[each] += chance * self.chances(state)[action] / len(after)
        return distribution, occupancy


def observation_of(state):
    return Game(Board(*state)).observation()


def as_row(by_action):
    return [by_action.get(action, np.nan) for action in range(8)]


@quickly
@given(small_boards, any_rules, any_policy)
def test_the_distribution_and_the_occupancy_are_a_plain_recursions(board, rules, policy):
    distribution, occupancy = Plain(policy, rules).distribution_and_occupancy(tuple(board))
    found = evaluate(policy, board, rules)
    assert found.distribution == pytest.approx(distribution, abs=1e-12)
    assert found.distribution.sum() == pytest.approx(1)
    assert len(found.occupancy) == len(occupancy)
    by_state = dict(zip(map(bytes, found.observations), found.occupancy, strict=True))
    assert by_state == pytest.approx(occupancy)


@quickly
@given(
    st.lists(small_boards, min_size=1, max_size=2), any_rules, any_policy,
    st.sampled_from(["cards", "win"]), st.sampled_from([1.0, 0.9, 0]),
)  # fmt: skip
def test_q_values_are_a_plain_recursions_for_any_mix_of_hands(starts, rules, policy, reward, gamma):
    plain, states = Plain(policy, rules), [*map(tuple, starts)]
    for state in states:  # it grows: later positions of the same hands
        states += [after[0] for after in plain.outcomes(state).values()] * (len(states) < 8)
    masks = [Game(Board(*state), rules).action_mask() for state in states]
    found = q_values([*map(observation_of, states)], policy, rules, reward, gamma, masks=masks)
    expected = [as_row(plain.q(state, reward, gamma)) for state in states]
    assert found == pytest.approx(np.array(expected), abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("rules", RULES)
def test_the_chance_of_holing_out_is_a_plain_recursions_where_it_is_in_doubt(rules):
    board = Board(((12, 11), (0, 1), (10,), (2,), (), (), ()), 3, (24, 14, 25, 9))
    found = q_values([observation_of(board)], stochastic, rules, "win", 0.95)[0]
    assert 0 < np.nanmax(found) < 1
    expected = as_row(Plain(stochastic, rules).q(tuple(board), "win", 0.95))
    assert found == pytest.approx(expected, nan_ok=True)


@quickly
@given(small_boards, any_rules)
def test_q_star_is_the_plain_optimum_in_the_environments_rewards(board, rules):
    cards = sum(map(len, board.columns))
    for reward, cost in (("cards", lambda left: left - cards), ("win", lambda left: -(left == 0))):
        expected = -np.array(as_row(plain_action_values(board, rules, cost, hidden=True)[1]))
        masks = [Game(board, rules).action_mask()]
        (found,) = q_values([observation_of(board)], rules=rules, reward=reward, masks=masks)
        assert found == pytest.approx(expected, abs=1e-5, nan_ok=True)


def test_the_keys_hold_full_columns_and_four_kings():
    columns, waste, _ = numbered_deal(1)
    no_kings = tuple(tuple(card for card in column if card % 13 != 12) for column in columns)
    board = Board(no_kings, waste, (12, 25, 38, 51))
    distribution, _ = Plain(deterministic, "wrap").distribution_and_occupancy(tuple(board))
    found = evaluate(deterministic, board, "wrap")
    assert found.distribution == pytest.approx(distribution)
    assert (found.observations_at(0) == observation_of(board)).all()
    assert found.observations_at([]).shape == (0, 481)


@pytest.mark.parametrize("name", ["random", "longest-chain", "greedy+20%random"])
def test_the_distribution_agrees_with_sampled_hands(name):
    layout = {"deals": 10_002, "size": "small"}
    golf_agents.write_dataset(name, "d.npz", shuffles=2000, seed=0, solve=False, **layout)
    data = golf_agents.load_dataset("d.npz")
    strokes = 18 - np.bincount(data.hand, data.rewards).astype(int)
    exact = evaluate(name, 10_002, size="small")
    gaps = np.bincount(strokes, minlength=36).cumsum() / 2000 - exact.distribution.cumsum()
    assert np.abs(gaps).max() < 1.95 / 2000**0.5  # Kolmogorov and Smirnov's bound at 0.1%
    assert exact.occupancy.sum() == pytest.approx(len(data.actions) / 2000, rel=0.02)


@pytest.mark.parametrize(
    ("name", "rules", "reward"),
    [("random", "strict", "cards"), ("tips", "queens", "cards"), ("greedy", "wrap", "win")],
)
def test_the_losses_weighted_by_occupancy_are_the_regret(name, rules, reward):
    board, objective = trimmed(10_003, 2, 7), {"cards": "strokes", "win": "win"}[reward]
    found = evaluate(name, board, rules)
    q_star = q_values(found.observations, rules=rules, reward=reward)
    losses = np.nan_to_num(np.nanmax(q_star, axis=1, keepdims=True) - q_star)
    expected = found.occupancy @ (action_probabilities(name, found.observations, rules) * losses)
    regret = evaluate_policies(name, rules, [board], objective=objective)[name].regret
    assert regret > 0.01
    assert regret == pytest.approx(expected.sum(), abs=1e-5)


def test_q_values_over_many_batches_agree_with_the_forward_pass():
    found = evaluate("random", 10_002, size="small")
    assert len(found.occupancy) > 200_000
    assert 18 - np.nanmean(
        q_values(found.observations_at([0]), "random", "strict")
    ) == pytest.approx(found.strokes)


@pytest.mark.parametrize("rules", RULES)
def test_optimal_evaluates_to_the_optimum_with_one_solve(rules, solves):
    board = numbered_deal(10_004, "small")
    found = evaluate("optimal", board, rules)
    assert len(solves) == 1
    assert found.strokes == pytest.approx(solve_hidden(board, rules).value, abs=1e-4)
    for_wins = evaluate("optimal", board, rules, objective="win")
    assert for_wins.win_rate == pytest.approx(solve_hidden(board, rules, "win").value, abs=1e-4)


def test_the_stocks_order_makes_no_difference():
    board = numbered_deal(10_005, "small")
    others = board._replace(stock=board.stock[::-1]), decode(Game(board).observation())
    expected = evaluate("tips", 10_005, size="small").distribution
    for position in (*others, Game(board).observation(), Game(board).observation().tolist()):
        assert (evaluate("tips", position, "strict").distribution == expected).all()


@pytest.mark.parametrize("rows", [1, 50])
def test_a_policy_that_samples_with_the_same_key_in_each_call_is_not_called_exact(rows):
    def same_key(observations, masks):
        return random_legal(np.random.default_rng(0), masks)

    with pytest.raises(ValueError, match=r"not deterministic.*Return the probabilities"):
        evaluate(same_key, 10_002, size="small")
    choices = [game.observation() for game in map(Game, range(1, 99)) if game.legal_actions()[1:]]
    with pytest.raises(ValueError, match="not deterministic"):
        action_probabilities(same_key, choices[:rows], "strict")


def test_rounding_may_pick_between_equal_columns():
    def by_row(observations, masks):
        are_both_legal = masks[:, :2].all(axis=1)
        return np.where(are_both_legal, np.arange(len(masks)) % 2, masks.argmax(axis=1))

    assert evaluate(by_row, Board(((4,), (17,), *[()] * 5), 3, (5,))).strokes == 0


def test_too_many_states_stop_it_early_with_the_ways_out():
    asked = []

    def counted(observations, masks):
        asked.append(len(masks))
        return masks / masks.sum(axis=1, keepdims=True)

    with pytest.raises(ValueError, match=r"more than 50,000 states.*--size small.*golf review"):
        evaluate(counted, 1, most_states=50_000)
    assert sum(asked) < 50_000
    with pytest.raises(ValueError, match="more than 1,000 states"):
        q_values([Game.from_deal(1).observation()], "random", "strict", most_states=1000)


def test_a_machine_without_the_memory_is_told_so_before_it_runs_out(monkeypatch):
    monkeypatch.setattr("golf_agents._support.machine.available_memory", lambda: 10**5)
    monkeypatch.setattr("golf_agents.evaluation.totals._SLOTS_WORTH_A_CHECK", 1)
    with pytest.raises(MemoryError, match=r"not enough memory.*--size small"):
        evaluate("random", 1)


@pytest.mark.parametrize(
    ("keywords", "error", "cause"),
    [
        ({"gamma": 0.9}, ValueError, "optimal needs gamma=1"),
        ({"policy": "tips", "gamma": 1.1}, ValueError, "from 0 to 1"),
        ({"policy": "tips", "gamma": float("nan")}, ValueError, "from 0 to 1"),
        ({"policy": "tips", "gamma": "1"}, TypeError, "must be a number"),
        ({"policy": "tips", "masks": np.ones((1, 8))}, ValueError, "not the observation's legal"),
        ({"reward": "strokes"}, ValueError, "reward must be one of"),
        ({"policy": ["tips", "greedy"]}, ValueError, "one policy"),
    ],
)
def test_bad_arguments_are_named(keywords, error, cause):
    with pytest.raises(error, match=cause):
        q_values([Game.from_deal(1).observation()], rules="strict", **keywords)


def test_the_command_gives_means_over_layouts_and_pools_seeds_on_workers():
    flags = "--deals", "10001-10002", "--size", "small", "--rules", "queens", "--workers", 2
    done = golf("evaluate", "both=greedy", "both=tips", "optimal", *flags, "--json")
    both, optimal = json.loads(done.stdout)["policies"]
    layouts = [numbered_deal(deal, "small") for deal in (10_001, 10_002)]
    found = [evaluate(name, board, "queens") for name in ("greedy", "tips") for board in layouts]
    optimum = np.mean([solve_hidden(board, "queens").value for board in layouts])
    assert both["mean_strokes"] == pytest.approx(np.mean([each.strokes for each in found]))
    assert both["win_rate"] == pytest.approx(np.mean([each.win_rate for each in found]))
    assert both["regret"] == pytest.approx(both["mean_strokes"] - optimum, abs=1e-4)
    assert (optimal["regret"], optimal["solver"]) == (pytest.approx(0, abs=1e-4), True)
    assert "evaluating" in done.stderr


def test_without_regret_nothing_is_solved_and_progress_reaches_its_end(solves):
    heard = []
    result = evaluate_policies(
        "tips", deals="1-2", size="small", regret=False, progress=lambda *news: heard.append(news)
    )
    assert (result["tips"].regret, solves) == (None, [])
    assert f"{result['tips'].mean_strokes:.4f}" in str(result)
    assert heard == sorted(heard)
    assert heard[-1] == ("evaluating", 200, 200)
