"""The settings of a sound event detector."""

import math
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from common.features.settings import Beats, Gammatone, LogMel, UserPath, Yamnet
from common.settings import Settings
from common.training.settings import Training, Variation


class NoEmbeddings(Settings):
    kind: Literal["none"] = "none"


class StoredBeats(Beats):
    """`folder` has the official baseline's HDF5 files; a run fills in their fingerprint as `stored`."""

    folder: UserPath | None = None
    stored: str | None = None


class Crnn(Settings):
    """Each block halves the bands; the first ones also pool frames, by `time_pools`."""

    channels: tuple[PositiveInt, ...] = Field((16, 32, 64, 128, 128, 128, 128), min_length=1)
    time_pools: tuple[PositiveInt, ...] = (2, 2)
    activation: Literal["glu", "gelu", "relu", "silu"] = "glu"
    momentum: float = Field(0.9, ge=0, lt=1)
    conv_dropout: float = Field(0.2, ge=0, lt=1)
    dynamic: bool = False
    kernels: PositiveInt = 4
    temperature: PositiveFloat = 31
    fusion: Literal["joined", "gated"] = "joined"
    span_dropout: NonNegativeInt = 16
    hta_blocks: int = Field(0, ge=0, le=12)
    gru_units: PositiveInt = 192
    gru_layers: NonNegativeInt = 2
    dropout: float = Field(0.2, ge=0, lt=1)
    pooling: Literal["attention", "linear-softmax"] = "attention"

    @model_validator(mode="after")
    def _pools_have_blocks(self) -> Self:
        if len(self.time_pools) > len(self.channels):
            raise ValueError("there are more time_pools than blocks of channels")
        return self


class Mix(Settings):
    """Each kind of clip's share of a batch. `strong` draws from real and synthetic clips together."""

    maestro: NonNegativeInt = 12
    synthetic: NonNegativeInt = 6
    strong: NonNegativeInt = 6
    weak: NonNegativeInt = 12
    unlabeled: NonNegativeInt = 24


class Losses(Settings):
    """Weights beside the frame loss. The two consistencies grow with the warm-up, and 0 switches each off."""

    weak: NonNegativeFloat = 1
    consistency: NonNegativeFloat = 2
    self_consistency: NonNegativeFloat = 0
    teacher_decay: float = Field(0.999, ge=0, lt=1)
    teacher_sees: Literal["same", "clean"] = "same"
    agreement: Literal["squared", "cross-entropy"] = "squared"


class EventAugmentation(Variation):
    """A `_chance` is that of a batch. `fader` is the largest level, in dB, at either end of a linear fade."""

    mixup_chance: float = Field(0.5, ge=0, le=1)
    cutmix_chance: float = Field(0, ge=0, le=1)
    fader: NonNegativeFloat = 0


class StepTraining(Training):
    """An epoch is `steps` batches; by default one pass over the labelled clips.

    The `ramp` schedule rises during `warmup_share` and falls on a quarter cosine during `decay_share`.
    """

    schedule: Literal["constant", "plateau", "cosine", "ramp"] = "ramp"  # type: ignore[assignment]
    steps: PositiveInt | None = None
    decay_share: float = Field(0, ge=0, le=1)
    clip_norm: PositiveFloat | None = None

    def rate_factor(self, elapsed: float) -> float:
        if self.schedule != "ramp":
            return super().rate_factor(elapsed)
        decayed = max(0, 1 - (1 - elapsed) / self.decay_share) if self.decay_share else 0
        risen = min(1, elapsed / self.warmup_share) if self.warmup_share else 1
        return math.exp(-5 * (1 - risen) ** 2) * math.cos(math.pi / 2 * decayed)


class PostProcessing(Settings):
    """`median` filters by `median_frames` (one length, or one a class); `boxes` gives every class the same
    boxes; `tuned` picks filters or boxes for each class on the validation clips."""

    method: Literal["none", "median", "boxes", "tuned"] = "median"
    median_frames: tuple[PositiveInt, ...] = Field((7,), min_length=1)


class Detector(Settings):
    """Audio is heard in windows of `duration` seconds."""

    features: LogMel | Gammatone = Field(discriminator="kind")
    embeddings: NoEmbeddings | StoredBeats | Yamnet = Field(NoEmbeddings(), discriminator="kind")
    duration: float = Field(10, ge=0.5, le=600)
    scaling: Literal["clip", "band", "global"] = "clip"
    network: Crnn = Crnn()
    mix: Mix = Mix()
    losses: Losses = Losses()
    augmentation: EventAugmentation = EventAugmentation()
    training: StepTraining
    postprocessing: PostProcessing = PostProcessing()

    @model_validator(mode="after")
    def _usable_features(self) -> Self:
        features = self.features
        if not features.sample_rate or features.channels != "mono" or getattr(features, "log", "db") != "db":
            raise ValueError("the features must be mono, in dB, and have a sample_rate")
        if getattr(self.embeddings, "folder", None) and self.duration != 10:
            raise ValueError("stored embeddings cover 10 s, so the duration must be 10")
        if self.steps < 1:
            raise ValueError("the duration is shorter than one output frame")
        return self

    @property
    def hop(self) -> int:
        """Samples from one feature frame to the next."""
        features = self.features
        return features.lengths(self.rate)[1] if isinstance(features, Gammatone) else features.hop_length

    @property
    def rate(self) -> int:
        return self.features.sample_rate or 0

    @property
    def frames_a_step(self) -> int:
        return math.prod(self.network.time_pools)

    @property
    def step_seconds(self) -> float:
        """The length of an output frame."""
        return self.hop * self.frames_a_step / self.rate

    @property
    def frames(self) -> int:
        """Feature frames in a window."""
        return 1 + round(self.duration * self.rate) // self.hop

    @property
    def steps(self) -> int:
        """Output frames in a window."""
        return self.frames // self.frames_a_step
