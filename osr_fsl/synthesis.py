"""A corpus in the FSL-OSR layout: clean patterns and unwanted sounds, played in simulated rooms."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat

from common.audio.rooms import Room, coloured_noise, convolved
from common.audio.synthetic import write_wav
from common.data.clips import Clip
from common.data.sources import (
    Ranges,
    at_level,
    below_full_scale,
    labelled_sources,
    read_source,
    trimmed,
    unlabelled_sources,
)
from common.data.tables import write_table
from common.errors import DcaseError
from common.parallel import map_with_progress
from osr_fsl.editions import PATTERNS, UNWANTED

# Gives a class's sound for the clip of this number.
Sound = Callable[[int], np.ndarray]

_LONGEST_SEARCH = 600


class Recipe(Ranges):
    """Levels are in dB, times in seconds. More `patterns` than files are taken from later in the longest."""

    patterns: int | None = Field(None, ge=1, le=1000)
    clips: int = Field(40, ge=1, le=10_000)
    duration: float = Field(4, ge=0.5, le=60)
    pattern_seconds: PositiveFloat = 3
    offset: float = Field(1, ge=0)
    sample_rate: int = Field(16_000, ge=8000, le=192_000)
    rt60: tuple[PositiveFloat, PositiveFloat] = (0.2, 0.8)
    snr: tuple[float, float] = (0, 30)
    level: tuple[float, float] = (-45, -20)


def write_corpus(
    events: Path, backgrounds: Path | None, out: Path, recipe: Recipe, seed: int
) -> dict[str, int]:
    """Each file of `events` is a pattern. `backgrounds` has the unwanted classes."""
    if backgrounds is None:
        raise DcaseError("name the unwanted sounds, one folder a class, with --backgrounds")
    if recipe.offset >= recipe.duration:
        raise DcaseError("the offset must be shorter than the duration")
    spans, unwanted = _pattern_spans(unlabelled_sources(events), recipe), defaultdict(list)
    for source in labelled_sources(backgrounds):
        unwanted[source.label].append(source)
    names = [f"pattern_{number:02}" for number in range(1, len(spans) + 1)]

    def sound_of(sources: Sequence[Clip], seconds: float, start: float = 0) -> Sound:
        def sound(number: int) -> np.ndarray:
            source = sources[number % len(sources)]
            if not (samples := read_source(source, recipe.sample_rate, seconds, start)).any():
                raise DcaseError(f"{source.path}: is silent from {start:g} to {start + seconds:g} s")
            return trimmed(samples, recipe.sample_rate)

        return sound

    patterns = {
        n: sound_of([c], recipe.pattern_seconds, start) for n, (c, start) in zip(names, spans, strict=True)
    }
    others = {
        _folder_name(label): sound_of(sources, 2 * recipe.duration)
        for label, sources in sorted(unwanted.items())
    }
    if len(others) < len(unwanted):
        raise DcaseError(
            f"{backgrounds}: two classes differ only in characters that a folder's name cannot hold"
        )
    write_classes(out, {PATTERNS: patterns, UNWANTED: others}, recipe, seed)
    rows = [(name, source.id, start) for name, (source, start) in zip(names, spans, strict=True)]
    write_table(out / "sources.tsv", [("pattern", "filename", "start"), *rows])
    return {"pattern": len(patterns) * recipe.clips, "unwanted": len(others) * recipe.clips}


def write_classes(root: Path, folders: Mapping[str, Mapping[str, Sound]], recipe: Recipe, seed: int) -> None:
    jobs = [
        (root / folder / name / f"{name}_{number + 1:02}.wav", sound, number)
        for folder, classes in folders.items()
        for name, sound in classes.items()
        for number in range(recipe.clips)
    ]

    def write(position: int) -> None:
        path, sound, number = jobs[position]
        samples = recorded(sound(number), recipe, np.random.default_rng([seed, position]))
        write_wav(path, samples[None], recipe.sample_rate)

    map_with_progress("Recording", write, range(len(jobs)))


def recorded(sound: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> np.ndarray:
    """In a room of its own, after a random pause, over noise. The SNR counts the frames that have sound."""
    rate, room = recipe.sample_rate, Room.random(recipe.rt60, rng)
    length, pause = round(recipe.duration * rate), round(rng.uniform(0, recipe.offset) * rate)
    heard = convolved(
        sound[: length - pause], room.response(room.random_place(rng), rate, rng), length - pause
    )
    level = rng.uniform(*recipe.level)
    noise = coloured_noise(length, rate, rng) * np.float32(10 ** ((level - rng.uniform(*recipe.snr)) / 20))
    return below_full_scale(np.pad(at_level(heard, rate, level), (pause, 0)) + noise)


def _pattern_spans(sources: Sequence[Clip], recipe: Recipe) -> list[tuple[Clip, float]]:
    """Each pattern's file and start."""
    wanted = recipe.patterns or len(sources)
    long = sorted((c for c in sources if c.seconds >= 2 * recipe.pattern_seconds), key=lambda c: -c.seconds)
    if wanted > len(sources) + len(long):
        raise DcaseError(
            f"{len(sources)} files give at most {len(sources) + len(long)} patterns, not {wanted}"
        )
    later = [
        (source, _least_like_its_start(source, recipe)) for source in long[: max(0, wanted - len(sources))]
    ]
    return [(source, 0.0) for source in sources[:wanted]] + later


def _least_like_its_start(source: Clip, recipe: Recipe) -> float:
    """Tunes repeat, so just any later stretch could be the first pattern again."""
    length = round(recipe.pattern_seconds * recipe.sample_rate)
    samples = read_source(source, recipe.sample_rate, _LONGEST_SEARCH)
    spectra = np.abs(np.fft.rfft(samples[: len(samples) // length * length].reshape(-1, length)))
    norms = np.maximum(np.linalg.norm(spectra, axis=1), 1e-9)
    likeness = np.where(norms >= np.median(norms), spectra @ spectra[0] / norms, np.inf)
    return float((1 + likeness[1:].argmin()) * recipe.pattern_seconds)


def _folder_name(label: str) -> str:
    return "".join(letter if letter.isalnum() or letter == "-" else "_" for letter in label)
