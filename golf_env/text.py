"""From the bytes that editors save to plain lines of text."""

import codecs
import re
import unicodedata

_BYTE_ORDER_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's, so it goes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile("\r*\n|[\r\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")  # from a terminal
_NOT_TEXT = "this is binary data, not text"


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, or else Windows-1252."""
    marked = [encoding for mark, encoding in _BYTE_ORDER_MARKS if data.startswith(mark)]
    if not marked and b"\0" in data:  # UTF-16 without a mark: ASCII's high bytes are zero
        marked = ["utf-16-be" if data[::2].count(0) > data[1::2].count(0) else "utf-16-le"]
        if data.count(0) < len(data) / 4:
            raise ValueError(_NOT_TEXT)
    for encoding in marked[:1] or ["utf-8-sig", "cp1252"]:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise ValueError(_NOT_TEXT)


def plain_lines(text: str) -> list[str]:
    """The lines, with wide and invisible characters in their ordinary forms."""
    text = _COLOUR.sub("", text).removesuffix("\x1a")  # DOS's end-of-file mark
    if _CONTROL.search(text):
        raise ValueError(_NOT_TEXT)
    return _LINE_END.split(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
