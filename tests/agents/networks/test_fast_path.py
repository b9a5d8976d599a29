"""The kernels against the definition, and torch's tools on `CardActorCritic`."""

import copy
import gc

import numpy as np
import pytest
import torch
from torch import nn
from torch.func import functional_call, grad, vmap
from torch.nn.utils import parametrizations, prune

from golf_agents import CardActorCritic
from golf_agents.networks import fast_path
from golf_agents.networks.card_network import CardNetwork
from golf_env import numbered_deal
from golf_env._native.positions import HEIGHTS, from_boards, to_observations


def randomised(network):
    torch.manual_seed(0)
    for weight in network.parameters():
        nn.init.normal_(weight, std=0.1)
    return network


def half_played(hands):
    rng, boards = np.random.default_rng(0), map(numbered_deal, range(20_001, 20_001 + hands))
    cut = [
        board._replace(
            columns=tuple(column[: rng.integers(6)] for column in board.columns),
            stock=board.stock[: rng.integers(17)],
        )
        for board in boards
    ]
    return from_boards(cut)[0]


def observe(positions):
    return torch.from_numpy(to_observations(positions))


def loss_of(outputs):
    return sum(each.sin().sum() for each in outputs)


def with_gradients(outputs, weights):
    return [*outputs, *torch.autograd.grad(loss_of(outputs), weights)]


def assert_close(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert one.shape == other.shape
        assert (one - other).norm() <= 2e-5 * other.norm()


@pytest.fixture
def network():
    return randomised(CardActorCritic(width=16))


@pytest.fixture
def observations():
    return observe(half_played(5))


@pytest.fixture
def kernel_calls(monkeypatch):
    calls, read = [], fast_path.read
    monkeypatch.setattr(fast_path, "read", lambda *given: calls.append(1) or read(*given))
    return calls


# These widths take each shape of tile, or need padding. 21 hands end in part of a block.
@pytest.mark.parametrize(
    ("rules", "width", "outputs", "is_actor"),
    [
        ("strict", 48, 2, True),
        ("wrap", 32, 18, True),
        ("queens", 80, 1, False),
        ("queens", 9, 9, True),
    ],
)
def test_the_kernels_equal_the_definition(rules, width, outputs, is_actor, kernel_calls):
    network = CardNetwork(rules, width, 2, outputs=outputs, whole=is_actor, with_waste=is_actor)
    positions, rank_inputs = half_played(21), torch.randn(21, 13, width, requires_grad=True)
    weights = [rank_inputs, *randomised(network).parameters()]
    ours = with_gradients(network(positions, rank_inputs), weights)
    assert_close(ours, with_gradients(network(observe(positions), rank_inputs), weights))
    assert len(kernel_calls) == 1
    assert all(each.any() for each in ours[3:])
    with torch.no_grad():  # and a hand's outputs owe nothing to the hands beside it
        some = network(positions[3:14], rank_inputs[3:14])
    assert all(torch.equal(a, b[3:14]) for a, b in zip(some, ours, strict=False))


@pytest.mark.parametrize("hands", [0, 1, 8])
def test_both_take_no_hands_and_hands_without_cards(hands, network):
    cleared = half_played(8)[:hands]
    cleared[:, :35], cleared[:, HEIGHTS : HEIGHTS + 7] = 13, 0
    weights, inner = list(network.parameters()), network.network
    ours = with_gradients(inner(cleared), weights)
    assert not ours[0].any()
    assert_close(ours, with_gradients(inner(observe(cleared)), weights))


def test_padding_and_hidden_counts_are_read_and_other_rows_refused(network):
    observations = observe(from_boards(map(numbered_deal, range(20_001, 20_005)))[0])
    observations[0], observations[1, -13:], observations[2, -13:] = 0, 1, 0
    assert_close(network(observations), vmap(network)(observations))
    observations[1, :13] = 1
    for each in (network, CardActorCritic().double()):
        with pytest.raises(ValueError, match=r"row 1: .*two ranks in one place"):
            each(observations)
    with pytest.raises(ValueError, match=r"shape \(n, 481\)"):
        network(observations.view(4, 37, 13))


def test_each_head_is_a_network_with_its_rows_of_the_card_head(network, observations):
    many = randomised(CardActorCritic(width=16, heads=3))
    logits, values = many(observations.view(5, 1, 481))
    assert (logits.shape, values.shape) == ((5, 1, 3, 8), (5, 1, 3))
    network.load_state_dict(
        {k: v[2:4] if "card_head" in k else v for k, v in many.state_dict().items()}
    )
    assert_close([logits[:, 0, 1], values[:, 0, 1]], network(observations))


@pytest.mark.parametrize("width", [16, 8])
def test_second_derivatives_equal_the_definitions(width, observations, kernel_calls):
    def curvature(call):
        slopes = torch.autograd.grad(loss_of(call(observations)), weights, create_graph=True)
        return torch.autograd.grad(sum(each.square().sum() for each in slopes), weights)

    network = randomised(CardActorCritic(width=width))
    weights = list(network.parameters())
    assert_close(curvature(network), curvature(vmap(network)))
    assert len(kernel_calls) == 1


def test_gradients_by_sample_equal_one_backward_pass_each(network, observations):
    weights = dict(network.named_parameters())
    of_one = grad(lambda weights, row: loss_of(functional_call(network, weights, row)))
    found = vmap(of_one, (None, 0))(weights, observations)
    for row, observation in enumerate(observations):
        expected = torch.autograd.grad(loss_of(network(observation)), list(weights.values()))
        assert_close([each[row] for each in found.values()], expected)


def test_a_batch_of_backward_passes(network, observations):
    values, weight = network(observations)[1], network.network.embeddings
    each = [torch.autograd.grad(value, weight, retain_graph=True)[0] for value in values]
    assert_close(torch.autograd.grad(values, weight, torch.eye(5), is_grads_batched=True)[0], each)


def test_a_kept_loss_keeps_no_activations(network, observations):
    loss = loss_of(network(observations))
    gc.collect()
    before = sum(type(each) is fast_path._Pass for each in gc.get_objects())
    loss.backward()
    assert sum(type(each) is fast_path._Pass for each in gc.get_objects()) == before - 1


def test_an_ensemble_runs_under_vmap(network, observations):
    members = [network, CardActorCritic(width=16)]
    weights, _ = torch.func.stack_module_state(members)
    values = vmap(lambda each: functional_call(network, each, observations)[1])(weights)
    assert_close(values, [member(observations)[1] for member in members])


@pytest.mark.slow
def test_it_compiles_whole_and_exports_for_any_batch(network, observations):
    others, weights = observe(half_played(9)), list(network.parameters())
    compiled = torch.compile(network, fullgraph=True, backend="aot_eager")
    assert_close(
        with_gradients(compiled(others), weights), with_gradients(network(others), weights)
    )
    batch = ({0: torch.export.Dim("batch")},)
    exported = torch.export.export(network, (observations,), dynamic_shapes=batch).module()
    assert_close(exported(others), network(others))


def test_it_runs_on_another_device_and_in_other_precisions(network, observations):
    assert copy.deepcopy(network).to("meta")(observations.to("meta"))[0].shape == (5, 8)
    doubles = copy.deepcopy(network).double()(observations)
    assert doubles[0].dtype == torch.float64
    assert_close(network(observations), doubles)
    network.network.precision = torch.bfloat16
    for rough, exact in zip(network(observations), doubles, strict=True):
        assert 1e-5 < (rough - exact).norm() / exact.norm() < 0.05


@pytest.mark.parametrize(
    ("part", "name"), [("layers.0.own_rank", "weight"), ("card_head", "bias"), ("", "embeddings")]
)
def test_pruning_takes_effect_and_the_kernels_return(
    part, name, network, observations, kernel_calls
):
    before, module = network(observations), network.network.get_submodule(part)
    prune.l1_unstructured(module, name, 0.5)
    pruned = network(observations)
    assert not all(map(torch.allclose, pruned, before))
    prune.remove(module, name)
    assert_close(network(observations), pruned)
    assert len(kernel_calls) == 2


def test_hooks_parametrisations_and_swapped_parts_are_obeyed(network, observations):
    def values_after(change):
        changed = copy.deepcopy(network)
        change(changed.network.layers[1])
        return changed(observations)[1]

    def zero(layer):
        nn.init.zeros_(layer.card_update.weight)

    def hook(layer):
        layer.card_update.register_forward_hook(lambda _, __, output: 0 * output)

    def swap(layer):
        layer.card_update = nn.Sequential(layer.card_update, nn.Dropout(1.0))

    def parametrise(layer):
        parametrizations.weight_norm(layer.card_update)
        nn.init.zeros_(layer.card_update.parametrizations.weight.original0)

    expected = values_after(zero)
    assert not torch.allclose(expected, network(observations)[1])
    assert_close(map(values_after, (hook, swap, parametrise)), [expected] * 3)
