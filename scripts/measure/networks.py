"""An MLP beside the card network, under two learners that know nothing about Golf."""

import copy
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from torch import Tensor, nn

from golf_agents import CardActorCritic, CardExtractor, compare, sb3_vec_env
from golf_agents.benchmark import statistics
from golf_agents.policies.protocol import Policy, best_legal
from golf_agents.policies.sb3_agents import as_policy
from golf_env import action_masks
from measure.common import WORKERS, markdown

SECONDS, SEEDS, ENVS = 60, 3, 256

Training = Iterator[tuple[int, Policy]]  # after each update: the steps so far, and the policy


def networks() -> str:
    """Equal time is equal processor time of one core, so a busy machine favours neither."""
    cells = list(itertools.product(LEARNERS, ("MLP", "card network")))
    tasks = [(*cell, seed) for cell in cells for seed in range(SEEDS)]
    with ProcessPoolExecutor(WORKERS, get_context("spawn")) as pool:
        results, rows = pool.map(_train_and_play, tasks), []
        for learner, network in cells:
            steps, strokes = zip(*itertools.islice(results, SEEDS), strict=True)
            by_seed = ", ".join(f"{each.mean():.2f}" for each in strokes)
            figures = f"{np.mean(steps):,.0f}", statistics.mean(strokes).text(), by_seed
            rows.append([f"{learner}, {network}", *figures])
    return markdown([f"after {SECONDS} s", "steps", "strokes", "by seed"], rows)


def _train_and_play(task: tuple[str, str, int]) -> tuple[int, np.ndarray]:
    learner, network, seed = task
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    training = LEARNERS[learner](network != "MLP", seed * ENVS)
    steps, policy = next(training)  # it compiles the kernels
    deadline = time.process_time() + SECONDS
    while time.process_time() < deadline:
        steps, policy = next(training)
    return steps, compare(policy).best().strokes


def _maskable_ppo(with_cards: bool, seed: int) -> Training:
    keywords = {"features_extractor_class": CardExtractor, "net_arch": {"pi": [], "vf": [64]}}
    model = MaskablePPO(
        "MlpPolicy", sb3_vec_env(ENVS), 2e-3, n_steps=32, batch_size=256, n_epochs=1, gamma=1.0,
        gae_lambda=0.7, ent_coef=0.01, vf_coef=0.1, seed=seed, device="cpu",
        policy_kwargs=keywords if with_cards else {"net_arch": [128, 128]},
    )  # fmt: skip
    while True:
        model.learn(32 * ENVS, reset_num_timesteps=False)
        yield model.num_timesteps, as_policy(model)


class _Dueling(nn.Module):
    def __init__(self, with_cards: bool) -> None:
        super().__init__()
        layers = nn.Linear(481, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 9)
        self.body = CardActorCritic() if with_cards else nn.Sequential(*layers)

    def forward(self, observations: np.ndarray, masks: np.ndarray) -> Tensor:
        outputs, legal = self.body(torch.from_numpy(observations).float()), torch.from_numpy(masks)
        gains, values = outputs if isinstance(outputs, tuple) else (outputs[:, :8], outputs[:, 8])
        q = gains + (values - (gains * legal).sum(dim=1) / legal.sum(dim=1))[:, None]
        return q.masked_fill(~legal, -1e9)


def _masked_dqn(with_cards: bool, seed: int) -> Training:
    """Dueling, with a target network that follows slowly, and one update for each 256 steps."""
    envs = gym.make_vec("Golf-v0", ENVS, dtype="int8", autoreset_mode="SameStep")
    network, rng, kept = _Dueling(with_cards), np.random.default_rng(seed), 200
    target, optimizer = copy.deepcopy(network), torch.optim.Adam(network.parameters(), 2e-3)
    seen = np.zeros((kept, ENVS, 481), np.int8)
    actions, rewards, ended = np.zeros((3, kept, ENVS), np.int64)

    @torch.no_grad()
    def policy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return network(observations, masks).argmax(dim=1).numpy()

    seen[0], _ = envs.reset(seed=seed)
    for step in itertools.count():
        now, masks = step % kept, action_masks(seen[step % kept], "strict")
        explores, anything = rng.random(ENVS) < 0.05, best_legal(rng.random(masks.shape), masks)
        actions[now] = np.where(explores, anything, policy(seen[now], masks))
        seen[(now + 1) % kept], rewards[now], ended[now], _, _ = envs.step(actions[now])

        times, hands = step - rng.integers(min(step + 1, kept - 1), size=ENVS), np.arange(ENVS)
        rows, after = (times % kept, hands), seen[(times + 1) % kept, hands]
        with torch.no_grad():
            later = target(after, action_masks(after, "strict")).amax(dim=1).numpy()
        wanted = torch.from_numpy(rewards[rows] + (1 - ended[rows]) * later).float()
        q = network(seen[rows], action_masks(seen[rows], "strict"))[hands, actions[rows]]
        optimizer.zero_grad()
        nn.functional.smooth_l1_loss(q, wanted).backward()
        optimizer.step()
        for slow, quick in zip(target.parameters(), network.parameters(), strict=True):
            slow.data.lerp_(quick.data, 0.1)
        yield (step + 1) * ENVS, policy


LEARNERS: dict[str, Callable[[bool, int], Training]] = {
    "MaskablePPO": _maskable_ppo,
    "masked DQN": _masked_dqn,
}
