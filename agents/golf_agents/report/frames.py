"""What the board shows: each position of a hand, with its values and its verdict.

The scripts in `board/` only draw these frames, so the rules stay in Python. No frame tells the
order of the cards that are still in the stock.
"""

from typing import Any

import numpy as np

from golf_agents.display.words import GIVE_UP, describe_action, score_split, unseen_counts
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT, Objective
from golf_agents.reviews.hand import HandReview
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, Values, action_losses, best_values
from golf_env import DRAW, Game
from golf_env._views.render import card_face
from golf_env.cards import Card

Frame = dict[str, Any]

MARKS = {  # the least loss for each
    FEWEST_STROKES: {"blunder": 1.0, "mistake": 0.3, "inaccuracy": OPTIMAL_LOSS},
    HOLING_OUT: {"blunder": 0.15, "mistake": 0.05, "inaccuracy": OPTIMAL_LOSS},
}
_FINEST = 4  # decimal places: those of `OPTIMAL_LOSS`


def columns_of(game: Game) -> list[list[str]]:
    return [[*map(card_face, column)] for column in game.columns]


def position_frame(game: Game) -> Frame:
    return {
        "heights": [*map(len, game.columns)],
        "waste": card_face(game.waste),
        "stock": game.stock_left,
        "unseen": "".join(map(str, unseen_counts(game))),
        "streak": game.streak,
    }


def options_of(values: Values, objective: Objective) -> list[tuple[int, str, str]]:
    """Each legal action, its value, and how far that is from the best, unless it is optimal."""
    losses, legal = action_losses(values, objective), np.flatnonzero(~np.isnan(values)).tolist()
    worse = [action for action in legal if losses[action] >= OPTIMAL_LOSS]
    places = max((_places(losses[action], objective) for action in worse), default=0)
    sign = "+" if objective.sign > 0 else "−"
    return [
        (
            action,
            _text(values[action], objective, places),
            sign + loss_text(losses[action], objective) if action in worse else "",
        )
        for action in legal
    ]


def ending_of(game: Game) -> str:
    return "Holed out!" if game.holed_out else "No moves left." if game.is_over else "Unfinished."


def split_of(hand: HandReview) -> list[tuple[str, str]]:
    return score_split(hand.outcome, hand.par, hand.loss, hand.luck, hand.objective)


def hand_frames(hand: HandReview) -> dict[str, Any]:
    """What `analysis.js` steps through."""
    games, objective = list(hand.record.games()), hand.objective
    games += games[-1:] * hand.record.lapses.unfinished  # giving up is a move that moves no card
    expected = [*best_values(hand.action_values, objective).tolist(), hand.outcome]
    frames = [
        position_frame(game) | {"expected": round(value, 4), "expectedText": objective.text(value)}
        for game, value in zip(games, expected, strict=True)
    ]
    for move, frame in enumerate(frames[:-1]):
        frame |= _decision(hand, move, games[move + 1].waste)
    frames[-1] |= {"title": "The end", "verdict": ending_of(games[-1])}
    lost_twice = objective.is_share and round(hand.loss, 3) > round(hand.par, 3)
    return {
        "columns": columns_of(games[0]),
        "split": split_of(hand),
        "note": "It lost more than par, because lucky draws gave chances back." * lost_twice,
        "frames": frames,
    }


def open_frames(hand: HandReview) -> dict[str, Any]:
    """The same for an unfinished hand that is to go on, and so has not been given up."""
    shown = hand_frames(hand)
    *frames, last, _ = shown["frames"]
    last |= {"played": None, "move": "", "mark": "", "title": "Your move"}
    last["verdict"] = "Choose a card, or draw."
    _, *terms = score_split(0, hand.par, float(hand.losses[:-1].sum()), hand.luck, hand.objective)
    split = [("expected", last["expectedText"]), *terms]
    return shown | {"split": split, "frames": [*frames, last]}


def _decision(hand: HandReview, move: int, turned_up: Card) -> Frame:
    objective, action = hand.objective, int(hand.actions[move])
    options = options_of(hand.action_values[move], objective)
    loss, luck = float(hand.losses[move]), float(hand.luck_by_move[move])
    mark = mark_of(loss, objective)
    verdict = "The best move." if len(options) > 1 else "The only move."
    if mark:
        better = describe_action(int(hand.best_actions[move]))
        verdict = f"{hand.kinds[move].capitalize()}: it loses {loss_text(loss, objective)}. "
        verdict += f"The best was to {better}."
    elif action == GIVE_UP:
        verdict = "The hand was left here, with nothing more to gain."
    if action == DRAW:
        verdict += f" Luck of the draw: {objective.text(luck, signed=True)}."
    face = card_face(turned_up)
    return {
        "played": action,
        "move": {DRAW: f"draw {face}", GIVE_UP: describe_action(GIVE_UP)}.get(action, face),
        "mark": mark,
        "loss": loss_text(loss, objective) if mark else "",
        "verdict": verdict,
        "options": options,
    }


def mark_of(loss: float, objective: Objective) -> str:
    """By the loss as it is shown, so that two losses which read alike are marked alike."""
    if loss < OPTIMAL_LOSS:
        return ""
    shown = round(loss, _places(loss, objective))
    return next(name for name, least in MARKS[objective].items() if shown >= least)


def loss_text(loss: float, objective: Objective) -> str:
    return _text(loss, objective, _places(loss, objective))


def _places(loss: float, objective: Objective) -> int:
    """Enough decimal places for this loss to show, also as the gap between two values."""
    usual = 3 if objective.is_share else 2
    return next((places for places in range(usual, _FINEST) if loss >= 10**-places), _FINEST)


def _text(value: float, objective: Objective, places: int) -> str:
    if not places:
        return objective.text(value)
    return f"{value:.{places - 2}%}" if objective.is_share else f"{value:.{places}f}"
