"""What the terminal and the browser both say to the player."""

from golf_agents.display.words import describe_action
from golf_agents.play.coach import SolveFailed
from golf_agents.play.round import Round
from golf_env import Game
from golf_env.rules import EXCEPTIONAL_STREAK, STRONG_STREAK, ends_in_words
from golf_env.starts import describe_start

GOAL = "Clear the columns: each card left at the end is a stroke, and fewer is better."
NOTHING_TO_UNDO = "Nothing to undo."


def rule(rules: str) -> str:
    return "Play a card one rank above or below the waste, or draw. " + ends_in_words(rules)


def goal_in_a_line(rules: str) -> str:
    goal = "Clear the columns: play a card one rank above or below the one by the stock, or draw."
    return f"{goal} {ends_in_words(rules)}"


def title(golf: Round) -> str:
    hole = f"Hole {len(golf.holes)} of {len(golf.starts)}: " * (len(golf.starts) > 1)
    return f"{hole}{describe_start(golf.hole.start)}, {golf.rules} rules"


def refusal(game: Game, action: int) -> str:
    return f"You cannot {describe_action(action)}: {game.why_illegal(action)}."


def praise(game: Game) -> str:
    if game.streak < STRONG_STREAK:
        return ""
    word = "exceptional" if game.streak >= EXCEPTIONAL_STREAK else "strong"
    return f"A streak of {game.streak}: {word}!"


def no_solve(failure: SolveFailed) -> str:
    return f"The solver cannot help: {failure}."
