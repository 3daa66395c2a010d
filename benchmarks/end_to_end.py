"""From a folder of audio to Task 4's scores, against librosa, eager PyTorch and sed_scores_eval.

Both sides train the default network, without embeddings, for one pass. As a program, this is the peer.
"""

import csv
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.peer_scripts import PSDS_SCENARIOS
from task4_sed.editions import DESED_CLASSES, EDITIONS
from task4_sed.parts import DEV_TEST, SYNTHETIC_TRAIN, Part
from task4_sed.systems import systems

CLIPS, BATCH, STEPS, STEP_SECONDS = {SYNTHETIC_TRAIN: 1800, DEV_TEST: 300}, 12, 156, 0.064
SYSTEM = systems(EDITIONS["own"])["fdy-boxes"]


def listed_events(root: Path, part: Part) -> dict[str, list[tuple[float, float, str]]]:
    events = defaultdict(list)
    for name, onset, offset, label in list(csv.reader((root / part.table).open(), delimiter="\t"))[1:]:
        events[name].append((float(onset), float(offset), label))
    return events


def peer(root: Path) -> dict[str, float]:
    import librosa
    import pandas as pd
    import torch
    from scipy.ndimage import median_filter
    from sed_scores_eval import intersection_based

    from benchmarks.torch_detector import Network, mean_teacher_step

    def image(path: Path) -> np.ndarray:
        options = {"n_fft": 2048, "hop_length": 256, "power": 1, "htk": True, "norm": None}
        mel = librosa.feature.melspectrogram(y=librosa.load(path, sr=16_000)[0], sr=16_000, **options)
        levels = librosa.amplitude_to_db(mel, top_db=None)
        return 2 * (levels - levels.min()) / np.ptp(levels) - 1

    def target(events: list[tuple[float, float, str]]) -> np.ndarray:
        frames = np.zeros((STEPS, len(DESED_CLASSES)), np.float32)
        for onset, offset, label in events:
            frames[int(onset / STEP_SECONDS) : int(offset / STEP_SECONDS) + 1, DESED_CLASSES.index(label)] = 1
        return frames

    training, truth = (listed_events(root, part) for part in CLIPS)
    images, tests = (
        torch.from_numpy(np.stack([image(root / part.audio / name) for name in names])[:, None])
        for part, names in zip(CLIPS, (training, truth), strict=True)
    )
    targets = torch.from_numpy(np.stack(list(map(target, training.values()))))
    torch.manual_seed(0)
    network = Network(SYSTEM.network, len(DESED_CLASSES), auxiliary=False, fused=False)
    step = mean_teacher_step(network, SYSTEM.training.learning_rate)
    for rows in torch.randperm(len(images)).split(BATCH):
        step(images[rows], None, targets[rows])
    with torch.inference_mode():
        frames = torch.cat([network.eval()(batch, None)[0][0] for batch in tests.split(BATCH)]).numpy()
    edges = np.r_[np.arange(STEPS) * STEP_SECONDS, 10]
    scores = {
        name: pd.DataFrame(
            np.column_stack([edges[:-1], edges[1:], own]), columns=["onset", "offset", *DESED_CLASSES]
        )
        for name, own in zip(truth, median_filter(frames, (1, 7, 1)), strict=True)
    }
    inputs = scores, truth, dict.fromkeys(truth, 10)
    return {key: intersection_based.psds(*inputs, **each)[0] for key, each in PSDS_SCENARIOS.items()}


def report() -> None:
    from benchmarks.commands import DCASE, measure
    from benchmarks.timing import show
    from task4_sed.demo import tone_bank
    from task4_sed.synthesis import Recipe, write_part

    settings = ["training.epochs=1", f"training.batch_size={BATCH}", "postprocessing.method=median"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, DCASE_CACHE=f"{scratch}/cache"),
    ):
        root, bank = Path(scratch, "data"), tone_bank(DESED_CLASSES, 0, 10)
        for seed, (part, count) in enumerate(CLIPS.items()):
            write_part(root, part, [f"{number}.wav" for number in range(count)], bank, Recipe(), [seed])
        command = ["task4", "run", "--edition", "own", "--data", root, "--out", f"{scratch}/run", "--json"]
        ours = measure(*DCASE, *command, "--set", *settings, "losses.teacher_decay=0.9", repeats=1)
        theirs = measure("-m", "benchmarks.end_to_end", root, repeats=1)
    psds = [json.loads(each.output)["psds1"] for each in (ours, theirs)]
    assert min(psds) > 0.1, "a side did not learn"
    title = "audio to PSDS1 {:.2f} (peer {:.2f})".format(*psds)
    show(title, ours.seconds, "librosa, PyTorch, ...", theirs.seconds, 3)


if __name__ == "__main__":
    print(json.dumps(peer(Path(sys.argv[1]))))
