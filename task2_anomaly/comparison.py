"""A detector's test results, for resampling within each section, label and domain."""

import numpy as np

from common.errors import DcaseError
from common.runs.folder import Run
from common.statistics.outcome import Figures, Outcome
from task2_anomaly.metrics import weighted
from task2_anomaly.names import unit_of
from task2_anomaly.results import Scored


def outcome(run: Run) -> Outcome:
    scored = Scored.of([run], run.folds[0])
    truths, rows = scored.judged()
    if not truths:
        raise DcaseError(f"{run.folder} has no labelled test clips of both kinds")
    scores = {unit: scored.scores[own] for unit, own in rows.items()}

    def figures(weights: np.ndarray) -> Figures:
        return weighted(truths, scores, lambda unit: weights[:, rows[unit]])[0]

    machines = weighted(truths, scores, lambda unit: np.ones((1, len(rows[unit]))))[2]
    parts = {
        f"{machine} {name}": float(own["auc"][0])
        for machine, sections in machines.items()
        for name, own in sections.items()
    }
    strata = [
        f"{unit_of(name)} {label} {domain}"
        for name, label, domain in zip(scored.ids, scored.labels, scored.domains, strict=True)
    ]
    return Outcome(scored.ids, figures, parts, "machine", strata=strata)
