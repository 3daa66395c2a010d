"""One spatial scene: sounds that stand or move in a simulated room, and their true labels."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from common.audio.reading import resample
from common.audio.rooms import EARLY_SECONDS, SPEED_OF_SOUND, Room, coloured_noise, convolved
from common.data.sources import Ranges, at_level, below_full_scale, faded, sounding_spans
from task3_seld.arrays import RATE, Array
from task3_seld.geometry import CHANNELS, STEREO, folded, unit_vectors
from task3_seld.labels import FRAMES_A_SECOND, Labels

_FRAME = RATE // FRAMES_A_SECOND
# A longer silence in a sound gets no labels; a series of knocks stays one event.
_LONGEST_PAUSE = 0.5
_WALL_MARGIN = 0.2
_HALF_SCREEN = 50
_MOST_SCENES = 1_000_000
_Elevation = Annotated[float, Field(ge=-90, le=90)]
_Distance = Annotated[float, Field(ge=0.25)]


class Recipe(Ranges):
    """Counts of scenes, and how they are made. Each pair is a range; levels are in dB, lengths in metres."""

    format: Literal["foa", "mic", "stereo"] = "foa"
    train: int = Field(400, ge=0, le=_MOST_SCENES)
    validation: int = Field(40, ge=0, le=_MOST_SCENES)
    test: int = Field(100, ge=0, le=_MOST_SCENES)
    held_out_share: float = Field(0.2, gt=0, le=0.4)
    duration: float = Field(30, ge=1, le=600)
    polyphony: int = Field(2, ge=1, le=6)
    pause: tuple[NonNegativeFloat, NonNegativeFloat] = (0.2, 3)
    speed: float = Field(0.1, ge=0, le=0.5)
    moving_share: float = Field(0.3, ge=0, le=1)
    degrees_a_second: tuple[float, float] = (10, 40)
    elevation: tuple[_Elevation, _Elevation] = (-45, 45)
    distance: tuple[_Distance, _Distance] = (0.7, 3)
    rt60: tuple[NonNegativeFloat, NonNegativeFloat] = (0.2, 0.7)
    snr: tuple[float, float] = (6, 30)
    noise_level: tuple[float, float] = (-60, -45)
    rigid: bool = True


def scene(
    draw_sound: Callable[[np.random.Generator], tuple[int, np.ndarray]],
    draw_noise: Callable[[int, np.random.Generator], np.ndarray] | None,
    recipe: Recipe,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Labels]:
    """The signal, and labels whose `file` numbers the sources. Sounds of one class may overlap too."""
    array, length, level = (
        Array(recipe.format, recipe.rigid),
        round(recipe.duration * RATE),
        rng.uniform(*recipe.noise_level),
    )
    size, channels = rng.uniform((4, 4, 2.6), (10, 8, 4)), CHANNELS[recipe.format]
    room = Room(size, size * rng.uniform((0.35, 0.35, 0.4), (0.65, 0.65, 0.55)), rng.uniform(*recipe.rt60))
    # Generators of their own give every format the same events.
    noise_rng, tail_rng = rng.spawn(2)
    noises = [
        draw_noise(length, noise_rng) if draw_noise else coloured_noise(length, RATE, noise_rng)
        for _ in range(channels)
    ]
    mix = array.diffuse(np.stack([at_level(noise, RATE, level) for noise in noises]))
    tail = array.diffuse(room.tail(RATE, tail_rng, channels).astype(np.float32)) if room.rt60 else None
    sources = []
    for _ in range(recipe.polyphony):
        start = round(rng.uniform(0, min(recipe.pause[1], recipe.duration / 2)) * RATE)
        while start < length - 2 * _FRAME:
            kind, sound = draw_sound(rng)
            sound = resample(sound, round(RATE * (1 + recipe.speed * rng.uniform(-1, 1))), RATE)
            sound = at_level(faded(sound[: length - start], RATE), RATE, level + rng.uniform(*recipe.snr))
            # From the middle of the frame before, which is where the first direction holds.
            first = (start - _FRAME // 2) // _FRAME
            lead = start - first * _FRAME - _FRAME // 2
            path = _path(room, (lead + len(sound)) // _FRAME + 2, recipe, rng)
            heard = _heard(np.pad(sound, (lead, 0)), path, room, array, tail)[:, lead : lead + length - start]
            mix[:, start : start + heard.shape[1]] += heard
            sources.append(_labels(kind, sound, start, path, first, recipe.format))
            start += len(sound) + max(1, round(rng.uniform(*recipe.pause) * RATE))
    labels = Labels.of_files(sources)
    return below_full_scale(mix), labels.only(np.argsort(labels.frame, kind="stable"))


def _path(room: Room, frames: int, recipe: Recipe, rng: np.random.Generator) -> np.ndarray:
    """Azimuth, elevation and distance in the middle of each frame: an arc that keeps within the walls."""
    turn = rng.uniform(*recipe.degrees_a_second) * rng.choice((-1, 1)) * (rng.random() < recipe.moving_share)
    azimuth = np.round((rng.uniform(0, 360) + turn * np.arange(frames) / FRAMES_A_SECOND) % 360 - 180)
    elevation = np.full(frames, np.round(rng.uniform(*recipe.elevation)))
    directions = unit_vectors(azimuth, elevation)
    walls = np.where(directions > 0, room.size - room.microphone, room.microphone) - _WALL_MARGIN
    reach = (walls / np.maximum(np.abs(directions), 1e-9)).min()
    distance = rng.uniform(*np.minimum(recipe.distance, reach))
    return np.stack([azimuth, elevation, np.full(frames, round(distance, 2))], axis=1)


def _heard(
    sound: np.ndarray, path: np.ndarray, room: Room, array: Array, tail: np.ndarray | None
) -> np.ndarray:
    """A moving source fades from each frame's response into the next. The direct sound keeps its level."""
    early, late = round(EARLY_SECONDS * RATE) + 64, 0 if tail is None else tail.shape[1]
    length = len(path) * _FRAME + early + late
    heard = np.zeros((CHANNELS[array.format], length), np.float32)
    if tail is not None:
        heard += convolved(sound * np.float32(path[0, 2]), tail, length)
    if (path == path[0]).all():
        return heard + convolved(sound, _early_response(path[0], room, array, early), length)
    for frame, place in enumerate(path):
        first = max(frame - 1, 0) * _FRAME
        piece = sound[first : (frame + 1) * _FRAME]
        piece = piece * (1 - np.abs(np.arange(first, first + len(piece), dtype=np.float32) / _FRAME - frame))
        size = len(piece) + early
        heard[:, first : first + size] += convolved(piece, _early_response(place, room, array, early), size)
    return heard


def _early_response(place: np.ndarray, room: Room, array: Array, length: int) -> np.ndarray:
    direct = unit_vectors(place[0], place[1]) * place[2]
    vectors, gains = room.reflections(room.microphone + direct) if room.rt60 else (direct[None], np.ones(1))
    distances = np.linalg.norm(vectors, axis=1)
    filters = array.filters(vectors / distances[:, None]) * (gains / gains[0])[:, None, None]
    _, channels, taps = filters.shape
    delays = np.round((distances - distances[0]) / SPEED_OF_SOUND * RATE).astype(int)
    places = delays[:, None, None] + length * np.arange(channels)[:, None] + np.arange(taps)
    return (
        np.bincount(places.ravel(), filters.ravel(), channels * length)
        .reshape(channels, -1)
        .astype(np.float32)
    )


def _labels(kind: int, sound: np.ndarray, start: int, path: np.ndarray, first: int, format_: str) -> Labels:
    spans = sounding_spans(sound, RATE, _LONGEST_PAUSE)
    frames = np.concatenate(
        [np.arange((start + on) // _FRAME, (start + off - 1) // _FRAME + 1) for on, off in spans]
    )
    azimuth, elevation, distance = path[frames - first].T
    onscreen = 1.0 * (np.abs(azimuth) <= _HALF_SCREEN)
    if format_ == STEREO:
        azimuth, elevation = folded(azimuth), 0 * elevation
    return Labels.of(
        frames, np.full(len(frames), kind), azimuth, elevation=elevation, distance=distance, onscreen=onscreen
    )
