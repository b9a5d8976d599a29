import signal

import pytest
import torch
from hypothesis import HealthCheck, settings

from golf_agents.solvers.hidden import afterstates

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
# A job in the background inherits an ignored SIGINT, and would hand that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)
torch.set_num_threads(1)  # tests run side by side, and torch's threads spin while they wait


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


@pytest.fixture
def solves(monkeypatch):
    """The size of each hidden-stock solve that this process makes, in values."""
    sizes, solve = [], afterstates.solve_totals

    def counted(plan, *more):
        sizes.append(plan.size * plan.lattice.size)
        return solve(plan, *more)

    monkeypatch.setattr(afterstates, "solve_totals", counted)
    return sizes
