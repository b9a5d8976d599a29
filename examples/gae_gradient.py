"""The bias and variance of GAE's policy gradient, against the exact one, in gae_gradient.png."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import lfilter
from scipy.special import softmax

import golf_agents

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shuffles", type=int, default=8000, help="hands on each layout")
parser.add_argument("--deals", type=int, nargs="+", default=[10_001, 10_003, 10_004])
args = parser.parse_args()
BATCH, LAMBDAS = 100, np.linspace(0, 1, 11)  # the hands in one estimate of the gradient
WEIGHTS = np.array([-2.0, 0.0, 0.0])  # of the features: it seldom draws while it can play


def features(observations):
    """(n, 8, 3): whether it draws, its column's height, and the exposed cards a rank away."""
    columns = observations[:, : 35 * 13].reshape(-1, 7, 5, 13)
    exposed, neighbours = columns[:, :, 0], np.eye(13, k=1) + np.eye(13, k=-1)
    found = np.zeros((len(observations), 8, 3))
    found[:, 7, 0], found[:, :7, 1] = 1, columns.sum(axis=(2, 3))
    found[:, :7, 2] = np.einsum("ncr,nr->nc", exposed, exposed.sum(axis=1) @ neighbours)
    return found


def policy(observations, masks):
    return softmax(np.where(masks, features(observations) @ WEIGHTS, -np.inf), axis=1)


def scores(observations, probabilities):
    """(n, 8, 3): the gradient of each action's log-probability."""
    found = features(observations)
    return found - np.einsum("na,naf->nf", probabilities, found)[:, None]


gradient = np.zeros(3)  # the policy gradient theorem, term by term
for deal in args.deals:
    states = golf_agents.evaluate(policy, deal, size="small")
    chances = golf_agents.action_probabilities(policy, states.observations, "strict")
    q = np.nan_to_num(golf_agents.q_values(states.observations, policy, "strict"))
    terms = states.occupancy[:, None] * chances * q / len(args.deals)
    gradient += np.einsum("na,naf->f", terms, scores(states.observations, chances))
print("the exact gradient is", gradient.round(4))

with tempfile.TemporaryDirectory() as folder:
    path, played = Path(folder, "hands.npz"), {"deals": args.deals, "shuffles": args.shuffles}
    golf_agents.write_dataset(policy, path, size="small", seed=0, solve=False, **played)
    data = golf_agents.load_dataset(path)
rows, firsts = np.arange(len(data.actions)), np.flatnonzero(data.is_first)
turns = rows - firsts[data.hand]


def sums_to_come(values, decay):
    """For each move: its value, and those of the hand's later moves with a growing discount."""
    table = np.zeros((len(firsts), turns.max() + 1))
    table[data.hand, turns] = values
    return lfilter([1], [1, -decay], table[:, ::-1])[:, ::-1][data.hand, turns]


# A critic that is wrong, as learned ones are: linear in the cards of the tableau and of the stock.
counts = data.observations[:, : 35 * 13].sum(axis=1), data.observations[:, -13:].sum(axis=1)
inputs = np.column_stack([*counts, np.ones(len(rows))])
v = inputs @ np.linalg.lstsq(inputs, sums_to_come(data.rewards, 1))[0]
td_errors = data.rewards + np.where(data.terminated, 0, np.roll(v, -1)) - v
taken = scores(data.observations, data.probabilities)[rows, data.actions]

squared_biases, variances = [], []
for decay in LAMBDAS:
    by_hand = np.add.reduceat(taken * sums_to_come(td_errors, decay)[:, None], firsts)
    squared_biases.append(((by_hand.mean(axis=0) - gradient) ** 2).sum() / (gradient @ gradient))
    variances.append(by_hand.var(axis=0).sum() / BATCH / (gradient @ gradient))
    print(f"λ = {decay:.1f}: squared bias {squared_biases[-1]:.4f}, variance {variances[-1]:.4f}")

figure = Figure((6.5, 4), layout="constrained")
axes = figure.subplots(subplot_kw={"xlabel": "λ", "ylabel": "share of the squared exact gradient"})
axes.plot(LAMBDAS, squared_biases, "o-", label="squared bias")
axes.plot(LAMBDAS, variances, "o-", label=f"variance, for a batch of {BATCH} hands")
axes.plot(LAMBDAS, np.add(squared_biases, variances), "k:", label="mean squared error")
axes.legend()
figure.savefig("gae_gradient.png")
