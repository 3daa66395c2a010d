"""Task 3: features against librosa, a baseline step against eager PyTorch, and the scorers."""

import itertools
import json
import tarfile
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import dcasekit
from benchmarks.commands import DCASE, measure
from benchmarks.timing import Work, show, timed

RATE, BATCH, CLASSES = 24_000, 32, 13
GOLDENS = Path(__file__).resolve().parents[2] / "shared/goldens/task3"


def plain_features(kind: str, signal: np.ndarray) -> np.ndarray:
    """The definitions, written out with librosa."""
    import librosa

    spectra = librosa.stft(signal, n_fft=1024, hop_length=480, win_length=960)[:, :, :-1]
    if kind == "salsa-lite":
        bins = np.arange(2, 384)
        phases = (
            np.angle(spectra[1:, bins] * spectra[0, bins].conj())
            * 343
            / (2 * np.pi * bins[:, None] * RATE / 1024)
        )
        phases[:, 85:] = 0
        planes = [*librosa.power_to_db(np.abs(spectra[:, bins]) ** 2, top_db=None), *phases]
        return np.stack(planes, axis=-1)
    bank = librosa.filters.mel(sr=RATE, n_fft=1024, n_mels=64)
    planes = [librosa.power_to_db(bank @ np.abs(each) ** 2) for each in spectra]
    if kind == "gcc":
        for first, second in itertools.combinations(spectra, 2):
            lags = np.fft.irfft(np.exp(1j * np.angle(first.conj() * second)), axis=0)
            planes.append(np.concatenate([lags[-32:], lags[:32]]))
    else:
        energy = 1e-8 + np.abs(spectra[0]) ** 2 + (np.abs(spectra[1:]) ** 2).mean(axis=0)
        planes += list(bank @ ((spectra[0].conj() * spectra[1:]).real / energy))
    return np.stack(planes, axis=-1)


def features(ours: bool, kind: str, seconds: int) -> Work:
    signal = 0.1 * np.random.default_rng(0).standard_normal((4, seconds * RATE), np.float32)
    return partial(dcasekit.features, kind, signal, RATE) if ours else partial(plain_features, kind, signal)


def our_step() -> Work:
    from common.training.trainer import compile_for_training
    from task3_seld import editions, losses, networks, systems

    edition = editions.EDITIONS["2023"]
    system = systems.systems(edition)["baseline"]
    images = np.random.default_rng(0).standard_normal((BATCH, 64, 250, 7), np.float32)
    network, targets = (
        networks.build(system, edition, images.shape[1:]),
        np.zeros((BATCH, 50, 3, 3, CLASSES), np.float32),
    )
    compile_for_training(network, partial(losses.loss, system.loss, 3), system.training)

    def step() -> int:
        network.train_on_batch(images, targets)
        return sum(int(np.prod(weight.shape)) for weight in network.trainable_weights)

    return step


def torch_step() -> Work:
    """With a plain squared error, which costs less than ADPIT."""
    import torch
    from torch import nn

    parts: list[Any] = []
    for planes, pool in ((7, (5, 4)), (64, (1, 4)), (64, (1, 2))):
        parts += [
            nn.Conv2d(planes, 64, 3, padding=1),
            nn.BatchNorm2d(64),
            nn.ReLU(),
            nn.MaxPool2d(pool),
            nn.Dropout2d(0.05),
        ]
    convolutions, head = (
        nn.Sequential(*parts),
        nn.Sequential(nn.Linear(128, 128), nn.Linear(128, 9 * CLASSES), nn.Tanh()),
    )
    gru = nn.GRU(128, 128, 2, batch_first=True, dropout=0.05, bidirectional=True)
    blocks = [(nn.MultiheadAttention(128, 8, 0.05, batch_first=True), nn.LayerNorm(128)) for _ in range(2)]
    weights = list(nn.ModuleList([convolutions, gru, head, *itertools.chain(*blocks)]).parameters())
    optimizer, images = torch.optim.Adam(weights), torch.randn(BATCH, 7, 250, 64)

    def step() -> int:
        optimizer.zero_grad()
        x = gru(convolutions(images).transpose(1, 2).flatten(2))[0].tanh()
        x = x[..., :128] * x[..., 128:]
        for attention, norm in blocks:
            x = norm(x + attention(x, x, x, need_weights=False)[0])
        head(x).square().mean().backward()
        optimizer.step()
        return sum(weight.numel() for weight in weights)

    return step


def scoring(folder: Path, year: str, intervals: bool) -> Work:
    from task3_seld import metrics

    metrics.summary = partial(metrics.summary, intervals=intervals)
    return partial(dcasekit.score, "task3", folder / "ref", folder / "pred_good", edition=year)


def report() -> None:
    for kind, seconds in itertools.product(("intensity", "gcc", "salsa-lite"), (5, 60)):
        (ours, image), (peer, plain) = (timed(features, is_ours, kind, seconds) for is_ours in (True, False))
        assert np.quantile(np.abs(image - plain), 0.9999) < 1e-2, "the features differ"
        show(f"{kind}, {seconds} s of four channels", ours, "librosa", peer, 3)
    (ours, parameters), (peer, peer_parameters) = timed(our_step), timed(torch_step)
    assert parameters == peer_parameters, "the two networks differ"
    show(f"SELDnet step, {BATCH} windows", ours, "PyTorch", peer, 2)
    if not GOLDENS.is_dir():
        print(f"scoring is not timed: {GOLDENS} is absent")
        return
    for year in ("2020", "2023", "2024", "2025"):
        with (
            tempfile.TemporaryDirectory() as scratch,
            tarfile.open(GOLDENS / f"seld_{year}.tar.xz") as archive,
        ):
            archive.extractall(scratch, filter="data")
            folder, expected = (
                Path(scratch, year, "main"),
                json.loads(Path(scratch, year, "expected.json").read_text()),
            )
            recorded = expected["sets"]["main"]["predictions"]["pred_good"]["official"]["cpu_seconds"]
            bare, whole = (timed(scoring, folder, year, intervals)[0] for intervals in (False, True))
            show(
                f"{year} scores; intervals add {whole / bare - 1:.0%}",
                whole,
                "official, as recorded",
                recorded,
                30,
            )
            command = (
                "task3",
                "score",
                "--edition",
                year,
                "--reference",
                folder / "ref",
                "--estimate",
                folder / "pred_good",
            )
            show(
                f"dcase task3 score, {year}",
                measure(*DCASE, *command).seconds,
                "official, as recorded",
                recorded,
                None,
            )
