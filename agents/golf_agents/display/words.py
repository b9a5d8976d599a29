"""Moves and scores in words."""

from golf_env.rules import DRAW


def strokes_text(strokes: int) -> str:
    return f"{strokes} stroke" + "s" * (strokes != 1)


def describe_action(action: int) -> str:
    return "draw" if action == DRAW else f"play column {action}"
