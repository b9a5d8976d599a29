"""`sb3_model`: every algorithm trains, saves and loads, and never chooses an illegal action."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecFrameStack, VecMonitor, VecNormalize

from golf_agents import RegretCallback, compare, regret, sb3_model, sb3_vec_env
from golf_env import RULES, HideCounts

ALGORITHMS = [PPO, A2C, DQN, MaskablePPO, QRDQN, TRPO, RecurrentPPO]


def tiny(algorithm, env, network="card", **settings):
    if issubclass(algorithm, DQN | QRDQN):
        few = {"buffer_size": 999, "learning_starts": 16, "train_freq": 8, "batch_size": 16}
    else:
        few = {"n_steps": 16}
    shape = {"width": 16, "layers": 1} if network == "card" else {"net_arch": [16]}
    return sb3_model(algorithm, env, network, policy_kwargs=shape, **{"seed": 0} | few | settings)


def play_legally(model, **game):
    """As RL Zoo evaluates: without masks. An illegal action raises."""
    env = VecMonitor(sb3_vec_env(8, illegal="raise", **game))
    env.seed(0)
    return evaluate_policy(model, env, 8, return_episode_rewards=True)


@pytest.mark.parametrize("network", ["card", "mlp"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_trains_and_plays_the_same_legal_moves_after_loading(algorithm, network):
    game = {"rules": "wrap", "size": "small"}
    model = tiny(algorithm, sb3_vec_env(4, **game), network)
    untrained = model.policy.parameters_to_vector()
    model.learn(128).save("model.zip")
    assert type(model) is algorithm
    assert (model.policy.parameters_to_vector() != untrained).mean() > 0.1
    loaded = algorithm.load("model.zip", sb3_vec_env(2, **game))
    assert play_legally(loaded, **game) == play_legally(model, **game)
    loaded.learn(32)
    played = compare({"zip": "model.zip", "live": model}, deals="10001-10008")
    assert (played.rules, str(played.size)) == ("wrap", "small")
    assert (played["zip"].strokes == played["live"].strokes).all()


def positions(**game):
    """Observations and the environment's own masks, from all through random hands."""
    env, rng, seen = sb3_vec_env(16, **game), np.random.default_rng(0), []
    env.seed(0)
    observations = env.reset()
    for _ in range(30):
        seen.append((observations, masks := env.action_masks()))
        observations = env.step((masks * rng.random(masks.shape)).argmax(axis=1))[0]
    return [np.concatenate(each) for each in zip(*seen, strict=True)]


@pytest.mark.parametrize("size", ["full", "medium", "2,2,1,3"])
@pytest.mark.parametrize("rules", RULES)
def test_the_actions_with_a_chance_are_the_legal_ones(rules, size):
    observations, masks = positions(rules=rules, size=size)
    model = tiny(PPO, sb3_vec_env(1, rules=rules, size=size), "mlp")
    chances = model.policy.get_distribution(torch.tensor(observations)).distribution.probs
    assert np.array_equal(chances > 0, masks)


@pytest.mark.parametrize("shift", [-1e12, 1e12])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_drift_of_the_outputs_makes_an_illegal_action_win(algorithm, shift):
    model = tiny(algorithm, sb3_vec_env(1), "mlp")
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.mul_(1e3)
        for name, weights in model.policy.named_parameters():
            if name.endswith("layers.2.bias"):
                weights.add_(shift)
    observations, masks = positions()
    for deterministic in (True, False):
        assert masks[
            range(len(masks)), model.predict(observations, None, None, deterministic)[0]
        ].all()


def test_a_subclass_may_choose_by_one_network_and_value_by_the_other():
    class DoubleDQN(DQN):
        def train(self, gradient_steps, batch_size):
            later = self.replay_buffer.sample(batch_size).next_observations
            targets.append(self.q_net_target(later).gather(1, self.q_net(later).argmax(1, True)))
            super().train(gradient_steps, batch_size)

    targets = []
    assert type(tiny(DoubleDQN, sb3_vec_env(4)).learn(128)) is DoubleDQN
    assert torch.cat(targets).abs().max() < 35


@pytest.mark.parametrize("envs", [1, 3, 64, 100, 1024])
def test_any_number_of_environments_gets_whole_batches_and_as_many_updates(envs):
    ppo, dqn = (sb3_model(each, sb3_vec_env(envs), "mlp") for each in (PPO, DQN))
    assert ppo.n_steps * envs % ppo.batch_size == 0
    assert ppo.batch_size == pytest.approx(256, rel=0.3)
    assert ppo.n_steps * envs == pytest.approx(max(1024, 8 * envs), rel=0.3)
    assert dqn.train_freq.frequency * envs / dqn.gradient_steps == pytest.approx(256, rel=0.3)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.make("GolfQueens-v0", size="small", dtype="int8"),
        lambda: make_vec_env("GolfQueens-v0", 2, env_kwargs={"size": "small"}),
        lambda: VecNormalize(sb3_vec_env(2, rules="queens", size="small"), norm_obs=False),
    ],
)
def test_the_game_is_found_under_wrappers(make):
    model = tiny(PPO, make()).learn(16)
    assert model.observation_space.game == {"rules": "queens", "size": "small", "counts": "shown"}


def test_a_model_goes_on_in_another_size_but_not_under_other_rules():
    model = tiny(PPO, sb3_vec_env(2, size="small"))
    model.save("model.zip")
    PPO.load("model.zip", sb3_vec_env(2)).learn(16)
    with pytest.raises(ValueError, match="under strict rules"):
        PPO.load("model.zip", sb3_vec_env(2, rules="wrap"))
    with pytest.raises(ValueError, match="under strict rules"):
        model.set_env(sb3_vec_env(2, rules="wrap"))


def test_two_seeds_share_no_hands_and_one_seed_repeats():
    first, again, second = (
        {row.tobytes() for row in tiny(PPO, sb3_vec_env(8), seed=seed).env.reset()}
        for seed in (0, 0, 1)
    )
    assert first == again
    assert not first & second


@pytest.mark.parametrize(
    ("algorithm", "show_stock"), [(RecurrentPPO, True), (DQN, True), (MaskablePPO, False)]
)
def test_counts_that_training_hid_stay_hidden(algorithm, show_stock):
    env = HideCounts(gym.make("GolfSmall-v0"), show_stock=show_stock)
    model = tiny(algorithm, env, "mlp").learn(32)
    model.save("model.zip")
    loaded, (observations, masks) = algorithm.load("model.zip"), positions(size="small")
    hidden = env.show(observations, masks)
    keywords = {"deterministic": True} | ({} if show_stock else {"action_masks": masks})
    actions = loaded.predict(observations, **keywords)[0]
    assert (actions == model.predict(hidden, **keywords)[0]).all()
    assert masks[range(len(masks)), actions].all()
    assert masks[range(len(masks)), model.predict(hidden, deterministic=True)[0]].all()


def test_the_memory_is_the_same_step_by_step_as_over_padded_sequences():
    model = tiny(RecurrentPPO, sb3_vec_env(3, size="small"), n_steps=48, learning_rate=0.0)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights.add_(0.1 * torch.randn_like(weights))
    model.learn(144)
    for batch in model.rollout_buffer.get(50):
        states, starts, real = batch.lstm_states, batch.episode_starts, batch.mask > 0
        actions = batch.actions.long().flatten()
        values, log_probs, _ = model.policy.evaluate_actions(
            batch.observations, actions, states, starts
        )
        assert torch.allclose(values.flatten()[real], batch.old_values[real], atol=1e-3)
        assert torch.allclose(log_probs[real], batch.old_log_prob[real], atol=1e-3)


def test_a_users_optimizer_gets_none_of_the_defaults_keywords():
    shape = {"optimizer_class": torch.optim.SGD}
    model = sb3_model(PPO, sb3_vec_env(1), policy_kwargs=shape)
    assert model.policy.optimizer.defaults["weight_decay"] == 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sb3_model(SAC, sb3_vec_env(1)), "algorithm must be PPO"),
        (lambda: sb3_model("PPO", sb3_vec_env(1)), "algorithm must be PPO"),
        (lambda: sb3_model(PPO, sb3_vec_env(1), "cnn"), "network"),
        (lambda: sb3_model(PPO, gym.make_vec("Golf-v0", 2)), "sb3_vec_env"),
        (lambda: sb3_model(PPO, gym.make("CartPole-v1")), "not an environment of Golf"),
        (lambda: sb3_model(PPO, VecNormalize(sb3_vec_env(2))), "raw observations"),
        (lambda: sb3_model(PPO, VecFrameStack(sb3_vec_env(2), 2)), "raw observations"),
        (lambda: sb3_model(PPO, HideCounts(gym.make("Golf-v0"))), "show_stock=True"),
        (lambda: sb3_model(PPO, sb3_vec_env(1), policy_kwargs={"net_arch": [8]}), "net_arch"),
        (lambda: sb3_model(PPO, sb3_vec_env(1), "mlp", policy_kwargs={"net_arch": {}}), "list"),
        (lambda: RegretCallback(every=0), "every"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        call()


@pytest.mark.parametrize(("algorithm", "reward"), [(PPO, "cards"), (DQN, "win")])
def test_the_callback_logs_the_regret_and_changes_no_weight(algorithm, reward, tmp_path):
    def train(callback):
        env = sb3_vec_env(4, rules="wrap", size="small", reward=reward)
        model = tiny(algorithm, env, "mlp")
        model.set_logger(configure(str(tmp_path), ["csv"]))
        return model.learn(128, callback)

    callback = RegretCallback(every=64, deals="10001-10010")
    plain, watched = train(None), train(callback)
    assert (plain.policy.parameters_to_vector() == watched.policy.parameters_to_vector()).all()
    objective = {"cards": "strokes", "win": "win"}[reward]
    assert [steps for steps, _ in callback.curve] == [64, 128]
    assert callback.curve[1][1] == regret(plain, deals="10001-10010", objective=objective).mean
    logged = np.genfromtxt(tmp_path / "progress.csv", delimiter=",", names=True)["evalregret"]
    assert logged[np.isfinite(logged)] == pytest.approx([each for _, each in callback.curve])
