"""What an SB3 `.zip` says of itself. Reading it needs no torch, and by default runs nothing."""

import base64
import contextlib
import json
import pickle
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from golf_agents.learners.folder import TrainingFolder
from golf_agents.policies.pickles import NeedsTrust, made_real, skeleton
from golf_agents.policies.protocol import TrainedFor
from golf_agents.policies.user_code import USER_FAULTS, describe
from golf_env.cards import RANKS, TABLEAU
from golf_env.sizes import Size

_LARGEST_MEMBER = 2**30  # bytes, unpacked
_PICKLED = ":serialized:"


class ModelFile:
    def __init__(self, path: Path, *, trust: bool = False) -> None:
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        self.path, self.trust = path, trust
        with self.reading():
            # The model's attributes. Beside each pickled one, SB3 writes that one's own as JSON.
            self.data = dict(json.loads(self.member("data")))

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever goes wrong inside is a `ValueError` that names the file."""
        try:
            yield
        except NeedsTrust as error:
            raise ValueError(
                f"{self.path} holds {error!s:.120}, and loading that could run any code. If you "
                "trust the file, pass --trust, or trust=True"
            ) from None
        except (zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(f"{self.path} is damaged, or not a zip file") from error
        except USER_FAULTS as error:
            raise ValueError(
                f"{self.path} is not a model that SB3 can load: {describe(error):.200}"
            ) from error

    def member(self, name: str) -> bytes:
        with zipfile.ZipFile(self.path) as archive:
            if archive.getinfo(name).file_size > _LARGEST_MEMBER:
                raise ValueError(f"its {name} is over {_LARGEST_MEMBER >> 30} GB")
            return archive.read(name)

    def attribute(self, name: str, without: Collection[str] = ()) -> Any:
        """One attribute of the model, or None. A dict leaves some keys out unread."""
        with self.reading():
            value = self.data.get(name)
            if isinstance(value, dict) and _PICKLED in value:
                pickled = base64.b64decode(value[_PICKLED])
                value = pickle.loads(pickled) if self.trust else skeleton(pickled)
            if isinstance(value, dict):
                value = {key: each for key, each in value.items() if key not in without}
            return value if self.trust else made_real(value)


def trained_for(path: Path) -> TrainedFor:
    """The game of a zip that was saved with one of our networks."""
    file = ModelFile(path)
    with file.reading():
        keywords = file.data["policy_kwargs"]
        if is_ours := file.data["policy_class"].get("__module__", "").startswith("golf_agents."):
            rules = keywords.get("rules")
        elif "golf_agents." in keywords.get("features_extractor_class", ""):
            rules = keywords.get("features_extractor_kwargs", {}).get("rules") or "strict"
        else:
            return TrainedFor()
        note = file.data["observation_space"].get("game")
        game = TrainedFor.of(note or {"rules": rules})
    # A zip without that note has only its network's rules, and perhaps its training's manifest.
    folder = TrainingFolder(path.parent)
    if not note and is_ours and path.name == "model.zip" and folder.manifest_file.is_file():
        return TrainedFor(folder.config().rules, folder.config().largest_size)
    return game._replace(size=None) if game.size and _outgrew(file, game.size) else game


def _outgrew(file: ModelFile, size: Size) -> bool:
    """SB3 keeps the first environment's space when a loaded model trains on in a larger game."""
    try:
        tableaus = file.attribute("_last_obs")[:, : TABLEAU * RANKS]
    except (ValueError, TypeError, LookupError):  # it kept no observations that can be read
        return False
    return bool((tableaus.sum(axis=1) > size.tableau).any())
