import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from golf_env import Game, action_masks
from golf_env._native import positions
from golf_env._native.positions import WASTE
from golf_env._native.runs import Runs
from golf_env.rules import adjacency
from support import any_rules, boards, plays


@given(boards(), any_rules, st.integers(0, 99))
def test_a_hand_follows_the_plain_reference(board, rules, seed):
    game, (columns, waste, stock) = Game(board, rules), board
    rng, streak, longest = random.Random(seed), 0, 0
    while True:
        options = plays(columns, waste, rules)
        legal = [*options, *[7] * bool(stock and any(columns))]
        assert game.legal_actions() == legal
        assert game.board() == (columns, waste, stock)
        assert (game.streak, game.longest_streak) == (streak, longest)
        assert game.strokes == sum(map(len, columns))
        mask = [action in legal or not legal for action in range(8)]
        assert game.action_mask().tolist() == mask
        assert action_masks(game.observation(), rules).tolist() == mask
        if not legal:
            break
        game.step(action := rng.choice(legal))
        if action == 7:
            waste, stock, streak = stock[0], stock[1:], 0
        else:
            (columns, waste), streak = options[action], streak + 1
        longest = max(longest, streak)
    assert game.is_over


@given(boards())
def test_the_observation_is_as_specified(board):
    grid = np.zeros((37, 13), np.float32)
    for index, column in enumerate(board.columns):
        for depth, card in enumerate(reversed(column)):
            grid[5 * index + depth, card % 13] = 1
    grid[35, board.waste % 13] = 1
    for card in board.stock:
        grid[36, card % 13] += 1
    assert (Game(board).observation() == grid.ravel()).all()
    assert (Game.from_observation(grid.ravel(), "strict").observation() == grid.ravel()).all()
    assert (positions.from_observations([grid.ravel()]) == positions.from_boards([board])[0]).all()


@given(boards(), any_rules)
def test_the_kernel_lists_each_end_once_with_its_preferred_first_action(board, rules):
    def key(columns, waste):
        return (*map(len, columns), waste % 13)

    expected = {key(board.columns, board.waste): 7}

    def visit(columns, waste, first):
        if key(columns, waste) not in expected:
            expected[key(columns, waste)] = first
            for after in plays(columns, waste, rules).values():
                visit(*after, first)

    firsts = plays(board.columns, board.waste, rules)
    for column in sorted(firsts, key=lambda column: -len(board.columns[column])):
        visit(*firsts[column], column)
    runs = Runs.of(positions.from_boards([board, board])[0], adjacency(rules))
    assert runs.bounds.tolist() == [0, len(expected), 2 * len(expected)]
    keys = np.column_stack(
        [positions.heights(runs.afterstates), runs.afterstates[:, WASTE]]
    ).tolist()
    assert dict(zip(map(tuple, keys), runs.first_actions.tolist(), strict=True)) == expected


def test_a_copy_is_independent():
    game = Game.from_deal(2)
    twin = game.copy()
    twin.step(4)
    assert (game.board(), game.legal_actions()) == (Game.from_deal(2).board(), [2, 4, 7])
    assert twin.strokes == 34


def test_a_reshuffle_owes_nothing_to_the_true_order():
    board = Game.from_deal(1).board()
    one, other = (
        Game(b).reshuffled(3).board() for b in (board, board._replace(stock=board.stock[::-1]))
    )
    assert one == other
    assert one.stock != board.stock
    assert sorted(one.stock) == sorted(board.stock)
    assert len({Game(board).reshuffled(seed).board().stock[0] for seed in range(200)}) == 16


def test_an_illegal_step_explains_itself():
    with pytest.raises(ValueError, match="a 4 does not go on a 10"):
        Game.from_deal(1).step(0)


@pytest.mark.parametrize("bad", [np.zeros(480), np.zeros(481), np.ones(481), np.full(481, 0.5)])
def test_what_is_no_observation_is_refused(bad):
    with pytest.raises(ValueError, match="observation"):
        Game.from_observation(bad, "strict")


def test_masks_for_a_buffer_of_any_shape():
    game = Game.from_deal(2)
    masks = action_masks(np.tile(game.observation().astype(np.int8), (3, 2, 1)), "strict")
    assert masks.shape == (3, 2, 8)
    assert (masks == game.action_mask()).all()
