"""The FSL-OSR dataset, and any corpus laid out like it."""

from pathlib import Path

from common.data.datasets import Dataset
from common.data.download import ZENODO
from common.task import Edition

OFFICIAL, OWN = "fsl-osr", "own"
PATTERNS, UNWANTED = "pattern_sounds", "unwanted_sounds"
# The archives' own top folders are not known.
DEPTHS = ("", "*/", "*/*/")

FSL_OSR = Dataset(
    OFFICIAL,
    (),
    tuple((f"{one}{PATTERNS}/*/*", f"{other}{UNWANTED}/*/*") for one in DEPTHS for other in DEPTHS),
    "CC BY 4.0",
    "Naranjo-Alcazar et al., arXiv:2002.11561",
    record_url=f"{ZENODO}/api/records/3689288",
)

EDITIONS = {
    edition.name: edition
    for edition in (
        Edition(
            name=OFFICIAL,
            title="24 alarms and 10 unwanted classes, 142 MB",
            default_system="matcher",
            development=FSL_OSR,
        ),
        Edition(
            name=OWN,
            title=f"--data DIR with {PATTERNS}/<class>/ and {UNWANTED}/<class>/",
            default_system="matcher",
        ),
    )
}


def default_edition(has_data: bool, data: Path | None) -> str:
    is_corpus = (
        data and data.name != OFFICIAL and any((data / name).exists() for name in (PATTERNS, UNWANTED))
    )
    return OWN if is_corpus else OFFICIAL
