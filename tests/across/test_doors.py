"""Every public function that takes a position takes it in any form, and refuses a false one."""

import functools

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import golf_agents
from golf_env import (
    Board,
    Game,
    GolfEnv,
    HideCounts,
    action_masks,
    as_board,
    model,
    numbered_deal,
    read_board,
    write_board,
)
from golf_env._native.positions import from_observations
from golf_env.observation import why_not_an_observation
from support import DATA, assert_same, boards, golf, trimmed

BOARD = trimmed(10)
DOORS = {
    "as_board": as_board,
    "Game": lambda position: Game(position).board(),
    "reset": lambda position: GolfEnv().reset(options={"board": position})[0].tolist(),
    "write_board": write_board,
    "solve": golf_agents.solve,
    "solve_hidden": golf_agents.solve_hidden,
    "solve_many": lambda position: list(golf_agents.solve_many([position])),
    "solve_hidden_many": lambda position: list(golf_agents.solve_hidden_many([position])),
}
any_door = pytest.mark.parametrize("door", DOORS.values(), ids=DOORS)


@any_door
def test_every_form_of_a_position_gives_the_same(door):
    by_hand = Board([list(c) for c in BOARD.columns], np.int64(BOARD.waste), np.array(BOARD.stock))
    for form in (by_hand, Game(BOARD), write_board(BOARD), write_board(BOARD).encode()):
        assert door(form) == door(BOARD)
    assert as_board(np.int32(7)) == Game(7).board() == numbered_deal(7)


@any_door
@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (BOARD._replace(columns=BOARD.columns[:6]), "7 columns, not 6"),
        (BOARD._replace(columns=(*BOARD.columns, ())), "7 columns, not 8"),
        (BOARD._replace(columns=((0, 1, 2, 3, 4, 5), *[()] * 6)), "column 0 has 6 cards"),
        (BOARD._replace(waste=999), "waste's card must be from 0 to 64"),
        (BOARD._replace(stock=(3,) * 16), "cards of rank 4; a deck has four"),
        (BOARD._replace(stock=tuple(range(17))), "stock has 17 cards"),
        (BOARD._replace(stock=(-1,)), "a card in the stock"),
        (BOARD._replace(stock=(1.5,)), "a card in the stock must be an integer"),
        (BOARD._replace(stock=None), "must be a sequence"),
        (2.5, "a deal number, a Board, a Game or board text"),
    ],
)
def test_a_false_position_is_refused(door, position, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        door(position)


WRAPPED = Game(numbered_deal(10_002, "small"), "wrap")
TAKERS_OF_GAMES = {
    "Game": lambda game, **rules: Game(game, **rules).rules,
    "GolfEnv": lambda game, **rules: GolfEnv(boards=[game], **rules).rules,
    "solve": golf_agents.solve,
    "solve_hidden": golf_agents.solve_hidden,
    "solve_many": lambda game, **rules: [*golf_agents.solve_many([game], **rules)],
    "solve_hidden_many": lambda game, **rules: [*golf_agents.solve_hidden_many([game], **rules)],
    "finite_mdp": lambda game, **rules: len(golf_agents.finite_mdp(game, **rules)),
    "evaluate": lambda game, **rules: golf_agents.evaluate("deepest", game, **rules).strokes,
    "write_dataset": lambda game, **rules: golf_agents.write_dataset(
        "deepest", "d.npz", deals=[game], seed=0, solve=False, **rules
    ),
}


@pytest.mark.parametrize("door", TAKERS_OF_GAMES.values(), ids=TAKERS_OF_GAMES)
def test_a_game_brings_its_rules_unless_the_call_names_others(door):
    board = Board(((1, 0), (11, 12), (5,), *[()] * 4), 13, (4, 7))  # a King meets an Ace
    game = Game(board, "wrap")
    assert door(game) == door(board, rules="wrap") != door(board) == door(game, rules="strict")


def test_a_wrapped_game_has_the_wrapped_optimum():
    assert golf_agents.solve_hidden(WRAPPED).value == pytest.approx(0.86, abs=0.005)


@pytest.mark.parametrize("door", [golf_agents.solve_many, golf_agents.solve_hidden_many])
def test_games_that_disagree_are_refused(door):
    with pytest.raises(ValueError, match="queens and wrap rules"):
        list(door([WRAPPED, Game(BOARD, "queens")]))


VALUERS = {
    "action_values": golf_agents.action_values,
    "q_values": golf_agents.q_values,
    "action_probabilities": functools.partial(golf_agents.action_probabilities, "greedy"),
    "evaluate": lambda rows, **rules: golf_agents.evaluate("greedy", rows[0], **rules),
}
TAKERS_OF_OBSERVATIONS = VALUERS | {
    "action_masks": action_masks,
    "successors": lambda rows: model.successors(rows, 7, 0),
    "afterstates": model.afterstates,
    "from_observation": lambda rows: Game.from_observation(rows[0]),
}


@pytest.mark.parametrize("door", TAKERS_OF_OBSERVATIONS.values(), ids=TAKERS_OF_OBSERVATIONS)
def test_bare_observations_need_their_rules(door):
    with pytest.raises(TypeError, match="an observation does not tell which rules"):
        door([WRAPPED.observation()])


@pytest.mark.parametrize("door", VALUERS.values(), ids=VALUERS)
def test_hidden_counts_are_not_taken_for_an_empty_stock(door):
    observation, _ = HideCounts(gym.make("GolfSmall-v0")).reset(seed=0)
    with pytest.raises(ValueError, match="HideCounts"):
        door([observation], rules="strict")


def test_a_board_that_repeats_a_suit_but_is_sound_by_rank_works():
    clubs = Board(
        tuple(tuple(c % 13 for c in cs) for cs in BOARD.columns),
        BOARD.waste % 13,
        tuple(c % 13 for c in BOARD.stock),
    )
    assert golf_agents.solve(clubs) == golf_agents.solve(BOARD)
    assert golf_agents.solve_hidden(clubs) == golf_agents.solve_hidden(BOARD)
    assert_same(Game(read_board(write_board(clubs))).observation(), Game(BOARD).observation())


@pytest.mark.parametrize(
    "spoil",
    [lambda o: o / 4, lambda o: o * np.nan, lambda o: o - 0.1, lambda o: 2 * o, np.zeros_like],
)
@pytest.mark.parametrize(
    "name", ["deepest", "tips", "ppo", "optimal", DATA / "format-1" / "ppo" / "model.zip"]
)
def test_what_is_no_observation_gets_no_answer(name, spoil):
    game = Game(BOARD)
    observations = np.stack([game.observation(), spoil(game.observation())])
    masks = np.stack([game.action_mask()] * 2)
    policy = golf_agents.load_policy(name)
    doors = (action_masks, "strict"), (golf_agents.action_values, "strict"), (policy, masks)
    for door, second in doors:
        with pytest.raises(ValueError, match=r"row 1: .*observation"):
            door(observations, second)


@given(
    boards(),
    st.lists(st.tuples(st.integers(0, 480), st.integers(-1, 5)), max_size=2),
    st.sampled_from(["int8", "float32"]),
)
def test_the_compiled_check_refuses_exactly_what_the_plain_one_does(board, changes, dtype):
    observation = Game(board).observation().astype(dtype)
    for cell, value in changes:
        observation[cell] = value
    if cause := why_not_an_observation(observation):
        with pytest.raises(ValueError, match=cause[:25]):
            from_observations([observation])
    else:
        assert from_observations([observation])[0, 57] == observation[:455].sum()


def test_without_the_jit_one_line_says_so(monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    (line,) = golf("compare", "deepest", status=2).stderr.splitlines()
    assert "NUMBA_DISABLE_JIT is not supported" in line


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, lambda o: o.reshape(37, 13)])
@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 2)])
def test_an_observation_in_place_of_a_board_is_called_one(make, form):
    with pytest.raises(TypeError, match="this is an observation"):
        make("Golf-v0").reset(options={"board": form(Game(1).observation())})
