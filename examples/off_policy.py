"""Four off-policy estimators' error against the exact value, drawn in off_policy.png."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--hands", type=int, default=40_000, help="to split into samples of each size")
HANDS = parser.parse_args().hands
TARGET, BEHAVIOUR, CARDS = "longest-chain", "longest-chain+30%random", 18
LAYOUTS = {"deals": "10001-10005", "size": "small"}

truth = CARDS - golf_agents.evaluate_policies(TARGET, **LAYOUTS)[TARGET].mean_strokes
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "hands.npz")
    golf_agents.write_dataset(BEHAVIOUR, path, shuffles=HANDS // 5, seed=0, solve=False, **LAYOUTS)
    data = golf_agents.load_dataset(path)

taken = np.arange(len(data.actions)), data.actions
target = golf_agents.action_probabilities(TARGET, data.observations, data.rules)
# The doubly robust estimator needs a critic. This one is wrong, since it values another policy.
critic = np.nan_to_num(golf_agents.q_values(data.observations, "greedy", data.rules))


def by_hand(values, padding=0.0):
    """From a row for each move to (hands, turns)."""
    turn = taken[0] - np.flatnonzero(data.is_first)[data.hand]
    table = np.full((data.hand[-1] + 1, turn.max() + 1), padding)
    table[data.hand, turn] = values
    return table


weights = by_hand(target[taken] / data.probabilities[taken], 1.0).cumprod(axis=1)
earlier_weights = np.pad(weights[:, :-1], [(0, 0), (1, 0)], constant_values=1)
rewards, q, v = map(by_hand, (data.rewards, critic[taken], (target * critic).sum(axis=1)))
weighted_returns, ones = weights[:, -1] * rewards.sum(axis=1), np.ones(len(rewards))
estimators = {  # each is one sum over hands, divided by another
    "importance sampling": (weighted_returns, ones),
    "per-decision": ((weights * rewards).sum(axis=1), ones),
    "weighted": (weighted_returns, weights[:, -1]),
    "doubly robust": ((weights * (rewards - q) + earlier_weights * v).sum(axis=1), ones),
}

sizes = [size for size in (10, 30, 100, 300, 1000) if size <= len(ones) // 10]
order, errors = np.random.default_rng(0).permutation(len(ones)), {name: [] for name in estimators}
print(f"{TARGET} plays {truth:.4f} cards a hand")
for name, (above, below) in estimators.items():
    for size in sizes:
        samples = order[: len(order) // size * size].reshape(-1, size)
        estimates = above[samples].sum(axis=1) / below[samples].sum(axis=1).clip(1e-9)
        errors[name].append(np.sqrt(np.mean((estimates - truth) ** 2)))
    print(f"{name}: an error of {errors[name][-1]:.3f} cards from {sizes[-1]:,} hands")

figure = Figure((6.5, 4), layout="constrained")
axes = figure.subplots(subplot_kw={"xlabel": "hands", "ylabel": "RMS error, in cards"})
for name, error in errors.items():
    axes.loglog(sizes, error, "o-", label=name)
axes.set_title(f"The value of {TARGET}, from hands of {BEHAVIOUR}", fontsize=10)
axes.legend()
figure.savefig("off_policy.png")
