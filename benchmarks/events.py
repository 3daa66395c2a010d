"""PSDS1 and PSDS2 against sed_scores_eval, on generated scores of the size of DESED's dev-test set."""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import scipy.ndimage

from benchmarks.commands import DCASE, PEER, measure
from benchmarks.timing import Work, show, timed
from common.data.tables import write_table
from task4_sed.scoring_inputs import Inputs, read_inputs

CLIPS, FRAMES, FRAME_SECONDS, CLASSES = 1168, 156, 0.064, [f"class{number}" for number in range(10)]


def write_case(folder: Path, decimals: int, clips: int = CLIPS) -> None:
    """About four events a clip, and smooth noisy scores that follow them; few decimals make many ties."""
    rng, edges = np.random.default_rng(0), (np.arange(FRAMES + 1) * FRAME_SECONDS).round(3)
    events = []
    for clip in range(clips):
        logits = scipy.ndimage.gaussian_filter1d(rng.normal(-4, 5, (FRAMES, len(CLASSES))), 2, axis=0)
        for label in rng.choice(len(CLASSES), 2, replace=False):
            for onset, offset in (
                (np.sort(rng.choice(10_000, 4, replace=False)) / 1000).reshape(2, 2).tolist()
            ):
                events.append((f"{clip}.wav", onset, offset, CLASSES[label]))
                logits[(edges[1:] > onset) & (edges[:-1] < offset), label] += rng.uniform(2, 8)
        rows = np.column_stack([edges[:-1], edges[1:], (1 / (1 + np.exp(-logits))).round(decimals)])
        write_table(folder / f"scores/{clip}.tsv", [("onset", "offset", *CLASSES), *rows.tolist()])
    write_table(folder / "truth.tsv", [("filename", "onset", "offset", "event_label"), *events])
    write_table(
        folder / "durations.tsv", [("filename", "duration"), *((f"{clip}.wav", 10) for clip in range(clips))]
    )


def paths(folder: Path) -> tuple[Path, Path, Path]:
    return folder / "truth.tsv", folder / "scores", folder / "durations.tsv"


def ours(inputs: Inputs) -> Work:
    from task4_sed.scoring.psds import psds_of_scores

    def work() -> list[float]:
        metrics = psds_of_scores(inputs.reference.merged(), inputs.scores, inputs.durations)
        return [metric(np.ones(CLIPS, int))["value"] for metric in metrics.values()]

    return work


def official(inputs: Inputs) -> Work:
    from task4_sed.official import frame_scorers

    with warnings.catch_warnings(action="ignore"):
        scorers = frame_scorers(inputs, inputs.scores)
    return lambda: [scorers["psds1"](), scorers["psds2"]()]


def report() -> None:
    for title, decimals in (("distinct", 9), ("tied", 2)):
        with tempfile.TemporaryDirectory() as scratch:
            write_case(Path(scratch), decimals)
            truth, scores, durations = paths(Path(scratch))
            inputs = read_inputs(truth, scores, durations)
            (seconds, values), (peer_seconds, expected) = (
                timed(ours, inputs),
                timed(official, inputs, calls=1),
            )
            np.testing.assert_allclose(values, expected, atol=1e-9)
            show(f"PSDS1 and PSDS2 in memory, {title}", seconds, "sed_scores_eval", peer_seconds, 20)
            command = measure(
                *DCASE,
                "task4",
                "score",
                "--reference",
                truth,
                "--estimate",
                scores,
                "--durations",
                durations,
                "--json",
            )
            peer = measure(*PEER, "psds", truth, scores, durations, repeats=1)
            for key, value in json.loads(peer.output).items():
                np.testing.assert_allclose(json.loads(command.output)[key], value, atol=1e-9)
            show(f"dcase task4 score, {title}", command.seconds, "sed_scores_eval", peer.seconds, 8)
