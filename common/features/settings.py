"""The settings of each front end. Importing them compiles and loads nothing."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from common.settings import Settings

UserPath = Annotated[Path, AfterValidator(lambda path: path.expanduser())]
# A letter a plane: Mono, Left, Right, Difference, Harmonic, Percussive. `each` keeps every channel.
Channels = Literal["mono", "each", "lrd", "hp", "hpm", "hpd", "hplr"]


class LogMel(Settings):
    """Names and defaults are librosa's. Lengths are in samples, frequencies in Hz."""

    SHARED_KEYS: ClassVar = ("sample_rate", "win_length", "hop_length")

    kind: Literal["log-mel"] = "log-mel"
    channels: Channels = "mono"
    sample_rate: int | None = Field(None, ge=1000, le=768_000)
    n_fft: int = Field(2048, ge=16, le=1 << 16)
    win_length: int | None = Field(None, ge=2)
    hop_length: int = Field(512, ge=1)
    window: Literal["hann", "hamming", "hann-symmetric", "hamming-symmetric", "povey"] = "hann"
    framing: Literal["centred", "reflected", "unpadded", "kaldi"] = "centred"
    power: Literal[1, 2] = 2
    n_mels: int = Field(128, ge=1, le=2048)
    fmin: float = Field(0, ge=0)
    fmax: PositiveFloat | None = None
    mel_scale: Literal["slaney", "htk", "kaldi"] = "slaney"
    area_norm: bool = True
    log: Literal["db", "ln", "none"] = "db"
    offset: float = Field(0, ge=0)
    floor: float = Field(1e-10, ge=1e-37)
    top_db: PositiveFloat | None = None
    clamp: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.win_length and self.win_length > self.n_fft:
            raise ValueError(f"win_length {self.win_length} is longer than n_fft {self.n_fft}")
        return self


class Spatial(LogMel):
    """Each channel's log-mel, then the planes of a direction `cue`. SALSA-Lite has FFT bins for bands."""

    kind: Literal["spatial"] = "spatial"  # type: ignore[assignment]
    cue: Literal["intensity", "intensity-2020", "gcc", "salsa-lite", "balance", "none"] = "intensity"
    channels: Literal["each"] = "each"
    sample_rate: int = Field(24_000, ge=8000, le=768_000)
    n_fft: int = Field(1024, ge=64, le=1 << 16)
    win_length: int | None = Field(960, ge=2)
    hop_length: int = Field(480, ge=1)
    framing: Literal["centred", "reflected"] = "centred"
    n_mels: int = Field(64, ge=1, le=2048)
    top_db: PositiveFloat | None = 80

    @model_validator(mode="after")
    def _has_enough_lags(self) -> Self:
        if self.n_mels > self.n_fft:
            raise ValueError(f"n_mels {self.n_mels} is above n_fft {self.n_fft}")
        return self


class Gammatone(Settings):
    """Slaney's filter bank, RMS in dB. Without lengths, frames are 40 ms and start every 20 ms."""

    SHARED_KEYS: ClassVar = LogMel.SHARED_KEYS

    kind: Literal["gammatone"] = "gammatone"
    channels: Literal["mono", "each", "lrd"] = "mono"
    sample_rate: int | None = Field(None, ge=1000, le=768_000)
    win_length: int | None = Field(None, ge=2)
    hop_length: int | None = Field(None, ge=1)
    n_bands: int = Field(64, ge=1, le=2048)
    fmin: PositiveFloat = 80
    floor: float = Field(1e-10, ge=1e-18)

    def lengths(self, rate: int) -> tuple[int, int]:
        """Window and hop in samples."""
        return self.win_length or int(0.04 * rate + 0.5), self.hop_length or int(0.02 * rate + 0.5)


class Yamnet(Settings):
    """YAMNet's 1,024-value embedding. `model` is a local copy of the file; without it, it is fetched."""

    NAME: ClassVar = "YAMNet"
    channels: ClassVar = "mono"
    sample_rate: ClassVar = 16_000

    kind: Literal["yamnet"] = "yamnet"
    model: UserPath | None = None
    hop_length: int = Field(7800, ge=160)


class Beats(Settings):
    """BEATs' tokens. `model` is a checkpoint; without it, iter3+ AS2M is fetched. A run fills in `sha256`."""

    NAME: ClassVar = "BEATs"
    channels: ClassVar = "mono"
    sample_rate: ClassVar = 16_000

    kind: Literal["beats"] = "beats"
    model: UserPath | None = None
    sha256: str | None = None


class Waveform(Settings):
    """The samples themselves, as an image of one band. `scalemax` divides each window by its largest
    magnitude; `standard` gives it a mean of 0 and a deviation of 1."""

    channels: ClassVar = "mono"

    kind: Literal["waveform"] = "waveform"
    sample_rate: int = Field(8000, ge=1000, le=768_000)
    normalisation: Literal["none", "scalemax", "standard"] = "none"


class Arrays(Settings):
    """Embeddings computed elsewhere: under `folder`, one .npy a clip, named and nested like the audio."""

    kind: Literal["arrays"] = "arrays"
    folder: UserPath | None = None


Embedder = Yamnet | Beats
FrontEnd = LogMel | Gammatone | Waveform | Embedder

# Keys that say where something lies, not what it is. Identities and cache keys leave them out.
LOCATION_KEYS = {"model", "folder"}


def planes(settings: FrontEnd) -> str:
    """A letter for each plane of the output; empty for one plane a channel."""
    return {"mono": "m", "each": ""}.get(settings.channels, settings.channels)


def channel_problem(settings: FrontEnd, channels: int) -> str | None:
    """Why audio with this many channels cannot go through the front end, if it cannot."""
    found = "is mono" if channels == 1 else f"has {channels} channels"
    if isinstance(settings, Spatial):
        needed = {"none": channels, "balance": 2}.get(settings.cue, 4)
        return None if channels == needed else f"{found}, but {settings.cue} features need {needed} channels"
    if channels == 2 or not set(planes(settings)) & set("lrd"):
        return None
    return f"{found}, but {settings.channels} features need stereo"
