"""A model's answer, out of the envelope that a chat library or a service returns it in.

An unknown envelope is refused. Counted as no move, it would make a perfect model look the worst.
"""

import json
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from numbers import Real
from typing import Any

from golf_env.checks import as_typed
from golf_env.language.moves import LABEL

# The keys under which services tell why a reply ended, and their words for one that was cut off.
_STOP_KEYS = ("finish_reason", "stop_reason", "done_reason", "status")
_CUTS = ("length", "max_tokens", "model_length", "content_filter", "incomplete")
_MODEL_ROLES = ("assistant", "model", "ai")
_MOVE_KEY = re.compile(rf"{LABEL}|column|card")


class NoAnswer(Enum):
    """Why there is no text to read. Each counts as no move."""

    MISSING = "had no answer"
    FAILED = "had a request that failed"
    CUT_OFF = "had an answer that was cut off"


Answer = str | NoAnswer


def answer_in(reply: Any) -> Answer:
    """Of text, chat messages, a Chat Completions or Responses object, or a batch's response."""
    match reply:
        case str():
            return reply
        case None:
            return NoAnswer.FAILED
        case Real():  # a bare action, or NaN for an empty cell
            return str(as_typed(reply)) if reply == reply else NoAnswer.FAILED
        case {"error": error} if error:
            return NoAnswer.FAILED
        case {"status_code": code} if code not in (200, "200"):
            return NoAnswer.FAILED
        case {"status_code": _, "body": body}:
            return answer_in(body)
        case {"choices": [{"finish_reason": "error" | "abort"}]}:
            return NoAnswer.FAILED
        case {"choices": [{"message": Mapping() as message} as choice]}:
            return NoAnswer.CUT_OFF if was_cut_off(choice) else _text_of(message)
        case {"choices": [{"message": _}, *_] as choices} if len(choices) > 1:
            raise ValueError(f"the reply has {len(choices)} choices: save one for each puzzle")
        case {"output": [*_], "status": "failed" | "cancelled" | "queued" | "in_progress"}:
            return NoAnswer.FAILED
        case {"output": [*items], "status": _}:
            messages = [
                each for each in items if isinstance(each, Mapping) and each.get("role") is not None
            ]
            return NoAnswer.CUT_OFF if was_cut_off(reply) else answer_in(messages)
        case {"content": _}:
            return answer_in([reply])
        case [*messages] if all(map(_is_message, messages)):
            own = [each for each in messages if each.get("role", "model") in _MODEL_ROLES]
            return _text_of(own[-1]) if own else ""
        case Mapping() if names_a_move(reply):  # a model's JSON, saved as it was parsed
            return json.dumps(reply)
    raise _unknown(reply)


def was_cut_off(fields: Mapping[str, Any]) -> bool:
    """Whether these fields, or the metadata among them, say that the model did not finish."""
    parts = [fields, *(value for value in fields.values() if isinstance(value, Mapping))]
    return any(part.get(key) in _CUTS for part in parts for key in _STOP_KEYS)


def names_a_move(fields: Mapping[str, Any]) -> bool:
    return any(_MOVE_KEY.fullmatch(str(key).lower().replace("_", " ")) for key in fields)


def _is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and bool(item.keys() & {"content", "tool_calls"})


def _text_of(message: Mapping[str, Any]) -> Answer:
    if was_cut_off(message):
        return NoAnswer.CUT_OFF
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    if not isinstance(content, Sequence):
        raise _unknown(message)
    parts = (part if isinstance(part, Mapping) else {"text": part} for part in content)
    texts = (part for part in parts if part.get("type", "text") in ("text", "output_text"))
    return "\n".join(str(part.get("text", "")) for part in texts)  # thinking is another type


def _unknown(reply: Any) -> TypeError:
    return TypeError(
        "an answer must be text or chat messages, a Chat Completions or Responses object, or a "
        f"line of a batch's output, not {reply!r:.60}"
    )
