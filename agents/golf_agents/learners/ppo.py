"""The model-free learner: PPO with masks, and a critic that values each card apart.

It runs on the batch's own positions, where SB3's loop would take most of the time. The loss is
MaskablePPO's, so the model that it exports trains on in the same way.
"""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from golf_agents._support.files import write_atomically
from golf_agents.learners.config import PPOConfig
from golf_agents.learners.hands import training_batch
from golf_agents.learners.learner import Learner, Round, device_of, precision_of, round_seed
from golf_agents.networks.actor import build_network, logits_and_chances
from golf_agents.networks.optimizer import Muon
from golf_env._native.positions import STROKES, Bytes, Flags, Ints, heights
from golf_env.cards import DEPTH, TABLEAU
from golf_env.rules import DRAW

Floats = NDArray[np.float32]

_ILLEGAL_LOGIT, _MAX_GRADIENT_NORM = -1e8, 0.5


class Steps(NamedTuple):
    """A row for each step that the network chose."""

    positions: Bytes
    masks: Flags
    actions: Ints
    log_probabilities: Floats
    values: Floats  # (n, 35): the chance that each card will be played, as predicted
    returns: Floats  # the same, as λ-returns


class PPOLearner(Learner):
    def __init__(self, config: PPOConfig) -> None:
        self.config = config
        self._steps_per_round = config.envs * config.rollout_steps
        self.rounds = -(-config.steps // self._steps_per_round)
        torch.manual_seed(config.seed)
        self._device = device_of(config)
        self.network = build_network(config.rules, config.width, config.layers).to(self._device)
        self.network.precision = precision_of(config, self._device)
        self.optimizer = Muon(self.network.parameters(), config.learning_rate, config.weight_decay)
        self._batch = batch = training_batch(config, config.envs)
        batch.streams[:] = round_seed(config.seed, 0).spawn(1)[0].generate_state(batch.size, "u8")
        batch.deal(batch.everyone)

    def play_and_learn(self, index: int, learning_rate: float) -> Round:
        rng = np.random.default_rng(round_seed(self.config.seed, index))
        steps, strokes = self._play(rng)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        batches = min(self._steps_per_round // self.config.batch_size, len(steps.actions) // 2)
        for _ in range(self.config.epochs if batches else 0):
            for some in np.array_split(rng.permutation(len(steps.actions)), batches):
                self.optimizer.zero_grad()
                self._loss(Steps._make(column[some] for column in steps)).backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
                self.optimizer.step()
        return Round(self._steps_per_round, strokes, len(strokes))

    @torch.inference_mode()
    def _play(self, rng: np.random.Generator) -> tuple[Steps, Ints]:
        """The steps, and the strokes of each hand that ended."""
        batch, network, rollout, strokes = self._batch, self.network.frozen(), [], []
        fewest = 2 if self.config.skip_forced else 1  # legal actions, for the network to be asked
        for _ in range(self.config.rollout_steps):
            masks = batch.masks()
            actions, asked = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) >= fewest)
            positions, masks = batch.positions[asked], masks[asked]
            logits, values = logits_and_chances(network, positions)
            log_policy = self._log_policy(logits, masks).cpu().numpy()
            actions[asked] = (log_policy + rng.gumbel(size=masks.shape)).argmax(axis=1)
            chosen = actions[asked], log_policy[np.arange(len(asked)), actions[asked]]
            (playing,) = np.nonzero(actions != DRAW)
            columns = actions[playing]
            slots = DEPTH * columns + heights(batch.positions)[playing, columns] - 1
            *_, ended = batch.step(actions, batch.nobody)
            seen = positions, masks, *chosen
            rollout.append((seen, values.cpu().numpy(), asked, (playing, slots), ended))
            strokes.append(batch.positions[ended, STROKES])
            batch.deal(ended)

        future, rows = logits_and_chances(network, batch.positions)[1].cpu().numpy(), []
        for seen, expected, asked, played, ended in reversed(rollout):
            future[ended], future[played] = 0, 1
            rows.append((*seen, expected, future[asked]))
            future[asked] += (1 - self.config.gae_lambda) * (expected - future[asked])
        steps = Steps(*map(np.concatenate, zip(*reversed(rows), strict=True)))
        return steps, np.concatenate(strokes).astype(np.int64)

    def _log_policy(self, logits: torch.Tensor, masks: Flags) -> torch.Tensor:
        legal = torch.from_numpy(masks).to(self._device)
        return logits.where(legal, _ILLEGAL_LOGIT).log_softmax(dim=1)

    def _loss(self, steps: Steps) -> torch.Tensor:
        config = self.config
        actions, before, expected, returns = (
            torch.from_numpy(column).to(self._device) for column in steps[2:]
        )
        advantages = (returns - expected).sum(dim=1)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        logits, values = logits_and_chances(self.network, steps.positions)
        log_policy = self._log_policy(logits, steps.masks)
        ratios = (log_policy.gather(1, actions[:, None])[:, 0] - before).exp()
        clipped = ratios.clamp(1 - config.clip_range, 1 + config.clip_range)
        gains = torch.minimum(advantages * ratios, advantages * clipped)
        entropies = -(log_policy.exp() * log_policy).sum(dim=1)
        errors = (values - returns).square().sum(dim=1)
        loss: torch.Tensor = config.value_weight * errors - config.entropy_weight * entropies
        return (loss - gains).mean()

    def hands_in_play(self) -> dict[str, NDArray[Any]]:
        batch = self._batch
        return {
            "positions": batch.positions,
            "stocks": batch.stocks,
            "tallies": batch.tallies,
            "streams": batch.streams.view(np.int64),
        }

    def export(self, folder: Path) -> None:
        self.as_sb3().save(archive := io.BytesIO())
        write_atomically(folder / "model.zip", archive.getvalue())

    def as_sb3(self) -> Any:
        """A MaskablePPO with these weights and settings, in its game at the default dtype."""
        from sb3_contrib import MaskablePPO  # SB3 takes seconds to import

        from golf_agents.learners.ppo_buffer import CardRolloutBuffer
        from golf_agents.learners.ppo_policy import CardPolicy
        from golf_agents.sb3.vec_env import GolfVecEnv

        config = self.config
        model: Any = MaskablePPO(
            CardPolicy,
            GolfVecEnv(config.envs, rules=config.rules, size=config.largest_size),
            learning_rate=config.learning_rate,
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.epochs,
            gamma=1.0,  # a card is worth a stroke whenever it is played
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            ent_coef=config.entropy_weight,
            vf_coef=config.value_weight * TABLEAU,  # SB3 takes the mean over the cards
            max_grad_norm=_MAX_GRADIENT_NORM,
            device=self._device,
            rollout_buffer_class=CardRolloutBuffer,
            policy_kwargs={
                **config.model_dump(include={"rules", "width", "layers"}),
                "optimizer_class": Muon,
                "optimizer_kwargs": {"weight_decay": config.weight_decay},
            },
        )
        model.policy.network.load_state_dict(self.network.state_dict())
        model.policy.optimizer.load_state_dict(self.optimizer.state_dict())
        model.num_timesteps = self.rounds * self._steps_per_round
        return model
