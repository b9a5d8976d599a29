"""Reading the pickles in an SB3 `.zip` without running them.

A pickle gets a blank stand-in for whatever it names, so it can call nothing. What it would have
built is then made here, if its exact name is one of the few below.
"""

import io
import pickle
import pkgutil
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

_ACTIVATIONS = (
    "CELU ELU GELU Hardswish Hardtanh LeakyReLU Mish PReLU ReLU ReLU6 SELU SiLU Sigmoid Softplus "
    "Softsign Tanh"
)
# These are only handed to a policy's constructor. Each builds layers, and does nothing else.
CLASSES = frozenset(
    {
        "golf_agents.learners.ppo_policy:CardPolicy",
        "golf_agents.sb3.extractor:CardExtractor",
        "golf_agents.sb3.policies:GolfActorCriticPolicy",
        "golf_agents.sb3.policies:GolfDQNPolicy",
        "golf_agents.sb3.policies:GolfMaskablePolicy",
        "golf_agents.sb3.policies:GolfQRDQNPolicy",
        "golf_agents.sb3.policies:GolfRecurrentPolicy",
        "sb3_contrib.common.maskable.policies:MaskableActorCriticPolicy",
        "sb3_contrib.common.recurrent.policies:RecurrentActorCriticPolicy",
        "sb3_contrib.qrdqn.policies:QRDQNPolicy",
        "stable_baselines3.common.policies:ActorCriticPolicy",
        "stable_baselines3.common.torch_layers:FlattenExtractor",
        "stable_baselines3.dqn.policies:DQNPolicy",
        "torch.nn.modules.linear:Identity",
        *(f"torch.nn.modules.activation:{name}" for name in _ACTIVATIONS.split()),
    }
)


class NeedsTrust(ValueError):
    """A pickle names something that is not known to be harmless."""


class _StandIn:
    """It remembers how it was called, and the state that it was given."""

    name: str
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> Self:
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *arguments: Any) -> Self:
        return self


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_StandIn]:
        return type("StandIn", (_StandIn,), {"name": f"{module}:{name}"})


def skeleton(pickled: bytes) -> Any:
    """Plain values as they are, and stand-ins for all else."""
    try:
        return _Unpickler(io.BytesIO(pickled)).load()
    except Exception as error:
        raise NeedsTrust("a pickle that is not plain data") from error


def made_real(value: Any) -> Any:
    """A skeleton with its arrays, spaces and classes in place of their stand-ins."""
    if isinstance(value, dict):
        return {made_real(key): made_real(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(made_real, value))
    if isinstance(value, type) and issubclass(value, _StandIn):
        if value.name not in CLASSES:
            raise NeedsTrust(value.name)
        return pkgutil.resolve_name(value.name)
    if isinstance(value, _StandIn):
        if value.name not in _MAKERS:
            raise NeedsTrust(value.name)
        return _MAKERS[value.name](value)
    return value


def _numbers(raw: bytes, dtype: _StandIn, shape: tuple[int, ...], order: Any = "C") -> NDArray[Any]:
    """NumPy's own unpickling would take bytes for pointers to objects, if it were told to."""
    kind = np.dtype(str(dtype.arguments[0]))
    if kind.kind not in "biuf":
        raise NeedsTrust(f"an array of {kind}")
    return np.frombuffer(raw, kind).reshape(shape, order=order)


def _reconstructed(array: _StandIn) -> NDArray[Any]:
    _, shape, dtype, is_fortran, raw = array.state
    return _numbers(raw, dtype, shape, "F" if is_fortran else "C")


def _scalar(number: _StandIn) -> Any:
    dtype, raw = number.arguments
    return _numbers(raw, dtype, ()).item()


def _box(box: _StandIn) -> spaces.Box:
    low, high = made_real(box.state["low"]), made_real(box.state["high"])
    space = spaces.Box(low, high, dtype=low.dtype.type)
    if "game" in box.state:
        vars(space)["game"] = made_real(box.state["game"])
    return space


_MAKERS: dict[str, Callable[[_StandIn], Any]] = {
    "numpy._core.numeric:_frombuffer": lambda array: _numbers(*array.arguments),
    "numpy._core.multiarray:_reconstruct": _reconstructed,
    "numpy._core.multiarray:scalar": _scalar,
    "golf_agents.sb3.game:GameSpace": _box,
    "gymnasium.spaces.box:Box": _box,
    "gymnasium.spaces.dict:Dict": lambda parts: spaces.Dict(made_real(parts.state["spaces"])),
    "gymnasium.spaces.discrete:Discrete": lambda space: spaces.Discrete(
        made_real(space.state["n"]), start=made_real(space.state["start"])
    ),
}
