"""The tasks are what they say, and fair by construction."""

import copy
import random
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch

from golf_agents import evaluate_policies, load_policy
from golf_agents.suite.run import Run, RunError, train
from golf_agents.suite.scores import LearnerScores, greedy_regrets
from golf_agents.suite.tasks import LAYOUT_SETS, TASKS
from golf_env import Game, action_masks, numbered_deal
from support import random_legal

VALIDATION = ["validation"]


def run_of(task, seed=0, layouts="validation"):
    return Run(TASKS[task], seed, [layouts])


def short(task, steps=64):
    """Its budget is small, and it is measured on one deal's stocks only where that is the task."""
    return TASKS[task]._replace(steps=steps)


def hands(env, count, seed=None):
    """Each hand's observations, rewards and infos, under leftmost play."""
    for _ in range(count):
        observation, info = env.reset(seed=seed)
        seen, rewards, infos, over = [observation], [], [info], False
        while not over:
            observation, reward, over, _, info = env.step(info["action_mask"].argmax())
            seen.append(observation), rewards.append(reward), infos.append(info)
        yield np.array(seen), np.array(rewards), infos


def layouts_of(env, count):
    return {env.reset()[0][: 36 * 13].tobytes() for _ in range(count)}


def layout_of(deal):
    return Game(numbered_deal(deal, "small")).observation().astype("float32")[: 36 * 13].tobytes()


def cards_played(seen):
    return -np.diff(seen[:, : 35 * 13].sum(axis=1))


@pytest.mark.parametrize("task", TASKS)
def test_every_task_has_the_same_spaces_and_a_mask_that_follows_from_the_observation(task):
    run = run_of(task)
    env, plain = run.make(), gym.make("Golf-v0")
    assert (env.observation_space, env.action_space) == (
        plain.observation_space,
        plain.action_space,
    )
    for seen, _, infos in hands(env, 5):
        masks = [info["action_mask"] for info in infos[:-1]]
        assert (action_masks(seen[:-1], run.rules) == masks).all()


@pytest.mark.parametrize("task", ["small", "few-layouts", "delayed", "memory"])
def test_the_three_kinds_of_environment_play_the_same_hands_whatever_their_seeds(task):
    singles = run_of(task)
    singles = gym.vector.SyncVectorEnv([singles.make] * 3, autoreset_mode="SameStep")
    vector = run_of(task).make_vec(3, autoreset_mode="SameStep")
    sb3 = run_of(task).sb3_vec_env(3)
    sb3.seed(7)
    (first, _), (second, infos), third = singles.reset(seed=5), vector.reset(seed=6), sb3.reset()
    rng = np.random.default_rng(0)
    for _ in range(60):
        assert (first == second).all()
        assert (first == third).all()
        actions = random_legal(rng, infos["action_mask"])
        first, paid, *_, one = singles.step(actions)
        second, rewards, over, _, infos = vector.step(actions)
        third, sb3_rewards, _, sb3_infos = sb3.step(actions)
        assert paid.tolist() == rewards.tolist() == sb3_rewards.tolist()
        for hand in np.flatnonzero(over):
            assert (one["final_obs"][hand] == infos["final_obs"][hand]).all()
            assert (one["final_obs"][hand] == sb3_infos[hand]["terminal_observation"]).all()
        for key in TASKS[task].hidden_info:
            assert key not in f"{one} {infos} {sb3_infos} {sb3.reset_infos}"


def test_no_two_seeds_or_environments_share_a_hand_and_none_is_measured():
    runs = [run_of("small", seed) for seed in (0, 1)]
    dealt = [layouts_of(run.make(), 50) for run in runs for _ in range(3)]
    measured = {layout_of(deal) for deals in LAYOUT_SETS.values() for deal in deals}
    assert len(set().union(measured, *dealt)) == 1000 + 6 * 50
    assert layouts_of(run_of("small", 1).make(), 50) == dealt[3]


def test_few_layouts_and_one_layout_train_on_what_they_name():
    few = layouts_of(run_of("few-layouts").make(), 1500)
    assert few == {layout_of(deal) for deal in range(20_001, 20_101)}
    picked = set()
    for layouts in LAYOUT_SETS:
        for seed in range(5):
            (deal,) = set(TASKS["one-layout"].measured(layouts, seed))
            env = run_of("one-layout", seed, layouts).make()
            assert layouts_of(env, 5) == {layout_of(deal)}
            assert len({seen.tobytes() for seen, *_ in hands(env, 5)}) > 1
            picked.add(deal)
    assert len(picked) == 10
    assert min(picked) > 20_100


def test_each_task_pays_as_it_says():
    for seen, rewards, _ in hands(run_of("small").make(), 5):
        assert (rewards == cards_played(seen)).all()
    for seen, rewards, _ in hands(run_of("delayed").make(), 5):
        assert rewards.tolist() == [0] * (len(rewards) - 1) + [cards_played(seen).sum()]
    sparse = list(hands(run_of("sparse").make(), 60))
    assert [r.sum() for _, r, _ in sparse] == [cards_played(s).sum() == 18 for s, *_ in sparse]
    assert any(rewards.any() for _, rewards, _ in sparse)
    noise = np.hstack([r - cards_played(s) for s, r, _ in hands(run_of("noisy").make(), 200)])
    assert (noise.mean(), noise.std()) == pytest.approx((0, 2), abs=0.12)


def test_a_hand_that_is_given_up_owes_the_next_one_nothing():
    env = run_of("delayed").make()
    _, info = env.reset()
    for _ in range(6):
        *_, info = env.step(info["action_mask"].argmax())
    ((seen, rewards, _),) = hands(env, 1)
    assert rewards.sum() == cards_played(seen).sum()


def test_a_step_that_only_resets_has_no_noise():
    vector, ended = run_of("noisy").make_vec(8), np.zeros(8, bool)
    _, infos = vector.reset()
    for _ in range(30):
        _, rewards, over, _, infos = vector.step(infos["action_mask"].argmax(axis=1))
        assert ((rewards == 0) == ended).all()
        ended = over


def test_memory_shows_only_whether_the_stock_has_a_card():
    ((seen, _, infos),) = hands(run_of("memory").make(), 1)
    draws = np.cumsum([0, *(cards_played(seen) == 0)])
    assert (seen[:, -13:] == (draws < 7)[:, None]).all()
    assert not any("stock_left" in info for info in infos)


def test_a_start_of_ones_own_and_a_copy_are_refused():
    run = run_of("small")
    single, vector, sb3 = run.make(), run.make_vec(2), run.sb3_vec_env(2)
    for env in single, vector:
        with pytest.raises(ValueError, match="the task deals the hands"):
            env.reset(options={"deal": 10_001})
    sb3.set_options({"deal": 10_001})
    with pytest.raises(ValueError, match="the task deals the hands"):
        sb3.reset()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(single)
    with pytest.raises(TypeError, match="rules"):
        run.make_vec(2, rules="wrap")


def test_steps_count_together_and_the_run_ends_at_its_budget_whatever_the_learner_catches():
    taken = []

    def learn(run):
        run.watch("deepest")
        single, vector = run.make(), run.make_vec(4)
        vector.reset()
        while True:
            try:
                single.reset()
                single.unwrapped.step(7), taken.append(1)
                vector.step([7] * 4), taken.append(4)
            except Exception:
                pytest.fail("the end of a run is no Exception")

    (measured,) = train(learn, short("small"), 0, VALIDATION)
    assert sum(taken) == measured.steps == 61
    assert [steps for steps, _ in measured.curve] == [4, 8, 16, 24, 32, 48]


def test_a_copied_run_shares_its_budget_and_a_learner_may_leave_as_it_likes():
    def learn(run):
        run.watch("deepest")
        env = copy.deepcopy({"make": run.make})["make"]()
        try:
            while True:
                env.reset(), env.step(7)
        finally:
            sys.exit("done")

    assert train(learn, short("small", 3), 0, VALIDATION)[0].steps == 3


def test_a_policy_is_measured_as_it_then_stands_and_disturbs_no_global_generator():
    def learn(run, watching):
        env, habit = run.make(), [load_policy("random", "strict")]

        def policy(observations, masks):
            random.random(), np.random.rand(), torch.rand(1)  # noqa: NPY002
            return habit[0](observations, masks)

        run.watch(policy if watching else "deepest")
        for step in range(run.steps):
            if step == 30:
                habit[0] = load_policy("longest-chain", "strict")
            env.reset(), env.step(env.action_space.sample())
            drawn.append((random.random(), np.random.rand(), torch.rand(1).item()))  # noqa: NPY002

    drawn = []
    (measured,) = train(lambda run: learn(run, True), short("small"), 0, VALIDATION)
    assert [regret > 5 for _, regret in measured.curve] == [True] * 4 + [False] * 2
    train(lambda run: learn(run, False), short("small"), 0, VALIDATION)
    assert drawn[:64] == drawn[64:]


def fixed(policy):
    def learn(run):
        run.watch(policy)
        (env := run.make()).reset()
        env.step(7)

    return learn


def score_of(policy, task):
    runs = train(fixed(policy), TASKS[task], 0, VALIDATION)
    return LearnerScores(name="it", runs=runs).estimate(task).mean


@pytest.mark.parametrize("task", [task for task in TASKS if task != "full"])
def test_greedy_scores_nothing(task):
    assert score_of("greedy", task) <= 0.05


@pytest.mark.slow
@pytest.mark.parametrize("task", ["small", "one-layout", "sparse"])
def test_optimal_scores_full_marks(task):
    assert score_of("optimal", task) >= 0.95


def test_the_regret_of_a_run_and_greedys_constants_agree_with_exact_evaluation():
    deals = TASKS["one-layout"].picks["validation"]
    exact = evaluate_policies(["greedy", "deepest"], deals=deals, size="small")
    known = greedy_regrets()["validation"]["one-layout"]
    assert known == pytest.approx(exact["greedy"].regret_by_layout, abs=1e-4)
    assert min(known + greedy_regrets()["test"]["one-layout"]) >= 2
    (run,) = train(fixed("deepest"), TASKS["one-layout"], 3, VALIDATION)
    assert np.mean(run.regrets) == pytest.approx(exact["deepest"].regret_by_layout[3], abs=0.1)


def test_the_watched_policy_of_memory_is_not_shown_the_counts():
    shown = set()

    def leftmost(observations, masks):
        shown.update(map(tuple, observations[:, -13:].tolist()))
        return masks.argmax(axis=1)

    train(fixed(leftmost), TASKS["memory"], 0, VALIDATION)
    assert shown == {(0,) * 13, (1,) * 13}


def never_steps(run):
    run.watch("greedy")


def never_watches(run):
    (env := run.make()).reset()
    env.step(7)


@pytest.mark.parametrize(
    ("learn", "cause"),
    [
        (never_steps, "took no step"),
        (never_watches, r"without calling run\.watch"),
        (fixed(lambda _, masks: np.zeros(len(masks), int)), "illegal action 0 on deal 100"),
    ],
)
def test_a_learners_mistake_is_named(learn, cause):
    with pytest.raises(RunError, match=cause):
        train(learn, TASKS["small"], 0, VALIDATION)
