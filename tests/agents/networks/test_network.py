import numpy as np
import pytest
import torch

from golf_agents.learners.afterstate import AfterstateLearner
from golf_agents.learners.config import AfterstateConfig
from golf_agents.networks.afterstate_value import cards_left
from golf_agents.networks.card_network import CardNetwork
from golf_agents.networks.optimizer import Muon
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.afterstate import AfterstateAgent
from golf_agents.pretrained.searches import ONE_DRAW_V0
from golf_env import numbered_deal
from golf_env._native.positions import STROKES, from_boards, mirrored


def random_network(rules, width):
    torch.manual_seed(0)
    network = CardNetwork(rules, width, 2, outputs=1, whole=True, with_waste=True)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.6 / width**0.5)
    return network


def read(rules, *boards):
    return random_network(rules, 16)(from_boards(boards)[0])


def test_no_weight_belongs_to_a_column():
    board = numbered_deal(20_001)
    cards, _, whole = read("strict", board, board._replace(columns=board.columns[::-1]))
    assert cards.std() > 0.01
    assert torch.allclose(cards[0].view(7, 5), cards[1].view(7, 5).flip(0), atol=1e-4)
    assert torch.allclose(whole[0], whole[1], atol=1e-4)


@pytest.mark.parametrize(("rules", "same"), [("wrap", True), ("strict", False)])
def test_turning_the_circle_of_ranks_changes_nothing_under_wrap(rules, same):
    def turned(cards):
        return tuple((card + 4) % 13 for card in cards)

    board = numbered_deal(20_001)
    other = type(board)(
        tuple(map(turned, board.columns)), *turned([board.waste]), turned(board.stock)
    )
    cards = read(rules, board, other).cards
    assert torch.allclose(cards[0], cards[1], atol=1e-4) == same


def test_muon_steps_like_torchs_on_matrices_and_like_adam_elsewhere():
    torch.manual_seed(0)
    ours = [torch.zeros(16, 48, requires_grad=True), torch.zeros(16, requires_grad=True)]
    theirs = [weight.detach().clone().requires_grad_() for weight in ours]
    optimizers = [
        Muon(ours, 0.01),
        torch.optim.Muon(theirs[:1], 0.01, 0, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(theirs[1:], 0.01, (0.9, 0.99)),
    ]
    for _ in range(5):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours[0] - theirs[0]).norm() < 0.05 * theirs[0].norm()  # torch's rounds to bfloat16
    assert torch.allclose(ours[1], theirs[1], atol=1e-6)


def test_with_lambda_1_every_target_is_the_hands_outcome():
    config = AfterstateConfig(width=8, layers=1, hands_per_round=8, td_lambda=1)
    learner = AfterstateLearner(config)
    turns = learner._play(np.random.default_rng(0))
    assert (learner._lambda_returns(*turns) == cards_left(turns.afterstates[-1])).all()


def expected_backups(td_lambda, **settings):
    config = AfterstateConfig(
        width=16, layers=2, backup="expected", td_lambda=td_lambda, **settings
    )
    learner = AfterstateLearner(config)
    learner.network = random_network("strict", 16)
    learner.network.with_waste = False
    turns = learner._play(np.random.default_rng(0))
    return learner, turns, learner._lambda_returns(*turns)[..., :35].sum(axis=-1)


def test_with_lambda_0_an_expected_backup_is_one_draw_of_expectimax():
    learner, turns, targets = expected_backups(0, hands_per_round=6, size=["small", "medium"])
    search = AfterstateAgent(learner.network, FEWEST_STROKES, "strict", ONE_DRAW_V0)
    expected = search._expectimax(1, np.concatenate(turns.afterstates))
    assert targets.ravel() == pytest.approx(expected, abs=1e-4)


def test_with_lambda_1_an_expected_backup_has_the_mean_of_the_outcomes_and_less_noise():
    settings = {"deals": "20001", "reshuffle": True, "size": "small", "hands_per_round": 512}
    _, turns, targets = expected_backups(1, **settings)
    outcomes = turns.afterstates[-1, :, STROKES].astype(float)
    luck = outcomes - targets[0]
    assert abs(luck.mean()) < 3 * luck.std() / 512**0.5
    assert targets[0].std() < outcomes.std()


@pytest.mark.parametrize(("rules", "same"), [("strict", True), ("queens", False)])
def test_a_second_epoch_sees_the_mirror_image_where_the_rules_allow(rules, same):
    config = AfterstateConfig(rules=rules, width=8, layers=1, hands_per_round=2, epochs=2)
    learner, seen = AfterstateLearner(config), []
    learner._fit = lambda afterstates, *_: seen.append(afterstates)
    learner.play_and_learn(0, 0.001)
    first, second = seen
    assert (second == (first if same else mirrored(first))).all()
