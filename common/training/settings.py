"""How a network is trained, and how its batches are varied."""

import math
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from common.settings import Settings

# How a meta.yaml calls each augmentation.
VARIATION_NAMES = {
    "mixup": "mixup",
    "mixstyle": "Freq-MixStyle",
    "masks": "SpecAugment",
    "crop_frames": "random crop",
    "time_shift": "time shift",
    "time_stretch": "time stretch",
    "band_shift": "frequency shift",
    "gain": "random gain",
    "equaliser": "random equaliser",
}


class Training(Settings):
    """Adam with decoupled weight decay. Patience counts epochs without a better value of `watch`."""

    epochs: PositiveInt
    batch_size: PositiveInt = 32
    last_batch: Literal["dropped", "smaller"] = "dropped"
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0
    schedule: Literal["constant", "plateau", "cosine"] = "constant"
    warmup_share: float = Field(0.1, ge=0, lt=1)
    plateau_patience: PositiveInt = 20
    plateau_factor: float = Field(0.5, gt=0, le=1)
    min_learning_rate: NonNegativeFloat = 1e-6
    stop_patience: PositiveInt | None = None
    keep: Literal["best", "last"] = "best"
    watch: Literal["validation", "loss"] = "validation"
    validation_share: float = Field(0, ge=0, le=0.5)
    xla: bool | Literal["auto"] = "auto"

    @property
    def needs_validation(self) -> bool:
        is_watched = self.keep == "best" or self.schedule == "plateau" or self.stop_patience is not None
        return is_watched and self.watch == "validation"

    def rate_factor(self, elapsed: float) -> float:
        """The share of the epoch's rate to use when `elapsed` of all steps are done."""
        if self.schedule != "cosine":
            return 1.0
        if elapsed < self.warmup_share:
            return elapsed / self.warmup_share
        return (1 + math.cos(math.pi * (elapsed - self.warmup_share) / (1 - self.warmup_share))) / 2

    @model_validator(mode="after")
    def _can_validate(self) -> Self:
        if self.needs_validation and not self.validation_share:
            raise ValueError("keep=best, schedule=plateau and stop_patience need a validation_share above 0")
        return self


class Variation(Settings):
    """Changes to training batches; 0 switches each off. Levels are in the features' unit, usually dB."""

    time_shift: float = Field(0, ge=0, le=0.5)
    time_stretch: float = Field(0, ge=0, le=1)
    band_shift: NonNegativeInt = 0
    gain: NonNegativeFloat = 0
    equaliser: NonNegativeFloat = 0
    mixup: NonNegativeFloat = 0
    masks: NonNegativeInt = 0
    band_mask_share: float = Field(0.125, ge=0, le=1)
    time_mask_share: float = Field(0.15, ge=0, le=1)


class Augmentation(Variation):
    """A classifier's, which may also train on crops. Half the waveforms get `noise` times a background.

    `mixstyle` is the share of the batches that get Freq-MixStyle.
    """

    crop_frames: NonNegativeInt = 0
    noise: NonNegativeFloat = 0
    mixstyle: float = Field(0, ge=0, le=1)
