import numpy as np
import pytest
from scipy import stats

from golf_agents import compare
from golf_agents.benchmark import statistics

RNG = np.random.default_rng(0)
A, B = RNG.integers(0, 20, (2, 40))


def test_intervals_equal_scipys():
    assert statistics.mean(A)[1:] == pytest.approx(stats.ttest_1samp(A, 0).confidence_interval())
    paired = stats.ttest_rel(A, B).confidence_interval()
    assert statistics.paired_difference(A, B)[1:] == pytest.approx(paired)
    for wins in (0, 3, 40):
        wilson = stats.binomtest(wins, 40).proportion_ci(method="wilson")
        assert statistics.share(np.arange(40) < wins)[1:] == pytest.approx(wilson)


def test_one_hand_has_no_interval():
    estimate = statistics.mean([4])
    assert (estimate.interval, estimate.text()) == (None, "4.00")


def test_the_interquartile_mean_ignores_a_lucky_seed():
    runs = np.array([0.0, 7, 8, 9, 10])[:, None] + np.zeros(30)
    assert statistics.interquartile_mean(runs).mean == stats.trim_mean(runs[:, 0], 0.25) == 8


@pytest.mark.parametrize("estimator", [statistics.mean, statistics.interquartile_mean])
@pytest.mark.parametrize(("seed_spread", "deal_spread"), [(1, 0.1), (0.01, 5), (0.5, 5)])
def test_pooled_intervals_cover_the_truth(estimator, seed_spread, deal_spread):
    rng, covered = np.random.default_rng(1), 0
    for _ in range(500):
        sample = rng.normal(0, seed_spread, (5, 1)) + rng.normal(0, deal_spread, 100)
        estimate = estimator(sample + rng.normal(0, 1, (5, 100)))
        covered += estimate.low <= 0 <= estimate.high
    assert 0.925 <= covered / 500 <= 0.995


@pytest.mark.parametrize("hands", [20, 100, 1000])
@pytest.mark.parametrize(
    ("only_first", "only_second", "both"), [(0.007, 0, 0), (0.02, 0.005, 0.003), (0.2, 0.1, 0.4)]
)
def test_the_interval_for_paired_wins_covers_the_truth_even_when_they_are_rare(
    hands, only_first, only_second, both
):
    rng, covered = np.random.default_rng(0), 0
    chances = [1 - only_first - only_second - both, only_first, only_second, both]
    for _ in range(600):
        outcomes = rng.choice(4, hands, p=chances)
        estimate = statistics.paired_share_difference(outcomes & 1, outcomes >> 1)
        covered += estimate.low <= only_first - only_second <= estimate.high
    assert 0.93 <= covered / 600 <= (0.98 if both > 0.1 else 1)


def test_intervals_are_never_empty_by_luck_and_stay_inside_what_is_possible():
    no_wins = compare(["random", "deepest"], deals="1-20", objective="win").difference(
        "random", "deepest"
    )
    assert no_wins.low < no_wins.mean == 0 < no_wins.high
    two = compare(["random", "deepest"], deals="1-2", ceilings=True)
    assert two["deepest"].mean_strokes == (12, 0, 35)
    assert two["deepest"].estimate("nine_hole_score")[1:] == (0, 315)
    assert -35 <= two.difference("random").low < two.difference("random").high <= 35
    assert all(0 <= each.mean_strokes.low < each.mean_strokes.high <= 35 for each in two.ceilings)
