"""What an SB3 `.zip` says of itself in plain JSON. Reading it needs no torch, and runs nothing."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

from golf_agents.learners.folder import TrainingFolder
from golf_agents.policies.protocol import TrainedFor

_LARGEST_DATA = 2**28  # bytes, unpacked


def read_data(path: Path) -> dict[str, Any]:
    """The model's attributes. Beside each pickled one, SB3 writes that one's own as JSON."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("data").file_size > _LARGEST_DATA:
                raise ValueError("its data is too large")
            return dict(json.loads(archive.read("data")))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or not a zip file") from error
    except (KeyError, ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{path} is not a model that SB3 can load: {error!r}") from error


def trained_for(path: Path) -> TrainedFor:
    """The game of a zip that was saved with one of our networks."""
    data = read_data(path)
    try:
        keywords = data["policy_kwargs"]
        if data["policy_class"].get("__module__", "").startswith("golf_agents."):
            rules = keywords.get("rules")
        elif "golf_agents." in keywords.get("features_extractor_class", ""):
            rules = keywords.get("features_extractor_kwargs", {}).get("rules", "strict")
        else:
            return TrainedFor()
        if game := data["observation_space"].get("game"):
            return TrainedFor.of(game)
    except (KeyError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a model that SB3 can load: {error!r}") from error
    # A zip without that note has only its network's rules, and perhaps its training's manifest.
    folder = TrainingFolder(path.parent)
    if path.name == "model.zip" and folder.manifest_file.is_file():
        return TrainedFor(folder.config().rules, folder.config().largest_size)
    return TrainedFor.of({"rules": rules})
