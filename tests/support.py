"""Shared by the tests: places, strategies, and a reference that shares no code with the engine."""

import csv
import functools
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

from golf_env import RULES, Board, Game, numbered_deal, write_board

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
GOLF = [sys.executable, "-m", "golf_agents"]

any_rules = st.sampled_from(RULES)


def rows_of(name):
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


def golf(*arguments, stdin="", status=0):
    done = subprocess.run(
        [*GOLF, *map(str, arguments)], input=stdin, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@st.composite
def boards(draw, tallest=5, most_stock=16):
    """Any position. A narrow band of ranks makes long runs and equal ranks common."""
    low, span = draw(st.integers(0, 12)), draw(st.sampled_from([4, 7, 13, 13]))
    deck = [card for card in range(52) if (card - low) % 13 < span]
    deck = draw(st.permutations(deck))

    def take(most):
        return tuple(deck.pop() for _ in range(min(most - draw(st.integers(0, most)), len(deck))))

    waste, stock = deck.pop(), take(min(most_stock, len(deck) // 2))
    return Board(tuple(take(tallest) for _ in range(7)), waste, stock)


def random_legal(rng, masks):
    return (rng.random(np.shape(masks)) * masks).argmax(axis=-1)


def goes_on(card, waste, rules):
    card, waste = card % 13, waste % 13
    if rules == "wrap":
        return (card - waste) % 13 in (1, 12)
    return abs(card - waste) == 1 and (waste != 12 or rules == "queens")


def plays(columns, waste, rules):
    """By column that can be played: the columns and the waste afterwards."""
    return {
        i: ((*columns[:i], column[:-1], *columns[i + 1 :]), column[-1])
        for i, column in enumerate(columns)
        if column and goes_on(column[-1], waste, rules)
    }


def plain_action_values(board, rules, final_cost, hidden):
    """Memoised expectimax, or plain search if the stock is not hidden."""

    def actions(columns, waste, stock):
        values = {i: value(*after, stock) for i, after in plays(columns, waste, rules).items()}
        if stock and any(columns):
            picks = range(len(stock) if hidden else 1)
            total = sum(value(columns, stock[i], stock[:i] + stock[i + 1 :]) for i in picks)
            values[7] = total / len(picks)
        return values

    @functools.cache
    def value(columns, waste, stock):
        left = sum(map(len, columns))
        return min(actions(columns, waste, stock).values(), default=final_cost(left))

    return value(*board), actions(*board)


def assert_same(ours, theirs):
    """Equal all the way down, types and dtypes included."""
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert (ours == theirs).all()
    else:
        assert ours == theirs


def trimmed(deal, height=3, stock=6):
    """A numbered deal, cut down so that it solves in milliseconds."""
    columns, waste, cards = numbered_deal(deal)
    return Board(tuple(column[:height] for column in columns), waste, cards[:stock])


def random_hand(board, rules="strict", seed=0):
    """The record of a hand that mostly plays when it can, on a reshuffled stock."""
    rng, actions = np.random.default_rng(seed), []
    game = Game(board, rules).reshuffled(rng)
    text = write_board(game.board())
    while not game.is_over:
        actions.append(int(random_legal(rng, game.action_mask() * ([1] * 7 + [0.4]))))
        game.step(actions[-1])
    return {"format": 1, "rules": rules, "board": text, "actions": actions}
