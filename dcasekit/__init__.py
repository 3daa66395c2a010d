"""One call per DCASE task: fetch the data, train, score and write a valid submission."""

try:
    from common import __version__
except ImportError as error:
    raise ImportError(f"{error.path or 'a folder'} hides dcasekit's package `common`; rename it") from None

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
from dcasekit.experiments import compare, ensemble, export, report, reproduce, sweep
from dcasekit.sounds import enroll, enrolled, listen, unenroll

__all__ = [
    "DcaseError",
    "Result",
    "__version__",
    "compare",
    "demo",
    "download",
    "enroll",
    "enrolled",
    "ensemble",
    "export",
    "features",
    "listen",
    "predict",
    "report",
    "reproduce",
    "run",
    "score",
    "submit",
    "sweep",
    "synth",
    "unenroll",
    "validate",
    "write_features",
]
