"""The settings of a clip classifier."""

from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from common.features.settings import Arrays, Beats, Gammatone, LogMel, Waveform, Yamnet
from common.settings import Settings
from common.training.scaler import Scaling
from common.training.settings import Augmentation, Training

# A network's sizes, with `build(input_shape, classes)` that returns a Keras model of logits.
Architecture = TypeVar("Architecture", bound=Settings)


def _as_names(folds: Any) -> Any:
    return [str(each) for each in folds] if isinstance(folds, list | tuple) else folds


class Classifier(Settings, Generic[Architecture]):
    """Audio is cut into windows of `duration` seconds; a clip's scores are the mean of its windows'.

    With an `unknown_threshold` the outputs are sigmoids, and a clip with none above it is `unknown`.
    With `keywords`, all other labels become one class of that name. `folds` are those to run.
    """

    features: LogMel | Gammatone | Waveform | Yamnet | Beats | Arrays = Field(discriminator="kind")
    duration: float | None = Field(None, ge=0.1, le=600)
    padding: Literal["silence", "repeat"] = "silence"
    scaling: Scaling = "band"
    network: Architecture
    augmentation: Augmentation = Augmentation()
    training: Training
    unknown_threshold: float | None = Field(None, gt=0, lt=1)
    keywords: tuple[str, ...] = ()
    folds: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()
    protocol: Literal["strict", "paper"] = "strict"

    @model_validator(mode="after")
    def _noise_is_added_to_samples(self) -> Self:
        if self.augmentation.noise and not isinstance(self.features, Waveform):
            raise ValueError("augmentation.noise needs features.kind=waveform")
        return self
