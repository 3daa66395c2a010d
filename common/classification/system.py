"""The settings of a clip classifier."""

from typing import Annotated, Any, Generic, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from common.features.settings import Arrays, Beats, Gammatone, LogMel, UserPath, Waveform, Yamnet
from common.networks.litert import Precision
from common.settings import Settings
from common.training.scaler import Scaling
from common.training.settings import Augmentation, Training

# A network's sizes, with `build(input_shape, classes)` that returns a Keras model of logits.
Architecture = TypeVar("Architecture", bound=Settings)


def _as_names(folds: Any) -> Any:
    return [str(each) for each in folds] if isinstance(folds, list | tuple) else folds


class Distillation(Settings):
    """`folder` is the teacher's run, and `weight` its share of the loss. A run fills in the next two."""

    folder: UserPath | None = None
    teacher: str | None = None
    heritage: tuple[str, ...] = ()
    weight: float = Field(0.9, gt=0, le=1)
    temperature: PositiveFloat = 2


class ImpulseResponses(Settings):
    """A share `chance` of the training clips is heard through one of the devices in `folder`."""

    folder: UserPath | None = None
    chance: float = Field(0.6, gt=0, le=1)


class Classifier(Settings, Generic[Architecture]):
    """Audio is cut into windows of `duration` seconds; a clip's scores are the mean of its windows'.

    With an `unknown_threshold` the outputs are sigmoids, and a clip with none above it is `unknown`.
    With `keywords`, all other labels become one class of that name. `folds` are those to run.
    Below float32 `precision`, the trained model is converted to LiteRT, and all scores are that file's.
    """

    features: LogMel | Gammatone | Waveform | Yamnet | Beats | Arrays = Field(discriminator="kind")
    duration: float | None = Field(None, ge=0.1, le=600)
    frames: PositiveInt | None = None
    padding: Literal["silence", "repeat"] = "silence"
    scaling: Scaling = "band"
    network: Architecture
    augmentation: Augmentation = Augmentation()
    impulse_responses: ImpulseResponses = ImpulseResponses()
    distillation: Distillation = Distillation()
    training: Training
    precision: Precision = "float32"
    unknown_threshold: float | None = Field(None, gt=0, lt=1)
    keywords: tuple[str, ...] = ()
    folds: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()
    protocol: Literal["strict", "paper"] = "strict"

    @model_validator(mode="after")
    def _fits_its_features(self) -> Self:
        if self.augmentation.noise and not isinstance(self.features, Waveform):
            raise ValueError("augmentation.noise needs features.kind=waveform")
        is_logarithmic = (
            isinstance(self.features, LogMel | Gammatone) and getattr(self.features, "log", "") != "none"
        )
        if self.impulse_responses.folder and not is_logarithmic:
            raise ValueError("impulse_responses need logarithmic mel or gammatone features")
        return self
