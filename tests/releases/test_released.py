"""What a program could call in a released version, it can still call, and gets the same play."""

import json

import pytest

import released
from golf_agents.pretrained import SHIPPED
from golf_env import RULES, Game, numbered_deal
from support import DATA

FIRST, SECOND = DATA / "format-1", DATA / "release-1a5d9e5"
FINGERPRINTS, BASELINES, AGENTS = (
    json.loads((SECOND / f"{name}.json").read_text())
    for name in ("fingerprints", "baselines", "agents")
)
LIVE = ("ppo", "afterstate", "afterstate-search", "afterstate-deep", "afterstate-win")
each_release = pytest.mark.parametrize("release", [FIRST, SECOND], ids=["ca997f7", "1a5d9e5"])


def versioned(name):
    """Today's name for the policy that 1a5d9e5 called `name`."""
    return f"{name}-v1" if name in LIVE else name


@each_release
def test_released_names_take_the_same_parameters(release):
    before = json.loads((release / "names.json").read_text())
    assert released.broken_names(before, released.python_names()) == []


@each_release
def test_released_commands_take_the_same_flags(release):
    now = released.flags()
    for command, flags in json.loads((release / "flags.json").read_text()).items():
        assert {flag: now[command].get(flag) for flag in flags} == flags, command


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_released_policy_keeps_its_fingerprint(name):
    now = {rules: released.fingerprint(versioned(name), rules) for rules in RULES}
    assert now == FINGERPRINTS[name]


@pytest.mark.parametrize("pin", BASELINES)
def test_a_baseline_plays_the_same_hands_by_the_same_seed(pin):
    name, rules, seed = pin.split()
    assert released.hands_of(name, rules, "10001-10003", seed=int(seed)) == BASELINES[pin]


def pinned_play(pin):
    return by_tables(pin, AGENTS[pin]) | {"cost": pytest.approx(AGENTS[pin]["cost"], rel=2e-5)}


def play_now(pin, name):
    return by_tables(pin, released.play_of(name, *pin.split()[1:]))


def by_tables(pin, play):
    """The columns after each move, in no order: a processor's rounding picks among equal ones."""
    _, rules, deals, size = pin.split()

    def tables(deal, actions):
        game = Game(numbered_deal(deal, size), rules)
        for action in actions:
            game.step(int(action))
            yield sorted([card % 13 for card in column] for column in game.board().columns)

    hands = enumerate(play["hands"], start=int(deals.partition("-")[0]))
    return play | {"hands": [[*tables(*hand)] for hand in hands]}


@pytest.mark.parametrize("pin", AGENTS)
def test_a_versioned_agent_never_changes_its_play(pin):
    assert play_now(pin, versioned(pin.split()[0])) == pinned_play(pin)


@pytest.mark.parametrize("pin", [pin for pin in AGENTS if pin.split()[0] in LIVE])
def test_a_live_agent_keeps_its_fingerprint_for_as_long_as_it_keeps_its_play(pin):
    """Otherwise a recording would mix two agents, or would refuse to go on for no reason."""
    name, rules, *_ = pin.split()
    is_v1 = SHIPPED[name] == SHIPPED[versioned(name)]  # whose play is tested above
    same_play = is_v1 or play_now(pin, name) == pinned_play(pin)
    assert (released.fingerprint(name, rules) == FINGERPRINTS[name][rules]) == same_play
