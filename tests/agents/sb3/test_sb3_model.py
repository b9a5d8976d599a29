"""`sb3_model`: every algorithm trains, saves and loads, and never chooses an illegal action."""

import pytest
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from golf_agents import sb3_vec_env
from golf_agents.sb3 import sb3_model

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
