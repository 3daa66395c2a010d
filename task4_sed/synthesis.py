"""Labelled soundscapes in DESED's layout, from isolated events and backgrounds."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeInt

from common.audio.synthetic import write_wav
from common.data.clips import TRAIN, Clip, Event
from common.data.sources import (
    Ranges,
    at_level,
    below_full_scale,
    faded,
    labelled_sources,
    looped,
    read_sound,
    read_source,
    sounding_spans,
    split_sources,
    unlabelled_sources,
    write_sources,
)
from common.data.tables import write_table
from common.errors import DcaseError
from common.parallel import map_with_progress
from task4_sed.output_files import EVENT_HEADER, table_rows
from task4_sed.parts import (
    DEV_TEST,
    SYNTHETIC_TRAIN,
    SYNTHETIC_VALIDATION,
    UNLABELED,
    UNLABELED_REAL,
    WEAK,
    WEAK_REAL,
    Part,
)

# DESED's annotators joined events of one class that were closer than this.
_SHORTEST_PAUSE = 0.15
# A source with a longer silence in it is several events; a series of knocks stays one.
_LONGEST_PAUSE = 0.5
_TRIES_TO_PLACE = 10
_NOISE_FLOOR = -30
_MOST_CLIPS = 1_000_000


class Recipe(Ranges):
    """Counts of clips, and how they are made. Levels are in dB; each pair is a range."""

    strong: int = Field(400, ge=0, le=_MOST_CLIPS)
    weak: int = Field(400, ge=0, le=_MOST_CLIPS)
    unlabeled: int = Field(800, ge=0, le=_MOST_CLIPS)
    validation: int = Field(300, ge=0, le=_MOST_CLIPS)
    test: int = Field(500, ge=0, le=_MOST_CLIPS)
    held_out_share: float = Field(0.2, gt=0, le=0.4)
    duration: float = Field(10, ge=0.5, le=600)
    sample_rate: int = Field(16_000, ge=8000, le=192_000)
    events: tuple[NonNegativeInt, NonNegativeInt] = (1, 5)
    snr: tuple[float, float] = (6, 30)
    background_level: tuple[float, float] = (-55, -40)


@dataclass(frozen=True)
class Bank:
    """The sounds of one split. `read(source, start)` gives up to a clip's length of samples."""

    events: Mapping[str, Sequence[Clip]]
    backgrounds: Sequence[Clip]
    read: Callable[[Clip, float], np.ndarray]


def write_corpus(
    events: Path, backgrounds: Path | None, out: Path, recipe: Recipe, seed: int
) -> dict[str, int]:
    """Write every part under `out`, and return the number of clips in each."""
    if backgrounds is None:
        raise DcaseError("soundscapes need --backgrounds")
    sounds = split_sources(labelled_sources(events), recipe.held_out_share, seed, events)
    beds = split_sources(unlabelled_sources(backgrounds), recipe.held_out_share, seed, backgrounds)

    @functools.lru_cache(1024)
    def read(source: Clip, start: float) -> np.ndarray:
        if source.label:
            return read_sound(source, recipe.sample_rate, recipe.duration)
        return read_source(source, recipe.sample_rate, recipe.duration, start)

    counts = {
        SYNTHETIC_TRAIN: recipe.strong,
        WEAK_REAL: recipe.weak,
        UNLABELED_REAL: recipe.unlabeled,
        SYNTHETIC_VALIDATION: recipe.validation,
        DEV_TEST: recipe.test,
    }
    for number, (part, count) in enumerate(counts.items()):
        by_label = defaultdict(list)
        for source in sounds[part.split]:
            by_label[source.label].append(source)
        bank = Bank(by_label, beds[part.split], read)
        write_part(out, part, [f"{part.name}_{n}.wav" for n in range(count)], bank, recipe, [seed, number])
    write_sources(out, sounds, beds)
    return {part.name: count for part, count in counts.items()}


def write_part(
    root: Path, part: Part, names: Sequence[str], bank: Bank, recipe: Recipe, seed: list[int]
) -> None:
    def write(number: int) -> list[tuple[Any, ...]]:
        samples, events = soundscape(bank, recipe, np.random.default_rng([*seed, number]))
        write_wav(root / part.audio / names[number], samples[None], recipe.sample_rate)
        return _rows(part, names[number], events)

    if not names:
        return
    rows = itertools.chain(*map_with_progress(f"Mixing {part.name}", write, range(len(names))))
    header = {WEAK: ("filename", "event_labels"), UNLABELED: ("filename",)}.get(part.pool, EVENT_HEADER)
    if part.table:
        write_table(root / part.table, [header, *rows])
    if part.table and part.split != TRAIN:
        name = "validation_durations.tsv" if part == DEV_TEST else "durations.tsv"
        write_table(
            (root / part.table).with_name(name),
            [("filename", "duration"), *((n, recipe.duration) for n in names)],
        )


def soundscape(bank: Bank, recipe: Recipe, rng: np.random.Generator) -> tuple[np.ndarray, list[Event]]:
    """Classes are equally likely. Events of different classes may overlap."""
    rate, level, labels = recipe.sample_rate, rng.uniform(*recipe.background_level), sorted(bank.events)
    length, events = round(recipe.duration * rate), list[Event]()
    bed = bank.backgrounds[int(rng.integers(len(bank.backgrounds)))]
    samples = bank.read(bed, rng.uniform(0, max(0, bed.seconds - recipe.duration)))
    first = int(rng.integers(len(samples))) if len(samples) < length else 0
    mix = at_level(looped(samples, first, length), rate, level)
    mix += rng.standard_normal(length, np.float32) * np.float32(10 ** ((level + _NOISE_FLOOR) / 20))
    for _ in range(rng.integers(recipe.events[0], recipe.events[1] + 1)):
        label = labels[rng.integers(len(labels))]
        source = bank.events[label][int(rng.integers(len(bank.events[label])))]
        sound = faded(bank.read(source, 0), rate)
        spans = np.array(sounding_spans(sound, rate, _LONGEST_PAUSE))
        for start in rng.integers(length - len(sound) + 1, size=_TRIES_TO_PLACE).tolist():
            own = [Event(label, *times) for times in ((start + spans) / rate).round(3).tolist()]
            if not any(_too_close(event, other) for event in own for other in events):
                mix[start : start + len(sound)] += at_level(sound, rate, level + rng.uniform(*recipe.snr))
                events += own
                break
    return below_full_scale(mix), sorted(events, key=lambda event: event.onset)


def _too_close(event: Event, other: Event) -> bool:
    pause = max(event.onset - other.offset, other.onset - event.offset)
    return event.label == other.label and pause < _SHORTEST_PAUSE


def _rows(part: Part, name: str, events: Sequence[Event]) -> list[tuple[Any, ...]]:
    if part.pool == UNLABELED:
        return [(name,)]
    if part.pool == WEAK:
        if split := [event.label for event in events if "," in event.label]:
            raise DcaseError(f"the class {split[0]!r} has a comma, which separates weak labels; rename it")
        return [(name, ",".join(sorted({event.label for event in events})))]
    return table_rows(name, events)
