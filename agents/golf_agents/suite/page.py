"""The suite's report as a page."""

from pathlib import Path

from golf_agents.report.templates import render_page
from golf_agents.suite.results import SuiteScores
from golf_agents.suite.scores import LearnerScores
from golf_agents.suite.tasks import TASKS


def page(scores: SuiteScores, command: str | None) -> str:
    own = [each for each in scores.values() if not each.is_reference]
    return render_page(
        scores, command, Path(__file__).with_name("suite.html"), tasks=TASKS,
        verdicts={each.title: _verdict(scores, each) for each in own},
    )  # fmt: skip


def _verdict(scores: SuiteScores, learner: LearnerScores) -> str:
    """Its score, and the tasks on which it clearly differs from the first reference."""
    sentences, other = [], scores.reference.title
    if learner.missing:
        sentences.append(f"has no overall score: runs are missing on {', '.join(learner.missing)}.")
    else:
        sentences.append(f"scores {learner.estimate('score').text()}.")
    tasks = [task for task, runs in learner.by_task.items() if len(runs) > 1]  # one seed is luck
    found = {task: scores.difference(learner.name, metric=task) for task in tasks}
    ahead = [task for task, by in found.items() if by and by.low > 0]
    behind = [task for task, by in found.items() if by and by.high < 0]
    sentences += [f"It is ahead of {other} on {', '.join(ahead)}."] * bool(ahead)
    sentences += [f"It is behind {other} on {', '.join(behind)}."] * bool(behind)
    if found and not ahead + behind:
        sentences.append(f"No task tells it from {other}.")
    return " ".join(sentences)
