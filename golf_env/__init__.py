"""Golf solitaire as a Gymnasium environment. Importing this package registers its ids."""

import functools
import sys

import gymnasium
import lazy_loader

from golf_env._native.masks import action_masks
from golf_env.board_text import load_board, read_board
from golf_env.boards import as_board, write_board
from golf_env.cards import Board
from golf_env.course import FullScorecard, GolfCourseEnv
from golf_env.deals import numbered_deal
from golf_env.env import GolfEnv
from golf_env.game import Game
from golf_env.language.answers import read_move
from golf_env.language.prompts import prompt_for
from golf_env.record_hands import RecordHands
from golf_env.records import Transition, replay
from golf_env.rules import DRAW, RULES
from golf_env.sizes import Size
from golf_env.text_interface import TextInterface
from golf_env.wrappers import ActionMaskObservation, GridObservation, HideCounts

# These load Numba and JAX, so they are imported on first use.
__getattr__, _, _ = lazy_loader.attach(__name__, submodules=["jax", "model"])

# Pickled wrappers and stored specs name this module by its earlier path.
sys.modules["golf_env.recording"] = sys.modules[RecordHands.__module__]

__version__ = "0.3.0"
__all__ = [
    "DRAW",
    "RULES",
    "ActionMaskObservation",
    "Board",
    "FullScorecard",
    "Game",
    "GolfCourseEnv",
    "GolfEnv",
    "GridObservation",
    "HideCounts",
    "RecordHands",
    "Size",
    "TextInterface",
    "Transition",
    "action_masks",
    "as_board",
    "load_board",
    "numbered_deal",
    "prompt_for",
    "read_board",
    "read_move",
    "replay",
    "write_board",
]


def _register() -> None:
    # Gymnasium's passive checker crashes after a refused first reset, and its order check
    # counts a refused reset as done. The environment checks both itself.
    register = functools.partial(gymnasium.register, disable_env_checker=True, order_enforce=False)
    for name, keywords in {
        "Golf": {"rules": "strict"},
        "GolfQueens": {"rules": "queens"},
        "GolfWrap": {"rules": "wrap"},
        "GolfMedium": {"rules": "strict", "size": "medium"},
        "GolfSmall": {"rules": "strict", "size": "small"},
    }.items():
        register(
            f"{name}-v0",
            entry_point="golf_env.env:GolfEnv",
            vector_entry_point="golf_env.vector:GolfVectorEnv",
            kwargs=keywords,
        )
    register("GolfCourse-v0", entry_point="golf_env.course:GolfCourseEnv")


_register()
