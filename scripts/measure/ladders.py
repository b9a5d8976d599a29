"""How well each policy plays on the benchmark's deals, and how well any could."""

from dataclasses import replace

import golf_agents
from golf_agents import Comparison, Review, compare
from golf_agents._support.executors import Execution
from golf_agents.benchmark.ceilings import (
    Anchor,
    anchor_key,
    measure_ceilings,
    read_anchors,
    write_anchors,
)
from golf_agents.display import plots
from golf_agents.experiments.training import headline
from golf_agents.learners.folder import TrainingFolder
from golf_agents.objectives import FEWEST_STROKES, HOLING_OUT
from golf_agents.play.single import play_one
from golf_agents.policies.tips import TERMS
from golf_agents.pretrained import shipped_folder
from golf_agents.report.gif import gif
from measure.common import DOCS, LEARNERS, WORKERS, kept_review, markdown, recorded_comparison
from measure.exact import LADDER
from measure.optima import anchor_for, anchor_review


def ladder(rules: str) -> str:
    anchor, reviewed = anchor_for(FEWEST_STROKES), anchor_review(rules, FEWEST_STROKES)
    comparison = with_ceilings(recorded_comparison(LADDER, rules), anchor, reviewed)
    for name in LEARNERS:
        _note(name, "result", comparison, reviewed)
    _note(anchor, "search_result", comparison, reviewed)
    if rules == "strict":
        (DOCS / "ladder.png").write_bytes(plots.png(comparison.figures()["ladder"]))
    return comparison.table().markdown()


def holing_out() -> str:
    anchor, reviewed = anchor_for(HOLING_OUT), anchor_review("wrap", HOLING_OUT)
    comparison = with_ceilings(recorded_comparison([anchor], "wrap", "win"), anchor, reviewed)
    _note(anchor, "win_result", comparison, reviewed)
    return comparison.table().markdown()


def holing_out_deep() -> str:
    """On few layouts, since `afterstate-win` is slow."""
    names = [anchor_for(HOLING_OUT), "afterstate-win"]
    return kept_review(names, "wrap", range(1, 101), shuffles=8, objective="win").table().markdown()


def with_ceilings(
    comparison: Comparison, anchor: str, reviewed: Review, show_regret: bool = False
) -> Comparison:
    """This also writes the shipped anchor of the hidden-stock ceiling."""
    key = anchor_key(comparison.rules, comparison.objective, comparison.size)
    write_anchors(read_anchors() | {key: Anchor.of(comparison[anchor], reviewed[anchor].regret)})
    ceilings = measure_ceilings(
        comparison.starts, comparison.rules, Execution(WORKERS), comparison.objective
    )
    if show_regret:
        regrets = {n: replace(each, regret=reviewed[n].regret) for n, each in comparison.items()}
        shuffles = len(reviewed.starts) // len(reviewed[anchor].regret_by_layout)
        comparison = replace(comparison, policies=regrets, shuffles=shuffles)
    return replace(comparison, ceilings=ceilings)


def _note(name: str, key: str, comparison: Comparison, reviewed: Review) -> None:
    regret = reviewed[name].regret if name in reviewed else None
    figures = headline(replace(comparison[name], regret=regret), comparison.objective)
    TrainingFolder(shipped_folder(name, comparison.rules)).note(**{key: figures})


def tips() -> str:
    names = {term: f"tips-without-{term}" for term in TERMS}
    columns = []
    for rules in ("strict", "wrap"):
        result = compare({"all": "tips", "chain": "longest-chain", **names}, rules, workers=WORKERS)
        columns.append(
            [result.difference(off, "all").text(3, signed=True) for off in [*names, "chain"]]
        )
    labels = [*(f"`{term}`" for term in TERMS), "all of it, against the policy `longest-chain`"]
    return markdown(["term", "worth, strict", "worth, wrap"], zip(labels, *columns, strict=True))


def animation() -> None:
    record = play_one(golf_agents.load_policy("afterstate"), "afterstate", 2, "strict")
    (DOCS / "hand.gif").write_bytes(gif(list(record.games()), "afterstate, deal 2", 0.45))
