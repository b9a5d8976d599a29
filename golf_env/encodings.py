"""From the bytes that editors save to plain lines of text."""

import math
import re
import unicodedata

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_LINE_END = re.compile("\r*\n|[\r\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")  # from a terminal
_NOT_TEXT = "this is binary data, not text"


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252."""
    # Cards look nothing like prose, so no reading is rejected for being messy.
    reading = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf).best()
    if reading is None:
        raise ValueError(_NOT_TEXT)
    return str(reading)


def plain_lines(text: str) -> list[str]:
    """The lines, with wide and invisible characters in their ordinary forms."""
    text = _COLOUR.sub("", text).removesuffix("\x1a")  # DOS's end-of-file mark
    if _CONTROL.search(text):
        raise ValueError(_NOT_TEXT)
    return _LINE_END.split(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
