"""Task 1 trains as any clip classifier does, but within limits, and in some years several models a run.

Such a model is a part, named `<fold>/<part>`: one a training subset, or a general one and one a device.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import cast

import numpy as np

from common.classification import training
from common.classification.model import Model, build_network, crop_starts
from common.classification.perceptrons import Autoencoder
from common.classification.stages import Examples, Stages
from common.classification.windows import Windows
from common.console import say
from common.data import tau
from common.data.clips import AIDS, Clip, Fold
from common.errors import DcaseError, raise_all
from common.features.settings import Gammatone, LogMel, Waveform
from common.files import read_json, write_json
from common.networks.backend import start_afresh
from common.runs.folder import Run
from common.settings import changed
from common.training.scaler import Scaler
from task1_asc.complexity import count
from task1_asc.editions import SceneEdition

GENERAL = "general"


def fit(run: Run, fold: Fold) -> None:
    edition, system, sizes = cast(SceneEdition, run.edition), run.system, _checked_sizes(run, fold)
    if not run.network and isinstance(system.network, Autoencoder):
        _fit_autoencoder(run, fold)
        return
    parts = (
        [f"split_{subset}" for subset in sorted(system.subsets, reverse=True)] if edition.has_subsets else []
    )
    if system.device_tuning.epochs:
        parts = [GENERAL, *sorted({clip.device for clip in fold.train} - {""})]
    if not parts:
        training.fit(run, fold, sizes)
        return
    for part in (part for part in parts if not run.model_record(f"{fold.name}/{part}").exists()):
        own = Fold(
            f"{fold.name}/{part}",
            clips_of_part(part, fold.train),
            clips_of_part(part, fold.validation),
            fold.test,
        )
        say(f"Training {own.name} on {len(own.train):,} clips")
        if parts[0] == GENERAL != part:
            tuning = {"training": system.device_tuning.plain(), "augmentation.mixstyle": 0}
            training.fit(
                replace(run, system=changed(system, tuning)), own, sizes, start=f"{fold.name}/{GENERAL}"
            )
        else:
            training.fit(run, own, sizes)
    first = read_json(run.model_record(f"{fold.name}/{parts[0]}"))
    write_json(
        run.model_record(fold.name), {key: first[key] for key in first if key != "history"} | {"parts": parts}
    )


def clips_of_part(part: str, clips: Sequence[Clip]) -> list[Clip]:
    """A training clip's own `part` is the smallest subset that it is in."""
    if part.startswith("split_"):
        return [
            clip
            for clip in clips
            if not clip.part.isdigit() or int(clip.part) <= int(part.removeprefix("split_"))
        ]
    return [clip for clip in clips if clip.split in AIDS or part in (GENERAL, clip.device)]


def predict(
    run: Run, names: Sequence[str], clips: Sequence[Clip], *, load: Callable[[Run, str], Model] = Model.load
) -> dict[str, np.ndarray]:
    """With subsets, `probabilities` are the largest one's, and each has `probabilities_<part>`."""
    run.require_trained(names[0])
    parts = read_json(run.model_record(names[0])).get("parts")

    def scores(part: str, own: Sequence[Clip]) -> np.ndarray:
        return training.predict(run, [f"{names[0]}/{part}"], own, load=load)["probabilities"]

    if not parts:
        return training.predict(run, names, clips, load=load)
    if parts[0] != GENERAL:
        by_subset = {f"probabilities_{part}": scores(part, clips) for part in parts}
        return {"probabilities": by_subset[f"probabilities_{parts[0]}"], **by_subset}
    devices, probabilities = (
        np.array([c.device or tau.device_of(c.id) for c in clips]),
        np.zeros((len(clips), len(run.classes))),
    )
    for part in parts:
        if (
            rows := np.flatnonzero(~np.isin(devices, parts[1:]) if part == GENERAL else devices == part)
        ).size:
            probabilities[rows] = scores(part, [clips[row] for row in rows])
    return {"probabilities": probabilities}


def _checked_sizes(run: Run, fold: Fold) -> dict[str, int]:
    """From one clip, so that a model that is too large is refused before any other work."""
    system, clip = run.system, fold.train[0]
    if not (limits := cast(SceneEdition, run.edition).limits):
        return {}
    try:
        if not isinstance(system.features, LogMel | Gammatone | Waveform):
            raise DcaseError(
                "a pretrained model counts too, and is far past the limit; for a teacher set oversize=true"
            )
        windows = Windows.of(system, [clip])
        network = build_network(run, shape := windows.image(0).shape)
        sizes = count(network, limits.rule, system.precision)
    except DcaseError:
        if system.oversize:
            return {"oversize": 1}
        raise
    # The limit is for a whole clip, however many passes that takes.
    sizes["counted_macs"] *= len(windows) * len(crop_starts(shape[1], network.input_shape[2]))
    if not system.oversize:
        raise_all(f"too large for {run.edition.name} (as a teacher, set oversize=true)", limits.excess(sizes))
    return sizes | {"oversize": int(system.oversize)}


def _fit_autoencoder(run: Run, fold: Fold) -> None:
    rows = Windows.of(run.system, fold.train).rows()
    scaler, scratch = Scaler.fit(rows.batches(32), run.system.scaling), run.model_folder(fold.name) / "stages"

    def examples(windows: Windows) -> Examples:
        own = windows.rows()
        return Examples(lambda numbers: scaler(own[numbers]), windows.targets(run.classes))

    start_afresh(run.seed)
    stages = Stages(run.system, rows.shape, len(run.classes))
    validation = examples(Windows.of(run.system, fold.validation)) if fold.validation else None
    history = stages.fit(examples(Windows.of(run.system, fold.train)), validation, run.seed, scratch)
    Model(stages.network, scaler, rows.shape).save(run, fold.name, asdict(history))
    shutil.rmtree(scratch)
