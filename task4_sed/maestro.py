"""MAESTRO Real's recordings as the 2024 baseline's windows, without copying any audio."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from common.audio.finding import files_under
from common.audio.reading import probe
from common.data.clips import TEST, Clip
from common.data.tables import read_table
from common.errors import DcaseError
from task4_sed.label_tables import table_events
from task4_sed.parts import MAESTRO_ORIGINALS, Part

WINDOW_SECONDS, TRAINING_HOP, TEST_HOP = 10, 1, 5
TEST_RECORDINGS = {
    f"{scene}_{number:02}"
    for scene, numbers in {
        "cafe_restaurant": (4, 10, 13),
        "city_center": (5, 9, 10),
        "grocery_store": (1, 4, 12),
        "metro_station": (1, 4, 11),
        "residential_area": (3, 5, 6, 12),
    }.items()
    for number in numbers
}
_COLUMNS = ("onset", "offset", "event_label", "confidence")


def scene_of(recording: str) -> str:
    return recording.rpartition("_")[0]


def window_spans(seconds: float, hop: int) -> Iterator[tuple[float, float]]:
    """Whole windows, and one shorter if they stop short of the end."""
    for start in itertools.count(0, hop):
        yield start, min(start + WINDOW_SECONDS, seconds)
        if start + WINDOW_SECONDS >= seconds:
            return


def windows_of_recordings(root: Path, part: Part) -> list[Clip]:
    folder, is_test, clips = root / MAESTRO_ORIGINALS, part.split == TEST, []
    for path in files_under(folder / "development_audio"):
        if (path.stem in TEST_RECORDINGS) != is_test:
            continue
        labels = folder / "development_annotation" / f"soft_labels_{scene_of(path.stem)}" / f"{path.stem}.txt"
        if not labels.exists():
            raise DcaseError(f"{labels}: no such file, but {path.name} needs its soft labels")
        events = [event for _, event in table_events(read_table(labels, ["onset"], headerless=[_COLUMNS]))]
        clips += [
            Clip(
                f"{part.name}/{path.stem}-{int(start * 100):06}-{int(end * 100):06}.wav",
                path,
                split=part.split,
                group=path.stem,
                part=part.name,
                span=(start, end),
                events=tuple(event for event in events if event.onset < end and event.offset > start),
            )
            for start, end in window_spans(probe(path).seconds, TEST_HOP if is_test else TRAINING_HOP)
        ]
    return clips
