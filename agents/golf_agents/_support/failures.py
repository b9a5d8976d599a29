"""An exception on its way from a worker.

Pickle calls an exception's class with its message alone. One that takes other arguments then fails
to load inside the executor, which takes that for a dead worker. So it travels as a result.
"""

import contextlib
import pickle
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle


@dataclass(frozen=True)
class Call:
    """Unpickling it makes the call."""

    function: Callable[..., Any]
    args: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.args


class Failure:
    def __init__(self, error: Exception) -> None:
        self._name, self._message = type(error).__name__, str(error)
        self._trace, self._pickles = "".join(traceback.format_exception(error)), []
        for form in (error, Call(_without_init, (type(error), error.args, vars(error)))):
            with contextlib.suppress(Exception):
                self._pickles.append(cloudpickle.dumps(form))

    def error(self) -> Exception:
        """The exception itself or, if it cannot be made here, one that names it."""
        error: Exception = RuntimeError(f"{self._name}: {self._message}")
        for pickled in reversed(self._pickles):  # the plain pickle has the last word
            with contextlib.suppress(Exception):
                if str(loaded := pickle.loads(pickled)) == self._message:
                    error = loaded
        error.__cause__ = Exception(f"in a worker:\n{self._trace}")
        return error


def attempt(function: Callable[[Any], Any], task: Any) -> Any:
    """The task's result, or its `Failure`."""
    try:
        return function(task)
    except Exception as error:
        return Failure(error)


def _without_init(kind: type[Exception], args: tuple[Any, ...], state: dict[str, Any]) -> Exception:
    error = kind.__new__(kind)
    error.args = args
    vars(error).update(state)
    return error
