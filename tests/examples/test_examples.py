"""Each example's figures, against something that the example did not work out."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from example_runs import run_example
from golf_agents import compare, review_policies
from golf_env import DRAW, Game, numbered_deal
from support import plain_action_values, rows_of


def leftmost(observations, masks):
    return masks.argmax(axis=1)


def mean_strokes(policy, deals):
    return compare({"it": policy}, deals=deals)["it"].strokes.mean()


def regret(policy, deals, **keywords):
    hands = review_policies({"it": policy}, deals=deals, size="small", **keywords)["it"].hands
    return np.mean([hand.loss for hand in hands])


@pytest.fixture(scope="module")
def optimum():
    """Of the layout that the tabular examples play."""
    return plain_action_values(numbered_deal(20_040, "small"), "strict", float, hidden=True)[0]


def test_the_step_loop_ends_its_hand_with_a_stroke_for_each_card_shown():
    run = run_example("step_loop")
    tableau = run.printed.partition("waste")[0]
    assert run.figure("^# strokes") == len(re.findall("[♣♠♥♦]", tableau))
    assert run.names.env.unwrapped.game.is_over


def test_the_vector_loop_scores_as_its_policy_does_on_numbered_deals():
    expected = mean_strokes(leftmost, "20001-25000")
    assert run_example("vector_loop").figure("# strokes") == pytest.approx(expected, abs=0.3)


def test_the_own_policy_plays_the_commonest_rank():
    def strokes(game):
        while not game.is_over:
            columns = game.board().columns
            copies = Counter(card % 13 for column in columns for card in column)
            legal = [action for action in game.legal_actions() if action != DRAW]
            scores = {action: copies[columns[action][-1] % 13] for action in legal}
            game.step(max(scores, key=scores.get, default=DRAW))
        return game.strokes

    first_ten = run_example("own_policy").printed.rpartition("[")[2].strip("]\n").split()
    assert first_ten == [str(strokes(Game.from_deal(deal))) for deal in range(1, 11)]


def test_the_tree_search_lies_between_its_playouts_and_the_known_stock_optimum():
    strokes = run_example("tree_search").figures("# strokes")
    rows = [row for row in rows_of("known-stock.csv") if int(row["deal"]) <= 3]
    fewest = [int(row["fewest_strokes"]) for row in rows if row["rules"] == "strict"]
    assert all(least <= left for least, left in zip(fewest, strokes, strict=True))
    assert np.mean(strokes) < mean_strokes(leftmost, "1-3")


def test_the_language_models_script_has_deepests_regret():
    printed = run_example("language_model").figure("model.jsonl +20 +#")
    assert printed == pytest.approx(regret("deepest", "10001-10020"), abs=0.006)


def test_value_iteration_finds_the_optimum(optimum):
    printed = run_example("value_iteration").figures("# strokes")
    assert printed == pytest.approx([optimum, optimum], abs=1e-4)


def test_q_learning_moves_towards_the_optimum(optimum):
    run = run_example("q_learning", "--episodes 4000")
    assert run.figure("the optimum is #") == pytest.approx(optimum, abs=1e-3)
    assert optimum < run.figure("to # strokes") < run.figure("from #") - 2
    assert Path("q_learning.png").exists()


@pytest.mark.slow
def test_the_one_file_ppo_learns_and_prints_its_regret():
    check_one_file_learner(run_example("cleanrl_ppo", "--steps 16384"))


@pytest.mark.slow
def test_the_one_file_dqn_learns_and_prints_its_regret():
    check_one_file_learner(run_example("cleanrl_dqn", "--steps 65536"))


def check_one_file_learner(run):
    policy = run.names.as_policy(run.names.network)
    after = run.figure("regret after #")
    assert after < run.figure("regret before #") - 0.3
    assert after == pytest.approx(regret(policy, "10001-10500", shuffles=1), abs=0.3)


def test_the_clone_learns_the_moves_that_it_is_shown():
    run = run_example("clone_optimal", "--count 10")
    observations, masks, values = (
        getattr(run.names, name).numpy() for name in ("observations", "masks", "values")
    )

    def loss(policy):
        chosen = values[np.arange(len(values)), policy(observations, masks)]
        return (chosen - values.min(axis=1)).mean()

    assert loss(run.names.clone) < 0.8 * loss(leftmost)  # which is how it plays untrained
    assert run.figure("clone +400 +#") < regret("random", "10001-10020", shuffles=4) / 2
