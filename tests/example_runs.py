"""Running an example. Each needs a test, in any file, that checks what `run_example` gives."""

import contextlib
import io
import re
import runpy
import sys
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

from support import ROOT


class ExampleRun(NamedTuple):
    printed: str
    names: SimpleNamespace  # the script's globals, as it left them

    def figures(self, pattern):
        """The printed numbers that stand where `pattern`, a regular expression, has `#`."""
        found = re.findall(pattern.replace("#", r"(\d+(?:\.\d+)?)"), self.printed, re.MULTILINE)
        assert found, f"{pattern!r} is not in:\n{self.printed}"
        return [float(number) for number in found]

    def figure(self, pattern):
        return self.figures(pattern)[0]


def run_example(name, arguments=""):
    path, printed = ROOT / "examples" / f"{name}.py", io.StringIO()
    with (
        mock.patch.object(sys, "argv", [path.name, *arguments.split()]),
        contextlib.redirect_stdout(printed),
    ):
        names = runpy.run_path(str(path), run_name="__main__")
    return ExampleRun(printed.getvalue(), SimpleNamespace(**names))
