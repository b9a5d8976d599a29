"""A critic's error against the true values while it trains, drawn in critic_error.png."""

import argparse

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rounds", type=int, default=20, help="of 8,192 steps each")
rounds = parser.parse_args().rounds

labelled = golf_agents.labelled_positions()
observations, action_values = labelled.observations[::20], labelled.action_values[::20]
cards_left = observations[:, : 35 * 13].sum(axis=1)
v_star = cards_left - np.nanmin(action_values, axis=1)  # the cards that perfect play still gets

model = MaskablePPO(
    "MlpPolicy", golf_agents.sb3_vec_env(256), n_steps=32, batch_size=512, gamma=1.0, seed=0
)


def policy(observations, masks):
    return model.predict(observations, action_masks=masks, deterministic=True)[0]


steps, errors, losses = [], [], []
for _ in range(rounds):
    model.learn(8192, reset_num_timesteps=False)
    with torch.no_grad():
        values = model.policy.predict_values(model.policy.obs_to_tensor(observations)[0])
    # The critic values its own policy, so this also counts how far that is from perfect.
    errors.append(np.sqrt(np.mean((values.cpu().numpy()[:, 0] - v_star) ** 2)))
    losses.append(golf_agents.grade(policy).loss)
    steps.append(model.num_timesteps)
    print(f"{steps[-1]:>7,} steps: error {errors[-1]:.2f} strokes, loss a move {losses[-1]:.3f}")

figure = Figure((6, 4.5), layout="constrained")
above, below = figure.subplots(2, sharex=True)
above.plot(steps, errors)
above.set(ylabel="strokes", ylim=(0, None), title="The critic's RMS error against V*")
below.plot(steps, losses)
below.set(ylabel="strokes", xlabel="training steps", title="The policy's loss on a position")
figure.savefig("critic_error.png")
