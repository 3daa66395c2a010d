"""Task 3's datasets. Archives keep their names from year to year, so each dataset has a folder."""

import functools
from pathlib import Path

from common.data.datasets import Dataset
from common.data.download import ZENODO, RemoteFile, zenodo_file
from common.data.tables import read_table

_STARSS23 = ("STARSS23", "MIT", {"dev": "7880637", "eval": "7880637"})
_RECORDINGS = {
    2020: ("TAU-NIGENS-2020", "CC BY-NC 4.0", {"dev": "4064792", "eval": "4064792"}),
    2022: ("STARSS22", "MIT", {"dev": "6387880", "eval": "6600531"}),
    2023: _STARSS23,
    2024: _STARSS23,
    2025: ("DCASE2025-stereo-SELD", "MIT", {"dev": "15559774", "eval": "15559774"}),
}


def recordings(year: int, format_: str, part: str) -> Dataset:
    """`part` is `dev` or `eval`."""
    name, licence, records = _RECORDINGS[year]
    files = [
        remote
        for remote in _files()[records[part]]
        if remote.name.startswith((f"{format_}_{part}", f"metadata_{part}"))
    ]
    layout = (f"{format_}_{part}/*", *["metadata_dev/*"] * (part == "dev"))
    return Dataset(name, tuple(files), (layout,), licence, _citation(records[part]), part=f"{format_}_{part}")


def synthetic(year: int, format_: str) -> Dataset | None:
    """The scenes that the organisers' baseline was also trained on."""
    layouts = tuple((f"{above}{format_}*/*", f"{above}metadata*/*") for above in ("", "*/"))
    if year in (2022, 2023):
        name, record = "DCASE2022_SELD_synth_data", "6406873"
        return Dataset(
            name,
            (),
            layouts,
            "see the record",
            _citation(record),
            record_url=f"{ZENODO}/api/records/{record}",
        )
    if year == 2024:
        name, record = "DCASE Task 3 synthetic dataset 2024", "10932241"
        return Dataset(name, tuple(_files()[record]), layouts, "see the record", _citation(record))
    return None


def _citation(record: str) -> str:
    return f"the papers named in Zenodo record {record}"


@functools.cache
def _files() -> dict[str, list[RemoteFile]]:
    files: dict[str, list[RemoteFile]] = {}
    for record, name, md5, size in read_table(Path(__file__).with_name("archives.tsv"), ["record"]).rows:
        files.setdefault(record, []).append(
            zenodo_file(record, name, md5 or None, int(size) if size else None)
        )
    return files
