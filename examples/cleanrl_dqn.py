"""Masked DQN in one file, after CleanRL, with the card network. It prints its regret."""

import argparse
import copy

import gymnasium as gym
import torch

import golf_agents

ENVS, REPLAY, MINIBATCH = 64, 1024, 128  # the replay keeps that many steps of each environment
TRAIN_EVERY, TARGET_EVERY = 2, 8  # steps of all the environments at once
LEARNING_RATE, EPSILON = 3e-3, 0.1


def q_values(network, observations, masks):
    """The network's value and its logits are the two streams of a dueling network."""
    advantages, values = network(observations)
    mean = (advantages * masks).sum(dim=1) / masks.sum(dim=1)
    return (advantages + (values - mean)[:, None]).masked_fill(~masks, -torch.inf)


def as_policy(network):
    @torch.no_grad()
    def policy(observations, masks):
        return q_values(network, torch.tensor(observations), torch.tensor(masks)).argmax(1).numpy()

    return policy


def train(network, envs, steps, seed):
    target_network = copy.deepcopy(network).requires_grad_(False)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    observations = torch.zeros(REPLAY, ENVS, 481, dtype=torch.int8)
    masks = torch.zeros(REPLAY, ENVS, 8, dtype=torch.bool)
    actions = torch.zeros(REPLAY, ENVS, dtype=torch.int64)
    rewards, dones = torch.zeros(2, REPLAY, ENVS)

    observation, info = envs.reset(seed=seed * ENVS)  # environment i gets seed + i
    turns = max(1, steps // ENVS)
    for turn in range(turns):
        t = turn % REPLAY
        observations[t] = torch.from_numpy(observation)
        masks[t] = torch.from_numpy(info["action_mask"])
        with torch.no_grad():
            best = q_values(network, observations[t], masks[t]).argmax(dim=1)
        any_legal = torch.multinomial(masks[t].float(), 1)[:, 0]
        actions[t] = torch.where(torch.rand(ENVS) < EPSILON, any_legal, best)
        observation, reward, done, _, info = envs.step(actions[t].numpy())
        rewards[t], dones[t] = torch.from_numpy(reward), torch.from_numpy(done)

        if turn and turn % TRAIN_EVERY == 0:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - turn / turns)
            # The newest step is left out, since the next row is not yet its next observation.
            times = turn - 1 - torch.randint(min(turn, REPLAY - 1), (MINIBATCH,))
            hands = torch.randint(ENVS, (MINIBATCH,))
            now, then = (times % REPLAY, hands), ((times + 1) % REPLAY, hands)
            future = q_values(target_network, observations[then], masks[then]).amax(dim=1)
            target = rewards[now] + (1 - dones[now]) * future  # the discount is 1
            values = q_values(network, observations[now], masks[now])
            taken = values[torch.arange(MINIBATCH), actions[now]]
            optimizer.zero_grad()
            torch.nn.functional.smooth_l1_loss(taken, target).backward()
            optimizer.step()
        if turn % TARGET_EVERY == 0:
            target_network.load_state_dict(network.state_dict())


def learn(run):
    """For the suite: `golf suite run examples/cleanrl_dqn.py:learn --out runs/dqn`."""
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
