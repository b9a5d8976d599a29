"""A learner's name, and the code that it stands for."""

import ast
import contextlib
import hashlib
import importlib.util
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import golf_env
from golf_agents._support.extras import require
from golf_agents.policies.user_code import forget_file, import_policy, source_file

REFERENCES = ("ppo", "dqn", "ppo-mlp", "dqn-mlp", "recurrent-ppo")

_NOT_THE_USERS = {"", "__main__", "golf_env", "golf_agents", *sys.stdlib_module_names}
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
# A user may work on a checkout of one of these. Imported again, its classes would not be ours.
_SHARED_WITH_US = {"gymnasium", "numpy", "sb3_contrib", "stable_baselines3", "torch"}
_TORCH = re.compile(rb"import.*(torch|sb3|stable_b)|from (torch|sb3|stable_b)|sb3_model")


@dataclass(frozen=True)
class Learner:
    label: str
    source: str  # a module, or a file's absolute path
    attribute: str
    code: dict[str, tuple[Path, bytes]]  # by module: the user's own files that it imports

    @classmethod
    def named(cls, name: str) -> "Learner":
        """From `file.py:name`, `module:name` or a reference's name, after an optional `label=`."""
        label, _, text = name.partition("=")
        if not text or Path(name.rpartition(":")[0]).is_file():
            label = text = name
        if (reference := text.lower()) in REFERENCES:
            require("train", f"the learner {reference}")
            label = reference if label == text else label
            return cls(label, f"{__package__}.references", reference.replace("-", "_"), {})
        source, _, attribute = text.rpartition(":")
        if not source or not label:
            raise ValueError(
                f"unknown learner {name!r}: give file.py:name, module:name or one of "
                + ", ".join(REFERENCES)
            )
        is_file = source.endswith(".py")
        source = str(Path(source).resolve()) if is_file else source
        if not callable(import_policy(source, attribute, "learner")):
            raise ValueError(f"learner {text} is not a function of one run")
        file, module = source_file(source), "__main__" if is_file else source
        code = _with_imports(module, file) if file and file.suffix == ".py" else {}
        return cls(label, source, attribute, code)

    @property
    def fingerprint(self) -> str:
        """It changes with the code and with golf-env, and not with where the files lie."""
        code = sorted((module, content) for module, (_, content) in self.code.items())
        identity = golf_env.__version__, self.attribute, code or self.source
        return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]

    @property
    def may_use_torch(self) -> bool:
        return any(_TORCH.search(content) for _, content in self.code.values())

    @contextlib.contextmanager
    def loaded(self, remote: bool) -> Iterator[Callable[[Any], object]]:
        """Imported afresh, so that no run inherits the state or the old code of another."""
        files, source = self.code.values(), self.source
        changed = [file for file, was in files if not file.is_file() or file.read_bytes() != was]
        if changed and not remote:
            raise ValueError(f"{changed[0]} has changed since the suite began")
        with contextlib.ExitStack() as stack:
            # A worker may lack the files, and finds no module by its name from its own folder.
            if remote and self.code and (changed or "__main__" not in self.code):
                source = self._unpacked(Path(stack.enter_context(tempfile.TemporaryDirectory())))
                stack.callback(sys.path.remove, sys.path[0])
            for module in self.code.keys() - {"__main__"}:
                if module.partition(".")[0] not in _SHARED_WITH_US:
                    sys.modules.pop(module, None)
            forget_file(source)
            yield import_policy(source, self.attribute, "learner")

    def _unpacked(self, folder: Path) -> str:
        for module, (file, content) in self.code.items():
            path = folder.joinpath(*module.split("."))
            path = path / file.name if file.name == "__init__.py" else path.with_suffix(".py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        sys.path.insert(0, str(folder))
        return str(folder / "__main__.py") if "__main__" in self.code else self.source


def _with_imports(module: str, file: Path) -> dict[str, tuple[Path, bytes]]:
    """By reading the code, so that an import inside a function counts too."""
    code, unread, own_package = {}, [(module, file)], module.partition(".")[0]
    while unread:
        module, file = unread.pop()
        if module not in code:
            code[module] = file, (content := file.read_bytes())
            package = module if file.name == "__init__.py" else module.rpartition(".")[0]
            for name in _imported_names(content, package):
                unread += _files_behind(name, own_package)
    return code


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    yield package
    with contextlib.suppress(SyntaxError):  # the learner reports that if it imports the file
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _files_behind(name: str, own_package: str) -> Iterator[tuple[str, Path]]:
    """Each module along a dotted name, unless it is part of an installed library."""
    top, *rest = name.split(".")
    if top in _NOT_THE_USERS or not (spec := importlib.util.find_spec(top)):
        return
    for place in spec.submodule_search_locations or [(spec.origin or "").removesuffix(".py")]:
        if top != own_package and _LIBRARY_FOLDERS & set(Path(place).parts):
            continue
        for depth in range(len(rest) + 1):
            path = Path(place, *rest[:depth])
            for file in (path / "__init__.py", Path(f"{path}.py")):
                if file.is_file():
                    yield ".".join([top, *rest[:depth]]), file
