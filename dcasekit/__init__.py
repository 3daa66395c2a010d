"""One call per DCASE task: fetch the data, train, score and write a valid submission."""

from common import __version__
from common.errors import DcaseError
from dcasekit.api import (
    Result,
    demo,
    download,
    features,
    predict,
    run,
    score,
    submit,
    synth,
    validate,
    write_features,
)
from dcasekit.sounds import enroll, enrolled, listen, unenroll

__all__ = [
    "DcaseError",
    "Result",
    "__version__",
    "demo",
    "download",
    "enroll",
    "enrolled",
    "features",
    "listen",
    "predict",
    "run",
    "score",
    "submit",
    "synth",
    "unenroll",
    "validate",
    "write_features",
]
