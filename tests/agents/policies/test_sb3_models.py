"""SB3's models as policies, live and from zips. A zip that is run leaves a file named `ran`."""

import base64
import contextlib
import copy
import hashlib
import importlib
import io
import json
import pickle
import pkgutil
import random
import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from golf_agents import (
    CardExtractor,
    PolicyError,
    RulesWarning,
    Stateful,
    compare,
    load_policy,
    sb3_model,
    sb3_vec_env,
)
from golf_agents.policies.pickles import CLASSES
from golf_agents.policies.registry import parse_policy
from golf_agents.policies.sb3_agents import as_policy
from golf_agents.policies.specs import InMemory
from golf_env import ActionMaskObservation, HideCounts, action_masks
from golf_env.sizes import SIZES
from support import DATA, golf, random_legal

RELEASED = DATA / "release-8c199e1"
SMALL = {"size": "small", "deals": "10001-10020", "workers": 1}


def tiny(algorithm, env=None, **keywords):
    policy = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    if algorithm in (DQN, QRDQN):
        settings = {"buffer_size": 200, "learning_starts": 8}
    else:
        settings = {"n_steps": 16} | ({} if algorithm is A2C else {"batch_size": 16})
    if algorithm is RecurrentPPO:
        keywords["lstm_hidden_size"] = 8
    env = env or sb3_vec_env(2, size="small")
    return algorithm(policy, env, policy_kwargs={"net_arch": [16]} | keywords, seed=0, **settings)


@pytest.fixture(scope="module")
def seen():
    """Observations and masks from all through some hands."""
    envs, rng = sb3_vec_env(10, size="small"), np.random.default_rng(0)
    envs.seed(0)
    rows = [envs.reset()]
    rows += [envs.step(random_legal(rng, envs.action_masks()))[0] for _ in range(19)]
    return np.concatenate(rows), action_masks(np.concatenate(rows), "strict")


def hidden(observations, ones=False):
    grids = observations.reshape(-1, 37, 13).copy()
    grids[:, 36] = ones * (grids[:, 36].sum(axis=1) > 0)[:, None]
    return grids.reshape(-1, 481)


def scores(model, observations):
    cells, network = torch.tensor(observations), model.policy
    with torch.no_grad():
        if isinstance(model, DQN | QRDQN):
            is_plain = isinstance(model, DQN)
            return (
                network.q_net(cells) if is_plain else network.quantile_net(cells).mean(1)
            ).numpy()
        return network.get_distribution(cells).distribution.logits.numpy()


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, QRDQN, TRPO])
def test_a_model_without_a_mask_plays_as_it_does_unless_it_is_masked(algorithm, seen):
    (model := tiny(algorithm)).save("model.zip")
    own = model.predict(seen[0], deterministic=True)[0]
    assert (load_policy("model.zip")(*seen) == own).all()
    assert (as_policy(model)(*seen) == own).all()
    best = np.where(seen[1], scores(model, seen[0]), -np.inf).argmax(axis=1)
    assert (load_policy("model.zip+masked")(*seen) == best).all()
    assert (best != own).any()
    for policy in ("model.zip", "model.zip+5%random", model):
        with pytest.raises(PolicyError, match=r"illegal action . on deal 100.*\+masked"):
            compare({"it": policy}, **SMALL)
    assert len(compare("model.zip+masked", **SMALL).best().strokes) == 20


def test_a_model_without_a_mask_samples_legal_actions_only_when_it_is_masked(seen):
    (model := tiny(PPO)).save("model.zip")
    with pytest.raises(PolicyError, match=r"probability.*\+masked"):
        compare("model.zip+sampled", **SMALL)
    weights = np.exp(scores(model, seen[0])) * seen[1]
    found = load_policy("model.zip+masked+sampled").probabilities(*seen)
    assert found == pytest.approx(weights / weights.sum(axis=1, keepdims=True), abs=1e-6)
    with pytest.raises(ValueError, match="straight after"):
        load_policy("model.zip+sampled+masked")


def test_a_live_model_is_compared_as_its_zip_is():
    (model := tiny(MaskablePPO).learn(32)).save("model.zip")
    Path("mine.py").write_text("import sb3_contrib\nit = sb3_contrib.MaskablePPO.load('model.zip')")
    policies = {"live": model, "policy": model.policy, "zip": "model.zip", "code": "mine.py:it"}
    first, *others = compare(policies, **SMALL).values()
    assert all((each.strokes == first.strokes).all() for each in others)
    spec = InMemory("it", "strict", model)
    assert spec.trained_for == ("strict", SIZES["small"])
    assert pickle.loads(pickle.dumps(spec)).fingerprint() == spec.fingerprint()
    assert InMemory("it", "strict", model.learn(32)).fingerprint() != spec.fingerprint()


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_asking_a_live_model_leaves_no_mark_and_follows_its_weights(algorithm, seen):
    def state():
        modes = [each.training for each in model.policy.modules()]
        generators = random.getstate(), torch.get_rng_state().numpy()
        return pickle.dumps((modes, generators, np.random.get_state()))  # noqa: NPY002

    model = tiny(algorithm)
    model.policy.set_training_mode(True)
    before, policy = state(), as_policy(model)
    untrained = policy(*seen)
    assert state() == before
    many = [np.concatenate([each] * 6) for each in seen]
    assert (policy(*many) == np.tile(untrained, 6)).all()
    assert policy(seen[0][:0], seen[1][:0]).shape == (0,)
    model.learn(128)
    assert (policy(*seen) != untrained).any()


def test_an_algorithms_own_predict_is_what_plays(seen):
    class Leftmost(PPO):
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            return action_masks(observation, "strict").argmax(axis=1), state

    assert (as_policy(tiny(Leftmost))(*seen) == seen[1].argmax(axis=1)).all()


def test_a_recurrent_model_remembers_each_hand(seen):
    (model := tiny(RecurrentPPO)).save("model.zip")
    turns = list(zip(seen[0].reshape(20, 10, -1), seen[1].reshape(20, 10, -1), strict=True))
    own, state = [], None
    for observations, _ in turns:
        actions, state = model.predict(observations, state, deterministic=True)
        own.append(actions)
    assert (np.concatenate(own) != model.predict(seen[0], deterministic=True)[0]).any()
    zipped, anything = load_policy("model.zip"), np.ones((10, 8), bool)
    for agent in (zipped, zipped, as_policy(model), load_policy("model.zip+masked")):
        assert isinstance(agent, Stateful)
        act = agent.for_hands(10)
        assert np.array_equal([act(observations, anything) for observations, _ in turns], own)
    assert len(compare("model.zip+masked", **SMALL).best().strokes) == 20


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO, QRDQN, TRPO, RecurrentPPO])
def test_a_model_that_masks_itself_is_the_same_policy_live_and_from_an_untrusted_zip(algorithm):
    env = HideCounts(
        gym.make("GolfSmall-v0", rules="wrap"), show_stock=algorithm is not MaskablePPO
    )
    is_off_policy = algorithm in (DQN, QRDQN)
    settings = {"buffer_size": 99, "learning_starts": 8} if is_off_policy else {"n_steps": 16}
    settings |= {} if algorithm is A2C else {"batch_size": 16}
    model = sb3_model(algorithm, env, "mlp" if is_off_policy else "card", seed=0, **settings)
    model.learn(16).save("model.zip")
    algorithm.load("model.zip", env).save("again.zip")
    policies = {
        "live": model,
        "zip": "model.zip",
        "again": "again.zip",
        "masked": "model.zip+masked",
    }
    found = compare(policies | {"exact": "model.zip+exact3"}, deals="10001-10020", workers=1)
    assert parse_policy("model.zip")[1].trained_for == ("wrap", SIZES["small"])
    actions = found["live"].runs[0].actions
    assert all((found[label].runs[0].actions == actions).all() for label in policies)
    assert found["exact"].strokes.sum() < found["zip"].strokes.sum()


@pytest.mark.slow
def test_a_trained_model_goes_to_workers():
    model, many = tiny(MaskablePPO).learn(32), SMALL | {"deals": "10001-10300"}
    here, there = (compare(model, **many | {"workers": n}).best().strokes for n in (1, 2))
    assert (here == there).all()


def without_its_note(env):
    env.observation_space = copy.copy(env.observation_space)
    del env.observation_space.game
    return env


@pytest.mark.parametrize("has_note", [True, False])
@pytest.mark.parametrize("algorithm", [MaskablePPO, A2C, DQN])
def test_a_model_is_shown_the_counts_only_if_training_showed_them(algorithm, has_note, seen):
    for hides in (True, False):
        env = HideCounts(gym.make("GolfSmall-v0")) if hides else gym.make("GolfSmall-v0")
        model = tiny(algorithm, env if has_note else without_its_note(env)).learn(32)
        model.save("model.zip")
        algorithm.load("model.zip", env).save("again.zip")
        views = [hidden(seen[0]), seen[0]][:: 1 if hides else -1]
        right, wrong = (scores(model, each).argmax(axis=1) for each in views)
        assert (right != wrong).any()
        for policy in (load_policy("model.zip"), load_policy("again.zip"), as_policy(model)):
            assert (policy(seen[0], np.ones_like(seen[1])) == right).all()


def test_a_model_that_saw_only_whether_there_is_a_stock_is_shown_that(seen):
    envs = sb3_vec_env(2, size="small")
    envs.observation_space.game["counts"] = "ones"
    (model := tiny(PPO, envs)).save("model.zip")
    own = model.predict(hidden(seen[0], ones=True), deterministic=True)[0]
    for observations in (seen[0], hidden(seen[0], ones=True)):
        assert (load_policy("model.zip")(observations, seen[1]) == own).all()


def test_a_released_zip_that_was_trained_without_the_counts_is_not_shown_them(seen):
    path = RELEASED / "hidden-counts.zip"
    model = MaskablePPO.load(path)
    blind, sighted = (
        model.predict(each, deterministic=True, action_masks=seen[1])[0]
        for each in (hidden(seen[0]), seen[0])
    )
    assert (load_policy(path)(*seen) == blind).all()
    assert (blind != sighted).any()


@pytest.mark.parametrize("path", sorted(DATA.rglob("*.zip")), ids=lambda path: path.name)
def test_every_released_zip_loads_without_trust(path, seen):
    plain, trusted = (load_policy(f"{path}+masked", trust=trust) for trust in (False, True))
    assert (plain(*seen) == trusted(*seen)).all()
    assert plain.counts == ("zeros" if "hidden" in path.name else "shown")


def test_a_zip_keeps_its_fingerprint_only_if_it_keeps_its_play():
    def keeps(name):
        spec = parse_policy(f"{RELEASED}/{name}")[1]
        return spec.fingerprint() == hashlib.sha256(spec.files[0].read_bytes()).hexdigest()[:8]

    assert all(map(keeps, ["extractor.zip", "ppo/model.zip", "plain-ppo.zip+masked"]))
    assert not any(map(keeps, ["plain-ppo.zip", "hidden-counts.zip"]))


def test_a_zip_with_our_network_knows_its_game():
    cards = {"features_extractor_class": CardExtractor, "features_extractor_kwargs": {"width": 8}}
    tiny(MaskablePPO, sb3_vec_env(2, rules="wrap", size="small"), **cards).save("ours.zip")
    tiny(MaskablePPO, sb3_vec_env(2, rules="wrap", size="small")).save("plain.zip")
    MaskablePPO.load("ours.zip", sb3_vec_env(2, rules="wrap")).learn(1).save("grown.zip")
    shutil.copytree(RELEASED / "ppo", "older")
    for name, game in {
        "ours.zip+sampled": ("wrap", SIZES["small"]),
        "grown.zip": ("wrap", None),
        "older": ("strict", SIZES["small"]),
        "older/model.zip": ("strict", SIZES["small"]),
        "plain.zip": (None, None),
        "ppo": (None, None),
    }.items():
        spec = parse_policy(name)[1]
        assert spec.trained_for == spec.packed().trained_for == game
        assert spec.rules == (game[0] or "strict")
    with pytest.warns(RulesWarning, match="trained for wrap"):
        load_policy("ours.zip", "strict")


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_only_a_model_that_saw_normalised_observations_is_refused(algorithm):
    for normalised in (False, True):
        envs = VecNormalize(sb3_vec_env(2), norm_obs=normalised)
        (model := tiny(algorithm, envs).learn(64)).save(f"{normalised}.zip")
        algorithm.load(f"{normalised}.zip", envs).save(f"{normalised}-again.zip")
    assert all(callable(load_policy(name)) for name in ("False.zip", "False-again.zip"))
    for policy in ("True.zip", "True-again.zip", model):
        with pytest.raises(ValueError, match=r"VecNormalize.*file\.py:name"):
            compare({"it": policy}, **SMALL)


def test_a_model_of_other_inputs_is_refused_by_the_cause():
    PPO("MlpPolicy", VecFrameStack(sb3_vec_env(1), 2)).save("stacked.zip")
    PPO("MultiInputPolicy", ActionMaskObservation(gym.make("Golf-v0"))).save("dict.zip")
    PPO("MlpPolicy", "CartPole-v1").save("pole.zip")
    Path("text.zip").write_text("no zip")
    zipfile.ZipFile("empty.zip", "w").close()
    for name, cause in {
        "stacked": "stacked frames.*RecordHands",
        "dict": "raw observations",
        "pole": "not trained on Golf",
        "text": "not a zip",
        "empty": "not a model",
    }.items():
        with pytest.raises(ValueError, match=f"{name}.zip .*{cause}"):
            load_policy(f"{name}.zip")


class Calls:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


def saved_by_torch(thing):
    torch.save(thing, file := io.BytesIO())
    return file.getvalue()


def changed_zip(part, thing):
    """A released zip, in which one attribute or one file holds this thing."""
    with zipfile.ZipFile(RELEASED / "plain-ppo.zip") as source:
        files = {name: source.read(name) for name in source.namelist()}
    if part in files:
        files[part] = saved_by_torch(thing)
    else:
        pickled = {":serialized:": base64.b64encode(pickle.dumps(thing)).decode()}
        files["data"] = json.dumps(json.loads(files["data"]) | {part: pickled})
    with zipfile.ZipFile("changed.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "changed.zip"


TOUCH = Calls(Path.touch, Path("ran"))


@pytest.mark.parametrize(
    ("part", "thing"),
    [
        *(
            (part, TOUCH)
            for part in ("policy_class", "observation_space", "_last_obs", "policy.pth")
        ),
        ("policy_kwargs", {"net_arch": [TOUCH]}),
        ("policy_kwargs", {"net_arch": np.array([TOUCH], object)}),
        ("action_space", Calls(torch.storage._load_from_bytes, saved_by_torch(TOUCH))),
    ],
)
def test_a_zip_runs_its_own_code_only_when_it_is_trusted(part, thing):
    name = changed_zip(part, thing)
    with pytest.raises(ValueError, match=r"changed\.zip.*--trust.*trust=True"):
        load_policy(name)
    assert not Path("ran").exists()
    with contextlib.suppress(ValueError):  # what it runs may make no model
        load_policy(name, trust=True)
    assert Path("ran").exists()


@pytest.mark.parametrize("part", ["lr_schedule", "anything", "policy.optimizer.pth"])
def test_what_play_does_not_need_is_not_run(part, seen):
    found = load_policy(changed_zip(part, TOUCH))(*seen)
    assert (found == load_policy(RELEASED / "plain-ppo.zip")(*seen)).all()
    assert not Path("ran").exists()


def test_a_harmless_class_cannot_be_called_and_its_neighbours_are_not_harmless():
    for thing in (Calls(torch.nn.ReLU), torch.nn.Linear):
        with pytest.raises(ValueError, match=r"holds torch\.nn\.modules.*--trust"):
            load_policy(changed_zip("policy_kwargs", {"activation_fn": thing}))


def test_each_harmless_name_is_a_layer_as_pickle_would_name_it():
    for name in CLASSES:
        found = pkgutil.resolve_name(name)
        assert issubclass(found, torch.nn.Module)
        assert f"{found.__module__}:{found.__qualname__}" == name


def test_an_optimiser_of_ones_own_needs_no_trust(seen):
    class Mine(torch.optim.SGD):
        def step(self, closure=None):
            return super().step(closure)

    model = tiny(PPO, optimizer_class=Mine, activation_fn=torch.nn.GELU, net_arch=[np.int64(4)])
    model.save("model.zip")
    assert (load_policy("model.zip")(*seen) == model.predict(seen[0], deterministic=True)[0]).all()


@pytest.mark.slow
def test_the_command_finds_a_trusted_features_extractor_in_the_working_folder(monkeypatch):
    Path("nets.py").write_text(
        "from stable_baselines3.common.torch_layers import FlattenExtractor\n"
        "class Mine(FlattenExtractor): pass"
    )
    with monkeypatch.context() as patch:
        patch.syspath_prepend(Path.cwd())
        mine = importlib.import_module("nets").Mine
        tiny(MaskablePPO, features_extractor_class=mine).save("mine.zip")
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # as for the installed command
    with pytest.raises(ValueError, match=r"nets:Mine.*--trust"):
        load_policy("mine.zip")
    assert "mine.zip" in golf("compare", "mine.zip", "--deals", 1, "--trust").stdout
