"""How well each policy plays on the benchmark's deals, and how well any could."""

from dataclasses import replace

import golf_agents
from golf_agents import Comparison, PolicyResult, Review, compare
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
from golf_agents.play.replays import play_one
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


def holing_out() -> None:
    """The anchor of that ceiling, and the agent's result in its manifest."""
    anchor, reviewed = anchor_for(HOLING_OUT), anchor_review("wrap", HOLING_OUT)
    comparison = with_ceilings(recorded_comparison([anchor], "wrap", "win"), anchor, reviewed)
    _note(anchor, "win_result", comparison, reviewed)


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
    shown = {name: _with_regret(each, reviewed) for name, each in comparison.items()}
    return replace(
        comparison, policies=shown if show_regret else dict(comparison), ceilings=ceilings
    )


def _with_regret(result: PolicyResult, reviewed: Review) -> PolicyResult:
    return replace(
        result, measured=reviewed[result.name].samples if result.name in reviewed else {}
    )


def _note(name: str, key: str, comparison: Comparison, reviewed: Review) -> None:
    figures = headline(_with_regret(comparison[name], reviewed), comparison.objective)
    TrainingFolder(shipped_folder(name, comparison.rules)).note(**{key: figures})


def tips() -> str:
    names = {term: f"tips-without-{term}" for term in TERMS}
    columns = []
    for rules in ("strict", "wrap"):
        result = compare({"all": "tips", "chain": "longest-chain", **names}, rules, workers=WORKERS)
        gaps = (result.difference(off, "all") for off in [*names, "chain"])
        columns.append([gap.text(3, signed=True) for gap in gaps if gap])
    labels = [*(f"`{term}`" for term in TERMS), "all of it, against the policy `longest-chain`"]
    return markdown(["term", "worth, strict", "worth, wrap"], zip(labels, *columns, strict=True))


def animation() -> None:
    record = play_one(golf_agents.load_policy("afterstate"), "afterstate", 2, "strict")
    (DOCS / "hand.gif").write_bytes(gif(list(record.games()), "afterstate, deal 2", 0.45))
