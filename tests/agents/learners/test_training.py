import errno
import functools
import itertools
import json
import os
import pickle
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest
import tomli_w
import torch
from sb3_contrib import MaskablePPO

import golf_agents
from golf_agents import BASELINES, compare, load_policy, sb3_vec_env, sweep
from golf_agents.learners.config import in_stages, load_config, shipped_configs
from golf_agents.learners.folder import TrainingFolder, starting_folder
from golf_agents.learners.hands import training_batch
from golf_agents.learners.trainer import config_to_train
from golf_agents.networks.card_network import CardNetwork
from golf_agents.policies.registry import BUILT_IN, parse_policy
from golf_agents.pretrained import HERE, shipped_folder
from golf_env import RULES
from support import DATA, GOLF, golf, wait_until

train = functools.partial(golf_agents.train, deals=None)

TINY = {"width": 8, "layers": 1, "checkpoint_seconds": 0}
PPO = TINY | {"learner": "ppo", "steps": 1024, "envs": 8, "rollout_steps": 16, "batch_size": 64}
AFTERSTATE = TINY | {"learner": "afterstate", "hands": 32, "hands_per_round": 4, "objective": "win"}
EXPECTED = AFTERSTATE | {
    "backup": "expected",
    "epochs": 2,
    "rules": "wrap",
    "size": ["small", "medium"],
}
KINDS = {
    "ppo": PPO,
    "skipping": PPO | {"skip_forced": True},
    "sampled": AFTERSTATE,
    "expected": EXPECTED | {"shortlist": 3},
    "exact": AFTERSTATE | {"backup": "exact", "size": ["small", [5, 3, 2, 4]]},
}
both = pytest.mark.parametrize("config", [PPO, AFTERSTATE], ids=["ppo", "afterstate"])


def weights(folder):
    return Path(folder, "weights.safetensors").read_bytes()


def curve(folder):
    return [point._replace(seconds=0) for point in TrainingFolder(folder).curve()]


def interrupted(config, out, after=5):
    def watch(done, total, point):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(config, out, watch=watch)


@both
def test_a_seed_fixes_the_agent(config):
    first, again, other = train(config), train(config), train(config, seed=1)
    assert [first.name[-3:], again.name[-3:]] == ["001", "002"]
    assert weights(first) == weights(again) != weights(other)
    assert load_config(first / "config.toml") == load_config(config)
    assert (first / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("config", KINDS.values(), ids=KINDS)
def test_resuming_gives_the_uninterrupted_agent_and_curve(config):
    train(config, "whole")
    interrupted(config, "broken")
    with pytest.raises(ValueError, match="--resume"):
        load_policy("broken")
    rounds = []
    train(config, "broken", resume=True, watch=lambda done, *_: rounds.append(done))
    assert rounds == [6, 7, 8]
    assert weights("broken") == weights("whole")
    assert curve("broken") == curve("whole") != []


@both
def test_a_deeper_agent_starts_as_the_one_that_it_starts_from(config):
    train(config, "base")
    barely_trained = config | {"layers": 2, "learning_rate": 1e-12, "seed": 1}
    train(barely_trained, "fresh")
    interrupted(barely_trained | {"start_from": "base"}, "deeper")
    shutil.move("base", "moved")  # the checkpoint is all that resuming needs
    train(barely_trained | {"start_from": "base"}, "deeper", resume=True)
    base, deeper, fresh = compare(["moved", "deeper", "fresh"], deals="20001-20010").values()
    assert base.strokes.tolist() == deeper.strokes.tolist() != fresh.strokes.tolist()


@pytest.mark.parametrize(("start", "rules"), [("ppo-v0", "queens"), ("ppo-v0/strict", "strict")])
def test_a_training_starts_from_a_shipped_agent_unless_a_folder_has_its_name(start, rules):
    config = load_config(PPO | {"start_from": start, "rules": "queens", "width": 32, "layers": 4})
    assert starting_folder(config).path == shipped_folder("ppo-v0", rules)
    shutil.copytree(shipped_folder("ppo-v0", "wrap"), start)
    assert starting_folder(config).path == Path(start)


def test_a_start_that_does_not_fit_is_refused_before_anything_is_written():
    train(AFTERSTATE | {"layers": 2}, "base")
    interrupted(AFTERSTATE, "unfinished")
    for config, start, cause in [
        (AFTERSTATE, "absent", "not a training folder"),
        (AFTERSTATE, "unfinished", "has not finished"),
        (AFTERSTATE, "base", "2 layers"),
        (AFTERSTATE | {"width": 16}, "base", "width = 8, not 16"),
        (AFTERSTATE | {"objective": "strokes"}, "base", "objective = 'win'"),
        (PPO, "base", "learner = 'afterstate'"),
        (PPO, "afterstate-v0", "learner = 'afterstate'"),
        (PPO, "ppo-v0/easy", "rules"),
    ]:
        Path("next.toml").write_text(tomli_w.dumps(config | {"start_from": start}))
        for run in (train, sweep):
            with pytest.raises(ValueError, match=f"start_from = '{start}'.*{cause}"):
                run("next.toml")
    assert sorted(os.listdir()) == ["base", "next.toml", "unfinished"]


def test_a_full_disk_leaves_the_last_checkpoint(monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space.*checkpoint"):
        train(AFTERSTATE, "run", watch=lambda *_: patch.setattr(os, "fsync", no_space))
    assert not list(Path("run").glob("*.partial"))
    assert weights(train(AFTERSTATE, "run", resume=True)) == weights(train(AFTERSTATE, "whole"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_a_killed_trainer_frees_its_folder_and_resumes(ending):
    config = AFTERSTATE | {"hands": 200}
    Path("tiny.toml").write_text(tomli_w.dumps(config))
    command = [*GOLF, "train", "tiny.toml", "--out", "run", "--seed", "3"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as trainer:
        try:
            wait_until(lambda: len(TrainingFolder("run").curve()) > 2)
            trainer.send_signal(signal.SIGSTOP)
            with pytest.raises(ValueError, match="in use by another trainer"):
                train(config, "run", resume=True)
        finally:
            trainer.send_signal(ending)
            trainer.send_signal(signal.SIGCONT)
        said = trainer.stderr.read()
    assert "Traceback" not in said
    hint = "golf train tiny.toml --out run --seed 3 --resume"
    assert (hint in " ".join(said.split())) == (ending == signal.SIGINT)
    assert weights(train(config, "run", resume=True)) == weights(train(config, "whole", seed=3))


@pytest.mark.parametrize(
    ("root", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (TypeError, SystemError)]
)
def test_ctrl_c_inside_a_kernel_is_still_ctrl_c(root, raised):
    def fail_as_numba_does(*progress):
        inner = SystemError()
        inner.__cause__ = root()
        raise SystemError from inner

    with pytest.raises(raised):
        train(AFTERSTATE, "run", watch=fail_as_numba_does)


def test_nothing_is_overwritten():
    before = weights(train(AFTERSTATE, "run"))
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    for config, out, resume, cause in [
        (AFTERSTATE, "run", False, "already holds"),
        (AFTERSTATE | {"hands": 64}, "run", True, "hands = 32, not 64"),
        (AFTERSTATE, "mine", False, "not a training folder"),
        (AFTERSTATE, "mine/notes.txt", False, "is a file"),
        (AFTERSTATE, "absent", True, "nothing to resume"),
    ]:
        with pytest.raises(ValueError, match=cause):
            train(config, out, resume=resume)
    assert weights("run") == before
    assert os.listdir("mine") == ["notes.txt"]


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("weights.safetensors", lambda data: data[:-9], "damaged"),
        ("weights.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        ("weights.safetensors", lambda data: data.replace(b'at\\": 1', b'at\\": 2'), "newer"),
        ("manifest.json", lambda data: data[:40], "damaged"),
        ("manifest.json", lambda data: b"[]", "damaged"),
        ("manifest.json", lambda data: data.replace(b'"format": 1', b'"format": 2', 1), "newer"),
        ("manifest.json", lambda data: data.replace(b'"width": 8', b'"width": 16'), "does not fit"),
    ],
)
def test_a_damaged_or_newer_folder_is_a_clear_error(name, spoil, cause):
    file = Path(shutil.copytree(DATA / "format-1" / "afterstate", "run"), name)
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(ValueError, match=cause):
        load_policy("run")


def test_a_damaged_checkpoint_is_not_trained_over():
    interrupted(AFTERSTATE, "run")
    Path("run/checkpoint.safetensors").write_bytes(b"rubbish")
    with pytest.raises(ValueError, match=r"checkpoint\.safetensors is damaged"):
        train(AFTERSTATE, "run", resume=True)


def test_the_zip_names_its_game():
    folder = train(PPO | {"rules": "wrap", "size": ["small", "medium"], "steps": 128})
    game = MaskablePPO.load(folder / "model.zip").observation_space.game
    assert (game["rules"], game["size"]) == ("wrap", "medium")


def test_the_zip_plays_like_the_folder_which_needs_no_pickle(monkeypatch):
    folder = train(PPO | {"tensorboard": True}, "run")
    from_zip = compare(folder / "model.zip", deals="1-20").best()
    assert MaskablePPO.load(folder / "model.zip", sb3_vec_env(8)).learn(1).num_timesteps == 128
    assert b"train/strokes" in next((folder / "tensorboard").iterdir()).read_bytes()
    (folder / "model.zip").unlink()
    monkeypatch.setattr(torch, "load", None)
    monkeypatch.setattr(pickle, "load", None)
    assert (compare(folder, deals="1-20").best().strokes == from_zip.strokes).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"learning_rte": 1}, "unknown key 'learning_rte' .did you mean 'learning_rate'"),
        ({"learning_rate": float("nan")}, "learning_rate = nan"),
        ({"steps": "many"}, "steps = 'many'"),
        ({"steps": True}, "steps = True"),
        ({"batch_size": 100}, "batch_size must divide"),
        ({"learner": "dqn"}, "learner must be"),
        ({"rules": "easy"}, "rules = 'easy'"),
        ({"device": "cuda:99"}, "device = 'cuda:99'"),
        ({"format": 2}, "newer"),
    ],
)
def test_a_bad_config_is_refused_by_name_before_anything_is_written(change, cause):
    with pytest.raises(ValueError, match=cause):
        train(PPO | change)
    assert os.listdir() == []


def test_the_shipped_configs_made_the_shipped_agents():
    def last_stage(config):
        return in_stages(config)[-1].model_copy(update={"start_from": ""})

    configs = [load_config(name) for name in shipped_configs().keys() - {"sweep"}]
    for name, rules in itertools.product(("ppo", "afterstate"), RULES):
        shipped = TrainingFolder(shipped_folder(name, rules)).config()
        assert last_stage(shipped) in map(last_stage, configs)
    for helper in ("guide", "pruner"):
        assert TrainingFolder(HERE / helper).config() == load_config(helper)
    for config in configs:
        assert config.seed or not config.start_from  # a continuation needs new hands


@pytest.mark.parametrize("name", ["demo", "Demo-v0", "ppo-queens-v1"])
def test_another_releases_training_resumes_under_a_shipped_name_from_its_own_config(name):
    stored = shutil.copytree(DATA / "format-1" / "ppo-unfinished", f"runs/{name}-001")
    begun = TrainingFolder(stored).config()
    assert config_to_train(name, None, resume=True, seed=None) == begun
    for other, seed, cause in [(name, 7, "seed = "), ("small", None, "learner = 'ppo'")]:
        with pytest.raises(ValueError, match=f"was begun with {cause}"):
            train(other, stored, resume=True, seed=seed)
    assert TrainingFolder(train(name, resume=True)).manifest()["finished"]


def test_this_releases_training_resumes_under_no_other_name():
    interrupted(AFTERSTATE, "run")
    with pytest.raises(ValueError, match="was begun with"):
        train("small", "run", resume=True)


@pytest.mark.parametrize("change", [{"deals": "11990-13000"}, {"stages": [{"deals": 10_001}]}])
def test_no_training_begins_on_validation_deals_but_a_stored_one_goes_on(change):
    with pytest.raises(ValueError, match="is for validation, and not for training"):
        train(AFTERSTATE | change)
    assert os.listdir() == []
    os.mkdir("run")
    TrainingFolder("run").begin(load_config(AFTERSTATE | change))
    assert weights(train("run/config.toml", "run", resume=True))


@pytest.mark.parametrize("name", ["optimal", "tips", "afterstate-deep", "ppo", "ppo-v1", "Tips"])
def test_a_built_in_name_is_never_a_folder_and_any_other_that_exists_is(name):
    folder = shutil.copytree(DATA / "format-1" / "ppo", Path(name).absolute())
    if name in BUILT_IN:
        with pytest.warns(UserWarning, match=f"write ./{name} for the folder"):
            assert parse_policy(name, "strict")[1].files == ()
    for text in [f"./{name}", Path(name), *[name] * (name not in BUILT_IN)]:
        assert parse_policy(text, "strict")[1].folder.path == folder


@pytest.mark.slow
def test_the_command_trains_and_then_compares():
    Path("tiny.toml").write_bytes(tomli_w.dumps(PPO).replace("\n", "\r\n").encode("utf-16"))
    printed = json.loads(
        golf("train", "tiny.toml", "--rules", "wrap", "--deals", "1-9", "--json").stdout
    )
    assert [each["name"] for each in printed["policies"]] == ["runs/tiny-001", *BASELINES]
    noted = TrainingFolder("runs/tiny-001").manifest()["result"]["mean_strokes"]
    assert (printed["rules"], printed["policies"][0]["mean_strokes"]) == ("wrap", noted)


def test_training_from_python_notes_its_result_too():
    folder = golf_agents.train(AFTERSTATE, deals="20001-20020")
    measured = compare(folder, deals="20001-20020").best().mean_strokes.mean
    assert TrainingFolder(folder).manifest()["result"]["mean_strokes"] == measured


def test_a_sweep_pools_seeds_survives_a_failure_and_skips_what_is_done():
    grid = {"sweep": {"seed": [0, 1], "td_lambda": [0.2, 0.9]}}
    Path("grid.toml").write_text(tomli_w.dumps(AFTERSTATE | grid))
    blocked = Path("out/td_lambda-0.9_seed-1")
    blocked.mkdir(parents=True)
    (blocked / "notes.txt").touch()
    first = sweep("grid.toml", "out", deals="20001-20010")
    assert list(first.failures) == [str(blocked)]
    assert [len(each.runs) for each in first.comparisons[0].values()] == [2, 1]
    shutil.rmtree(blocked)
    second = sweep("grid.toml", "out", deals="20001-20010")
    assert (second.skipped, second.failures) == (3, {})
    assert TrainingFolder(blocked).manifest()["result"]["deals"] == "20001-20010"
    assert "interquartile mean" in str(second.comparisons[0])
    Path("out/td_lambda-0.2_seed-0/weights.safetensors").write_bytes(b"rubbish")
    assert "damaged" in str(sweep("grid.toml", "out", deals=20_001).failures)
    assert weights(blocked) == weights(train(AFTERSTATE | {"td_lambda": 0.9}, seed=1))


def test_a_config_is_read_as_people_type_it():
    Path("typed.toml").write_text(
        'learner = "PPO"\nrules = "Wrap"\nsteps = 1e6\nstart_from = "Runs/A"'
    )
    assert load_config("typed.toml") == load_config(
        {"learner": "ppo", "rules": "wrap", "start_from": "Runs/A"}
    )
    assert load_config("Demo") == load_config("demo")
    Path("deep.toml").write_text("learner" + ".a" * 3000 + " = 1")
    with pytest.raises(ValueError, match="nested too deeply"):
        load_config("deep.toml")
    with pytest.raises(ValueError, match=r"steps = 1\.5"):
        load_config(PPO | {"steps": 1.5})


def test_running_out_of_memory_is_said_plainly_and_blocks_no_corrected_config(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CardNetwork, "forward", lambda *_: torch.empty(2**58))
        with pytest.raises(MemoryError, match="lower width"):
            train(AFTERSTATE | {"width": 16}, "run")
    assert weights(train(AFTERSTATE, "run")) == weights(train(AFTERSTATE, "whole"))


@pytest.mark.parametrize(
    "grid",
    [
        {"seed": [*range(60_000)]},
        {key: [*range(8, 58)] for key in ("width", "layers", "hands", "batch_size")},
    ],
)
def test_a_sweep_past_the_limit_is_refused_at_once(grid):
    Path("grid.toml").write_text(tomli_w.dumps(AFTERSTATE | {"sweep": grid}))
    with pytest.raises(ValueError, match="10,000 at most"):
        sweep("grid.toml")


@pytest.mark.parametrize("released", [False, True])
def test_our_zip_trains_on_with_the_default_environment_through_truncations(released):
    folder = DATA / "format-1" / "ppo" if released else train(PPO)
    env = gym.make("Golf-v0", max_episode_steps=5, **{"dtype": "int8"} if released else {})
    model = MaskablePPO.load(folder / "model.zip", env=env).learn(32)
    buffer = model.rollout_buffer
    assert buffer.rewards.max() > 1  # a truncation adds the value of what was left
    assert buffer._card_returns.sum(axis=1) == pytest.approx(buffer.returns.ravel(), abs=1e-3)
    assert model.policy.predict_values(torch.tensor(env.reset()[0][None])).shape == (1, 35)


@both
def test_stages_are_the_same_as_trainings_that_start_from_each_other(config):
    first = train(config | {"size": "small", "seed": 5})
    chained = train(config | {"layers": 2, "seed": 6, "start_from": str(first)})
    staged = config | {"layers": 2, "seed": 5, "stages": [{"size": "small", "layers": 1}]}
    interrupted(staged, "staged", after=3)
    with pytest.raises(ValueError, match="already holds"):
        train(staged, "staged")
    train("staged/config.toml", "staged", resume=True)
    assert (weights("staged/stage-1"), weights("staged")) == (weights(first), weights(chained))


@pytest.mark.parametrize(
    ("stage", "cause"),
    [
        ({"width": 16}, "stage 2 cannot start from the one before: it has width = 16"),
        ({"step": 5}, "stage 1: unknown key 'step'"),
        ({"seed": 1}, "stage 1: seed belongs above"),
        ({"deals": 7}, "stage 1: deals = 7"),
    ],
)
def test_a_bad_stage_is_refused_before_any_training(stage, cause):
    with pytest.raises(ValueError, match=cause):
        load_config(PPO | {"stages": [stage]})


@pytest.mark.parametrize(
    "config", [PPO, AFTERSTATE, KINDS["exact"]], ids=["ppo", "sampled", "exact"]
)
@pytest.mark.slow
def test_two_cores_give_the_same_weights_every_time_and_resume_exactly(config):
    config = config | {"cores": 2}
    whole = train(config)
    interrupted(config, "resumed")
    assert not [each for each in psutil.Process().children() if "shards" in str(each.cmdline())]
    train(config, "resumed", resume=True)
    assert (weights("resumed"), curve("resumed")) == (weights(whole), curve(whole))
    assert weights(whole) != weights(train(load_config(config).shard(0)))  # the helper counts
    cost = TrainingFolder(whole).manifest()["cost"]
    assert config.get("steps", cost["steps"]) == cost["steps"]
    assert config.get("hands", cost["hands"]) == cost["hands"]
    with pytest.raises(ValueError, match="cores = 3 must divide"):
        load_config(config, cores=3)


def test_two_cores_need_neither_a_silent_python_nor_large_pipes(monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("print('welcome', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", os.path.abspath("site"), prepend=os.pathsep)
    monkeypatch.setattr("fcntl.fcntl", refuse)
    assert TrainingFolder(train(AFTERSTATE | {"cores": 2})).manifest()["cost"]["hands"] > 0


MIX = {"size": ["small", [3, 2, 1, 4], "Medium"]}


def test_a_mix_deals_each_hand_at_one_of_its_sizes_with_equal_chances():
    batch = training_batch(load_config(PPO | MIX), 3000)
    batch.streams[:] = np.random.PCG64(0).random_raw(3000)
    dealt = []
    for _ in range(2):
        batch.deal(batch.everyone)
        infos = batch.infos(batch.nobody)
        dealt.append([*zip(infos["strokes"].tolist(), infos["stock_left"].tolist(), strict=True)])
    pairs = Counter(zip(*dealt, strict=True))  # each environment's first and second size
    assert {first for first, _ in pairs} == {(18, 7), (6, 4), (28, 10)}
    assert [*pairs.values()] == pytest.approx([3000 / 9] * 9, abs=70)


@both
def test_a_mix_resumes_exactly_and_is_measured_at_its_largest_size(config):
    whole = golf_agents.train(config | MIX, "whole", deals="10001-10003")
    interrupted(config | MIX, "resumed")
    assert weights(train("resumed/config.toml", "resumed", resume=True)) == weights(whole)
    assert weights(whole) not in [weights(train(config, size=size)) for size in ("small", "medium")]
    strokes = compare({"it": whole}, deals="10001-10003", size="medium")["it"].strokes.mean()
    result = TrainingFolder(whole).manifest()["result"]
    assert result["mean_strokes"] == pytest.approx(strokes, abs=1e-3)


@pytest.mark.parametrize("size", [[], ["small", "tiny"], ["small", 3], ["small", "full"] * 17])
def test_a_bad_mix_is_refused(size):
    with pytest.raises(ValueError, match=r"size must be|at most 32"):
        load_config(PPO | {"size": size})
