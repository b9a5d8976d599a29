"""What a request may say: a number, a board or an offered label, and never a name to load."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from golf_agents._support.deal_lists import whole_number
from golf_agents.display.words import INLINE_BREAK
from golf_agents.play import MOST_HOLES
from golf_agents.play.web.lobby import Setup
from golf_env import DRAW, read_board
from golf_env.checks import as_typed, integer
from golf_env.deals import check_deal
from golf_env.rules import MOST_MOVES
from golf_env.sizes import as_size
from golf_env.starts import Start

_Short = Annotated[str, Field(max_length=40)]


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class NewRound(_Form):
    """With no field at all, it is the round that the command line asked for."""

    deal: _Short = ""  # as text, since JavaScript's numbers cannot hold the largest
    board: str = ""
    holes: int | _Short = 1
    rules: _Short = ""
    size: _Short | None = None
    opponent: str = ""
    adviser: str = ""

    def setup(self, usual: Setup) -> Setup | None:
        if not self.model_fields_set:
            return None
        holes = integer("the number of holes", whole_number(str(self.holes)), 1, MOST_HOLES)
        size = usual.size if self.size is None else as_size(as_typed(self.size))
        labels = self.opponent or usual.opponent, self.adviser or usual.adviser
        return Setup(self._first(), holes, self.rules or usual.rules, size, *labels)

    def _first(self) -> Start | None:
        deal, board = self.deal.strip(), self.board.strip()
        if deal and board:
            raise ValueError("give either a deal's number or a board, not both")
        if board:
            return read_board(self.board.replace(INLINE_BREAK, "\n"))
        return check_deal(whole_number(deal)) if deal else None


class Turn(_Form):
    revision: int  # of the position that the page has on show


class Move(Turn):
    action: Annotated[int, Field(ge=0, le=DRAW)]


class Settings(_Form):
    opponent: str | None = None
    adviser: str | None = None
    values: bool | None = None


class Whose(BaseModel):
    """These come as a query, so its numbers are text."""

    model_config = ConfigDict(extra="forbid")

    by: Literal["you", "opponent"] = "you"


class Review(Whose):
    hole: int
    line: Annotated[str, Field(pattern=f"^[0-{DRAW}]*$", max_length=MOST_MOVES + 1)] = ""
