"""The folder of kept rounds: a file for each, which any number of servers may share."""

import re
import secrets
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock

from golf_agents._support.files import write_atomically

_ID = re.compile("[0-9a-f]{12}")
_LOCK_SECONDS = 2


def new_id() -> str:
    return secrets.token_hex(6)


class Shelf:
    def __init__(self, folder: Path | None) -> None:
        """By default it is in the user's data folder."""
        usual = platformdirs.user_data_path("golf-env", appauthor=False) / "rounds"
        self.folder = (folder or usual).absolute()

    def path(self, round_id: str) -> Path:
        return self.folder / f"{round_id}.json"

    def read(self, round_id: str) -> bytes | None:
        try:
            return self.path(round_id).read_bytes() if _ID.fullmatch(round_id) else None
        except OSError:
            return None

    def swap(self, round_id: str, old: bytes | None, new: bytes | None) -> bool:
        """Whether the file still held `old`. Only then is it replaced. `None` is no file."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock", _LOCK_SECONDS):
            if self.read(round_id) != old:
                return False
            if new is None:
                self.path(round_id).unlink()
            else:
                write_atomically(self.path(round_id), new)
            return True

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        """Each round's id and content."""
        for path in self.folder.glob("*.json"):
            if content := self.read(path.stem):
                yield path.stem, content
