"""One hand of Golf in plain Python: the readable statement of the rules."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from golf_env.board_text import read_board
from golf_env.boards import BoardLike, as_board
from golf_env.cards import RANKS, SPOKEN_RANKS, Board, Card, rank_of
from golf_env.checks import integer
from golf_env.deals import numbered_deal
from golf_env.observation import MASK_OF_BITS, Encoder, decode
from golf_env.rules import ACTIONS, DRAW, FOLLOWERS, RULES, check_rules
from golf_env.sizes import SizeLike

Rng = np.random.Generator | int | None

_DRAW_BIT = 1 << DRAW
_ACTIONS_OF_BITS = [[a for a in range(ACTIONS) if bits >> a & 1] for bits in range(2**ACTIONS)]


class Game:
    """A hand in play. Actions 0-6 play that column's exposed card, and 7 draws.

    A game knows its stock's order, and so does a `copy()`. A fair search starts from
    `reshuffled()` or `from_observation()`. Read the attributes; change them through `step`.

    Args:
        board: a deal number, a `Board`, board text, or another game's position.
        rules: by default that other game's, or else `strict`.
    """

    __slots__ = (
        "_exposed", "_followers", "_stock", "columns", "legal_bits", "longest_streak", "rules",
        "stock_left", "streak", "strokes", "waste",
    )  # fmt: skip

    def __init__(self, board: BoardLike, rules: str | None = None) -> None:
        self._start(as_board(board), rules_for([board], rules))

    @classmethod
    def unchecked(cls, board: Board, rules: str) -> Self:
        """For callers that know that the board and the rules are sound.

        Args:
            board: it is not checked.
            rules: `strict`, `queens` or `wrap`.

        Returns:
            The game at that position.
        """
        game = object.__new__(cls)
        game._start(board, rules)
        return game

    def _start(self, board: Board, rules: str) -> None:
        self.rules = rules
        self.columns = list(board.columns)
        self.waste = board.waste
        self.stock_left = len(board.stock)
        self.strokes = sum(map(len, board.columns))
        self.streak = self.longest_streak = 0
        self._stock = board.stock  # never shortened: the last `stock_left` cards are unseen
        self._followers = FOLLOWERS[rules]
        self._exposed = [0] * RANKS  # by rank: a bit for each column that shows it
        for index, column in enumerate(board.columns):
            if column:
                self._exposed[column[-1] % RANKS] |= 1 << index
        self._turn_up(board.waste)

    @classmethod
    def from_deal(cls, number: int, rules: str = "strict", size: SizeLike = "full") -> Self:
        """Start a numbered deal.

        Args:
            number: PySolFC's.
            rules: `strict`, `queens` or `wrap`.
            size: `full`, `medium`, `small` or a `Size`.

        Returns:
            The game before its first move.
        """
        return cls.unchecked(numbered_deal(number, size), check_rules(rules))

    @classmethod
    def from_text(cls, text: str | bytes, rules: str = "strict") -> Self:
        """Start from board text.

        Args:
            text: in any form that `read_board` takes.
            rules: `strict`, `queens` or `wrap`.

        Returns:
            The game at that position.
        """
        return cls.unchecked(read_board(text), check_rules(rules))

    @classmethod
    def from_observation(
        cls, observation: ArrayLike, rules: str | None = None, rng: Rng = None
    ) -> Self:
        """The observed position.

        Args:
            observation: one that shows the stock's counts.
            rules: they must be given, since an observation does not tell them.
            rng: a NumPy generator or a seed, for the stock's order.

        Returns:
            A game with the unseen cards in random order, and streaks at 0.
        """
        return cls.unchecked(decode(observation), observed_rules(rules)).reshuffled(rng)

    def step(self, action: int) -> None:
        """Take a legal action. Any other raises an error and changes nothing.

        Args:
            action: 0-6 for a column, or 7 to draw.
        """
        action = integer("an action", action, 0, DRAW)
        if not self.legal_bits >> action & 1:
            raise ValueError(f"action {action} is illegal: {self.why_illegal(action)}")
        if action == DRAW:
            self.draw_unchecked()
        else:
            self.play_unchecked(action)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """The outcomes of a draw.

        Returns:
            Each rank that it may turn up, with its probability. The list is empty if no draw is
            legal.
        """
        ranks = self._unseen_ranks() if self.legal_bits & _DRAW_BIT else []
        return [(rank, ranks.count(rank) / len(ranks)) for rank in dict.fromkeys(ranks)]

    def draw(self, rank: int) -> None:
        """Draw, and choose what that turns up: one outcome of the chance node.

        Args:
            rank: from 0 for an Ace to 12 for a King. The stock must hold it.
        """
        rank, unseen = integer("a rank", rank, 0, RANKS - 1), list(self.board().stock)
        if not self.legal_bits & _DRAW_BIT:
            raise ValueError(f"a draw is illegal: {self.why_illegal(DRAW)}")
        if not (cards := [card for card in unseen if rank_of(card) == rank]):
            raise ValueError(f"the stock does not hold {SPOKEN_RANKS[rank]}, which is rank {rank}")
        unseen.remove(min(cards))  # the lowest suit, so that the true order shows nowhere
        self._stock = (min(cards), *unseen)
        self.draw_unchecked()

    def key(self) -> bytes:
        """A hashable name for the state, without suits, streaks or the stock's order.

        Returns:
            Bytes that two games share exactly if they have the same observation.
        """
        piles = [*self.columns, (self.waste,), self._unseen_ranks()]
        return b"|".join([bytes([card % RANKS for card in pile]) for pile in piles])

    def _unseen_ranks(self) -> list[int]:
        return sorted([card % RANKS for card in self._stock[len(self._stock) - self.stock_left :]])

    def play_unchecked(self, index: int) -> Card:
        """Move a column's exposed card to the waste, for callers that know it is legal.

        Args:
            index: the column.

        Returns:
            The card.
        """
        column, bit = self.columns[index], 1 << index
        card = column[-1]
        self.columns[index] = column = column[:-1]
        self._exposed[card % RANKS] ^= bit
        if column:
            self._exposed[column[-1] % RANKS] |= bit
        self.strokes -= 1
        self.streak += 1
        if self.streak > self.longest_streak:
            self.longest_streak = self.streak
        self._turn_up(card)
        return card

    def draw_unchecked(self) -> Card:
        """Turn the stock's next card, for callers that know there is one.

        Returns:
            The card.
        """
        card = self._stock[-self.stock_left]
        self.stock_left -= 1
        self.streak = 0
        self._turn_up(card)
        return card

    def _turn_up(self, card: Card) -> None:
        """Put a card on the waste, and set bit `a` of `legal_bits` for each legal action."""
        self.waste = card
        bits = _DRAW_BIT if self.stock_left and self.strokes else 0
        for rank in self._followers[card % RANKS]:
            bits |= self._exposed[rank]
        self.legal_bits: int = bits

    @property
    def is_over(self) -> bool:
        """Whether no action is legal."""
        return not self.legal_bits

    @property
    def holed_out(self) -> bool:
        """Whether the tableau is clear."""
        return not self.strokes

    def legal_actions(self) -> list[int]:
        """What can be done now.

        Returns:
            The legal actions in order, and none once the hand is over.
        """
        return _ACTIONS_OF_BITS[self.legal_bits].copy()

    def why_illegal(self, action: int) -> str:
        """Explain a refusal.

        Args:
            action: one that is illegal now.

        Returns:
            The reason, in words.
        """
        if self.is_over:
            return "the hand is over"
        if action == DRAW:
            return "the stock is empty"
        if not self.columns[action]:
            return "that column is empty"
        card = self.columns[action][-1]
        return f"{SPOKEN_RANKS[rank_of(card)]} does not go on {SPOKEN_RANKS[rank_of(self.waste)]}"

    def action_mask(self) -> NDArray[np.bool_]:
        """The legal actions, as in the environment.

        Returns:
            Eight booleans, which are all true once the hand is over.
        """
        return MASK_OF_BITS[self.legal_bits].astype(bool)

    def observation(self) -> NDArray[np.float32]:
        """What a player sees.

        Returns:
            The environment's 481 numbers.
        """
        encoder = Encoder("float32")
        encoder.load(*self.board())
        return encoder.cells

    def board(self) -> Board:
        """The position as it stands.

        Returns:
            A `Board`, which tells the stock's order.
        """
        unseen = self._stock[len(self._stock) - self.stock_left :]
        return Board(tuple(self.columns), self.waste, unseen)

    def copy(self) -> Self:
        """Copy it, with the stock's order.

        Returns:
            An independent hand that goes on exactly as this one would.
        """
        twin = object.__new__(type(self))
        twin.columns, twin._exposed = self.columns.copy(), self._exposed.copy()
        twin.rules, twin._followers = self.rules, self._followers
        twin.waste, twin._stock, twin.stock_left = self.waste, self._stock, self.stock_left
        twin.strokes, twin.legal_bits = self.strokes, self.legal_bits
        twin.streak, twin.longest_streak = self.streak, self.longest_streak
        return twin

    __copy__ = copy

    def reshuffled(self, rng: Rng = None) -> Self:
        """Guess at the stock.

        Args:
            rng: a NumPy generator or a seed.

        Returns:
            A copy with the unseen cards in an order that owes nothing to the true one.
        """
        unseen: list[Any] = sorted(self.board().stock)
        np.random.default_rng(rng).shuffle(unseen)
        twin = self.copy()
        twin._stock = tuple(unseen)
        return twin

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from golf_env._views.picture import png  # Pillow is slow to import

        return png(self)

    def __repr__(self) -> str:
        return f"<Game {self.rules}: {self.strokes} strokes, {self.stock_left} in the stock>"


def rules_for(positions: Iterable[Any], rules: str | None) -> str:
    """The rules that a call names, or else those of the `Game`s among its positions, or strict."""
    if rules is not None:
        return check_rules(rules)
    listed = () if isinstance(positions, range) else positions  # a range may be very long
    known = sorted({each.rules for each in listed if isinstance(each, Game)})
    if len(known) > 1:
        raise ValueError(f"these games have {' and '.join(known)} rules: name one with rules=")
    return known[0] if known else "strict"


def observed_rules(rules: str | None) -> str:
    """The rules of a call on bare observations, which must name them."""
    if rules is None:
        raise TypeError(
            "an observation does not tell which rules it is played by: pass "
            + " or ".join(f'rules="{name}"' for name in RULES)
        )
    return check_rules(rules)
