"""One network learns to tell all machines, ids and attributes apart; its embeddings are then compared."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft

from common.audio.reading import resample
from common.features.settings import LogMel
from common.features.stft import frame_count, spectra
from common.networks.backend import start_afresh
from common.networks.macs import count_macs
from common.networks.own_body import own_body
from common.networks.weights import load_weights, save_weights
from common.parallel import parallel_map
from common.runs.folder import CHECKPOINT, Run
from common.training.trainer import Batches, compile_for_training, in_batches, shuffled_batches, train
from task2_anomaly.names import parse, unit_of
from task2_anomaly.neighbours import Neighbours, unit_length
from task2_anomaly.networks import SubClusterAdaCos, two_branches
from task2_anomaly.windows import Windows

ONE_A_MACHINE = False
_LOWEST_HZ = 200
_SPEEDS = (1, 0.97, 1.03, 0.93, 1.07)
_WINDOWS_AT_ONCE = 32
# Brings the magnitudes of a recording at a usual level near 1.
_GAIN = 50
_LEARNT, _STATISTICS = Neighbours(), Neighbours("statistics", count=5, largest=20)


class Scorer:
    def __init__(self, run: Run) -> None:
        self._run, self._system, settings = run, run.system, run.system.network
        self._stft = LogMel(n_fft=settings.n_fft, hop_length=settings.n_fft // 2, framing="reflected")
        blank = np.zeros(round(run.system.duration * run.system.sample_rate), np.float32)
        shapes, self._size = [each.shape for each in self._inputs(blank)], 2 * settings.embedding
        start_afresh(run.seed)
        self.network = (
            own_body(run, shapes, (self._size,)) if run.network else two_branches(settings, *shapes)
        )

    def fit(self, normal: Windows, held_out: Windows, folder: Path) -> dict[str, Any]:
        system, settings = self._system, self._system.training
        kinds = [f"{unit_of(c.id)} {c.fold} {getattr(parse(c.id), 'attributes', '')}" for c in normal.clips]
        classes = np.unique(kinds, return_inverse=True)[1][normal.owners]
        speeds = _SPEEDS if classes.max() + 1 < system.fewest_classes else _SPEEDS[:1]
        targets = np.eye((classes.max() + 1) * len(speeds), dtype=np.float32)

        def draw(rng: np.random.Generator) -> list[np.ndarray]:
            batches = shuffled_batches(len(normal), settings, rng)
            while len(batches) < system.fewest_steps:
                batches += shuffled_batches(len(normal), settings, rng)
            return batches

        def assemble(numbers: np.ndarray, rng: np.random.Generator) -> tuple[list[np.ndarray], np.ndarray]:
            chosen = rng.integers(len(speeds), size=len(numbers))
            signals = np.stack(
                [self._played(normal, n, speeds[k], rng) for n, k in zip(numbers, chosen, strict=True)]
            )
            wanted, partners = targets[classes[numbers] * len(speeds) + chosen], rng.permutation(len(numbers))
            shares = np.where(
                rng.random(len(numbers)) < system.mixup_chance, rng.random(len(numbers)), 0
            ).astype(np.float32)[:, None]
            signals, wanted = (each + shares * (each[partners] - each) for each in (signals, wanted))
            return _stacked(map(self._inputs, signals)), wanted

        model = SubClusterAdaCos(self.network, len(targets), system.network.centres)
        compile_for_training(model, None, settings)
        history = train(
            model,
            Batches(draw, assemble),
            settings,
            checkpoint=folder / CHECKPOINT,
            seed=self._run.seed,
        )
        save_weights(self.network, folder)
        return {
            "parameters": self.network.count_params(),
            "macs": count_macs(self.network),
            "history": asdict(history),
        }

    def load(self, folder: Path) -> None:
        load_weights(self.network, folder)

    def describe(self, windows: Windows) -> np.ndarray:
        """The embedding, then each bin's mean level and how far its peaks rise above that, in nepers."""

        def inputs(window: int) -> list[np.ndarray]:
            return self._inputs(windows.filled(window, self._system.sample_rate))

        rows = []
        for numbers in in_batches(len(windows), _WINDOWS_AT_ONCE):
            batch = _stacked(parallel_map(inputs, numbers.tolist()))
            levels = [np.log(np.mean(batch[0][..., 0] ** power, axis=2) + 1e-24) / power for power in (1, 4)]
            rows.append(
                np.hstack(
                    [unit_length(self.network.predict_on_batch(batch)), levels[0], levels[1] - levels[0]]
                )
            )
        return np.concatenate(rows)

    def remember(self, rows: np.ndarray, is_target: np.ndarray) -> dict[str, np.ndarray]:
        learnt, statistics = np.split(rows, [self._size], axis=1)
        return _LEARNT.remember(learnt, is_target) | _STATISTICS.remember(statistics, is_target)

    def score(self, rows: np.ndarray, memory: Mapping[str, np.ndarray]) -> np.ndarray:
        """A weighted mean, so that either distance alone can raise the alarm."""
        (learnt, statistics), weight = np.split(rows, [self._size], axis=1), self._system.statistics
        return (_LEARNT.score(learnt, memory) + weight * _STATISTICS.score(statistics, memory)) / (1 + weight)

    def _played(self, windows: Windows, window: int, speed: float, rng: np.random.Generator) -> np.ndarray:
        """At a speed, from a random moment on, wrapping around."""
        rate = self._system.sample_rate
        samples = resample(windows.samples(window, rate), round(rate * speed), rate)
        return np.resize(np.roll(samples, rng.integers(len(samples))), round(self._system.duration * rate))

    def _inputs(self, samples: np.ndarray) -> list[np.ndarray]:
        """Magnitudes, scaled so that they do not grow with a transform's length."""
        blocks = spectra(samples, self._stft, 0, frame_count(len(samples), self._stft))
        lowest = _LOWEST_HZ * self._stft.n_fft // self._system.sample_rate
        spectrogram = np.concatenate([np.abs(block[:, lowest:]) for _, block in blocks]).T
        spectrum = np.abs(scipy.fft.rfft(samples))
        return [
            spectrogram[..., None] * np.float32(_GAIN / self._stft.n_fft**0.5),
            spectrum[:, None] * np.float32(_GAIN / len(samples) ** 0.5),
        ]


def _stacked(examples: Any) -> list[np.ndarray]:
    return [np.stack(each) for each in zip(*examples, strict=True)]
