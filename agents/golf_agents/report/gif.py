"""A played hand as an animated GIF."""

import io
from collections.abc import Sequence

from PIL import Image

from golf_env import Game
from golf_env._views.picture import HEIGHT, WIDTH, picture

_FIRST_PAUSE, _LAST_PAUSE = 1200, 2500  # milliseconds


def gif(games: Sequence[Game], caption: str, delay: float) -> bytes:
    frames = [Image.fromarray(picture(game, caption)) for game in games]
    # One palette for all frames, so that the felt neither flickers nor is stored again.
    samples = frames[:: max(1, len(frames) // 4)]
    sheet = Image.new("RGB", (WIDTH, HEIGHT * len(samples)))
    for index, frame in enumerate(samples):
        sheet.paste(frame, (0, HEIGHT * index))
    palette = sheet.quantize(255)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    pauses = [max(20, round(1000 * delay))] * len(frames)
    pauses[0], pauses[-1] = _FIRST_PAUSE, _LAST_PAUSE
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=pauses, loop=0)
    return buffer.getvalue()
