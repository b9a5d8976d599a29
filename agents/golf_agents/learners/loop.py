"""The loop that trains either learner: schedule, curve, checkpoints and resuming."""

import contextlib
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field

import torch

from golf_agents._support.executors import torch_threads
from golf_agents._support.files import write_atomically
from golf_agents._support.interrupts import plain_interrupts
from golf_agents.learners.afterstate import AfterstateLearner
from golf_agents.learners.config import Config, PPOConfig
from golf_agents.learners.folder import CurvePoint, TrainingFolder, Watcher, starting_folder
from golf_agents.learners.learner import Learner, Round
from golf_agents.learners.ppo import PPOLearner
from golf_agents.learners.shards import sharded
from golf_agents.networks.weights import fill, load_tensors, save_tensors

_CURVE_POINTS = 100
_WARM_UP_ROUNDS = 5


@dataclass
class Tally:
    """How far a training has come. With the learner's tensors, it is a checkpoint."""

    rounds: int = 0
    steps: int = 0
    hands: int = 0
    seconds: float = 0.0
    recent_strokes: list[int] = field(default_factory=list)  # since the curve's last point
    curve: list[CurvePoint] = field(default_factory=list)

    def add(self, played: Round, seconds: float) -> None:
        self.rounds += 1
        self.steps += played.steps
        self.hands += played.hands
        self.seconds += seconds
        self.recent_strokes += played.strokes.tolist()

    def add_point(self) -> CurvePoint:
        strokes, self.recent_strokes = self.recent_strokes, []
        mean, wins = sum(strokes) / len(strokes), strokes.count(0) / len(strokes)
        point = CurvePoint(
            self.steps, self.hands, round(self.seconds, 2), round(mean, 4), round(wins, 4)
        )
        self.curve.append(point)
        return point


def build_learner(config: Config) -> Learner:
    if isinstance(config, PPOConfig):
        return PPOLearner(config)
    if _is_taught(config):
        from golf_agents.learners.taught import TaughtLearner  # the solver takes time to import

        return TaughtLearner(config)
    return AfterstateLearner(config)


def _is_taught(config: Config) -> bool:
    return not isinstance(config, PPOConfig) and config.backup == "exact"


def learning_rate(config: Config, index: int, rounds: int) -> float:
    return config.learning_rate * min(1, (index + 1) / _WARM_UP_ROUNDS) * (1 - index / rounds)


def train_to_the_end(
    config: Config, folder: TrainingFolder, watch: Watcher | None, earlier: TrainingFolder | None
) -> None:
    """Train in a folder that has been begun: from its checkpoint, or else `earlier`'s weights."""
    with (
        plain_interrupts(),
        _plain_memory_errors(),
        torch_threads(config.threads),
        sharded(config, build_learner) as learner,
    ):
        resuming = folder.checkpoint_file.exists()
        tally = _restore(learner, folder) if resuming else _start(learner, config, folder, earlier)
        _checkpoint(learner, tally, folder)
        saved_at, rounds_per_point = time.monotonic(), -(-learner.rounds // _CURVE_POINTS)
        with _logger(config, folder, tally.steps) as log:
            for index in range(tally.rounds, learner.rounds):
                began = time.monotonic()
                played = learner.play_and_learn(index, learning_rate(config, index, learner.rounds))
                tally.add(played, time.monotonic() - began)
                if not all(weight.isfinite().all() for weight in learner.network.parameters()):
                    raise ValueError("training diverged: try a lower learning_rate")
                point_due = tally.rounds % rounds_per_point == 0 or tally.rounds == learner.rounds
                if point_due and tally.recent_strokes:
                    log(tally.add_point())
                if time.monotonic() - saved_at >= config.checkpoint_seconds:
                    _checkpoint(learner, tally, folder)
                    saved_at = time.monotonic()
                if watch:
                    watch(tally.rounds, learner.rounds, tally.curve[-1] if tally.curve else None)
    _finish(learner, tally, folder)


@contextlib.contextmanager
def _plain_memory_errors() -> Iterator[None]:
    """On the CPU, torch raises a `RuntimeError`."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if isinstance(error, RuntimeError) and not re.search(
            "allocate|bad_alloc|out of memory", str(error)
        ):
            raise
        raise MemoryError(
            "the training ran out of memory: lower width, layers, batch_size, or the hands or "
            "steps in a round"
        ) from error


def holds_work(folder: TrainingFolder) -> bool:
    """Whether a round has been saved. If none has, starting afresh loses nothing."""
    if folder.manifest()["finished"] or folder.weights_file.exists():
        return True
    if folder.stage(1).manifest_file.exists() and holds_work(folder.stage(1)):
        return True
    return folder.checkpoint_file.exists() and load_tensors(folder.checkpoint_file)[1]["rounds"] > 0


def _start(
    learner: Learner, config: Config, folder: TrainingFolder, earlier: TrainingFolder | None
) -> Tally:
    earlier = earlier or (starting_folder(config) if config.start_from else None)
    if _is_taught(config) or (earlier and earlier.is_solver_taught()):
        folder.note(solver_taught=True)
    if earlier:
        path = earlier.weights_file
        # Layers beyond the earlier network's stay as built, and so change nothing yet.
        fill(learner.network, learner.network.state_dict() | load_tensors(path)[0], path)
    return Tally()


def _checkpoint(learner: Learner, tally: Tally, folder: TrainingFolder) -> None:
    tensors = {f"network/{key}": value for key, value in learner.network.state_dict().items()}
    for index, state in learner.optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer/{index}/{key}": value for key, value in state.items()}
    for key, array in learner.hands_in_play().items():
        tensors[f"hands/{key}"] = torch.from_numpy(array)
    save_tensors(folder.checkpoint_file, tensors, asdict(tally))
    folder.write_curve(tally.curve)


def _restore(learner: Learner, folder: TrainingFolder) -> Tally:
    tensors, note = load_tensors(folder.checkpoint_file)
    parts: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    for name, tensor in tensors.items():
        part, _, key = name.rpartition("/")
        parts[part][key] = tensor
    fill(learner.network, parts.pop("network", {}), folder.checkpoint_file)
    hands = parts.pop("hands", {})
    for key, array in learner.hands_in_play().items():
        array[...] = hands[key].numpy()
    state = {int(part.removeprefix("optimizer/")): values for part, values in parts.items()}
    learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": state})
    return Tally(**note | {"curve": [CurvePoint(*point) for point in note["curve"]]})


def _finish(learner: Learner, tally: Tally, folder: TrainingFolder) -> None:
    from golf_agents.display.plots import curves_figure, png  # Matplotlib takes a second to import

    _checkpoint(learner, tally, folder)  # so that a failure below loses nothing
    save_tensors(folder.weights_file, learner.network.state_dict())
    learner.export(folder.path)
    curve = [(point.steps, point.strokes) for point in tally.curve]
    write_atomically(folder.path / "curve.png", png(curves_figure({folder.path.name: curve})))
    precision = str(learner.network.precision).removeprefix("torch.")
    cost = {"steps": tally.steps, "hands": tally.hands, "seconds": round(tally.seconds, 1)}
    folder.note(finished=True, cost=cost | {"precision": precision})
    folder.checkpoint_file.unlink()


@contextlib.contextmanager
def _logger(
    config: Config, folder: TrainingFolder, steps: int
) -> Iterator[Callable[[CurvePoint], None]]:
    if not config.tensorboard:
        yield lambda point: None
        return
    from torch.utils.tensorboard import SummaryWriter

    def log(point: CurvePoint) -> None:
        writer.add_scalar("train/strokes", point.strokes, point.steps)
        writer.add_scalar("train/win_rate", point.win_rate, point.steps)

    # `purge_step` hides what an interrupted training logged after its last checkpoint.
    with SummaryWriter(folder.path / "tensorboard", purge_step=steps + 1) as writer:
        yield log
