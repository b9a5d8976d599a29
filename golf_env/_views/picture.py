"""The table as a picture. Its fonts come with Pillow and Matplotlib, so it is alike anywhere."""

import functools
import io
import math

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from golf_env._views.visible import Visible
from golf_env.cards import (
    COLUMNS,
    NO_SUIT,
    RANK_NAMES,
    SUIT_SYMBOLS,
    Card,
    is_red,
    rank_of,
    suit_of,
)

WIDTH, HEIGHT = 640, 432  # multiples of 16, which video encoders want

_CARD_WIDTH, _CARD_HEIGHT, _GAP, _FAN = 72, 100, 14, 30
_LEFT = (WIDTH - COLUMNS * _CARD_WIDTH - (COLUMNS - 1) * _GAP) // 2
_TOP, _BOTTOM_ROW = 40, 306
_HALO = 8  # room around a card for its shadow or its glow
_OVERSAMPLING = 4  # Pillow draws shapes without anti-aliasing

_FELT, _FELT_EDGE = np.array([30, 118, 82]), np.array([12, 66, 48])
_IVORY, _EDGE, _BLACK, _RED = "#fdfbf4", "#b9b6a8", "#20262b", "#c62f35"
_GOLD, _NAVY, _PALE, _FAINT = "#ffd257", "#24407a", "#f1f7ee", "#9cc7ae"

_SUITS_FONT = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"  # Pillow's has no suits

Point = tuple[float, float]


def picture(game: Visible, caption: str = "") -> NDArray[np.uint8]:
    """An RGB array of shape (HEIGHT, WIDTH, 3)."""
    image = _felt().copy()
    pen, legal = ImageDraw.Draw(image), game.legal_actions()

    def place(sprite: Image.Image, x: int, y: int) -> None:
        image.paste(sprite, (x - _HALO, y - _HALO), sprite)

    def write(text: object, at: Point, size: int, colour: str = _PALE) -> None:
        pen.text(at, str(text), colour, _font(size), anchor="mm")

    for index, column in enumerate(game.columns):
        x = _column_x(index)
        write(index, (x + _CARD_WIDTH / 2, 21), 15, _GOLD if index in legal else _FAINT)
        if not column:
            place(_empty_place(), x, _TOP)
        for row, card in enumerate(column):
            place(_face(card, index in legal and row == len(column) - 1), x, _TOP + _FAN * row)

    place(_empty_place(), _LEFT, _BOTTOM_ROW)
    layers = math.ceil(game.stock_left / 4)
    for layer in range(layers):
        place(_back(), _LEFT + 2 * layer, _BOTTOM_ROW - layer)
    shift = max(0, layers - 1)
    centre = _LEFT + _CARD_WIDTH / 2 + 2 * shift, _BOTTOM_ROW + _CARD_HEIGHT / 2 - shift
    write(game.stock_left, centre, 24, _NAVY if layers else _FAINT)
    place(_face(game.waste, False), _column_x(1) + 6, _BOTTOM_ROW)

    for slot, name, value in (
        (3, "STROKES", game.strokes),
        (4.5, "STREAK", game.streak),
        (6, "LONGEST", game.longest_streak),
    ):
        x = _column_x(slot) + _CARD_WIDTH // 2
        write(value, (x, _BOTTOM_ROW + 30), 40)
        write(name, (x, _BOTTOM_ROW + 64), 12, _FAINT)
    ending = ("No moves left" if game.strokes else "Holed out!") if game.is_over else ""
    status = "  |  ".join(filter(None, (caption, ending)))
    write(status, (_column_x(4.5) + _CARD_WIDTH / 2, _BOTTOM_ROW + 93), 15, _GOLD)
    return np.array(image)


def png(game: Visible) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture(game)).save(buffer, "PNG")
    return buffer.getvalue()


def _column_x(column: float) -> int:
    return round(_LEFT + column * (_CARD_WIDTH + _GAP))


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@functools.cache
def _felt() -> Image.Image:
    y, x = np.ogrid[-0.9 : 1.1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    darkness = np.clip((x**2 + y**2) / 2.2, 0, 1)[..., None]
    return Image.fromarray((_FELT + darkness * (_FELT_EDGE - _FELT)).astype(np.uint8))


class _Sprite:
    """A card-sized drawing, in the card's own coordinates."""

    def __init__(self) -> None:
        self._size = width, height = _CARD_WIDTH + 2 * _HALO, _CARD_HEIGHT + 2 * _HALO
        self._image = Image.new("RGBA", (_OVERSAMPLING * width, _OVERSAMPLING * height))
        self._pen = ImageDraw.Draw(self._image)

    def _at(self, x: float, y: float) -> Point:
        return _OVERSAMPLING * (x + _HALO), _OVERSAMPLING * (y + _HALO)

    def slab(
        self, inset: float, fill: str | None, edge: str | None = None, drop: float = 0
    ) -> None:
        corners = (
            self._at(inset, inset + drop),
            self._at(_CARD_WIDTH - inset, _CARD_HEIGHT - inset + drop),
        )
        radius = _OVERSAMPLING * max(2, 7 - inset)
        self._pen.rounded_rectangle(corners, radius, fill, edge, _OVERSAMPLING)

    def blank_card(self, glowing: bool = False) -> None:
        for inset, shade in ((-3.0, "#00000012"), (-2, "#00000026"), (-1, "#00000040")):
            self.slab(inset, shade, drop=1)
        if glowing:
            for inset, shade in ((-7, "20"), (-5.5, "50"), (-4, "ff")):
                self.slab(inset, _GOLD + shade)
        self.slab(0, _IVORY, _EDGE)

    def symbol(self, symbol: str, x: float, y: float, size: int, colour: str) -> None:
        font = ImageFont.truetype(_SUITS_FONT, _OVERSAMPLING * size)
        self._pen.text(self._at(x, y), symbol, colour, font, "mm")

    def text(self, text: str, x: float, y: float, size: int, colour: str, anchor: str) -> None:
        font = _font(_OVERSAMPLING * size)
        self._pen.text(
            self._at(x, y), text, colour, font, anchor, stroke_width=2, stroke_fill=colour
        )

    def finished(self) -> Image.Image:
        return self._image.resize(self._size, Image.Resampling.LANCZOS)


@functools.cache
def _face(card: Card, playable: bool) -> Image.Image:
    sprite, colour = _Sprite(), _RED if is_red(card) else _BLACK
    rank = RANK_NAMES[rank_of(card)].replace("T", "10")
    sprite.blank_card(glowing=playable)
    sprite.text(rank, 8, 16, 22, colour, "lm")
    if suit_of(card) == NO_SUIT:
        sprite.text(rank, _CARD_WIDTH / 2, 62, 44, colour, "mm")
    else:
        sprite.symbol(SUIT_SYMBOLS[suit_of(card)], _CARD_WIDTH - 16, 16, 25, colour)
        sprite.symbol(SUIT_SYMBOLS[suit_of(card)], _CARD_WIDTH / 2, 63, 63, colour)
    return sprite.finished()


@functools.cache
def _back() -> Image.Image:
    sprite = _Sprite()
    sprite.blank_card()
    sprite.slab(4, _NAVY)
    for row in range(9):
        for x in range(12 + 6 * (row % 2), _CARD_WIDTH - 8, 12):
            sprite.symbol("♦", x, 14 + 9 * row, 14, "#4f6db0")
    sprite.symbol("●", _CARD_WIDTH / 2, _CARD_HEIGHT / 2 - 4, 55, _IVORY)
    return sprite.finished()


@functools.cache
def _empty_place() -> Image.Image:
    sprite = _Sprite()
    sprite.slab(0, "#00000022", "#ffffff48")
    return sprite.finished()
