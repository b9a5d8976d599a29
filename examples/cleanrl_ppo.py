"""Masked PPO in one file, after CleanRL: the card network, Adam, and an ordinary scalar value."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from torch.distributions import Categorical

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_500_000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--deals", default="10001-12000", help="where to measure it")
parser.add_argument("--html", help="write a report, with the learning curve")
args = parser.parse_args()

ENVS, ROLLOUT, MINIBATCH = 256, 32, 256
LEARNING_RATE, GAE_LAMBDA, CLIP = 3e-3, 0.7, 0.2
ENTROPY_WEIGHT, VALUE_WEIGHT = 0.01, 0.1

torch.manual_seed(args.seed)
torch.set_num_threads(1)  # the network is too small to gain from more
envs = gym.make_vec("golf_env:Golf-v0", ENVS, dtype="int8", autoreset_mode="SameStep")
network = golf_agents.CardActorCritic()
optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5)


def read(observations, masks):
    logits, values = network(observations)
    return Categorical(logits=logits.masked_fill(~masks, -1e9), validate_args=False), values


observations = torch.zeros(ROLLOUT, ENVS, 481, dtype=torch.int8)
masks = torch.zeros(ROLLOUT, ENVS, 8, dtype=torch.bool)
actions = torch.zeros(ROLLOUT, ENVS, dtype=torch.int64)
log_probs, values, rewards, dones, advantages = torch.zeros(5, ROLLOUT, ENVS)

observation, info = envs.reset(seed=args.seed * ENVS)  # environment i gets seed + i
updates, curve = max(1, args.steps // (ENVS * ROLLOUT)), []
for update in range(updates):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)

    strokes = []
    with torch.no_grad():
        for t in range(ROLLOUT):
            observations[t] = torch.from_numpy(observation)
            masks[t] = torch.from_numpy(info["action_mask"])
            policy, values[t] = read(observations[t], masks[t])
            actions[t] = policy.sample()
            log_probs[t] = policy.log_prob(actions[t])
            observation, reward, done, _, info = envs.step(actions[t].numpy())
            rewards[t], dones[t] = torch.from_numpy(reward), torch.from_numpy(done)
            if done.any():
                strokes.extend(info["final_info"]["strokes"][done])

        next_value, advantage = network(torch.from_numpy(observation))[1], 0
        for t in reversed(range(ROLLOUT)):  # the discount is 1
            going_on = 1 - dones[t]
            error = rewards[t] + going_on * next_value - values[t]
            advantages[t] = advantage = error + GAE_LAMBDA * going_on * advantage
            next_value = values[t]

    rollout = observations, masks, actions, log_probs, advantages, advantages + values
    for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
        seen, legal, taken, old_log_prob, gain, target = (x.flatten(0, 1)[rows] for x in rollout)
        policy, value = read(seen, legal)
        ratio = (policy.log_prob(taken) - old_log_prob).exp()
        gain = (gain - gain.mean()) / (gain.std() + 1e-8)
        loss = -torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain).mean()
        loss += VALUE_WEIGHT * (value - target).square().mean()
        loss -= ENTROPY_WEIGHT * policy.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()

    if strokes:
        curve.append(((update + 1) * ENVS * ROLLOUT, np.mean(strokes)))
        if update % 10 == 0:
            print(f"{curve[-1][0]:>9,} steps: {curve[-1][1]:.2f} strokes", flush=True)


@torch.no_grad()
def agent(observations, masks):
    return read(torch.from_numpy(observations), torch.from_numpy(masks))[0].mode.numpy()


result = golf_agents.compare({"agent": agent, "longest-chain": "longest-chain"}, deals=args.deals)
print(result)
if args.html:
    golf_agents.save_html(result, args.html, curves={"agent": curve})
