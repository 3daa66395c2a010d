"""The settings of a localizing system."""

from typing import ClassVar, Generic, Literal, Self, TypeVar

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from common.features.settings import Spatial, UserPath
from common.settings import Settings
from common.training.settings import Training, Variation
from task3_seld.labels import FRAMES_A_SECOND

Architecture = TypeVar("Architecture", bound=Settings)


class SeldNet(Settings):
    """The organisers' CRNN. With a `ratio`, each convolution is a residual block; 0 leaves its gates out."""

    METHOD: ClassVar = "CRNN"

    filters: PositiveInt = 64
    ratio: NonNegativeInt | None = None
    band_pools: tuple[PositiveInt, ...] = Field((4, 4, 2), min_length=1)
    gru_units: PositiveInt = 128
    attention_blocks: NonNegativeInt = 0
    heads: PositiveInt = 8
    dropout: float = Field(0.05, ge=0, lt=1)
    momentum: float = Field(0.9, ge=0, lt=1)


class Conformer(Settings):
    """A convolution, a residual block for each further of `widths`, then `blocks` Conformer blocks."""

    METHOD: ClassVar = "ResNet-Conformer"

    widths: tuple[PositiveInt, ...] = Field((32, 48, 64, 96), min_length=1)
    size: PositiveInt = 128
    blocks: NonNegativeInt = 3
    heads: PositiveInt = 4
    kernel_size: PositiveInt = 7
    dropout: float = Field(0.05, ge=0, lt=1)
    momentum: float = Field(0.9, ge=0, lt=1)


class Loss(Settings):
    """`two-heads` is 2020's: an activity and one direction a class. `activity` weighs a cross-entropy on the
    tracks' lengths; `relative_distance`, if above 0, an error in proportion to the true distance."""

    kind: Literal["adpit", "two-heads"] = "adpit"
    activity: NonNegativeFloat = 0
    relative_distance: NonNegativeFloat = 0


class SpatialVariation(Variation):
    """`time_shift` is a share of the window. Sums of spatial features are no scene, so there is no mixup."""

    channel_swap: bool = False

    @model_validator(mode="after")
    def _keeps_the_labels_true(self) -> Self:
        if self.mixup or self.time_stretch:
            raise ValueError("mixup and time_stretch do not apply to Task 3")
        return self


class ExtraScenes(Settings):
    """A further corpus to train on, such as one from `dcase synth`."""

    folder: UserPath | None = None


class Localizer(Settings, Generic[Architecture]):
    """Audio is heard in windows of `duration` seconds. Without a `threshold`, validation picks one."""

    features: Spatial
    duration: PositiveFloat = Field(5, ge=0.5, le=60)
    network: Architecture
    loss: Loss = Loss()
    augmentation: SpatialVariation = SpatialVariation()
    training: Training
    threshold: float | None = Field(0.5, gt=0, lt=1)
    official_synthetic: bool = True
    extra: ExtraScenes = ExtraScenes()
    protocol: Literal["strict", "paper"] = "strict"

    @property
    def label_frames(self) -> int:
        return round(self.duration * FRAMES_A_SECOND)

    @property
    def time_pool(self) -> int:
        return self.features.sample_rate // FRAMES_A_SECOND // self.features.hop_length

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.features.sample_rate % (FRAMES_A_SECOND * self.features.hop_length):
            raise ValueError("features.hop_length must divide a tenth of a second")
        if self.threshold is None and not self.training.validation_share:
            raise ValueError("without a threshold, training.validation_share must be above 0")
        if self.augmentation.band_shift and self.features.cue in ("gcc", "salsa-lite"):
            raise ValueError(f"augmentation.band_shift would change the directions in {self.features.cue}")
        return self
