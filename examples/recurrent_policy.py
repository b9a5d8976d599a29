"""A recurrent policy that cannot see the unseen ranks, trained and then given its exact regret.

A GRU reads the waste's cards as they come. It is an advantage actor-critic on whole hands.
"""

import argparse

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

import golf_agents
import golf_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--updates", type=int, default=300)
parser.add_argument("--shuffles", type=int, default=200, help="of each layout, for regret")
args = parser.parse_args()

HANDS, MEMORY = 64, 32


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.cards = golf_agents.CardActorCritic(width=16, layers=1)
        self.memory = nn.GRUCell(2 * 13, MEMORY)
        self.head = nn.Linear(MEMORY, 13 + 2)  # for playing each rank, for drawing, and the value

    def forward(self, observations, masks, state):
        grid = observations.view(-1, 37, 13)
        state = self.memory(torch.cat([grid[:, 35], grid[:, :35].sum(dim=1)], dim=1), state)
        by_rank, draw, value = self.head(state).split([13, 1, 1], dim=1)
        logits, values = self.cards(observations)
        logits = logits + torch.cat([(grid[:, :35:5] * by_rank[:, None]).sum(dim=2), draw], dim=1)
        return Categorical(logits=logits.masked_fill(~masks, -1e9)), values + value[:, 0], state


torch.manual_seed(0)
torch.set_num_threads(1)
network = Network()
optimizer = torch.optim.Adam(network.parameters(), 5e-3)
envs = golf_env.HideCounts(gym.make_vec("Golf-v0", HANDS))
envs.reset(seed=0)
for _ in range(args.updates):
    observations, infos = envs.reset()
    state, playing, turns = None, torch.ones(HANDS), []
    while playing.any():
        masks = torch.from_numpy(infos["action_mask"]).bool()
        policy, values, state = network(torch.from_numpy(observations), masks, state)
        actions = policy.sample()
        observations, rewards, terminated, _, infos = envs.step(actions.numpy())
        turn = policy.log_prob(actions), values, torch.from_numpy(rewards).float()
        turns.append([playing * each for each in turn])
        playing = playing * ~torch.from_numpy(terminated)
    loss = advantages = next_values = 0
    for log_probs, values, rewards in reversed(turns):
        advantages = rewards + next_values - values.detach() + 0.7 * advantages
        loss -= (advantages * (log_probs + 0.2 * values)).mean()
        next_values = values.detach()
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()


def begin(hands):
    """A new memory for a batch of fresh hands."""
    state = torch.zeros(hands, MEMORY)

    @torch.no_grad()
    def act(observations, masks):
        nonlocal state
        policy, _, state = network(torch.from_numpy(observations), torch.from_numpy(masks), state)
        return policy.mode.numpy()

    return act


policies = {"recurrent": golf_agents.Stateful(begin, hide_counts=True), "greedy": "greedy"}
# These are validation deals. Leave both lists out to play the benchmark's, once, at the end.
print(
    golf_agents.compare(
        policies, deals="10001-11000", layouts="10001-10048", shuffles=args.shuffles
    )
)
