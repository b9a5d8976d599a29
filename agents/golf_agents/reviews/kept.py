"""Finished solves on disk, so that an interrupted job goes on where it stopped.

A file holds the exact costs of some afterstates of one layout. They are facts about positions and
owe nothing to a policy, so they can never be stale.
"""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from golf_agents._support.archives import load_arrays, save_arrays
from golf_agents._support.files import Damaged
from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.afterstates import CostList
from golf_agents.solvers.hidden.plan import BRIEF_SECONDS, seconds
from golf_env._native.positions import Bytes, position_of
from golf_env.starts import Start

KEPT_FORMAT = 1

Keep = str | os.PathLike[str] | None


class KeptSolves:
    """A folder of them, for a job on these starts. A job that is brief as a whole adds none.

    Making one refuses a folder that could not take the job's solves.
    """

    def __init__(self, folder: Keep, objective: Objective, starts: Iterable[Start]) -> None:
        self._folder, self._objective = Path(folder).absolute() if folder else None, objective
        self._adds = bool(folder) and not _is_brief(starts)
        if not self._folder:
            return
        try:
            if self._adds:
                self._folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._folder).close()
            else:  # it is only read, so it need not exist
                with contextlib.suppress(FileNotFoundError):
                    os.scandir(self._folder).close()
        except OSError as error:
            cause = "it is a file" if os.path.isfile(self._folder) else error.strerror
            raise ValueError(
                f"cannot keep solves in {folder}: {cause}. Give --keep another folder, or ''"
            ) from None

    def load(self, root: Bytes, rules: str) -> CostList | None:
        """What is known of a layout."""
        if not (path := self._path(root, rules)) or not os.path.isfile(path):
            return None
        try:
            return CostList(*load_arrays(path, KEPT_FORMAT, ("keys", "costs")))
        except Damaged:
            return None  # solving it again replaces the file

    def add(self, root: Bytes, rules: str, costs: CostList) -> None:
        if self._adds and (path := self._path(root, rules)):
            earlier = self.load(root, rules)
            merged = costs if earlier is None else costs.merged(earlier)
            path.parent.mkdir(parents=True, exist_ok=True)  # it may be deleted at any time
            save_arrays(path, KEPT_FORMAT, vars(merged))

    def _path(self, root: Bytes, rules: str) -> Path | None:
        if not self._folder:
            return None
        layout = hashlib.sha256(root.tobytes()).hexdigest()[:32]
        return self._folder / f"{rules}-{self._objective}-{layout}.npz"


def _is_brief(starts: Iterable[Start]) -> bool:
    times: dict[bytes, float] = {}  # by layout
    for root in map(position_of, starts):
        if root.tobytes() not in times:
            times[root.tobytes()] = seconds(root[None])[0]
            if sum(times.values()) >= BRIEF_SECONDS:
                return False
    return True
