"""A corpus of spatial scenes in STARSS's layout, from isolated events."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from common.audio.synthetic import write_wav
from common.data.clips import TEST, TRAIN, VALIDATION, Clip
from common.data.sources import (
    labelled_sources,
    looped,
    read_sound,
    read_source,
    split_sources,
    unlabelled_sources,
    write_sources,
)
from common.files import publish, write_text
from common.parallel import map_with_progress
from task3_seld.arrays import RATE
from task3_seld.editions import CLASSES_FILE
from task3_seld.geometry import STEREO
from task3_seld.labels import Labels
from task3_seld.row_forms import REFERENCE_FORMS, Form, rows_text
from task3_seld.scenes import Recipe, scene

__all__ = ["Recipe", "write_corpus"]

_FOLDS = {TRAIN: 3, VALIDATION: 3, TEST: 4}
_LONGEST_SOUND = 10


def write_corpus(
    events: Path, backgrounds: Path | None, out: Path, recipe: Recipe, seed: int
) -> dict[str, int]:
    """Write every split under `out`, and return the number of scenes in each."""
    counts = {TRAIN: recipe.train, VALIDATION: recipe.validation, TEST: recipe.test}

    def by_split(sources: list[Clip], folder: Path) -> dict[str, list[Clip]]:
        if recipe.validation or recipe.test:
            return split_sources(sources, recipe.held_out_share, seed, folder)
        return {TRAIN: sources}

    sounds = by_split(labelled_sources(events), events)
    beds = by_split(unlabelled_sources(backgrounds), backgrounds) if backgrounds else {}
    classes, read = sorted({clip.label for clip in sounds[TRAIN]}), functools.lru_cache(1024)(read_sound)

    def draw_sound(by_class: Sequence[Sequence[Clip]], rng: np.random.Generator) -> tuple[int, np.ndarray]:
        own = by_class[kind := int(rng.integers(len(by_class)))]
        return kind, read(own[int(rng.integers(len(own)))], RATE, _LONGEST_SOUND)

    room = 0
    for split, sources in sounds.items():
        sound = functools.partial(draw_sound, [[c for c in sources if c.label == label] for label in classes])
        noise = functools.partial(_draw_noise, beds[split]) if beds else None
        rooms = range(room + 1, (room := room + counts[split]) + 1)
        write_scenes(
            {
                f"dev-{split}-synth/fold{_FOLDS[split]}_room{number}_mix001": [seed, number]
                for number in rooms
            },
            functools.partial(scene, sound, noise, recipe),
            out / f"{recipe.format}_dev",
            out / "metadata_dev",
            REFERENCE_FORMS[2025 if recipe.format == STEREO else 2024][0],
        )
    write_text(out / "metadata_dev" / CLASSES_FILE, "".join(f"{name}\n" for name in classes))
    write_sources(out, sounds, beds)
    return counts


def write_scenes(
    seeds: dict[str, list[int]],
    make: Callable[[np.random.Generator], tuple[np.ndarray, Labels]],
    audio: Path,
    metadata: Path | None,
    form: Form,
) -> None:
    """A scene for each name in `seeds`."""

    def write(name: str) -> None:
        signal, labels = make(np.random.default_rng(seeds[name]))
        write_wav(audio / f"{name}.wav", signal, RATE)
        if metadata:
            with publish(metadata / f"{name}.csv", durable=False) as stream:
                stream.write(rows_text(labels, form, labels.file).encode())

    map_with_progress("Mixing scenes", write, list(seeds))


def _draw_noise(beds: Sequence[Clip], length: int, rng: np.random.Generator) -> np.ndarray:
    """Played forth and back from a random moment, so that two channels of one recording are unrelated."""
    bed = beds[int(rng.integers(len(beds)))]
    samples = read_source(bed, RATE, length / RATE, rng.uniform(0, max(0, bed.seconds - length / RATE)))
    first = int(rng.integers(2 * len(samples)))
    return looped(samples, first, length)
