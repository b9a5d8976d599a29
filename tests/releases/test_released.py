"""What a program could call in a released version, it can still call, and gets the same play."""

import json

import pytest

import released
from golf_agents.pretrained import SHIPPED
from golf_env import RULES, Game, numbered_deal
from support import DATA

SECOND, LATEST = DATA / "release-1a5d9e5", DATA / "release-8c199e1"


def pins(release, name):
    return json.loads((release / f"{name}.json").read_text())


def versioned(name):
    """Today's name for the policy that 1a5d9e5 called `name`."""
    return name if name[-1].isdigit() else f"{name}-v1"


BASELINES, FINGERPRINTS = pins(SECOND, "baselines"), pins(LATEST, "fingerprints")
AGENTS = pins(LATEST, "agents") | {
    " ".join([versioned(pin.split()[0]), *pin.split()[1:]]): play
    for pin, play in pins(SECOND, "agents").items()
}


def test_a_documented_name_takes_the_same_calls_or_the_changelog_has_it():
    broken = released.broken_names(pins(LATEST, "names"), released.python_names())
    assert released.not_in_the_changelog(broken) == []


def test_a_documented_flag_keeps_its_default_or_the_changelog_has_it():
    now = released.flags()
    changed = [
        flag
        for command, flags in pins(LATEST, "flags").items()
        for flag, default in flags.items()
        if now[command].get(flag) != default
    ]
    assert released.not_in_the_changelog(changed) == []


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_a_released_policy_keeps_its_fingerprint_unless_a_new_version_takes_its_name(name):
    """Otherwise a recording would mix two agents, or would refuse to go on for no reason."""
    pinned = [each for each in FINGERPRINTS if FINGERPRINTS[each] == FINGERPRINTS[name]]
    is_same = name not in SHIPPED or SHIPPED[name] == SHIPPED[max(pinned)]
    now = {rules: released.fingerprint(name, rules) for rules in RULES}
    assert (now == FINGERPRINTS[name]) == is_same


@pytest.mark.parametrize("pin", BASELINES)
def test_a_baseline_plays_the_same_hands_by_the_same_seed(pin):
    name, rules, seed = pin.split()
    assert released.hands_of(name, rules, "10001-10003", seed=int(seed)) == BASELINES[pin]


def pinned_play(pin):
    return by_tables(pin, AGENTS[pin]) | {"cost": pytest.approx(AGENTS[pin]["cost"], rel=2e-5)}


def play_now(pin):
    return by_tables(pin, released.play_of(*pin.split()))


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
    assert play_now(pin) == pinned_play(pin)
