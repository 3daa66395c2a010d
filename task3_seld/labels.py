"""Who sounds when, and from where: the rows of any number of recordings, reference or estimate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

FRAMES_A_SECOND = 10


class Labels(NamedTuple):
    """A value a row. Angles are degrees and distances metres; `length` is that of a row's x, y and z."""

    file: np.ndarray
    frame: np.ndarray
    kind: np.ndarray
    azimuth: np.ndarray
    elevation: np.ndarray
    distance: np.ndarray
    onscreen: np.ndarray
    length: np.ndarray

    @classmethod
    def of(cls, frame: np.ndarray, kind: np.ndarray, azimuth: np.ndarray, **others: np.ndarray) -> "Labels":
        zeros = np.zeros(len(frame))
        usual = {"file": zeros.astype(np.int64), "length": zeros + 1} | dict.fromkeys(
            ("elevation", "distance", "onscreen"), zeros
        )
        return cls(
            frame=frame.astype(np.int64), kind=kind.astype(np.int64), azimuth=azimuth, **usual | others
        )

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> "Labels":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(np.concatenate, zip(*parts, strict=True))) if parts else cls.of(*np.zeros((3, 0)))

    @classmethod
    def of_files(cls, files: Sequence["Labels"]) -> "Labels":
        numbers = np.repeat(np.arange(len(files)), [len(each.frame) for each in files])
        return cls.joined(files)._replace(file=numbers)

    def only(self, rows: np.ndarray | slice) -> "Labels":
        return Labels(*(column[rows] for column in self))

    def by_file(self, files: int) -> list["Labels"]:
        ordered = self.only(np.argsort(self.file, kind="stable"))
        edges = np.searchsorted(ordered.file, np.arange(files + 1)).tolist()
        return [ordered.only(slice(edges[file], edges[file + 1])) for file in range(files)]
