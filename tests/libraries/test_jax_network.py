import jax
import numpy as np
import pytest
import torch

from golf_agents import CardActorCritic, labelled_positions
from golf_agents.networks import jax as card_network


@pytest.fixture(scope="module")
def observations():
    rows = labelled_positions()[0][::997][:24].astype(np.float32)
    rows[0], rows[1, -13:] = 0, 1  # padding, and hidden counts
    return rows


@pytest.mark.parametrize("rules", ["strict", "wrap"])
def test_outputs_and_gradients_equal_torchs(rules, observations):
    def loss(weights):
        outputs = card_network.apply(weights, observations, rules)
        return sum(jax.numpy.sin(each).sum() for each in outputs), outputs

    torch.manual_seed(0)
    network = CardActorCritic(rules, width=16)
    for weight in network.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    theirs = network(torch.from_numpy(observations))
    sum(each.sin().sum() for each in theirs).backward()
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        slopes, ours = jax.jit(jax.grad(loss, has_aux=True))(card_network.from_torch(network))
    for one, other in zip(ours, theirs, strict=True):
        assert other.std() > 0.05
        assert np.abs(one - other.detach().numpy()).max() < 1e-5
    for name, weight in network.named_parameters():
        assert np.linalg.norm(slopes[name] - weight.grad.numpy()) < 1e-4 * weight.grad.norm()


def test_new_weights_are_drawn_as_torchs_are():
    torch.manual_seed(0)
    ours, theirs = card_network.init(jax.random.key(0), 64, 1), CardActorCritic(width=64, layers=1)
    assert ours.keys() == theirs.state_dict().keys()
    for name, weight in theirs.state_dict().items():
        assert ours[name].shape == weight.shape
        if weight.numel() >= 64:
            assert float(ours[name].std()) == pytest.approx(float(weight.std()), rel=0.25)
    squares = [ours[f"network.layers.0.{name}.weight"] for name in ("all_ranks", "own_rank")]
    assert not np.array_equal(*squares)


def test_it_reads_one_row_under_vmap_and_names_bad_input(observations):
    weights = card_network.from_torch(CardActorCritic(width=8, layers=1))
    one = jax.jit(jax.vmap(lambda row: card_network.apply(weights, row, "strict")))
    assert [each.shape for each in one(observations.astype(np.int8))] == [(24, 8), (24,)]
    with pytest.raises(ValueError, match="shape"):
        card_network.apply(weights, observations[:, 1:], "strict")
    with pytest.raises(ValueError, match="without heads"):
        card_network.from_torch(CardActorCritic(heads=3))
