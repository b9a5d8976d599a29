"""Safetensors files with a format version, a JSON note and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from golf_agents._support.files import reading, write_atomically
from golf_env.checks import check_format

TENSORS_FORMAT = 1


def save_tensors(path: Path, tensors: Mapping[str, Tensor], note: Any = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    header = {"format": TENSORS_FORMAT, "note": note, "sha256": _checksum(plain, note)}
    # One key, because safetensors writes several in random order.
    write_atomically(path, safetensors.torch.save(plain, {"golf-env": json.dumps(header)}))


def load_tensors(path: Path) -> tuple[dict[str, Tensor], Any]:
    if not path.is_file():
        raise ValueError(f"{path} is missing")
    with reading(path, SafetensorError):
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["golf-env"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        check_format(path, header["format"], TENSORS_FORMAT)
        if header["sha256"] != _checksum(tensors, header["note"]):
            raise ValueError("its checksum does not match")
    return tensors, header["note"]


def fill(network: nn.Module, weights: Mapping[str, Tensor], path: Path) -> None:
    try:
        network.load_state_dict(weights)
    except RuntimeError:
        raise ValueError(f"{path} does not fit the network that the manifest describes") from None


def _checksum(tensors: Mapping[str, Tensor], note: Any) -> str:
    digest = hashlib.sha256(json.dumps(note).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode() + tensor.numpy().tobytes())
    return digest.hexdigest()
