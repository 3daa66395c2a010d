"""What Task 1 adds to a classifier's settings."""

from typing import Generic, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from common.classification.system import Architecture, Classifier
from common.settings import Settings

SUBSETS = (5, 10, 25, 50, 100)


class DeviceTuning(Settings):
    """2025: a copy of the model is trained on with each known device's clips. 0 `epochs` leaves that out."""

    epochs: NonNegativeInt = 0
    learning_rate: PositiveFloat = 5e-4


class SceneClassifier(Classifier[Architecture], Generic[Architecture]):
    """`subsets` are 2024's, in per cent. An `oversize` model may be a teacher, but cannot be submitted."""

    subsets: tuple[Literal[5, 10, 25, 50, 100], ...] = Field((100,), min_length=1)
    device_tuning: DeviceTuning = DeviceTuning()
    oversize: bool = False
