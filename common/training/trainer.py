"""The one training loop. Killed at any moment and started again, it ends where an unbroken run would.

A task supplies the model, its loss and its batches. Anything special, such as a teacher or several losses,
lives in the model, whose variables are all part of the checkpoint.
"""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from common.console import progress, say, warn
from common.errors import DcaseError
from common.files import read_arrays, write_arrays
from common.networks.backend import keras, set_repeatable
from common.networks.weights import restore, snapshot
from common.parallel import cores, run_ahead
from common.training.settings import Training

Draw = TypeVar("Draw")

SECONDS_BETWEEN_CHECKPOINTS = 10.0
# The name of a variable in which a model holds its training data, which no checkpoint needs.
EXAMPLES = "examples"
_MOST_BATCHES_AHEAD = 8


@dataclass(frozen=True)
class Batches(Generic[Draw]):
    """`draw` picks what each batch of an epoch holds; `assemble` makes one (inputs, targets) on a thread.

    With `split_into`, what is assembled is many batches of that size, which share one learning rate.
    """

    draw: Callable[[np.random.Generator], Sequence[Draw]]
    assemble: Callable[[Draw, np.random.Generator], tuple[Any, Any]]
    split_into: int | None = None


@dataclass
class History:
    """A value an epoch; patience and the next rate follow from them. Higher validation is better."""

    loss: list[float] = field(default_factory=list)
    learning_rate: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)

    @property
    def epochs_since_best(self) -> int:
        # The latest of equal scores is the better-trained network.
        return int(np.argmax(self.validation[::-1])) if self.validation else 0

    @property
    def epochs_without_gain(self) -> int:
        return len(self.validation) - 1 - int(np.argmax(self.validation)) if self.validation else 0

    def kept_rates(self, settings: Training) -> list[float]:
        """The learning rate of each epoch that led to the kept weights."""
        dropped = self.epochs_since_best if settings.keep == "best" else 0
        return self.learning_rate[: len(self.learning_rate) - dropped]


def shuffled_batches(count: int, settings: Training, rng: np.random.Generator) -> list[np.ndarray]:
    """Batches of row numbers. The few rows that fill no whole batch differ from epoch to epoch."""
    order, size = rng.permutation(count), min(settings.batch_size, count)
    # Batch normalisation learns nothing from one row.
    is_kept = settings.last_batch == "smaller" and count % size > 1
    return [order[rows] for rows in in_batches(count if is_kept else count // size * size, size)]


def in_batches(count: int, batch_size: int) -> list[np.ndarray]:
    """All row numbers, in order."""
    return np.array_split(np.arange(count), range(batch_size, count, batch_size))


def compile_for_training(
    model: Any, loss: Any, settings: Training, clip_norm: float | None = None, steps_a_call: int = 1
) -> None:
    optimizer = keras.optimizers.Adam(
        settings.learning_rate, weight_decay=settings.weight_decay or None, global_clipnorm=clip_norm
    )
    set_repeatable(settings.xla is not True)
    model.compile(
        optimizer,
        loss,
        jit_compile=settings.xla,
        steps_per_execution=steps_a_call if keras.backend.backend() == "tensorflow" else 1,
    )
    model.optimizer.build(model.trainable_variables)


def training_state(model: Any) -> list[Any]:
    return [each for each in (*model.variables, *model.optimizer.variables) if each.name != EXAMPLES]


def train(
    model: Any,
    batches: Batches,
    settings: Training,
    *,
    checkpoint: Path,
    seed: int,
    validate: Callable[[], float] | None = None,
    rates: Sequence[float] | None = None,
    title: str = "Training",
) -> History:
    """Train a model from `compile_for_training`, leaving the weights that `settings.keep` names in it.

    `rates` repeats an earlier run's schedule, a rate an epoch, where no data is left to validate on.
    """
    state, weights = training_state(model), [each for each in model.weights if each.name != EXAMPLES]
    history, best = _resume(checkpoint, state)
    epochs = len(rates) if rates else settings.epochs
    steps = len(batches.draw(np.random.default_rng(seed)))
    saved_at = time.monotonic()
    with progress(title, epochs * steps, len(history.loss) * steps) as advance:
        while (epoch := len(history.loss)) < epochs and not _out_of_patience(history, settings):
            rate = rates[epoch] if rates else _epoch_rate(history, settings)
            losses = []
            if keras.backend.backend() == "torch":
                # There dropout draws from PyTorch's own generator, which no checkpoint holds.
                keras.utils.set_random_seed((seed * 100_003 + epoch) % 2**32)
            for step, batch in enumerate(_epoch_batches(batches, seed, epoch)):
                factor = settings.rate_factor((epoch * steps + step + 0.5) / (settings.epochs * steps))
                model.optimizer.learning_rate = rate * factor
                losses.append(_loss_after_training(model, batch, batches.split_into))
                advance()
            if not math.isfinite(loss := float(np.mean(losses))):
                raise DcaseError(f"the loss became {loss} in epoch {epoch + 1}; lower training.learning_rate")
            history.loss.append(loss)
            history.learning_rate.append(rate)
            note = f"epoch {epoch + 1}/{epochs}, loss {loss:.3f}"
            if settings.watch == "loss":
                history.validation.append(-loss)
            elif validate:
                history.validation.append(validate())
                note += f", validation {history.validation[-1]:.3f}"
            if history.validation and settings.keep == "best" and history.epochs_since_best == 0:
                best = snapshot(weights, "best/")
            advance(0, note)
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                write_arrays(
                    checkpoint, {"history": json.dumps(asdict(history)), **snapshot(state, "state/"), **best}
                )
                saved_at = time.monotonic()
    if best:
        restore(weights, best, checkpoint, "best/")
    return history


def _loss_after_training(model: Any, batch: tuple[Any, Any], split_into: int | None) -> float:
    if split_into:
        return model.fit(*batch, batch_size=split_into, shuffle=False, verbose=0).history["loss"][0]
    model.reset_metrics()
    return model.train_on_batch(*batch, return_dict=True)["loss"]


def _epoch_batches(batches: Batches, seed: int, epoch: int) -> Any:
    # Each generator follows from its position alone, so threads and restarts cannot change a batch.
    def assemble(numbered: tuple[int, Any]) -> tuple[Any, Any]:
        return batches.assemble(numbered[1], np.random.default_rng([seed, epoch, numbered[0]]))

    draws = enumerate(batches.draw(np.random.default_rng([seed, epoch])), 1)
    return run_ahead(assemble, draws, min(cores(), _MOST_BATCHES_AHEAD))


def _resume(checkpoint: Path, state: Sequence[Any]) -> tuple[History, dict[str, np.ndarray]]:
    if not checkpoint.exists():
        return History(), {}
    try:
        arrays = read_arrays(checkpoint)
        restore(state, arrays, checkpoint, "state/")
    except DcaseError as error:
        warn(f"{error}; training this model from its start")
        return History(), {}
    history = History(**json.loads(arrays["history"].item()))
    say(f"Resuming after epoch {len(history.loss)}")
    return history, {name: array for name, array in arrays.items() if name.startswith("best/")}


def _out_of_patience(history: History, settings: Training) -> bool:
    return settings.stop_patience is not None and history.epochs_without_gain >= settings.stop_patience


def _epoch_rate(history: History, settings: Training) -> float:
    rate = history.learning_rate[-1] if history.learning_rate else settings.learning_rate
    waited = history.epochs_without_gain
    if settings.schedule == "plateau" and waited and waited % settings.plateau_patience == 0:
        return max(rate * settings.plateau_factor, min(rate, settings.min_learning_rate))
    return rate
