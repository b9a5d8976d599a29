"""One learner with the game's rewards and with a solver's, drawn in exact_rewards.png."""

import argparse

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=4)
parser.add_argument("--steps", type=int, default=16_384, help="in a round; a multiple of 1,024")
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--deals", default="10001-10010", help="where to measure it")
args = parser.parse_args()
WRAPPERS = {"card rewards": None, "exact rewards": golf_agents.ExactRewards}
HEADS = {"pi": [], "vf": [64]}
torch.set_num_threads(1)  # the network is too small to gain from more


def train(wrapper, seed):
    """The model, and its exact regret before training and after each round."""
    envs = make_vec_env("golf_env:GolfSmall-v0", 64, seed=64 * seed, wrapper_class=wrapper)
    network = {"features_extractor_class": golf_agents.CardExtractor, "net_arch": HEADS}
    model = MaskablePPO(
        "MlpPolicy", envs, learning_rate=2e-3, n_steps=16, batch_size=128, n_epochs=1, gamma=1.0,
        gae_lambda=0.7, ent_coef=0.01, vf_coef=0.1, policy_kwargs=network, seed=seed,
    )  # fmt: skip

    def policy(observations, masks):
        return model.predict(observations, action_masks=masks, deterministic=True)[0]

    regrets = []
    for done in range(args.rounds + 1):
        if done:
            model.learn(args.steps, reset_num_timesteps=False)
        result = golf_agents.evaluate_policies(policy, deals=args.deals, size="small")
        regrets.append(result["policy"].regret)
    return model, regrets


figure = Figure((6.5, 4), layout="constrained")
axes = figure.subplots(subplot_kw={"xlabel": "training steps", "ylabel": "regret, in strokes"})
steps, models, curves = args.steps * np.arange(args.rounds + 1), {}, {}
for (name, wrapper), colour in zip(WRAPPERS.items(), ("C0", "C1"), strict=True):
    runs = [train(wrapper, seed) for seed in range(args.seeds)]
    models[name], curves[name] = zip(*runs, strict=True)
    last = ", ".join(f"{curve[-1]:.3f}" for curve in curves[name])
    print(f"{name}: a regret of {last} after {steps[-1]:,} steps", flush=True)
    axes.plot(steps, np.transpose(curves[name]), color=colour, linewidth=0.6, alpha=0.6)
    axes.plot(steps, np.mean(curves[name], axis=0), "o-", color=colour, label=name)
axes.set_ylim(0, None)
axes.legend(title="each seed, and their mean")
figure.savefig("exact_rewards.png")
