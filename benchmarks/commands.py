"""Whole commands, start-up and files included, against scripts that do the same; and their memory."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import show
from common.audio.synthetic import class_sound, write_wav
from common.data.tables import write_table
from common.data.tau import SCENES

DCASE, PEER = ("-m", "dcasekit"), ("-m", "benchmarks.peer_scripts")
# A child's peak memory starts at its parent's, so a small process stands between. It lets Python keep our
# bytecode, as it does any installed package's.
_WATCHER = """
import os, resource, subprocess, sys, time
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(chr(0), time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(*arguments: object, repeats: int = 3) -> Measured:
    """The fastest of several runs of Python with these arguments. Memory is read as Linux reports it."""
    runs = []
    for _ in range(repeats):
        command = [sys.executable, "-W", "ignore", *map(str, arguments)]
        done = subprocess.run(
            [sys.executable, "-c", _WATCHER, *command], stdout=subprocess.PIPE, text=True, check=True
        )
        output, _, figures = done.stdout.rpartition("\0")
        seconds, kilobytes = map(float, figures.split())
        runs.append(Measured(seconds, kilobytes / 1024, output))
    return min(runs)


def report() -> None:
    print(f"{'dcase --help':<44}{measure(*DCASE, '--help').seconds * 1e3:9.1f} ms  target 200 ms")
    with tempfile.TemporaryDirectory() as scratch:
        _features(Path(scratch))
        for clips in (2968, 29_680):
            _score(Path(scratch), clips)


def _features(scratch: Path) -> None:
    write_wav(scratch / "clip.wav", class_sound(3, 10, 48_000, np.random.default_rng(0), 2), 48_000)

    def folder(clips: int) -> Path:
        (audio := scratch / f"audio{clips}").mkdir(exist_ok=True)
        for path in (audio / f"{number}.wav" for number in range(clips)):
            if not path.exists():
                path.hardlink_to(scratch / "clip.wav")
        return audio

    for kind, clips, target in (("log-mel", 10, 3), ("log-mel", 1000, 3), ("hpd", 40, 15)):
        ours = measure(*DCASE, "features", kind, folder(clips), "--out", scratch / "ours")
        peer = measure(
            *PEER, "features", kind, folder(clips), scratch / "peer", repeats=2 if clips == 10 else 1
        )
        np.testing.assert_allclose(
            np.load(scratch / "ours/0.npy"), np.load(scratch / "peer/0.npy"), atol=0.01
        )
        show(f"dcase features {kind}, {clips} clips", ours.seconds, "librosa script", peer.seconds, target)
    for clips in (40, 1000):
        memory = measure(
            *DCASE, "features", "hpd", folder(clips), "--out", scratch / "ours", repeats=1
        ).megabytes
        print(f"{f'dcase features hpd, {clips} clips':<44}{memory:9.0f} MB  at its peak")


def _score(scratch: Path, clips: int) -> None:
    rng, reference, estimate = np.random.default_rng(0), scratch / "reference.csv", scratch / "output.csv"
    names, probabilities = [f"{number}.wav" for number in range(clips)], rng.dirichlet([1] * 10, clips)
    write_table(reference, [("filename", "scene_label"), *zip(names, rng.choice(SCENES, clips), strict=True)])
    rows = zip(names, np.array(SCENES)[probabilities.argmax(axis=1)], *probabilities.T.tolist(), strict=True)
    write_table(estimate, [("filename", "scene_label", *SCENES), *rows])
    ours = measure(*DCASE, "task1", "score", "--reference", reference, "--estimate", estimate, "--json")
    peer = measure(*PEER, "score", reference, estimate)
    for key, expected in json.loads(peer.output).items():
        np.testing.assert_allclose(json.loads(ours.output)[key], expected, atol=1e-9)
    show(f"dcase task1 score, {clips} clips", ours.seconds, "sed_eval, scikit-learn", peer.seconds, 2)
