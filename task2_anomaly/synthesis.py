"""A first-shot corpus from normal recordings: faint faults are added to some, and a target domain is made."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scipy.fft
from pydantic import Field, PositiveInt

from common.audio.reading import resample
from common.audio.rooms import coloured_noise
from common.audio.synthetic import write_wav
from common.data.clips import TRAIN, Clip
from common.data.sources import Ranges, below_full_scale, looped, read_source
from common.data.survey import survey
from common.errors import DcaseError
from common.parallel import map_with_progress
from task2_anomaly.editions import DEVELOPMENT
from task2_anomaly.layouts import machine_clips
from task2_anomaly.names import ANOMALY, NORMAL, SOURCE, TARGET, unit_of

# Gives the samples of the normal clip of this number.
Take = Callable[[int], np.ndarray]

_EQUALISER_POINTS = 6


class Recipe(Ranges):
    """Counts are the most for each machine; `test` for each of its domains and labels. `fault_level` is in dB
    against the machine's sound in the fault's band. The target domain is faster, coloured and noisier."""

    source: PositiveInt = 990
    target: PositiveInt = 10
    test: PositiveInt = 50
    test_share: float = Field(0.3, gt=0, lt=1)
    duration: float = Field(2, ge=0.5, le=60)
    sample_rate: int = Field(16_000, ge=8000, le=192_000)
    fault_level: tuple[float, float] = (-3, 6)
    target_speed: float = Field(1.04, ge=0.5, le=2)
    target_equaliser: float = Field(4, ge=0)
    target_snr: float = 15


def write_corpus(
    events: Path, backgrounds: Path | None, out: Path, recipe: Recipe, seed: int
) -> dict[str, int]:
    """`events` has machines as `run` takes them. The last of each one's training clips go to its test set."""
    if backgrounds:
        raise DcaseError("task2 takes no --backgrounds; --events names the normal recordings")
    machines = defaultdict(list)
    for clip in survey([clip for clip in machine_clips(events, official_names=False) if clip.split == TRAIN]):
        machines[unit_of(clip.id).machine].append(clip)

    def pieces(sources: Sequence[Clip]) -> list[tuple[Clip, float]]:
        """Stretches that do not overlap, in a random order."""
        found = [
            (c, n * recipe.duration) for c in sources for n in range(max(1, int(c.seconds / recipe.duration)))
        ]
        return [found[n] for n in np.random.default_rng(seed).permutation(len(found))]

    def take(own: Sequence[tuple[Clip, float]], number: int) -> np.ndarray:
        source, start = own[number % len(own)]
        return read_source(source, recipe.sample_rate, recipe.duration * max(1, recipe.target_speed), start)

    counts = {"training": 0, "test": len(machines) * 4 * recipe.test}
    for number, (machine, sources) in enumerate(machines.items()):
        kept = round(len(sources) * (1 - recipe.test_share))
        training, testing = pieces(sources[:kept]), pieces(sources[kept:])
        if len(training) <= recipe.target or not testing:
            raise DcaseError(f"{events}: {machine} has too few recordings for both training and testing")
        # A training clip is never repeated.
        own = recipe.model_copy(update={"source": min(recipe.source, len(training) - recipe.target)})
        write_machine(
            out / DEVELOPMENT / machine, partial(take, training), partial(take, testing), own, [seed, number]
        )
        counts["training"] += own.source + own.target
    return counts


def write_machine(folder: Path, training: Take, testing: Take, recipe: Recipe, seed: list[int]) -> None:
    counts = {("train", SOURCE, NORMAL): recipe.source, ("train", TARGET, NORMAL): recipe.target}
    counts |= {
        ("test", domain, label): recipe.test for domain in (SOURCE, TARGET) for label in (NORMAL, ANOMALY)
    }
    jobs = [(*kind, number) for kind, count in counts.items() for number in range(count)]
    colour = np.random.default_rng(seed).uniform(-1, 1, _EQUALISER_POINTS) * recipe.target_equaliser

    def write(position: int) -> None:
        (split, domain, label, number), rng = jobs[position], np.random.default_rng([*seed, position + 1])
        samples = (training if split == "train" else testing)(position)
        samples = _recorded(samples, colour if domain == TARGET else None, label == ANOMALY, recipe, rng)
        name = f"section_00_{domain}_{split}_{label}_{number:04}_noAttribute.wav"
        write_wav(folder / split / name, below_full_scale(samples)[None], recipe.sample_rate)

    map_with_progress(folder.name, write, range(len(jobs)))


def _recorded(
    samples: np.ndarray, colour: np.ndarray | None, is_faulty: bool, recipe: Recipe, rng: np.random.Generator
) -> np.ndarray:
    rate, length = recipe.sample_rate, round(recipe.duration * recipe.sample_rate)
    if colour is not None:
        samples = resample(samples, round(rate * recipe.target_speed), rate)
    samples = looped(samples, 0, length)
    if is_faulty:
        samples = samples + _fault(samples, rate, rng) * 10 ** (rng.uniform(*recipe.fault_level) / 20)
    if colour is None:
        return samples
    spectrum = scipy.fft.rfft(samples)
    gains = np.interp(np.linspace(0, len(colour) - 1, len(spectrum)), np.arange(len(colour)), colour)
    samples = scipy.fft.irfft(spectrum * 10 ** (gains / 20), length)
    return samples + coloured_noise(length, rate, rng) * samples.std() * 10 ** (-recipe.target_snr / 20)


def _fault(samples: np.ndarray, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A whine, a rattle or a scrape, as strong as `samples` is in the third of an octave where it lies."""
    time, frequencies = np.arange(len(samples)) / rate, scipy.fft.rfftfreq(len(samples), 1 / rate)
    centre = np.exp(rng.uniform(np.log(400), np.log(0.4 * rate)))
    band, kind = np.abs(np.log2(np.maximum(frequencies, 1) / centre)) < 1 / 6, rng.integers(3)
    phase = (time * rng.uniform(2, 8) + rng.random()) % 1
    if kind == 0:
        fault = np.sin(2 * np.pi * centre * time + np.sin(2 * np.pi * phase))
    else:
        fault = scipy.fft.irfft(scipy.fft.rfft(rng.standard_normal(len(samples))) * band, len(samples))
        fault *= np.exp(-30 * phase) if kind == 1 else np.abs(time - rng.uniform(0, time[-1])) < 0.2
    return fault * scipy.fft.irfft(scipy.fft.rfft(samples) * band, len(samples)).std() / fault.std()
