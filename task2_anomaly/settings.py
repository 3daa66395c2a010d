"""The settings of each kind of anomaly detector."""

from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from common.features.settings import Beats, Gammatone, LogMel, Yamnet
from common.networks.autoencoder import ConvAutoencoder
from common.settings import Settings
from common.training.settings import Training


class Detector(Settings):
    """Audio is heard in windows of `duration` seconds, from one `channel`. A clip is an anomaly if it scores
    above the `threshold_quantile` of the normal clips that were held out of training."""

    # The module of `task2_anomaly.scorers` that trains and applies it.
    SCORER: ClassVar[str]
    METHOD: ClassVar[str]

    duration: float | None = Field(None, ge=0.5, le=60)
    channel: NonNegativeInt = 0
    held_out_share: float = Field(0.1, gt=0, le=0.5)
    threshold_quantile: float = Field(0.9, gt=0, le=1)


class DenseNetwork(Settings):
    """`context` frames go through `hidden`, the `bottleneck`, and `hidden` again."""

    context: PositiveInt = 5
    hidden: tuple[PositiveInt, ...] = (128, 128, 128, 128)
    bottleneck: PositiveInt = 8
    momentum: float = Field(0.99, ge=0, lt=1)


class FrameAutoencoder(Detector):
    SCORER = "frame_autoencoder"
    METHOD = "AE"

    features: LogMel | Gammatone = Field(discriminator="kind")
    network: DenseNetwork = DenseNetwork()
    scoring: Literal["mse", "mahalanobis"] = "mse"
    training: Training


class ImageAutoencoder(Detector):
    """`classification` is the share of the loss that goes to telling the machine type from the code."""

    SCORER = "image_autoencoder"
    METHOD = "convolutional AE"

    features: LogMel | Gammatone = Field(discriminator="kind")
    network: ConvAutoencoder
    classification: float = Field(0, ge=0, lt=1)
    training: Training


class TwoBranches(Settings):
    """Each branch gives `embedding` values. The spectrogram's has a residual block for each of `widths`."""

    n_fft: int = Field(1024, ge=64, le=1 << 14)
    widths: tuple[PositiveInt, ...] = Field((16, 32, 64, 128), min_length=1)
    spectrum_width: PositiveInt = 128
    embedding: PositiveInt = 128
    centres: PositiveInt = 16
    momentum: float = Field(0.9, ge=0, lt=1)


class Discriminative(Detector):
    """With fewer than `fewest_classes` machines, ids and attributes to tell apart, each clip played at other
    speeds makes further classes. An epoch has at least `fewest_steps`. `statistics` is the weight that the
    spectrogram's own statistics have beside the learnt embedding."""

    SCORER = "discriminative"
    METHOD = "CNN, sub-cluster AdaCos, k-NN"

    sample_rate: int = Field(16_000, ge=4000, le=192_000)
    network: TwoBranches = TwoBranches()
    mixup_chance: float = Field(0.5, ge=0, le=1)
    fewest_classes: PositiveInt = 8
    fewest_steps: PositiveInt = 12
    statistics: NonNegativeFloat = 1
    training: Training


class Embedding(Detector):
    SCORER = "embedding"
    METHOD = "k-NN"

    features: Beats | Yamnet = Field(Beats(), discriminator="kind")
