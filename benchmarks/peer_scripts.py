"""What a participant would write in place of `dcase features` and `dcase TASK score`."""

import csv
import json
import sys
from pathlib import Path

PSDS_SCENARIOS = {
    "psds1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1},
    "psds2": {
        "dtc_threshold": 0.1,
        "gtc_threshold": 0.1,
        "cttc_threshold": 0.3,
        "alpha_ct": 0.5,
        "alpha_st": 1,
    },
}


def features(kind: str, audio: str, out: str) -> None:
    import librosa
    import numpy as np

    from benchmarks.features import Case, librosa_features

    Path(out).mkdir(exist_ok=True)
    for path in Path(audio).glob("*.wav"):
        signal, rate = librosa.load(path, sr=None, mono=kind != "hpd")
        np.save(Path(out, path.stem), librosa_features(Case(kind, 0, rate, 2048, 512, 128), signal))


def score(reference: str, estimate: str) -> None:
    import sed_eval
    from sklearn.metrics import log_loss

    truth, rows = (
        list(csv.DictReader(Path(name).read_text().splitlines(), delimiter="\t"))
        for name in (reference, estimate)
    )
    classes = list(rows[0])[2:]
    metrics = sed_eval.scene.SceneClassificationMetrics(classes)
    # sed_eval searches the whole reference for each clip; a pair at a time spares it that.
    for pair in zip(truth, rows, strict=True):
        metrics.evaluate(*([{"file": row["filename"], "scene_label": row["scene_label"]}] for row in pair))
    loss = log_loss(
        [row["scene_label"] for row in truth], [[float(row[name]) for name in classes] for row in rows]
    )
    print(
        json.dumps(
            {"accuracy": metrics.results()["class_wise_average"]["accuracy"]["accuracy"], "log_loss": loss}
        )
    )


def psds(reference: str, estimate: str, durations: str) -> None:
    from sed_scores_eval import intersection_based, io

    inputs = (
        io.read_sed_scores(estimate),
        io.read_ground_truth_events(reference),
        io.read_audio_durations(durations),
    )
    print(
        json.dumps({key: intersection_based.psds(*inputs, **each)[0] for key, each in PSDS_SCENARIOS.items()})
    )


if __name__ == "__main__":
    {"features": features, "score": score, "psds": psds}[sys.argv[1]](*sys.argv[2:])
