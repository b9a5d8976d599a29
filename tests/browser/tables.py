"""What the tests of the table's page share."""

from golf_env import DRAW, Game
from golf_env._views.render import card_face
from golf_env.starts import board_of
from serving import moves_of, small

DEAL = 10001
MOVES = moves_of("deepest", small(DEAL))


def pile(action):
    return "#stock button" if action == DRAW else f".column:nth-child({action + 1}) button"


def after(actions, start=None, rules="strict"):
    game = Game(board_of(start or small(DEAL)), rules)
    for action in actions:
        game.step(action)
    return game


def shows(page, game):
    """Waits for the table to show this position, and checks its counts."""
    expected = [str(game.strokes), str(game.streak), f"Stock: {game.stock_left or 'none'}"]

    def shown():
        stock = page.labels("#stock button")[0].partition(" left")[0]
        return [*page.texts("#left"), *page.texts("#streak"), stock]

    # Queued keys can pass through an earlier hand with the same counts.
    ranks = [card_face(card)[:-1] for column in game.columns for card in column]
    page.wait(lambda: shown() == expected and page.texts("#columns .rank") == ranks)
    assert page.texts("#waste .rank")[-1] == card_face(game.waste)[:-1]
