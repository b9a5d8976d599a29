"""All that the page is told of a round. The order of the stock is no part of it."""

import json
from collections.abc import Sequence
from typing import Any

from golf_agents.display.words import describe_action, describe_lapses, strokes_text
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.play import remarks
from golf_agents.play.coach import Solved, SolveFailed
from golf_agents.play.hole import Hole
from golf_agents.play.web.table import Refused, Table
from golf_agents.policies.specs import Solver
from golf_agents.report import frames
from golf_env.records import Record
from golf_env.starts import describe_start

View = dict[str, Any]


def round_view(table: Table) -> View:
    """Asking for it also sets going whatever it lacks. The page asks again while it is `busy`."""
    golf, hole = table.round, table.round.hole
    solved, solve = _solve(table, hole)
    rivals = [_rival(table, each) for each in golf.finished_holes]
    unsolved = (each for each in golf.holes if each.par is None)
    catching_up = solved and any(_solve(table, each)[1]["busy"] for each in unsolved)
    return {
        "id": table.id,
        "revision": table.revision,
        "title": remarks.title(golf),
        "goal": remarks.goal_in_a_line(golf.rules),
        "rule": remarks.rule(golf.rules),
        "setup": {
            "rules": golf.rules,
            "size": str(table.size),
            "holes": len(golf.starts),
            "opponent": table.opponent,
            "adviser": table.adviser,
        },
        "absent": [name for name, rival in golf.rivals.items() if not rival.player],
        "trainedOn": table.rival.trained_on,
        "hole": len(golf.holes) - 1,
        "moves": len(hole.actions),
        "columns": frames.columns_of(hole.games[0]),
        "frame": _frame(table, solved),
        "showsValues": table.shows_values,
        "remark": _remark(table),
        "solve": solve,
        "result": _result(table, solved, rivals[-1]) if hole.game.is_over else None,
        "scorecard": _scorecard(table, rivals),
        "rivalFailure": next(filter(None, (each["failure"] for each in rivals)), ""),
        "busy": any([solve["busy"], catching_up, table.awaited_holes()]),
    }


def review_view(table: Table, number: int, by_opponent: bool, line: Sequence[int]) -> View:
    """A finished hand with its values, or another `line` of play on its deal."""
    if not 0 <= number < len(table.round.finished_holes):
        raise Refused("A hand can be reviewed once you have finished it.")
    hole = table.round.holes[number]
    own = table.rival.hand(hole) if by_opponent else hole
    stopped = table.rivals_failure(hole) if by_opponent else ""
    solved, solve = _solve(table, hole)
    if solve["failure"] or (stopped and not own.actions):
        raise Refused(solve["failure"] or stopped)
    if by_opponent and hole in table.awaited_holes():
        return {"busy": f"{table.opponent} has finished its hand"}
    if not solved:
        return {"busy": "this deal is solved"}
    played = own.record
    pairs = enumerate(zip(line, played.actions, strict=False))
    branch = next((move for move, (new, old) in pairs if new != old), None)
    if branch is None and stopped and len(line) > len(played.actions):
        branch = len(played.actions)
    record = _replayed(hole, line)  # also if it has no branch, to refuse a move after the end
    hand = solved.review(played if branch is None else record)
    shown = (frames.open_frames if hand.record.lapses.unfinished else frames.hand_frames)(hand)
    who = f"The hand of {table.opponent}" if by_opponent else "Your hand"
    name = f"{who} on {describe_start(hole.start)}"
    return shown | {"name": name, "branch": branch, "stopped": stopped}


def records_text(table: Table, by_opponent: bool) -> str:
    """The finished hands, as `golf review` reads them. A failed opponent has none to give."""
    holes, tags = table.round.finished_holes, dict[str, Any](policy="you")
    if by_opponent:
        failure = next(filter(None, map(table.rivals_failure, holes)), "")
        holes = [hand for hand in map(table.rival.hand, holes) if hand.game.is_over]
        if failure and (table.rival.player or not holes):
            raise ValueError(failure)
        tags = {"policy": table.opponent, "solver": table.rival.is_solver}
    return "".join(json.dumps(hole.record.as_dict() | tags) + "\n" for hole in holes)


def _solve(table: Table, hole: Hole) -> tuple[Solved | None, View]:
    try:
        solved, failure = table.round.solved(hole), ""
    except SolveFailed as error:
        solved, failure = None, remarks.no_solve(error)
    done = table.round.players.coach.share_done(hole.start, hole.rules)
    return solved, {"busy": not (solved or failure), "done": done, "failure": failure}


def _rival(table: Table, hole: Hole) -> View:
    game = table.rival.hand(hole).game
    return {
        "failure": table.rivals_failure(hole),
        "strokes": game.strokes if game.is_over else None,
    }


def _frame(table: Table, solved: Solved | None) -> frames.Frame:
    hole, shows_values = table.round.hole, table.shows_values
    frame = frames.position_frame(hole.game) | {"playable": hole.game.legal_actions()}
    if table.hinted:
        adviser, frame["hinted"] = table.hinted
        shows_values |= isinstance(table.round.player(adviser).spec, Solver)
    if solved and shows_values and not hole.game.is_over:
        hole.note_help()
        frame["options"] = frames.options_of(solved.values(hole.game), FEWEST_STROKES)
    return frame


def _remark(table: Table) -> str:
    if table.hinted:
        adviser, action = table.hinted
        return f"Hint from {adviser}: {describe_action(action)}."
    return remarks.praise(table.round.hole.game)


def _result(table: Table, solved: Solved | None, rival: View) -> View:
    hole = table.round.hole
    return {
        "ending": frames.ending_of(hole.game),
        "holedOut": hole.game.holed_out,
        "strokes": strokes_text(hole.game.strokes),
        "longestStreak": hole.game.longest_streak,
        "split": solved and frames.split_of(solved.review(hole.record)),
        "rival": rival,
        "isLast": table.round.is_finished,
    }


def _scorecard(table: Table, rivals: list[View]) -> list[View]:
    """A column for each hole that has been reached. The opponent's score waits for yours."""
    card = [{"name": describe_start(each.start), "par": each.par} for each in table.round.holes]
    for column, hole, rival in zip(card, table.round.holes, rivals, strict=False):
        column |= {"you": hole.game.strokes, "help": describe_lapses(hole.record.lapses)}
        column["opponent"] = rival["strokes"]
    return card


def _replayed(hole: Hole, line: Sequence[int]) -> Record:
    again = Hole(hole.start, hole.rules)
    for action in line:
        if not again.move(action):
            raise Refused(remarks.refusal(again.game, action))
    return again.record
