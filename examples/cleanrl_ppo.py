"""Masked PPO in one file, after CleanRL, with the card network. It prints its regret."""

import argparse

import gymnasium as gym
import torch
from torch.distributions import Categorical

import golf_agents

ENVS, ROLLOUT, MINIBATCH, EPOCHS = 64, 32, 256, 2
LEARNING_RATE, GAE_LAMBDA, CLIP = 4e-3, 0.5, 0.3
ENTROPY_WEIGHT, VALUE_WEIGHT = 0.04, 0.25


def read(network, observations, masks):
    logits, values = network(observations)
    masked = logits.masked_fill(~masks, -torch.inf)
    return Categorical(logits=masked, validate_args=False), values


def as_policy(network):
    @torch.no_grad()
    def policy(observations, masks):
        return read(network, torch.tensor(observations), torch.tensor(masks))[0].mode.numpy()

    return policy


def train(network, envs, steps, seed):
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, eps=1e-5, fused=True)
    observations = torch.zeros(ROLLOUT, ENVS, 481, dtype=torch.int8)
    masks = torch.zeros(ROLLOUT, ENVS, 8, dtype=torch.bool)
    actions = torch.zeros(ROLLOUT, ENVS, dtype=torch.int64)
    log_probs, values, rewards, dones, advantages = torch.zeros(5, ROLLOUT, ENVS)

    observation, info = envs.reset(seed=seed * ENVS)  # environment i gets seed + i
    updates = max(1, steps // (ENVS * ROLLOUT))
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)

        with torch.no_grad():
            for t in range(ROLLOUT):
                observations[t] = torch.from_numpy(observation)
                masks[t] = torch.from_numpy(info["action_mask"])
                policy, values[t] = read(network, observations[t], masks[t])
                actions[t] = policy.sample()
                log_probs[t] = policy.log_prob(actions[t])
                observation, reward, done, _, info = envs.step(actions[t].numpy())
                rewards[t], dones[t] = torch.from_numpy(reward), torch.from_numpy(done)

            next_value, advantage = network(torch.from_numpy(observation))[1], 0
            for t in reversed(range(ROLLOUT)):  # the discount is 1
                going_on = 1 - dones[t]
                error = rewards[t] + going_on * next_value - values[t]
                advantages[t] = advantage = error + GAE_LAMBDA * going_on * advantage
                next_value = values[t]

        rollout = observations, masks, actions, log_probs, advantages, advantages + values
        order = torch.cat([torch.randperm(ENVS * ROLLOUT) for _ in range(EPOCHS)])
        for rows in order.split(MINIBATCH):
            seen, legal, taken, old, gain, target = (x.flatten(0, 1)[rows] for x in rollout)
            policy, value = read(network, seen, legal)
            ratio = (policy.log_prob(taken) - old).exp()
            gain = (gain - gain.mean()) / (gain.std() + 1e-8)
            loss = -torch.min(ratio * gain, ratio.clamp(1 - CLIP, 1 + CLIP) * gain).mean()
            loss += VALUE_WEIGHT * (value - target).square().mean()
            loss -= ENTROPY_WEIGHT * policy.entropy().mean()
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def learn(run):
    """For the suite: `golf suite run examples/cleanrl_ppo.py:learn --out runs/ppo`."""
    network = golf_agents.CardActorCritic(run.rules, layers=3)
    run.watch(as_policy(network))
    train(network, run.make_vec(ENVS, dtype="int8", autoreset_mode="SameStep"), run.steps, run.seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=262_144)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rules", default="strict")
    parser.add_argument("--size", default="small")
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    torch.set_num_threads(1)  # the network is too small to gain from more
    game = {"rules": args.rules, "size": args.size}
    envs = gym.make_vec("golf_env:Golf-v0", ENVS, dtype="int8", autoreset_mode="SameStep", **game)
    network = golf_agents.CardActorCritic(args.rules, layers=3)
    print("regret before", golf_agents.regret(as_policy(network), **game).text(), flush=True)
    train(network, envs, args.steps, args.seed)
    print("regret after", golf_agents.regret(as_policy(network), **game).text())
