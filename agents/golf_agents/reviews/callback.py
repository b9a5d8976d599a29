"""`RegretCallback`: an SB3 model's regret as it trains. This module needs torch."""

from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from golf_agents.benchmark.entrants import game_of
from golf_agents.benchmark.starts import StartList
from golf_agents.evaluation.critic import reward_of
from golf_agents.objectives import paid_by
from golf_agents.reviews.regret import regret
from golf_env.checks import integer


class RegretCallback(BaseCallback):
    """Logs `eval/regret` for the model's own game and reward. It changes nothing in the training.

    Args:
        every: the steps between measurements, of all the environments together.
        deals: whose layouts measure it, as `regret` takes them.
        verbose: 0 prints nothing.

    Attributes:
        curve: `(steps, regret)` for each measurement.
    """

    def __init__(
        self, every: int = 32_768, deals: StartList = "validation", verbose: int = 1
    ) -> None:
        super().__init__(verbose)
        self.every, self.deals = integer("every", every, 1), deals
        self.curve: list[tuple[int, float]] = []

    def _on_training_start(self) -> None:
        model: Any = self.model
        game_of(model, positions=self.deals, assume=False)  # an unknown one fails at once
        self._steps, self._is_due = self.num_timesteps, False

    def _on_step(self) -> bool:
        # SB3 learns from a step after it has called back, so a measurement waits for the next.
        self._measure_if_due()
        self._is_due = self.num_timesteps // self.every > self._steps // self.every
        self._steps = self.num_timesteps
        return True

    def _on_training_end(self) -> None:
        self._measure_if_due()

    def _measure_if_due(self) -> None:
        if not self._is_due:
            return
        found = regret(self.model, deals=self.deals, objective=paid_by(reward_of(self.model))).mean
        self.curve.append((self._steps, found))
        self.logger.record("eval/regret", found)
        self.logger.dump(self._steps)
        if self.verbose:
            print(f"{self._steps:>9,} steps: regret {found:.3f}", flush=True)
