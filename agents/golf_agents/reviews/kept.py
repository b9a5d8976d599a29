"""Finished solves on disk, so that an interrupted job goes on where it stopped.

A file holds the exact costs of some afterstates of one layout. They are facts about positions and
owe nothing to a policy, so they can never be stale.
"""

import hashlib
import os
from pathlib import Path

from golf_agents._support.archives import load_arrays, save_arrays
from golf_agents._support.files import Damaged, check_writable
from golf_agents.objectives import Objective
from golf_agents.solvers.hidden.afterstates import CostList
from golf_agents.solvers.hidden.plan import BRIEF_SECONDS, seconds
from golf_env._native.positions import Bytes

KEPT_FORMAT = 1

Keep = str | os.PathLike[str] | None


class KeptSolves:
    """A folder of them. With no folder, or for a solve that is brief, nothing is kept."""

    def __init__(self, folder: Keep, objective: Objective) -> None:
        self._folder, self._objective = Path(folder).absolute() if folder else None, objective

    def load(self, root: Bytes, rules: str) -> CostList | None:
        """What is known of a layout. This also checks that more could be saved."""
        if (path := self._path(root, rules)) is None:
            return None
        path.parent.mkdir(parents=True, exist_ok=True)
        check_writable(path)
        try:
            return CostList(*load_arrays(path, KEPT_FORMAT, ("keys", "costs")))
        except (FileNotFoundError, Damaged):
            return None  # solving it again replaces the file

    def add(self, root: Bytes, rules: str, costs: CostList) -> None:
        if path := self._path(root, rules):
            earlier = self.load(root, rules)
            merged = costs if earlier is None else costs.merged(earlier)
            save_arrays(path, KEPT_FORMAT, vars(merged))

    def _path(self, root: Bytes, rules: str) -> Path | None:
        if not self._folder or seconds(root[None])[0] < BRIEF_SECONDS:
            return None
        layout = hashlib.sha256(root.tobytes()).hexdigest()[:32]
        return self._folder / f"{rules}-{self._objective}-{layout}.npz"
