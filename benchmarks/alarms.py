"""The open-set protocol at the real dataset's size, autoencoder folds against plain Keras, and listening."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import soundfile

import dcasekit
from benchmarks.commands import DCASE, measure
from benchmarks.timing import Work, show, timed_once
from common.audio.synthetic import class_sound
from osr_fsl.demo import tune
from osr_fsl.editions import PATTERNS, UNWANTED
from osr_fsl.synthesis import Recipe, write_classes

CLASSES, SHAPE, TEST_CLIPS = 24, (64, 200, 1), 1336
# The autoencoder's and the MLP's. Early stopping is left out, so that both sides do the same work.
EPOCHS = (500, 200)


def fold_data() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    images = np.random.default_rng(0).standard_normal((CLASSES + TEST_CLIPS, *SHAPE), np.float32)
    return images[:CLASSES], np.eye(CLASSES, dtype=np.float32), images[CLASSES:]


def our_fold() -> Work:
    from common.classification.stages import Examples, Stages
    from common.settings import changed
    from osr_fsl.editions import EDITIONS
    from osr_fsl.systems import systems

    system = changed(systems(EDITIONS["own"])["autoencoder"], {"training.stop_patience": None})
    assert (system.network.epochs, system.training.epochs) == EPOCHS
    stages, (images, targets, tests) = Stages(system, SHAPE, CLASSES), fold_data()

    def fold() -> float:
        with tempfile.TemporaryDirectory() as scratch:
            stages.fit(Examples(images.__getitem__, targets), None, 0, Path(scratch))
        stages.scores(tests.__getitem__, len(tests))
        return float((stages.scores(images.__getitem__, CLASSES).argmax(axis=1) == np.arange(CLASSES)).mean())

    return fold


def fresh_keras_fold() -> Work:
    import keras
    from keras import layers

    images, targets, tests = fold_data()

    def block(x: Any, filters: int) -> Any:
        for _ in range(2):
            x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(filters, 3, padding="same")(x)))
        return x

    def fit(model: Any, inputs: np.ndarray, wanted: Any, losses: Any, epochs: int) -> None:
        callbacks = [
            keras.callbacks.ReduceLROnPlateau("loss", 0.75, 20),
            keras.callbacks.EarlyStopping("loss", patience=epochs, restore_best_weights=True),
        ]
        model.compile("adam", losses)
        model.fit(inputs, wanted, 32, epochs, verbose=0, callbacks=callbacks)

    def fold() -> float:
        keras.backend.clear_session()
        x = layers.Dropout(0.1)(entrance := keras.Input(SHAPE))
        for filters in (8, 16, 32):
            x = layers.AveragePooling2D(2)(block(x, filters))
        code = layers.Dense(128)(layers.Flatten()(x))
        x = layers.Reshape((8, 25, 32))(layers.Dense(8 * 25 * 32)(code))
        for filters in (32, 16, 8):
            x = layers.UpSampling2D(2)(block(x, filters))
        outputs = [layers.Conv2D(1, 3, padding="same")(x), layers.Dense(CLASSES, "sigmoid")(code)]
        fit(
            keras.Model(entrance, outputs),
            images,
            [images, targets],
            ["mse", "binary_crossentropy"],
            EPOCHS[0],
        )
        encoder = keras.Model(entrance, code)
        mlp = keras.Sequential(
            [layers.Dense(512, "relu"), layers.Dense(128, "relu"), layers.Dense(CLASSES, "sigmoid")]
        )
        fit(mlp, codes := encoder.predict(images, verbose=0), targets, "binary_crossentropy", EPOCHS[1])
        mlp.predict(encoder.predict(tests, verbose=0), verbose=0)
        return float((mlp.predict(codes, verbose=0).argmax(axis=1) == np.arange(CLASSES)).mean())

    return fold


def take(kind: int, number: int) -> np.ndarray:
    return (
        tune(kind)
        if kind < CLASSES
        else class_sound(kind - CLASSES, 3, 16_000, np.random.default_rng(number))[0]
    )


def report_matcher(root: Path) -> None:
    kinds = {PATTERNS: range(CLASSES), UNWANTED: range(CLASSES, CLASSES + 10)}
    write_classes(
        root, {top: {f"{k:02}": partial(take, k) for k in own} for top, own in kinds.items()}, Recipe(), 0
    )
    seconds = measure(*DCASE, "osr", "run", "--data", root, "--out", root / "run", repeats=1).seconds
    print(f"osr run, 1,360 clips, all 81 settings: {seconds:.0f} s (target 120 s)")
    for folder in sorted((root / PATTERNS).iterdir()):
        dcasekit.enroll(folder.name, min(folder.iterdir()), store=root / "store")
    paths, cores = sorted(root.glob("*_sounds/*/*.wav")), os.sched_getaffinity(0)
    for minutes in (1, 60):
        # Clip by clip: a child's peak memory starts at its parent's.
        with soundfile.SoundFile(root / "long.wav", "w", 16_000, 1) as long:
            for path in paths[:: len(paths) // (15 * minutes)][: 15 * minutes]:
                long.write(soundfile.read(path)[0])
        os.sched_setaffinity(0, {min(cores)})
        seconds, megabytes = measure(
            *DCASE, "osr", "listen", root / "long.wav", "--store", root / "store", repeats=1
        )[:2]
        os.sched_setaffinity(0, cores)
        print(f"listen, {minutes} min, 1 core: {60 * minutes / seconds:.0f} x real time, {megabytes:.0f} MB")


def report() -> None:
    with tempfile.TemporaryDirectory() as folder:
        report_matcher(Path(folder))
    title, (seconds, learnt) = "autoencoder fold, 24 shots", timed_once(our_fold)
    # Our own process switches oneDNN on; TensorFlow leaves it off on AMD processors.
    for name, switch in (("fresh Keras model", "0"), ("the same with oneDNN", "1")):
        with mock.patch.dict(os.environ, {"TF_ENABLE_ONEDNN_OPTS": switch, "TF_CPP_MIN_LOG_LEVEL": "3"}):
            peer_seconds, peer_learnt = timed_once(fresh_keras_fold)
        assert min(learnt, peer_learnt) > 0.9, "a side did not learn its shots"
        show(title, seconds, name, peer_seconds, 3 if switch == "0" else None)
