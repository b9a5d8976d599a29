"""Baselines, trained agents, exact solvers and the benchmark for golf-env.

Names load on first use, so that importing this package costs neither Numba nor torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from golf_agents.extras import require

if TYPE_CHECKING:
    from golf_agents.benchmark.comparison import compare
    from golf_agents.benchmark.hands import PolicyError
    from golf_agents.benchmark.results import Comparison, PolicyResult
    from golf_agents.benchmark.starts import regret_boards
    from golf_agents.benchmark.statistics import Estimate
    from golf_agents.benchmark.sweep import sweep
    from golf_agents.learners import train
    from golf_agents.registry import BASELINES, RulesWarning, load_policy
    from golf_agents.report import save_csv, save_html, save_json
    from golf_agents.sb3 import GolfVecEnv
    from golf_agents.solvers.batch import solve_hidden_many, solve_many
    from golf_agents.solvers.hidden import Optimum, solve_hidden
    from golf_agents.solvers.known import Solution, solve

__all__ = [
    "BASELINES",
    "Comparison",
    "Estimate",
    "Optimum",
    "PolicyError",
    "PolicyResult",
    "RulesWarning",
    "Solution",
    "compare",
    "load_policy",
    "regret_boards",
    "save_csv",
    "save_html",
    "save_json",
    "sb3_vec_env",
    "solve",
    "solve_hidden",
    "solve_hidden_many",
    "solve_many",
    "sweep",
    "train",
]

_HOMES = {
    "benchmark.comparison": ("compare",),
    "benchmark.hands": ("PolicyError",),
    "benchmark.results": ("Comparison", "PolicyResult"),
    "benchmark.starts": ("regret_boards",),
    "benchmark.statistics": ("Estimate",),
    "benchmark.sweep": ("sweep",),
    "learners": ("train",),
    "registry": ("BASELINES", "RulesWarning", "load_policy"),
    "report": ("save_csv", "save_html", "save_json"),
    "solvers.batch": ("solve_hidden_many", "solve_many"),
    "solvers.hidden": ("Optimum", "solve_hidden"),
    "solvers.known": ("Solution", "solve"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def sb3_vec_env(n: int, **keywords: Any) -> "GolfVecEnv":
    """`n` native environments as an SB3 `VecEnv`. It takes the single environment's keywords."""
    require("train", "sb3_vec_env")
    from golf_agents.sb3 import GolfVecEnv

    return GolfVecEnv(n, **keywords)
