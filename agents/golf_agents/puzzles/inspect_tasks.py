"""Tasks for Inspect, which finds them by an entry point: `golf_env/puzzles` and `golf_env/hands`.

Inspect calls the model. Nothing else in golf-env imports this module.
"""

import itertools
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import gymnasium
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ModelOutput, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from golf_agents._support.deal_lists import parse_deals
from golf_agents.puzzles.files import read_puzzles, shipped_puzzles
from golf_agents.puzzles.puzzle import NO_MOVE, Puzzle
from golf_agents.puzzles.replies import was_cut_off
from golf_agents.reviews.pricing import review
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS
from golf_env import GolfEnv, TextInterface
from golf_env.language.moves import move_name
from golf_env.records import Fallback, Lapses, Record, append_records
from golf_env.sizes import as_size
from golf_env.starts import sized

F = TypeVar("F", bound=Callable[..., Any])


def _in_golf_env(function: F) -> F:
    """Inspect names a task after its package, and finds it by the entry point of that name."""
    function.__module__ = "golf_env"
    return function


def _in_no_package(function: F) -> F:
    """A log names a scorer without its package, and `inspect score` looks up just that name."""
    function.__module__ = ""
    return function


def _answer(output: ModelOutput) -> str:
    is_cut_off = output.empty or was_cut_off({"stop_reason": output.stop_reason})
    return "" if is_cut_off else output.completion


@task
@_in_golf_env
def puzzles(size: str | None = None, file: str | None = None) -> Task:
    """One answer to each puzzle of the test set, of its part of one `size`, or of a `file`."""
    if size is not None and file is not None:
        raise ValueError("give either size or file, not both")
    samples = []
    for puzzle in shipped_puzzles(size) if file is None else read_puzzles(Path(file)):
        fields, best = puzzle.as_dict(), min(puzzle.game.legal_actions(), key=puzzle.loss)
        prompt = fields.pop("prompt")
        samples.append(Sample(prompt, target=move_name(best), id=puzzle.id, metadata=fields))
    return Task(samples, solver=generate(), scorer=exact_loss())


@scorer(metrics={"*": [mean(), stderr(cluster="layout")]})
@_in_no_package
def exact_loss() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        puzzle = Puzzle.parse(state.metadata)
        loss = puzzle.loss(move := puzzle.move(_answer(state.output)))
        return Score(
            value={"loss": loss, "optimal": loss < OPTIMAL_LOSS, "no_move": move == NO_MOVE},
            answer="no move" if move == NO_MOVE else move_name(move),
        )

    return score


@task
@_in_golf_env
def hands(
    deals: Any = "1-20",
    size: Any = "small",
    rules: str = "strict",
    tries: int = 3,
    record: str | None = None,
    play_forced: bool = False,
) -> Task:
    """Whole hands, each ending in a review. `record` keeps them in a file for `golf review`."""
    # Inspect turns `-T deals=1-10,42` into a list.
    deals, size = (",".join(map(str, x)) if isinstance(x, list) else x for x in (deals, size))
    size = str(as_size(size))
    env = TextInterface(GolfEnv(rules, size=size), tries)  # so that a bad argument fails now
    samples = [Sample(env.prompt, id=deal) for deal in parse_deals(deals)]
    return Task(
        samples, solver=play_hand(size, rules, tries, play_forced), scorer=exact_review(record)
    )


@solver
def play_hand(size: str, rules: str, tries: int, play_forced: bool = False) -> Solver:
    """Each move is a conversation of its own, since a position tells all that matters."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        deal, played = int(state.sample_id), _Played(GolfEnv(rules, size=size))
        env, refused = TextInterface(played, tries, play_forced), 0
        text, info = env.reset(options={"deal": deal})
        start = sized(deal, as_size(size))
        state.messages.clear()
        while True:
            # Kept before each call, since one of Inspect's limits may end the hand there.
            is_over = env.get_wrapper_attr("game").is_over
            lapses = Lapses(not is_over, illegal_moves=refused, fallback_moves=info["fallbacks"])
            record = Record(rules, start, [*map(int, played.actions)], lapses)
            state.store.set("record", record.as_dict())
            state.store.set("fell_back", [isinstance(each, Fallback) for each in played.actions])
            if is_over:
                return state
            question = ChatMessageUser(content=f"{env.prompt}\n\n{text}")
            state.output = await get_model().generate([question])
            state.messages += [question, state.output.message]
            text, *_, info = env.step(_answer(state.output))
            refused += bool(info["reason"])

    return solve


class _Played(gymnasium.Wrapper[Any, Any, Any, Any]):
    """It keeps one hand's actions, whoever chose them."""

    actions: tuple[int, ...] = ()

    def step(self, action: Any) -> Any:
        *outcome, info = self.env.step(action)
        if not info["illegal"]:
            self.actions += (action,)
        return *outcome, info


@scorer(metrics={"*": [mean(), stderr()]})
@_in_no_package
def exact_review(record: str | None = None) -> Scorer:
    path, launch = record and Path(record).absolute(), uuid.uuid4().hex  # of this evaluation

    async def score(state: TaskState, target: Target) -> Score:
        (hand,) = review([state.store.get("record")])
        if path and not state.store.get("recorded"):  # or `inspect score` would record it again
            tags = {"policy": str(state.model), "launch": launch}
            append_records(path, [hand.record.as_dict() | tags])
            state.store.set("recorded", True)
        lapses, fell_back = hand.record.lapses, state.store.get("fell_back", [])
        return Score(
            value={
                "regret": hand.loss,
                "fallback_regret": float(sum(itertools.compress(hand.losses, fell_back))),
                "strokes": hand.strokes,
                "refused": lapses.illegal_moves,
                "fallbacks": lapses.fallback_moves,
                "unfinished": lapses.unfinished,
            },
            explanation=hand.markdown(),
            metadata={"record": hand.record.as_dict()},
        )

    return score
