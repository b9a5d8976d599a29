"""Write a release's fixtures, with that release's own packages first on the path:

    PYTHONPATH=OLD:OLD/agents python tests/pin_release.py tests/data/release-NAME [PART...]

It is written for the latest release. The part `jax` needs JAX, and so is written only when named.
"""

import contextlib
import gzip
import io
import json
import pickle
import re
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO

import golf_agents
import golf_env
import released
from golf_agents.policies.registry import BUILT_IN
from golf_agents.pretrained import SHIPPED
from golf_env import ActionMaskObservation, GridObservation, HideCounts, RecordHands, TextInterface

NEW_AGENTS = [name for name in SHIPPED if name.endswith("-v3")]
TINY = {"width": 8, "layers": 1, "precision": "float32", "checkpoint_seconds": 0}
PPO_CONFIG = {"learner": "ppo", "size": "small", "steps": 1024, "envs": 8, "rollout_steps": 16}
AFTERSTATE = {"learner": "afterstate", "hands": 32, "hands_per_round": 4}
BOARDS = [golf_env.numbered_deal(deal, (5, 2, 2, 5)) for deal in (20_001, 20_002)]
USERS_POLICY = "def leftmost(observations, masks):\n    return masks.argmax(axis=1)\n"


def write(name, table):
    """As JSON, with a line for each key."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in table.items())
    Path(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def shown(names):
    """Those that the release's manual shows. The others may change freely."""
    root = Path(golf_env.__file__).parents[1]
    manual = "".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    code = " ".join(re.findall(r"```.*?```|`.*?`", manual, re.DOTALL))
    words = set(re.findall(r"--[\w-]+|\w+", code))
    return {name: pin for name, pin in names.items() if set(name.split(".")[1:] or [name]) <= words}


def names():
    write("names.json", shown(released.python_names()))
    write("flags.json", {command: shown(flags) for command, flags in released.flags().items()})


def jax():
    write("jax-names.json", shown(released.python_names([golf_env.jax])))


def policies():
    every_name = dict.fromkeys([*BUILT_IN, *SHIPPED, "tips-without-use-the-wrap"])
    fingerprints = {
        name: {rules: released.fingerprint(name, rules) for rules in golf_env.RULES}
        for name in every_name
    }
    write("fingerprints.json", fingerprints)
    agents = {}
    for name in NEW_AGENTS:
        for rules in golf_env.RULES:
            pin = name, rules, "10001-10003", "full"
            if "-deep" in name:  # seconds for each full deal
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
    yield "ExactRewards", golf_agents.ExactRewards(single("GolfSmall-v0"))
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
        specs = {}
        for name, wrap in {
            "views": lambda env: ActionMaskObservation(HideCounts(env), "obs", "mask"),
            "text": lambda env: TextInterface(GridObservation(env)),
        }.items():
            env = wrap(RecordHands(gym.make("GolfSmall-v0", rules="wrap"), "played.jsonl", "mine"))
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
    _train(PPO_CONFIG | {"batch_size": 64}, "ppo")
    _train(AFTERSTATE | {"size": ["small", "medium"]}, "mix")
    _train(AFTERSTATE | {"size": ["small", "medium"]}, "mix-unfinished", stop_at=5)
    for unread in [*Path().rglob("curve.png"), *Path().rglob(".lock")]:
        unread.unlink()


def zips():
    def save(name, algorithm, env, policy_kwargs, **settings):
        model = algorithm("MlpPolicy", env, policy_kwargs=policy_kwargs, seed=0, **settings)
        model.learn(128).save(name)

    cards = {
        "features_extractor_class": golf_agents.CardExtractor,
        "features_extractor_kwargs": {"width": 8, "layers": 1},
        "net_arch": [],
    }
    small, hidden = gym.make("GolfSmall-v0"), HideCounts(gym.make("GolfSmall-v0"))
    save("extractor.zip", MaskablePPO, small, cards, n_steps=64)
    save("hidden-counts.zip", MaskablePPO, hidden, {"net_arch": [2]}, n_steps=64)
    save("plain-ppo.zip", PPO, small, {"net_arch": [2]}, n_steps=64, learning_rate=lambda _: 1e-3)
    save("plain-dqn.zip", DQN, small, {"net_arch": [2]}, buffer_size=200)
    DQN.load("plain-dqn.zip", small).save("resaved-dqn.zip")


def results():
    Path("mine.py").write_text(USERS_POLICY)
    own = ["ppo/", "ppo/model.zip", "mix+depth1", "extractor.zip", "mine.py:leftmost"]
    own += ["greedy", "tips+10%random"]
    golf_agents.compare(own, deals="10001-10003", size="small", record="hands.jsonl", workers=1)
    on_48_layouts = golf_agents.compare(
        "deepest", deals="1-3", size="small", regret=True, shuffles=2, record="48-layouts.jsonl"
    )
    golf_agents.save_json(on_48_layouts, "48-layouts.json")

    small = {"size": "small", "deals": "10001-10003", "workers": 1}
    to_win = {"rules": "wrap", "objective": "win"}
    regret = {"layouts": "10001-10002", "shuffles": 2, "ceilings": True}
    saved = {
        "pooled": golf_agents.compare(["a=mix", "a=ppo/", "optimal"], **small, **regret),
        "win": golf_agents.compare(["tips", "greedy"], **small, **to_win, **regret),
        "boards": golf_agents.compare(["tips", "random"], "queens", boards=BOARDS, seed=3),
        "review-shuffles": golf_agents.review_policies(
            ["a=tips", "a=greedy", "optimal"], shuffles=2, **small | {"deals": "10001"}
        ),
        "review-win": golf_agents.review_policies("tips", deals="10001", keep="solved", **to_win),
    }
    for name, result in saved.items():
        golf_agents.save_json(result, f"{name}.json")
        golf_agents.save_csv(result, f"{name}.csv")
    golf_agents.make_puzzles("puzzles.jsonl", 3, seed=5)
    ids = [json.loads(line)["id"] for line in Path("puzzles.jsonl").read_text().splitlines()]
    Path("answers.json").write_text(json.dumps([{"id": i, "answer": "Move: draw"} for i in ids]))
    printed = {
        "evaluate": golf_agents.evaluate_policies(["greedy", "deepest"], **small),
        "puzzles-score": golf_agents.score_puzzles("puzzles.jsonl", "answers.json", ["tips"]),
    }
    for command, result in printed.items():
        write(f"printed-by-{command}.json", result.as_dict())
    golf_agents.write_dataset("greedy", "dataset.npz", 2, 2, seed=3, size="small", **to_win)


if __name__ == "__main__":
    _, folder, *chosen = sys.argv
    Path(folder).mkdir(exist_ok=True)
    with contextlib.chdir(folder):
        for part in chosen or ["names", "policies", "environments", "trainings", "zips", "results"]:
            globals()[part]()
