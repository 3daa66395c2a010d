"""A miniature corpus in the official layout, and schedules short enough for it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from common.audio.synthetic import class_sound, write_wav
from common.data.tables import write_table
from task2_anomaly.editions import DEVELOPMENT, EVALUATION, LABELS, MachineEdition
from task2_anomaly.names import ANOMALY, parse
from task2_anomaly.settings import Detector, Discriminative, Embedding, FrameAutoencoder
from task2_anomaly.synthesis import Recipe, write_machine

_RECIPE = Recipe(source=24, target=6, test=5, duration=1, fault_level=(6, 12))
_MACHINES = 2


def settings(system: Detector) -> dict[str, Any]:
    if isinstance(system, Embedding):
        return {}
    if isinstance(system, Discriminative):
        network = {"widths": [8, 16], "spectrum_width": 16, "embedding": 16, "momentum": 0.7}
        return {"network": network, "training": {"epochs": 3, "batch_size": 16}}
    narrow = {} if isinstance(system, FrameAutoencoder) else {"filters": [8, 8, 8]}
    return {"network": {"momentum": 0.7, **narrow}, "training": {"epochs": 20, "learning_rate": 0.01}}


def write_corpus(edition: MachineEdition, root: Path) -> None:
    """A few of the edition's machines, under the names and with the channels of its year."""
    root, listing = root / edition.folder_name if edition.year else root, list[tuple[object, ...]]()
    sets = {DEVELOPMENT: edition.machines or ("fan", "pump"), EVALUATION: edition.evaluation_machines}
    for part, (name, machines) in enumerate(sets.items()):
        for number, machine in enumerate(machines[:_MACHINES]):
            folder, take = root / name / machine, partial(_hum, 3 * (_MACHINES * part + number))
            write_machine(folder, take, take, _RECIPE, [part, number])
            listing += [(machine,)] * part + _rename(folder, edition, is_evaluation=bool(part))
    if listing:
        write_table(root / LABELS / "eval_data_list.csv", listing, ",")


def _hum(kind: int, number: int) -> np.ndarray:
    return class_sound(kind, 1.1, _RECIPE.sample_rate, np.random.default_rng([kind, number]))[0].astype(
        np.float32
    )


def _rename(folder: Path, edition: MachineEdition, *, is_evaluation: bool) -> list[tuple[object, ...]]:
    """Returns the label list's rows for the clips whose names now hide their labels."""
    section, rows = (
        next(
            (u.section for u in edition.evaluation_names() if u.machine == folder.name and is_evaluation),
            "id_00",
        ),
        [],
    )
    for number, path in enumerate(sorted(folder.glob("*/*.wav"))):
        label = getattr(parse(path.name), "label", "")
        labelled = f"{label}_{section}_{number:08}.wav" if edition.year == 2020 else path.name
        name = labelled
        if is_evaluation and path.parent.name == "test":
            name = f"{section}_{number:0{8 if edition.year == 2020 else 4}}.wav"
            rows.append((name, labelled, int(label == ANOMALY)))
        if edition.year == 2026:
            near = soundfile.read(path)[0]
            write_wav(path, np.stack([near, np.roll(near, 40) / 3]), _RECIPE.sample_rate)
        path.rename(path.with_name(name))
    return list(rows)
