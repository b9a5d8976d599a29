"""Whether exact values teach the strict afterstate network more than its own play has."""

from typing import NamedTuple

import numpy as np
import torch

from golf_agents import grade
from golf_agents.learners.config import load_config
from golf_agents.learners.folder import TrainingFolder
from golf_agents.learners.hands import training_batch
from golf_agents.networks.afterstate_value import build_network, cost, is_open, predict
from golf_agents.networks.card_network import CardNetwork
from golf_agents.networks.optimizer import Muon
from golf_agents.networks.weights import load_tensors
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.afterstate import AfterstateAgent
from golf_agents.policies.protocol import Costs
from golf_agents.pretrained import shipped_folder
from golf_agents.solvers.hidden.afterstates import solve_afterstates
from golf_env._native.positions import Bytes, after_moving, unseen
from golf_env._native.runs import Runs
from golf_env.rules import DRAW, adjacency
from measure.common import WORKERS, markdown

_LAYOUTS, _HANDS_A_LAYOUT = 2000, 4
# Each draw about halves a solve's time, so most layouts are solved from a few draws into a hand.
_DRAWS_BEFORE_THE_SOLVE = (0, 2, 2, 3, 3, 3, 4, 4, 4, 4)
_RIVALS = 4  # a turn's best afterstates, by the network
_TURNS_A_STEP, _LEARNING_RATE = 64, 0.0003
# The weight of an error that a turn's afterstates share, which changes no choice.
_SHARED_ERROR_WEIGHTS = {"exact values": 1.0, "chiefly their differences": 0.1}


class Lesson(NamedTuple):
    afterstates: Bytes  # one turn's rivals
    costs: Costs  # exact


def teacher() -> str:
    shipped = _shipped_network()
    lessons = [each for layout in range(_LAYOUTS) for each in _lessons(shipped, layout)]
    print(f"{sum(len(each.costs) for each in lessons):,} exact values", flush=True)
    taught = {name: _taught(lessons, weight) for name, weight in _SHARED_ERROR_WEIGHTS.items()}
    rows = []
    for name, network in {"nothing more": shipped, **taught}.items():
        loss, optimal = grade(AfterstateAgent(network, FEWEST_STROKES, "strict"))
        rows.append([name, f"{loss:.4f}", f"{optimal:.1%}"])
    return markdown(["`afterstate`, taught", "loss", "optimal"], rows)


def _shipped_network() -> CardNetwork:
    folder = TrainingFolder(shipped_folder("afterstate", "strict"))
    config = folder.config()
    network = build_network("strict", config.width, config.layers, FEWEST_STROKES)
    network.load_state_dict(load_tensors(folder.weights_file)[0])
    return network


def _lessons(network: CardNetwork, layout: int) -> list[Lesson]:
    """From the network's own hands on one shuffled layout."""
    rng, batch = np.random.default_rng(layout), training_batch(load_config("afterstate"), 1)
    batch.streams[:] = rng.bit_generator.random_raw(1)
    batch.deal(batch.everyone)
    root = batch.positions
    for _ in range(_DRAWS_BEFORE_THE_SOLVE[layout % len(_DRAWS_BEFORE_THE_SOLVE)]):
        root = _after_a_draw(_rivals(network, root), rng)
    turns, positions = [], root.repeat(_HANDS_A_LAYOUT, axis=0)
    while len(positions):
        rivals = _rivals(network, positions)
        turns += [each for each in rivals if len(each) > 1 and is_open(each).all()]
        positions = _after_a_draw(rivals, rng)
    if not turns:
        return []
    costs, _ = solve_afterstates(
        root[0], "strict", FEWEST_STROKES, afterstates=np.concatenate(turns), threads=WORKERS
    )
    return [Lesson(each, costs(each)) for each in {each.tobytes(): each for each in turns}.values()]


def _rivals(network: CardNetwork, positions: Bytes) -> list[Bytes]:
    """Each position's best afterstates, the best first."""
    runs = Runs.of(positions, adjacency("strict"))
    costs = cost(predict(network, runs.afterstates), FEWEST_STROKES)
    order = np.split(np.lexsort((costs, runs.owners)), runs.bounds[1:-1])
    return [runs.afterstates[each[:_RIVALS]] for each in order]


def _after_a_draw(rivals: list[Bytes], rng: np.random.Generator) -> Bytes:
    """Of the hands that go on."""
    best = np.array([each[0] for each in rivals])
    best = best[is_open(best)]
    ranks = [rng.choice(len(counts), p=counts / counts.sum()) for counts in unseen(best)]
    return after_moving(best, DRAW, np.array(ranks, np.int64))


def _taught(lessons: list[Lesson], shared_error_weight: float) -> CardNetwork:
    network = _shipped_network()
    optimizer = Muon(network.parameters(), _LEARNING_RATE)
    order = np.random.default_rng(0).permutation(len(lessons))
    steps = np.array_split(order, len(lessons) // _TURNS_A_STEP)
    for step, some in enumerate(steps):
        afterstates, costs = zip(*(lessons[index] for index in some), strict=True)
        reading = network(np.concatenate(afterstates))
        strokes = (reading.cards[..., 0].sigmoid() * reading.present).sum(dim=1)
        errors = strokes - torch.from_numpy(np.concatenate(costs)).float()
        by_turn = errors.split([len(each) for each in costs])
        shared = torch.cat([each.mean().expand(len(each)) for each in by_turn])
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / len(steps))
        optimizer.zero_grad()
        ((errors - shared).square() + shared_error_weight * shared.square()).mean().backward()
        optimizer.step()
    return network
