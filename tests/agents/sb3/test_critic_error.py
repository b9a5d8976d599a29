"""`critic_error`, against a walk through every order of the stock."""

import itertools

import numpy as np
import pytest
import torch
from stable_baselines3 import DQN

from golf_agents import critic_error, sb3_model, sb3_vec_env
from golf_env import Game, numbered_deal

SIZE, DEALS = "3,2,1,4", [20_001, 20_002, 20_003]


def leftmost(observations, masks):
    return masks.argmax(axis=1)


def cards_left(observations):
    return observations[:, : 35 * 13].sum(axis=1)


def walked_errors(reward, gamma):
    """Each visit's error. A state's true value is the mean return of all the visits to it."""
    visits = {}
    for deal in DEALS:
        board = numbered_deal(deal, SIZE)
        for stock in itertools.permutations(board.stock):
            game, path, future = Game(board._replace(stock=stock), "wrap"), [], 0
            while not game.is_over:
                seen, before = game.observation(), game.strokes
                game.step(min(game.legal_actions()))
                path.append(
                    (seen, before - game.strokes if reward == "cards" else not game.strokes)
                )
            for seen, paid in reversed(path):
                future = paid + gamma * future
                visits.setdefault(seen.tobytes(), []).append(cards_left(seen[None])[0] - future)
    return np.concatenate([[np.mean(each)] * len(each) for each in visits.values()])


@pytest.mark.parametrize(("reward", "gamma"), [("cards", 1.0), ("cards", 0.7), ("win", 1.0)])
def test_the_error_is_that_of_every_visit(reward, gamma):
    errors = walked_errors(reward, gamma)
    found = critic_error(leftmost, cards_left, "wrap", SIZE, DEALS, reward=reward, gamma=gamma)
    assert (found.rmse, found.bias) == pytest.approx((np.sqrt(np.mean(errors**2)), errors.mean()))


def test_a_model_gives_its_game_its_reward_and_its_discount():
    env = sb3_vec_env(1, rules="wrap", size=SIZE, reward="win")
    model = sb3_model(DQN, env, "mlp", gamma=0.5, buffer_size=9, seed=0)

    def policy(observations, masks):
        return model.predict(observations, deterministic=True)[0]

    def values(observations):
        return model.q_net(torch.from_numpy(observations)).amax(dim=1, keepdim=True)

    named = critic_error(policy, values, "wrap", SIZE, DEALS, reward="win", gamma=0.5)
    assert critic_error(model, values, deals=DEALS) == pytest.approx(named)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="size"):
        critic_error(leftmost, cards_left, rules="wrap")
    with pytest.raises(ValueError, match="one number a row"):
        critic_error(leftmost, lambda rows: rows, "wrap", SIZE)
    with pytest.raises(ValueError, match="not finite"):
        critic_error(leftmost, lambda rows: np.nan * cards_left(rows), "wrap", SIZE)
    with pytest.raises(ValueError, match="gamma"):
        critic_error(leftmost, cards_left, "wrap", SIZE, gamma=2)
