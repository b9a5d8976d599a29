"""Clone `optimal` on the small game, from a data set with exact action values."""

import argparse

import numpy as np
import torch

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--count", type=int, default=1000, help="layouts, at four hands each")
count = parser.parse_args().count

# As: golf dataset optimal --out optimal.npz --count 1000 --shuffles 4 --size small --seed 0
golf_agents.write_dataset("optimal", "optimal.npz", count, shuffles=4, size="small", seed=0)
with np.load("optimal.npz") as data:
    has_choice = data["masks"].sum(axis=1) > 1
    observations, masks, values = (
        torch.from_numpy(data[name][has_choice])
        for name in ("observations", "masks", "action_values")
    )
values = values.nan_to_num(torch.inf)
is_best = values < values.min(dim=1, keepdim=True).values + 1e-4  # ties are all correct

torch.manual_seed(0)
network = golf_agents.CardActorCritic()
optimizer = torch.optim.Adam(network.parameters(), 3e-3)
for _ in range(6):
    for rows in torch.randperm(len(observations)).split(128):
        logits = network(observations[rows])[0].masked_fill(~masks[rows], -1e9)
        loss = -logits.log_softmax(1).masked_fill(~is_best[rows], -1e9).logsumexp(1).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


@torch.no_grad()
def clone(observations, masks):
    logits, _ = network(torch.from_numpy(observations))
    return np.where(masks, logits.numpy(), -np.inf).argmax(axis=1)


policies = {"clone": clone, "longest-chain": "longest-chain"}
print(
    golf_agents.review_policies(policies, deals="10001-10100", shuffles=4, size="small")
    .table()
    .text()
)
