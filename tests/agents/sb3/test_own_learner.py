"""What a user's own learner or search builds on."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN

from golf_agents import (
    CardActorCritic,
    CardExtractor,
    PolicyError,
    RulesWarning,
    Stateful,
    compare,
    grade,
    labelled_positions,
    load_policy,
    review_policies,
    sb3_vec_env,
)
from golf_env import Game, action_masks


@pytest.fixture(scope="module")
def labelled():
    return [each[::300] for each in labelled_positions()]


def test_the_actor_critic_learns_with_adam_and_treats_all_columns_alike(labelled):
    observations = torch.from_numpy(labelled[0])
    torch.manual_seed(0)
    network, playable = CardActorCritic(), torch.from_numpy(labelled[1]).float()
    optimizer, losses = torch.optim.Adam(network.parameters(), 0.01), []
    for _ in range(40):
        logits, values = network(observations)
        losses.append(((logits - playable) ** 2).mean() + ((values + 1) ** 2).mean() / 100)
        optimizer.zero_grad()
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] / 10

    grids, order = observations.view(-1, 37, 13), [3, 1, 6, 0, 2, 5, 4]
    moved = grids.clone()
    moved[:, :35] = grids[:, :35].reshape(-1, 7, 5, 13)[:, order].flatten(1, 2)
    (logits, values), (others, same) = network(observations), network(moved.flatten(1).char())
    assert torch.allclose(others, logits[:, [*order, 7]], atol=1e-4)
    assert torch.allclose(same, values, atol=1e-3)
    assert [each.shape for each in network(observations[:0])] == [(0, 8), (0,)]
    with pytest.raises(ValueError, match="normalised"):
        network(observations / 4)


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_a_model_with_the_extractor_trains_saves_and_is_compared(algorithm):
    keywords = {
        "features_extractor_class": CardExtractor,
        "features_extractor_kwargs": {"width": 8},
    }
    settings = {"buffer_size": 999} if algorithm is DQN else {"n_steps": 32, "n_epochs": 1}
    model = algorithm("MlpPolicy", sb3_vec_env(4), policy_kwargs=keywords, seed=0, **settings)
    updates = [v for k, v in model.policy.state_dict().items() if k.endswith("card_update.weight")]
    assert not any(each.any() for each in updates)  # SB3's own initialisation left them alone
    model.learn(256).save("model.zip")
    assert updates[0].any()
    assert len(compare("model.zip+masked", deals="1-5").best().strokes) == 5
    with pytest.warns(RulesWarning):
        load_policy("model.zip", "wrap")


def test_the_extractor_takes_its_rules_from_the_environment():
    space = sb3_vec_env(1, rules="wrap").observation_space
    assert CardExtractor(space).cards.network.rules == "wrap"


@pytest.mark.parametrize("name", ["ppo", "afterstate"])
def test_a_shipped_agents_priors_and_values_agree_with_its_play(name, labelled):
    observations, masks, exact, _ = labelled
    agent = load_policy(name)
    priors, values = agent.priors_and_values(observations)
    assert priors.sum(axis=1) == pytest.approx(1)
    assert not priors[~masks].any()
    assert priors[np.arange(len(masks)), agent(observations, masks)] == pytest.approx(
        priors.max(1), abs=0.1
    )
    v_star = observations[:, : 35 * 13].sum(axis=1) - np.nanmin(exact, axis=1)
    assert np.abs(values - v_star).mean() < 1.5
    finished = Game.from_text("Talon:\nWaste: 3\n9" + "\n:" * 6).observation()[None]
    assert not any(each.any() for each in agent.priors_and_values(finished))


def counting_cards(hands):
    """It works the counts out from the cards that it has seen, and then plays as `optimal`."""
    unseen, last_actions, optimal = None, None, load_policy("optimal")

    def act(observations, masks):
        nonlocal unseen, last_actions
        grids = observations.reshape(hands, 37, 13)
        assert not grids[:, 36].any()
        if unseen is None:
            unseen = 2 - grids.sum(axis=1)
        else:
            unseen = np.maximum(0, unseen - grids[:, 35] * (last_actions == 7)[:, None])
        grids[:, 36] = unseen
        assert (action_masks(observations, "strict") == masks).all()
        last_actions = optimal(observations, masks)
        return np.where(masks.all(axis=1), -1, last_actions)  # a finished hand's is ignored

    return act


def test_an_agent_that_counts_cards_loses_nothing_when_the_counts_are_hidden():
    agent = {"counter": Stateful(counting_cards, hide_counts=True)}
    assert (
        review_policies(agent, deals="1-4", shuffles=3, size="small")["counter"].optimal_share == 1
    )
    result = compare(
        agent | {"optimal": "optimal"}, deals="1-6", size="small", layouts="1-2", shuffles=4
    )
    assert (result["counter"].strokes == result["optimal"].strokes).all()
    assert result["counter"].regret == result["optimal"].regret


def test_an_agent_that_keeps_state_is_never_given_single_positions():
    with pytest.raises(PolicyError, match="whole hands"):
        grade(Stateful(counting_cards))
    with pytest.raises(PolicyError, match=r"failed on deal 1.*ZeroDivisionError"):
        compare(Stateful(lambda hands: 1 / 0), deals=1)
