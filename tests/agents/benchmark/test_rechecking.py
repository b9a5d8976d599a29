"""Recorded hands go on only for a policy that still plays as they say."""

from pathlib import Path

import numpy as np
import pytest

from golf_agents import Stateful, compare
from golf_agents.benchmark.entrants import one_entrant
from golf_agents.benchmark.rechecking import check_same_play
from golf_agents.benchmark.record_files import read_played
from support import random_legal

RNG = np.random.default_rng(0)


def leftmost(observations, masks):
    return masks.argmax(axis=1)


def leftmost_but_on_a_seven(observations, masks):
    rightmost = 7 - masks[:, ::-1].argmax(axis=1)
    return np.where(observations[:, 35 * 13 + 6], rightmost, masks.argmax(axis=1))


def noisy(share):
    def chances(observations, masks):
        uniform = masks / masks.sum(axis=1, keepdims=True)
        return share * uniform + (1 - share) * np.eye(8)[masks.argmax(axis=1)]

    return chances


def samples_inside(observations, masks):
    return random_legal(RNG, masks)


def samples_by_one_key(observations, masks):
    return random_legal(np.random.default_rng(0), masks)


def switching_at(turn, late=leftmost_but_on_a_seven):
    def begin(count):
        turns = iter(range(100))
        return lambda *seen: (late if next(turns) >= turn else leftmost)(*seen)

    return Stateful(begin)


def check(before, now, hands=100):
    compare({"mine": before}, deals=f"1-{hands}", size="small", record="hands.jsonl")
    (records,) = read_played(Path("hands.jsonl")).players.values()
    return check_same_play(
        one_entrant({"mine": now}, "strict", "strokes"), records, Path("hands.jsonl")
    )


@pytest.mark.parametrize("policy", [leftmost, switching_at(3), "deepest"])
def test_the_same_deterministic_policy_goes_on(policy):
    assert check(policy, policy) is False


@pytest.mark.parametrize(
    "policy",
    [
        noisy(0.02),
        noisy(0.5),
        samples_inside,
        samples_by_one_key,
        switching_at(3, samples_inside),
        "greedy",
        "deepest+5%random",
    ],
)
def test_the_same_policy_that_samples_goes_on(policy):
    assert check(policy, policy) is True


@pytest.mark.parametrize(
    ("before", "now"),
    [
        (leftmost, leftmost_but_on_a_seven),
        (leftmost, noisy(0.5)),
        (leftmost, samples_inside),
        (noisy(0.1), leftmost),
        (noisy(1), noisy(0.1)),
        (switching_at(3), switching_at(9)),
    ],
)
def test_a_policy_that_plays_otherwise_is_refused(before, now):
    with pytest.raises(ValueError, match=r"hands of mine from another version.*other moves"):
        check(before, now, hands=250)
