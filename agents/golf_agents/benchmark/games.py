"""Whether a trained agent is playing the game that it was trained on."""

import warnings
from collections.abc import Iterable, Sequence

from golf_agents.learners.folder import TrainingFolder
from golf_agents.policies.specs import PolicySpec, RulesWarning
from golf_env.sizes import Size
from golf_env.starts import Start, board_of, size_of


def warn_of_other_size(spec: PolicySpec, starts: Iterable[Start]) -> None:
    """Only for a user's own agent: the shipped ones play every size well."""
    if not (folder := _own_folder(spec)):
        return
    sizes = folder.config().sizes
    if (other := _first_misfit(starts, sizes)) is not None:
        asked = f"size {size}" if (size := size_of(other)) else "boards of another size"
        warnings.warn(
            f"{spec.name} was trained at size {' and '.join(map(str, sizes))}, and is asked to "
            f"play {asked}: for its own game, pass --size {sizes[0]}" + " and --deals" * (not size),
            RulesWarning,
            stacklevel=3,
        )


def other_game(spec: PolicySpec, starts: Iterable[Start]) -> str:
    """The game of the agent's learning curve, in words, if it is not that of these starts."""
    if not spec.folder:
        return ""
    config = spec.folder.config()
    sizes = config.sizes
    if config.rules == spec.rules and len(sizes) == 1 and _first_misfit(starts, sizes) is None:
        return ""
    return f"{config.rules} rules, size {' and '.join(map(str, sizes))}"


def _own_folder(spec: PolicySpec) -> TrainingFolder | None:
    """The user's training that the agent comes from. A PPO folder has it as a zip too."""
    if spec.folder or not spec.files:
        return spec.folder if spec.files else None
    folder = TrainingFolder(spec.files[0].parent)
    return folder if spec.files[0].name == "model.zip" and folder.manifest_file.is_file() else None


def _first_misfit(starts: Iterable[Start], sizes: Sequence[Size]) -> Start | None:
    for start in starts:
        dealt = size_of(start)
        if not (dealt in sizes if dealt else any(each.allows(board_of(start)) for each in sizes)):
            return start
    return None
