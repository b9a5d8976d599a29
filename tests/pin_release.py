"""Write a release's fixtures, with that release's own packages first on the path:

    PYTHONPATH=OLD:OLD/agents python tests/pin_release.py tests/data/release-NAME [PART...]

The part `jax` needs JAX, and so is written only when it is named.
"""

import contextlib
import gzip
import io
import json
import pickle
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import tomli_w
from sb3_contrib import MaskablePPO

import golf_agents
import golf_env
import released
from golf_agents.policies.registry import BUILT_IN
from golf_agents.pretrained import SHIPPED
from golf_env import ActionMaskObservation, GridObservation, HideCounts, RecordHands, TextInterface

TINY = {"width": 8, "layers": 1, "precision": "float32", "checkpoint_seconds": 0}
TWO_CORES = {"learner": "ppo", "cores": 2, "steps": 1024, "envs": 8, "rollout_steps": 16}
AFTERSTATE = {"learner": "afterstate", "hands": 32, "hands_per_round": 4}
STAGES = {"layers": 2, "stages": [{"layers": 1, "size": "small"}], "deals": "20001-20009"}
BOARDS = [golf_env.numbered_deal(deal, (5, 2, 2, 5)) for deal in (20_001, 20_002)]
USERS_POLICY = "def leftmost(observations, masks):\n    return masks.argmax(axis=1)\n"


def write(name, table):
    """As JSON, with a line for each key."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def names():
    write("names.json", released.python_names())
    write("flags.json", released.flags())


def jax():
    write("jax-names.json", released.python_names([golf_env.jax]))


def policies():
    every_name = dict.fromkeys([*BUILT_IN, *SHIPPED, "tips-without-use-the-wrap"])
    fingerprints = {
        name: {rules: released.fingerprint(name, rules) for rules in golf_env.RULES}
        for name in every_name
    }
    write("fingerprints.json", fingerprints)
    baselines = {
        f"{name} {rules} {seed}": released.hands_of(name, rules, "10001-10003", seed=seed)
        for name in golf_agents.BASELINES
        for seed, rules in enumerate(golf_env.RULES)
    }
    write("baselines.json", baselines)
    agents = {}
    for name in SHIPPED:
        for rules in ["wrap"] if "-win" in name else golf_env.RULES:
            pin = name, rules, "10001-10003", "full"
            if name in ("afterstate-deep", "afterstate-win"):  # seconds for each full deal
                pin = name, rules, "10001-10004", "medium" if rules == "strict" else "small"
            agents[" ".join(pin)] = released.play_of(*pin)
    write("agents.json", agents)


def _environments():
    def single(name="Golf-v0", **keywords):
        return gym.make(name, **keywords)

    def vector(name="Golf-v0", **keywords):
        return gym.make_vec(name, 3, **keywords)

    def recorded(env):
        return RecordHands(env, "played.jsonl", policy="mine")

    deals = range(20_001, 20_005)
    for kind, make in {"single": single, "vector": vector}.items():
        yield f"{kind}, small", make("GolfSmall-v0", dtype="int8", reward="win")
        yield f"{kind}, own size", make("GolfWrap-v0", size=(4, 3, 2, 6), deals=deals)
        yield f"{kind}, boards", make("GolfQueens-v0", boards=BOARDS, reshuffle=True)
        yield f"{kind}, RecordHands", recorded(make())
        yield f"{kind}, RecordHands of deals", recorded(make("GolfSmall-v0", deals=deals))
        yield f"{kind}, HideCounts", HideCounts(make())
        yield f"{kind}, GridObservation", GridObservation(make())
        yield f"{kind}, ActionMaskObservation", ActionMaskObservation(make(), "obs", "mask")
    yield "course, RecordHands", recorded(single("GolfCourse-v0", size="small", holes=3))
    yield "TextInterface", TextInterface(single("GolfWrap-v0", reward="win"))
    yield "TextInterface on others", TextInterface(HideCounts(recorded(single("GolfCourse-v0"))))
    yield "vector, no copies", vector("GolfMedium-v0", copy=False)
    yield "vector, same step", HideCounts(recorded(vector(autoreset_mode="SameStep")))
    yield "sb3, small", golf_agents.sb3_vec_env(3, size="small", deals=deals, reshuffle=True)
    yield "sb3, boards", golf_agents.sb3_vec_env(3, boards=BOARDS, rules="wrap")


class _Portable(pickle.Pickler):
    """`RecordHands` holds an absolute path, which would mean nothing on another machine."""

    def reducer_override(self, thing):
        return (Path, (thing.name,)) if isinstance(thing, Path) else NotImplemented


def _in_mid_play(env):
    if hasattr(env, "seed"):  # SB3's
        env.seed(1)
        env.reset()
    else:
        env.reset(seed=1)
    released.play_on(env, steps=45)
    _Portable(pickled := io.BytesIO()).dump(env)
    return pickled.getvalue(), released.play_on(env)


def environments():
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        pickles = {name: _in_mid_play(env) for name, env in _environments()}
        inner = RecordHands(gym.make("GolfSmall-v0", rules="wrap"), "played.jsonl", "mine")
        viewed = ActionMaskObservation(HideCounts(inner), "obs", "mask")
        specs = {}
        for name, env in {"views": viewed, "text": TextInterface(GridObservation(inner))}.items():
            env.reset(seed=1)
            specs[name] = env.spec.to_json(), released.play_on(env)
    Path("environments.pickle.gz").write_bytes(gzip.compress(pickle.dumps(pickles), mtime=0))
    write("specs.json", specs)


def _train(config, out, stop_at=None):
    rounds = []

    def watch(*progress):
        rounds.append(progress)
        if len(rounds) == stop_at:
            raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        golf_agents.train(TINY | config, out, watch=watch, deals="10001-10003")


def trainings():
    _train(TWO_CORES | {"batch_size": 64}, "two-cores")
    _train(TWO_CORES | {"batch_size": 64}, "two-cores-unfinished", stop_at=5)
    _train(AFTERSTATE | STAGES, "stages")
    _train(AFTERSTATE | STAGES, "stages-in-the-first", stop_at=5)
    _train(AFTERSTATE | STAGES, "stages-in-the-last", stop_at=13)
    grid = {"size": "small", "sweep": {"td_lambda": [0.3, 0.6], "seed": [0]}}
    Path("sweep.toml").write_text(tomli_w.dumps(TINY | AFTERSTATE | grid))
    golf_agents.sweep("sweep.toml", "sweep", deals="10001-10003", workers=1)
    for unread in [*Path().rglob("curve.png"), *Path().rglob(".lock")]:
        unread.unlink()

    keywords = {
        "features_extractor_class": golf_agents.CardExtractor,
        "features_extractor_kwargs": {"width": 8, "layers": 1},
        "net_arch": [],
    }
    env = golf_agents.sb3_vec_env(2)
    MaskablePPO("MlpPolicy", env, n_steps=32, policy_kwargs=keywords, seed=0).learn(256).save(
        "extractor.zip"
    )


def results():
    Path("mine.py").write_text(USERS_POLICY)
    own = ["two-cores", "two-cores/model.zip", "stages", "stages+search", "extractor.zip"]
    own += ["mine.py:leftmost", "greedy"]
    golf_agents.compare(own, deals="10001-10003", record="hands.jsonl", workers=1)

    small = {"size": "small", "deals": "10001-10003", "workers": 1}
    to_win = {"rules": "wrap", "objective": "win"}
    regret = {"layouts": "10001-10002", "shuffles": 2, "ceilings": True}
    saved = {
        "pooled": golf_agents.compare(["a=stages", "a=two-cores", "optimal"], **small, **regret),
        "win": golf_agents.compare(["tips", "greedy"], **small, **to_win, **regret),
        "boards": golf_agents.compare(["tips", "random"], "queens", boards=BOARDS, seed=3),
        "review-shuffles": golf_agents.review_policies(
            ["a=tips", "a=greedy", "optimal"], shuffles=2, **small | {"deals": "10001"}
        ),
        "review-win": golf_agents.review_policies("tips", deals="10001", keep="solved", **to_win),
    }
    for name, result in saved.items():
        golf_agents.save_json(result, f"{name}.json")
        if isinstance(result, golf_agents.Comparison):
            golf_agents.save_csv(result, f"{name}.csv")
    golf_agents.write_dataset("greedy", "dataset.npz", 2, 2, seed=3, size="small", **to_win)


if __name__ == "__main__":
    _, folder, *chosen = sys.argv
    Path(folder).mkdir(exist_ok=True)
    with contextlib.chdir(folder):
        for part in chosen or ["names", "policies", "environments", "trainings", "results"]:
            globals()[part]()
