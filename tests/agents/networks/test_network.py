import numpy as np
import pytest
import torch

from golf_agents.learners.afterstate import AfterstateLearner
from golf_agents.learners.config import AfterstateConfig, PPOConfig
from golf_agents.learners.optimizer import Muon
from golf_agents.learners.ppo import PPOLearner
from golf_agents.networks import card_network
from golf_agents.networks.afterstate_value import cards_left
from golf_agents.networks.card_network import CardNetwork, Gather
from golf_agents.networks.graph import Edges
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.policies.lookahead import LookaheadAgent
from golf_agents.pretrained.searches import ONE_DRAW_V0
from golf_env import numbered_deal
from golf_env._native.positions import HEIGHTS, STROKES, from_boards, mirrored


def random_network(rules, width):
    torch.manual_seed(0)
    network = CardNetwork(rules, width, 2, outputs=1, whole=True, with_waste=True)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.6 / width**0.5)
    return network


def read(rules, *boards):
    return random_network(rules, 16)(from_boards(boards)[0])


def half_played(hands):
    rng, boards = np.random.default_rng(0), map(numbered_deal, range(20_001, 20_001 + hands))
    cut = [b._replace(columns=tuple(c[: rng.integers(6)] for c in b.columns)) for b in boards]
    return from_boards(cut)[0]


def test_gather_and_its_gradient_equal_a_dense_product():
    rng = np.random.default_rng(0)
    targets, sources = rng.integers(0, 6, 30, np.int32), rng.integers(0, 4, 30, np.int32)
    matrix = np.zeros((7, 5))
    np.add.at(matrix, (targets, sources), 1)
    gather = Gather(Edges(targets, sources, 7), torch.device("cpu"))
    rows = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    assert torch.allclose(gather(rows), torch.tensor(matrix) @ rows)
    assert torch.autograd.gradcheck(gather, rows)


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
    search = LookaheadAgent(learner.network, FEWEST_STROKES, "strict", ONE_DRAW_V0)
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


def test_ppos_returns_by_card_add_up_to_sb3s():
    learner = PPOLearner(PPOConfig(width=8, layers=1, envs=4, rollout_steps=64, batch_size=256))
    learner.play_and_learn(0, 0.001)
    buffer = learner.model.rollout_buffer
    assert buffer._card_returns.sum(axis=1) == pytest.approx(buffer.returns.ravel(), abs=1e-3)


def outputs_and_gradients(network, positions):
    cards, _, whole = network(positions)
    loss = cards.sin().sum() + whole.sin().sum()
    return [cards, whole, *torch.autograd.grad(loss, list(network.parameters()))]


def assert_close(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() <= 1e-4 * other.norm() > 0


# These widths take each shape of tile, and 21 hands end in part of a block.
@pytest.mark.parametrize(("rules", "width"), [("strict", 48), ("wrap", 32), ("queens", 80)])
def test_the_kernels_equal_torch_in_outputs_and_gradients(rules, width, monkeypatch):
    network, positions = random_network(rules, width), half_played(21)
    ours = outputs_and_gradients(network, positions)
    with torch.no_grad():
        assert torch.equal(network(positions).cards, ours[0])
    monkeypatch.setattr(card_network, "_WIDEST_KERNEL", 0)
    theirs = outputs_and_gradients(network, positions)
    assert_close(ours, theirs)
    assert not torch.equal(ours[0], theirs[0])


def test_the_kernels_give_second_derivatives(monkeypatch):
    def curvature():
        loss = network(positions).cards.sin().sum()
        slopes = torch.autograd.grad(loss, weights, create_graph=True)
        return torch.autograd.grad(sum(each.square().sum() for each in slopes), weights)

    network, positions = random_network("strict", 16), half_played(3)
    weights = [network.embeddings, *network.layers.parameters()]
    ours = curvature()
    monkeypatch.setattr(card_network, "_WIDEST_KERNEL", 0)
    assert_close(ours, curvature())


@pytest.mark.parametrize("hands", [0, 1, 8])
def test_the_kernels_take_no_hands_and_hands_without_cards(hands):
    cleared = half_played(8)[:hands]
    cleared[:, HEIGHTS : HEIGHTS + 7] = 0
    cards, whole, *gradients = outputs_and_gradients(random_network("wrap", 16), cleared)
    assert not cards.any()
    assert whole.shape == (hands,)
    assert all(each.isfinite().all() for each in gradients)
