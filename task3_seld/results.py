"""From stored tracks to labels and figures. Several seeds are one system."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from common.data.clips import Clip
from common.errors import raise_all
from common.files import read_json
from common.runs.folder import Run
from task3_seld.counting import Counters, count
from task3_seld.data import Recording
from task3_seld.editions import SeldEdition
from task3_seld.labels import Labels
from task3_seld.metrics import merit, summary
from task3_seld.tracks import decode, merge

_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)


def rules_of(run: Run) -> SeldEdition:
    """The edition, with the run's classes."""
    return replace(cast(SeldEdition, run.edition), classes=run.classes)


def threshold_of(runs: Sequence[Run]) -> float:
    return float(np.mean([read_json(run.model_record(run.folds[0]))["threshold"] for run in runs]))


@dataclass(frozen=True)
class Scored:
    """The clips' tracks, one after another; `frames` has each clip's length."""

    edition: SeldEdition
    names: list[str]
    frames: np.ndarray
    tracks: np.ndarray
    reference: Labels

    @classmethod
    def of_clips(cls, edition: SeldEdition, clips: Sequence[Clip], tracks: Sequence[np.ndarray]) -> "Scored":
        reference = Labels.of_files([cast(Recording, clip).labels for clip in clips])
        frames = np.array([len(each) for each in tracks])
        return cls(edition, [clip.path.stem for clip in clips], frames, np.concatenate(tracks), reference)

    @classmethod
    def of(cls, runs: Sequence[Run], name: str) -> "Scored":
        stored, edition = [run.read_scores(name) for run in runs], rules_of(runs[0])
        first = stored[0]
        strangers = [
            str(run.folder)
            for run, own in zip(runs, stored, strict=True)
            if own["clips_digest"] != first["clips_digest"]
        ]
        raise_all(f"scored other clips than {runs[0].folder}", strangers)
        return cls.of_arrays(
            edition, first | {"tracks": merge(edition.axes, [own["tracks"] for own in stored])}
        )

    @classmethod
    def of_arrays(cls, edition: SeldEdition, arrays: Mapping[str, np.ndarray]) -> "Scored":
        reference = Labels(*(arrays[f"reference_{field}"] for field in Labels._fields))
        return cls(edition, list(map(str, arrays["names"])), arrays["frames"], arrays["tracks"], reference)

    def arrays(self) -> dict[str, np.ndarray]:
        reference = {f"reference_{field}": values for field, values in self.reference._asdict().items()}
        return {"names": np.array(self.names), "frames": self.frames, "tracks": self.tracks, **reference}

    def estimate(self, threshold: float) -> Labels:
        labels, ends = decode(self.edition, self.tracks, threshold), np.cumsum(self.frames)
        files = np.searchsorted(ends, labels.frame, "right")
        return labels._replace(file=files, frame=labels.frame - (ends - self.frames)[files])

    def counters(self, threshold: float) -> Counters:
        return count(self.edition, self.reference, self.estimate(threshold), self.names)

    def figures(self, threshold: float) -> dict[str, Any]:
        return summary(self.edition, self.counters(threshold))

    def merit(self, threshold: float) -> float:
        return merit(self.edition, self.counters(threshold))

    def best_threshold(self) -> float:
        return max(_THRESHOLDS, key=self.merit)
