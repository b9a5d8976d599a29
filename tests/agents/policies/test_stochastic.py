"""Policies that return probabilities, and the names that make behaviour policies."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN

import golf_agents
from golf_agents import PolicyError, Stateful, action_probabilities, compare, load_policy
from golf_agents.policies.registry import parse_policy
from golf_env import Game, action_masks, numbered_deal
from support import DATA, random_legal


def uniform(observations, masks):
    return masks / masks.sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def seen():
    """Observations and masks from all through a hand."""
    observations = golf_agents.evaluate("greedy", 10_001, size="small").observations[::40]
    return observations.astype(np.float32), action_masks(observations, "strict")


def test_the_baselines_have_exact_probabilities(seen):
    observations, masks = seen
    assert action_probabilities("random", observations, "strict") == pytest.approx(uniform(*seen))
    plays = masks & ((np.arange(8) < 7) | ~masks[:, :7].any(axis=1, keepdims=True))
    assert action_probabilities("greedy", observations, "strict") == pytest.approx(
        uniform(None, plays)
    )
    for name in ("deepest", "longest-chain", "tips", "ppo", "afterstate", "optimal"):
        chosen = np.eye(8)[load_policy(name)(*seen)]
        assert (action_probabilities(name, observations, "strict") == chosen).all()


def test_masks_catch_the_wrong_rules(seen):
    observations, masks = seen[0], action_masks(seen[0], "wrap")
    found = action_probabilities("random", observations, "wrap", masks=masks)
    assert found == pytest.approx(uniform(None, masks))
    with pytest.raises(ValueError, match='rules="wrap"'):
        action_probabilities("random", observations, "strict", masks=masks)


def test_a_finished_hand_has_none():
    over = Game(numbered_deal(1)._replace(columns=((),) * 7)).observation()
    assert not action_probabilities(uniform, [over], "strict").any()


@pytest.mark.parametrize(
    ("suffix", "share"),
    [("+10%random", 0.1), ("+0%random", 0), ("+100%RANDOM", 1), ("+50%random+2.5%random", 0.5125)],
)
def test_noise_is_mixed_in_by_its_share(seen, suffix, share):
    expected = (1 - share) * action_probabilities("greedy", seen[0], "strict") + share * uniform(
        *seen
    )
    assert action_probabilities("greedy" + suffix, seen[0], "strict") == pytest.approx(expected)


def test_a_sampled_agent_has_its_networks_probabilities(seen):
    priors = load_policy("ppo").priors_and_values(seen[0]).priors
    assert action_probabilities("ppo+sampled", seen[0], "strict") == pytest.approx(priors, abs=1e-5)
    folder = DATA / "format-1" / "ppo"
    network = MaskablePPO.load(folder / "model.zip").policy
    own = network.get_distribution(network.obs_to_tensor(seen[0])[0], seen[1]).distribution.probs
    for name in (folder, folder / "model.zip"):
        found = action_probabilities(f"{name}+sampled", seen[0], "strict")
        assert found == pytest.approx(own.detach().numpy(), abs=1e-5)


@pytest.mark.parametrize("name", ["random", "greedy", "tips+30%random", "ppo+sampled+30%random"])
def test_a_name_samples_by_the_probabilities_that_it_tells(seen, name):
    row = seen[1].sum(axis=1).argmax()
    observations, masks = (np.repeat(each[row, None], 2000, axis=0) for each in seen)
    shares = np.bincount(load_policy(name)(observations, masks), minlength=8) / 2000
    assert shares == pytest.approx(
        action_probabilities(name, observations[:1], "strict")[0], abs=0.04
    )


@pytest.mark.parametrize("policy", [uniform, Stateful(lambda n: uniform), "deepest+50%random"])
def test_a_comparison_samples_by_its_seed(policy):
    one, again, other = (
        compare({"it": policy}, deals="10001-10050", size="small", seed=seed)["it"].strokes.tolist()
        for seed in (1, 1, 2)
    )
    assert one == again != other


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda masks: uniform(None, masks) * 1.001, "add up to 1.001"),
        (lambda masks: np.full(masks.shape, 1 / 8), "probability 0.125 .* legal ones"),
        (lambda masks: np.where(masks, -1.0, 0), "not logits"),
        (lambda masks: np.where(masks, np.nan, 0), "probability nan"),
        (lambda masks: np.where(masks, np.inf, 0), "add up to inf"),
        (lambda masks: uniform(None, masks)[:, :7], "expected integers"),
    ],
)
def test_what_is_no_probabilities_is_a_policy_error(seen, answer, cause):
    def policy(observations, masks):
        return answer(masks)

    with pytest.raises(PolicyError, match=cause):
        compare(policy, deals=1)
    with pytest.raises(PolicyError, match=cause):
        action_probabilities(policy, seen[0], "strict")


def test_a_sum_within_the_tolerance_is_made_exact(seen):
    found = action_probabilities(lambda *both: uniform(*both) * 1.00009, seen[0], "strict")
    assert found == pytest.approx(uniform(*seen), abs=1e-12)


def with_dropout(observations, masks, rng=np.random.default_rng(0)):  # noqa: B008
    return uniform(None, masks * rng.random(masks.shape))


class BySeed:
    def __init__(self, rules, seed):
        self.weights = np.random.default_rng(seed).random(8)

    def __call__(self, observations, masks):
        return uniform(None, masks * self.weights)


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ("rollouts", "its seed shuffles"),
        ("rollouts+10%random", "its seed shuffles"),
        (Stateful(lambda n: uniform), "it remembers"),
        (lambda _, masks, rng=np.random.default_rng(0): random_legal(rng, masks), "two answers"),  # noqa: B008
        (BySeed, "two answers"),
        (with_dropout, "not from dropout"),
    ],
)
def test_probabilities_that_cannot_be_known_are_refused(seen, policy, cause):
    with pytest.raises(ValueError, match=cause):
        action_probabilities(policy, seen[0], "strict")
    with pytest.raises(ValueError, match=cause):
        golf_agents.evaluate(policy, 10_001, size="small")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tips+101%random", "from 0% to 100%"),
        ("tips+-1%random", "from 0% to 100%"),
        ("tips+0.1random", "from 0% to 100%"),
        ("tips+sampled", "no probabilities to sample"),
        ("dqn.zip+sampled", "no probabilities to sample"),
        ("hands.jsonl+10%random", "holds played hands"),
        ("tips+noisy", r"may end in \+sampled"),
    ],
)
def test_a_suffix_that_does_not_fit_is_refused(name, cause):
    if "dqn" in name:
        DQN("MlpPolicy", gym.make("Golf-v0"), buffer_size=1).save("dqn.zip")
    with pytest.raises(ValueError, match=cause):
        load_policy(name)


def test_a_suffix_changes_the_fingerprint_and_keeps_the_label():
    names = "tips", "tips+1%random", "tips+2%random", "ppo", "ppo+sampled"
    assert len({parse_policy(name, "strict")[1].fingerprint() for name in names}) == len(names)
    assert parse_policy("mine=Tips+1%random", "strict")[0] == "mine"
