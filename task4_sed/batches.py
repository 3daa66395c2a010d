"""A training batch: its targets, and augmentations that keep images, embeddings and targets in step."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from common.data.clips import Clip
from common.features.rows import Rows
from common.training.augment import mixup, rearranged, recolour, spec_augment, stretched
from task4_sed.editions import ALSO_COUNTS_AS, DESED_CLASSES, MAESTRO_OUTPUTS
from task4_sed.label_tables import tags
from task4_sed.parts import MAESTRO, STRONG, SYNTHETIC, UNLABELED, WEAK
from task4_sed.settings import Detector, EventAugmentation
from task4_sed.windows import Windows

_NEPERS_PER_DB = np.float32(math.log(10) / 20)
# Clips are mixed only with others of their kind.
_KINDS = ((MAESTRO,), (SYNTHETIC, STRONG), (WEAK,), (UNLABELED,))


def frame_targets(system: Detector, clip: Clip, start: float, classes: Mapping[str, int]) -> np.ndarray:
    """(steps, classes) of the window that starts at `start` seconds. A weak label fills every step."""
    targets = np.zeros((system.steps, len(classes)), np.float32)
    targets[:, [classes[label] for label in tags(clip.label)]] = 1
    for label, onset, offset, confidence in clip.events:
        first, stop = (round((time - start) / system.step_seconds, 6) for time in (onset, offset))
        steps = slice(max(0, math.floor(first)), max(0, math.ceil(stop)))
        for name in (label, ALSO_COUNTS_AS.get(label) if clip.part.startswith(MAESTRO) else None):
            if name:
                column = targets[steps, classes[name]]
                np.maximum(column, confidence, out=column)
    return targets


@dataclass(frozen=True)
class Assembler:
    """Makes what `MeanTeacher` takes. `pools` names the pool of each place in a batch."""

    windows: Windows
    rows: Sequence[Rows]
    classes: Mapping[str, int]
    pools: np.ndarray
    has_maestro_classes: bool
    scale: Callable[[np.ndarray], np.ndarray]

    def __call__(
        self, numbers: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        windows, system = self.windows, self.windows.system
        changes, clips = system.augmentation, [windows.cut_clips[n] for n in numbers]
        images, *embeddings = (each[numbers].astype(np.float32) for each in self.rows)
        targets = np.stack(
            [
                frame_targets(system, clip, windows.start_seconds(n), self.classes)
                for clip, n in zip(clips, numbers, strict=True)
            ]
        )
        sequences = [targets, *embeddings]
        mixes, cuts = (
            rng.random() < changes.mixup_chance and changes.mixup,
            rng.random() < changes.cutmix_chance,
        )
        for kind in _KINDS:
            if len(places := np.flatnonzero(np.isin(self.pools, kind))) > 1:
                group = slice(places[0], places[-1] + 1)
                if mixes and kind != (UNLABELED,):
                    mix(images[group], [each[group] for each in sequences], changes, rng)
                # A weak label does not say which part of its clip it belongs to.
                if cuts and kind != (WEAK,):
                    cut_and_paste(
                        images[group], [each[group] for each in sequences], system.frames_a_step, rng
                    )
        if changes.time_shift or changes.time_stretch or changes.band_shift:
            images, sequences = warp(images, sequences, system, rng)
        targets, *embeddings = sequences
        inputs = {"student": [self._disturbed(images, rng), *embeddings]}
        if system.losses.consistency and system.losses.teacher_sees == "clean":
            inputs["teacher"] = [self.scale(images), *embeddings]
        return inputs, {"frames": targets, "clips": targets.max(axis=1), **self._masks()}

    def _disturbed(self, images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        changes = self.windows.system.augmentation
        if changes.gain or changes.equaliser:
            images = recolour(images, changes, rng)
        if changes.fader:
            head, tail = rng.uniform(-changes.fader, changes.fader, (2, len(images), 1, 1, 1)).astype(
                np.float32
            )
            images = (
                images + head + (tail - head) * np.linspace(0, 1, images.shape[2], dtype=np.float32)[:, None]
            )
        images = self.scale(images)
        return spec_augment(images, changes, rng) if changes.masks else images

    def _masks(self) -> dict[str, np.ndarray]:
        valid = np.ones((len(self.pools), len(self.classes)), bool)
        if self.has_maestro_classes:
            maestro, desed = (
                np.isin(list(self.classes), names) for names in (MAESTRO_OUTPUTS, DESED_CLASSES)
            )
            valid[:] = np.where(self.pools[:, None] == MAESTRO, maestro, desed)
        masks = {
            "valid": valid,
            "strong": np.isin(self.pools, (MAESTRO, SYNTHETIC, STRONG)),
            "weak": self.pools == WEAK,
            "consistent": self.pools != MAESTRO,
        }
        return {name: mask.astype(np.float32) for name, mask in masks.items()}


def mix(
    images: np.ndarray, sequences: list[np.ndarray], changes: EventAugmentation, rng: np.random.Generator
) -> None:
    """Mixup of magnitudes, in place. `sequences` are the targets, then any embeddings."""
    magnitudes, *mixed = mixup([np.exp(images * _NEPERS_PER_DB), *sequences], changes.mixup, rng)
    images[:] = np.log(np.maximum(magnitudes, np.finfo(np.float32).tiny)) / _NEPERS_PER_DB
    for sequence, blend in zip(sequences, mixed, strict=True):
        sequence[:] = blend


def cut_and_paste(
    images: np.ndarray, sequences: list[np.ndarray], frames_a_step: int, rng: np.random.Generator
) -> None:
    """Audio cutmix, in place: a span of each clip is replaced by the same span of another."""
    count, steps = sequences[0].shape[:2]
    partners, edges = rng.permutation(count), np.sort(rng.integers(steps + 1, size=(2, count, 1)), axis=0)
    for array, axis, scale in ((images, 2, frames_a_step), *((each, 1, 1) for each in sequences)):
        positions = np.arange(array.shape[axis]) // scale
        pasted = np.expand_dims((positions >= edges[0]) & (positions < edges[1]), (1, 3) if axis == 2 else 2)
        np.copyto(array, array[partners], where=pasted)


def warp(
    images: np.ndarray, sequences: list[np.ndarray], system: Detector, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Shift and stretch time, wrapping around, and shift the bands."""
    count, changes, size = len(images), system.augmentation, system.frames_a_step
    centres = system.frames * (0.5 + changes.time_shift * rng.uniform(-1, 1, count))
    frames = stretched(centres, system.frames, changes, rng) % system.frames
    steps = np.minimum(frames[:, size // 2 :: size][:, : system.steps] // size, system.steps - 1)
    return rearranged(images, frames, changes, rng), [
        each[np.arange(count)[:, None], steps] for each in sequences
    ]
