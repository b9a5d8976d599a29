"""A round in the terminal: keys go in, and positions and messages come out."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from golf_agents.benchmark.hands import PolicyError
from golf_agents.display.tables import Table
from golf_agents.display.words import describe_action, describe_mistake, strokes_text, unseen_counts
from golf_agents.objectives import FEWEST_STROKES
from golf_agents.play import remarks
from golf_agents.play.coach import Solved, SolveFailed
from golf_agents.play.hole import Hole
from golf_agents.play.round import Round
from golf_agents.policies.specs import Solver
from golf_agents.report.frames import split_of
from golf_agents.solvers.hidden.choices import OPTIMAL_LOSS, action_losses
from golf_env import DRAW, Game, write_board
from golf_env._views.render import card_face
from golf_env.cards import RANKS, make_card
from golf_env.starts import describe_start

Show = Callable[[Game, str, str], None]  # a position, its title, and what to say beneath it

_KEYS = "0-6 play   d draw   u undo   h hint   c unseen cards   ? help   q quit"
_HELP = """\
0-6          play that column's last card; playable cards are in brackets
7, d, space  draw from the stock
u            undo a move
h            ask for a hint
c            show or hide how many cards of each rank are unseen
b            print the position as board text, which shows the stock
q            quit"""
_ACTION_OF_KEY = {str(action): action for action in range(DRAW + 1)} | {"d": DRAW}
_MISTAKES_TO_LIST = 5


class Keyboard:
    def __init__(
        self, golf: Round, adviser: str, *, review: bool, waiting: Callable[[str], None]
    ) -> None:
        """`waiting` is told when something will take a while."""
        self._round, self._adviser, self._review, self._waiting = golf, adviser, review, waiting
        self._shows_unseen = False
        self._introduction = _lines(remarks.GOAL, remarks.rule(golf.rules))

    def play(self, keys: Iterator[str], show: Show) -> None:
        """Until the last hole ends, the player quits or the keys run out."""
        golf, message = self._round, self._introduction
        while True:
            title = remarks.title(golf)
            while not (game := golf.hole.game).is_over:
                show(game, title, _lines(_unseen(game) * self._shows_unseen, message, _KEYS))
                if (key := next(keys, "q").lower()) == "q":
                    return
                message = self._respond(key, golf.hole)
            result = f"{strokes_text(game.strokes)}, longest streak {game.longest_streak}."
            review = self._exactly(_review) if self._review else ""
            show(game, title, _lines(message, result, review))
            # A terminal clears for the next hole, so the review is said again there.
            message = _lines(f"The last hole took {strokes_text(game.strokes)}.", review)
            if not golf.advance():
                return

    def _respond(self, key: str, hole: Hole) -> str:
        match key:
            case "u":
                return "Undone." if hole.undo() else remarks.NOTHING_TO_UNDO
            case "h":
                hole.note_help()
                return self._hint(hole)
            case "c":
                self._shows_unseen = not self._shows_unseen
                return ""
            case "b":
                return write_board(hole.game.board())
            case "?":
                return _lines(self._introduction, _HELP)
            case _ if key in _ACTION_OF_KEY:
                if hole.move(action := _ACTION_OF_KEY[key]):
                    return remarks.praise(hole.game)
                return remarks.refusal(hole.game, action)
        return f"{key!r} is not a key here. These are:"

    def _hint(self, hole: Hole) -> str:
        adviser = self._round.player(self._adviser)
        if isinstance(adviser.spec, Solver):
            heading = f"Hint from {self._adviser}, a solver. Expected strokes after each action:"
            return _lines(heading, self._exactly(_values))
        try:
            action = adviser.suggest(hole.record)
        except PolicyError as error:
            return f"No hint: {error}"
        return f"Hint from {self._adviser}: {describe_action(action)}."

    def _exactly(self, advise: Callable[[Solved, Hole], str]) -> str:
        """A machine that cannot hold the solve must not end the round."""
        if (hole := self._round.hole).par is None:
            self._waiting("Solving this deal once, which takes a few seconds...")
        try:
            return advise(self._round.wait_for_solve(hole), hole)
        except SolveFailed as failure:
            self._round.players.coach.forget_failures()
            return remarks.no_solve(failure)


def scorecard(golf: Round, labels: Sequence[str]) -> Table:
    """The player's strokes beside these policies', on the holes that are finished."""
    holes = golf.finished_holes
    strokes = [
        [hole.game.strokes, *(golf.rival(label).strokes(hole) for label in labels)]
        for hole in holes
    ]
    rows = [
        [f"{number}, {describe_start(hole.start)}", *map(str, own)]
        for number, (hole, own) in enumerate(zip(holes, strokes, strict=True), start=1)
    ]
    total = ["total", *map(str, np.sum(strokes, axis=0))]
    return Table(["hole", "you", *labels], rows, [total] * (len(rows) > 1), "Scorecard")


def _values(solved: Solved, hole: Hole) -> str:
    values = solved.values(hole.game)
    losses, lines = action_losses(values, FEWEST_STROKES), []
    for action in hole.game.legal_actions():
        name = "draw" if action == DRAW else f"column {action}"
        verdict = "best" if losses[action] < OPTIMAL_LOSS else f"loses {losses[action]:.3f}"
        lines.append(f"  {name:<9}{values[action]:7.3f}  {verdict}")
    return "\n".join(lines)


def _review(solved: Solved, hole: Hole) -> str:
    hand = solved.review(hole.record)
    (_, score), *terms = split_of(hand)
    lines = [f"Your {score} = " + ", ".join(f"{name} {figure}" for name, figure in terms) + "."]
    worst = np.argsort(-hand.losses, kind="stable")[:_MISTAKES_TO_LIST]
    for move in sorted(worst[hand.is_mistake[worst]].tolist()):
        mistake = describe_mistake(hole.actions[move], int(hand.best_actions[move]))
        lines.append(f"  Move {move + 1} lost {hand.losses[move]:.3f}: you {mistake}.")
    if (others := int(hand.is_mistake.sum()) - _MISTAKES_TO_LIST) > 0:
        lines.append(f"  Smaller mistakes: {others}.")
    return "\n".join(lines if hand.is_mistake.any() else [*lines, "  Every move was optimal."])


def _unseen(game: Game) -> str:
    names = (card_face(make_card(rank)) for rank in range(RANKS))
    counts = zip(names, unseen_counts(game), strict=True)
    return "Unseen: " + (
        "  ".join(" ".join([name] * count) for name, count in counts if count) or "none"
    )


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
