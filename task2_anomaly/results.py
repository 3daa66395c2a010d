"""From stored scores to figures and output files. Several seeds are one system."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from common.data.tables import table_text
from common.errors import raise_all
from common.runs.folder import Run
from task2_anomaly.metrics import evaluate, is_scorable
from task2_anomaly.names import DECISIONS, SCORES, Unit, unit_of
from task2_anomaly.score_files import Truth, truths_of

BOOTSTRAP_SAMPLES = 1000


@dataclass(frozen=True)
class Scored:
    """The arrays go by clip."""

    ids: list[str]
    labels: list[str]
    domains: list[str]
    scores: np.ndarray
    decisions: np.ndarray

    @classmethod
    def of(cls, runs: Sequence[Run], name: str) -> "Scored":
        """Of several runs, the mean of their scores as multiples of their thresholds."""
        stored = [run.read_scores(name) for run in runs]
        ids, labels, domains = (stored[0][key].tolist() for key in ("ids", "labels", "domains"))
        strangers = [
            str(run.folder) for run, own in zip(runs, stored, strict=True) if own["ids"].tolist() != ids
        ]
        raise_all(f"scored other clips than {runs[0].folder}", strangers)
        relative = np.mean([own["scores"] / own["thresholds"] for own in stored], axis=0)
        return cls(ids, labels, domains, relative if len(runs) > 1 else stored[0]["scores"], relative > 1)

    def judged(self) -> tuple[dict[Unit, Truth], dict[Unit, list[int]]]:
        """The units that have labelled clips of both kinds, and the positions of those clips."""
        truths = truths_of(zip(map(unit_of, self.ids), self.ids, self.labels, self.domains, strict=True))
        truths, position = (
            {u: t for u, t in truths.items() if is_scorable(t)},
            {id_: n for n, id_ in enumerate(self.ids)},
        )
        return truths, {unit: [position[name] for name in truth.names] for unit, truth in truths.items()}

    def figures(self, bootstrap: int = BOOTSTRAP_SAMPLES) -> dict[str, Any]:
        """Nothing if no unit can be judged."""
        truths, rows = self.judged()
        scores, decisions = (
            {unit: values[own] for unit, own in rows.items()} for values in (self.scores, self.decisions)
        )
        return evaluate(truths, scores, decisions, bootstrap) if truths else {}

    def files(self, *, with_decisions: bool = True) -> dict[str, str]:
        """The official score and decision files, by name."""
        members: dict[Unit, list[int]] = defaultdict(list)
        for position, clip_id in enumerate(self.ids):
            members[unit_of(clip_id)].append(position)
        columns = {
            SCORES: self.scores.tolist(),
            **({DECISIONS: (1 * self.decisions).tolist()} if with_decisions else {}),
        }
        return {
            unit.file_name(kind): table_text(
                zip(self._names(own), (values[n] for n in own), strict=True), ","
            )
            for unit, own in members.items()
            for kind, values in columns.items()
        }

    def _names(self, positions: Sequence[int]) -> list[str]:
        """Bare file names, unless the user's folders repeat them."""
        names = [PurePosixPath(self.ids[n]).name for n in positions]
        return names if len(set(names)) == len(names) else [self.ids[n].partition("/")[2] for n in positions]
