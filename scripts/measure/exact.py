"""What rests on the exact value of every move, and the shipped files that hold such values."""

import functools
import itertools
import time

import numpy as np

from golf_agents import (
    BASELINES,
    Estimate,
    Review,
    compare,
    grade,
    labelled_positions,
    solve_hidden,
)
from golf_agents.benchmark.statistics import share
from golf_agents.display import plots
from golf_agents.display.tables import marked
from golf_agents.objectives import OBJECTIVES
from golf_agents.reviews.labels import LABELS_FILE, save_labels
from golf_env import DRAW, RULES
from golf_env.records import Record
from measure.common import DOCS, LEARNERS, WORKERS, kept_review, markdown, table_pars

LADDER = (*BASELINES, *LEARNERS, "afterstate-search")
SOLVERS = ("near-optimal", "optimal")
REVIEWED_DEALS, LABELLED_DEALS = range(1, 501), range(10_001, 10_101)


@functools.cache
def strict_review() -> Review:
    reviewed = kept_review([*LADDER, "near-optimal"], "strict", REVIEWED_DEALS, shuffles=4)
    table_pars(reviewed, REVIEWED_DEALS)
    return reviewed


@functools.cache
def deep_review() -> Review:
    """On one stock of each layout, since the deep search is slow."""
    names = ["afterstate-search", "afterstate-deep"]
    return kept_review(names, "strict", REVIEWED_DEALS, shuffles=1)


def deep() -> str:
    return deep_review().table().markdown()


def near_optimal() -> str:
    """In the games that the section `review` leaves out, on few layouts, since each is a solve."""
    rows = []
    for objective, rules in [*itertools.product(OBJECTIVES, RULES)][1:]:
        options = {"shuffles": 4, "objective": str(objective)}
        reviewed = kept_review(["near-optimal"], rules, range(1, 31), **options)
        regret = reviewed["near-optimal"].regret
        rows.append([rules, objective, regret.text(2, percent=objective.is_share)])
    return markdown(["rules", "objective", "regret"], rows)


def regret_and_time() -> str:
    """The time is processor time of one core, for a batch of hands on validation deals."""
    regrets = {
        name: each.regret
        for review in (deep_review(), strict_review())
        for name, each in review.items()
    }
    regrets = {name: regrets[name] for name in (*LADDER[1:], "near-optimal", "afterstate-deep")}
    regrets["optimal"] = Estimate(0.0, 0.0, 0.0)
    times = _seconds_a_hand([*regrets])
    figure, axes = plots.canvas(7.0, 4.2)
    for name, (mean, low, high) in regrets.items():
        colour, label = (plots.GOLD, marked(name)) if name in SOLVERS else (plots.GREEN, name)
        axes.errorbar(times[name], mean, [[mean - low], [high - mean]], fmt="o", color=colour)
        shift = {"longest-chain": (-14, -17), "ppo": (7, -11)}.get(name, (7, 1))
        axes.annotate(label, (times[name], mean), shift, textcoords="offset points", fontsize=9)
    axes.set_yscale("symlog", linthresh=0.1, linscale=0.3)
    axes.set_yticks(ticks := [0, 0.1, 0.2, 0.5, 1, 2, 5, 10], map(str, ticks))
    axes.set(xscale="log", xlabel="seconds a hand, on one core", ylabel="regret, in strokes")
    axes.set(ylim=(-0.03, 10), xlim=(None, 8 * times["optimal"]))
    (DOCS / "regret-and-time.png").write_bytes(plots.png(figure))
    rows = [
        [
            marked(name, name in SOLVERS),
            f"{1000 * each:,.2f}",
            f"{each / times['afterstate']:.2f}×",
        ]
        for name, each in times.items()
    ]
    return markdown(["policy", "ms a hand", "against afterstate"], rows)


def _seconds_a_hand(names: list[str], turns: int = 6) -> dict[str, float]:
    """The policies take turns, so that a drift in the machine's speed leaves their ratios alone."""
    seconds = dict.fromkeys(names, 0.0)
    for name in names:
        compare(name, deals="10001-10002", size="small")  # compiles and imports
    for turn, name in itertools.product(range(turns), names):
        hands = {"optimal": 1, "afterstate-deep": 15, "near-optimal": 40}.get(name, 120)
        first = 10_001 + turn * hands
        began = time.process_time()
        compare(name, deals=range(first, first + hands))
        seconds[name] += (time.process_time() - began) / (turns * hands)
    return seconds


def review() -> str:
    return strict_review().table().markdown()


def labels() -> None:
    """Make the labelled positions."""
    players = ["random", "greedy", "longest-chain", "rollouts", "afterstate-v0"]
    reviewed = kept_review(players, "strict", LABELLED_DEALS, shuffles=8)
    save_labels(reviewed, LABELLED_DEALS)
    table_pars(reviewed, LABELLED_DEALS)
    print(f"{len(labelled_positions().masks):,} positions in {LABELS_FILE.stat().st_size:,} bytes")


def grades() -> str:
    rows = []
    for name in sorted(LADDER, key=lambda name: -strict_review()[name].regret.mean):
        loss, optimal = grade(name)
        rows.append([name, f"{loss:.4f}", f"{optimal:.1%}"])
    return markdown(["policy, from the most regret to the least", "loss", "optimal"], rows)


def drawing(sample: int = 250) -> str:
    """Turns from strong play on which both a play and a draw were legal, each solved exactly."""
    played = compare("afterstate-v0", deals="1-250").best()
    games = (game for i in range(250) for game in Record.parse(played.record(i)).games())
    turns = [game for game in games if DRAW in game.legal_actions()[1:]]
    gains = []
    for index in np.random.default_rng(0).choice(len(turns), sample, replace=False):
        values = solve_hidden(turns[index].board(), threads=WORKERS).action_values
        by_drawing = values.pop(DRAW)
        gains.append(min(values.values()) - by_drawing)
    better = np.array(gains) > 1e-4  # the solver's precision
    rows = [
        ["drawing is strictly best", share(better).text(1, percent=True)],
        ["strokes that it then saves, on average", f"{np.array(gains)[better].mean():.2f}"],
        ["`afterstate-v0` draws", f"{played.voluntary_draw_rate:.1%}"],
    ]
    return markdown([f"on {sample} such turns", "figure"], rows)
