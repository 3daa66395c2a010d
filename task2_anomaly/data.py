"""Task 2's clips. One fold holds all the development machines."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from common.console import say, warn
from common.data.clips import EVALUATION, TEST, TRAIN, VALIDATION, Clip, Fold, require_unique
from common.data.splits import set_aside, warn_of_leaks
from common.data.survey import survey
from common.errors import DcaseError, raise_all, some
from common.features.pretrained import settled
from common.settings import changed
from task2_anomaly.editions import LABELS, MachineEdition
from task2_anomaly.layouts import fetch_development, fetch_evaluation, machine_clips
from task2_anomaly.names import ANOMALY, NORMAL, SOURCE, TARGET, Unit, bare, unit_of
from task2_anomaly.score_files import Truth, read_reference
from task2_anomaly.settings import Detector, Embedding

__all__ = [
    "classes",
    "evaluation_clips",
    "fetch_development",
    "fetch_evaluation",
    "folds",
    "index",
    "prepare",
]

_FEWEST_TRAINING_CLIPS = 4
_LONGEST_DEFAULT_WINDOW = 20
_TEST_SHARE = 0.2


def index(edition: MachineEdition, folder: Path) -> list[Clip]:
    clips = machine_clips(folder, official_names=bool(edition.year))
    require_unique(
        (f"{unit_of(clip.id)} {bare(clip.id)}" for clip in clips if clip.split == TEST and edition.year),
        folder,
    )
    if edition.year and any(
        unit_of(clip.id).section.startswith("id") != (edition.year == 2020) for clip in clips
    ):
        raise DcaseError(f"{folder}: the names are not those of {edition.name}; is --edition right?")
    return clips


def prepare(edition: MachineEdition, system: Detector, clips: Sequence[Clip]) -> tuple[Detector, list[Clip]]:
    clips = _checked(system, clips)
    tested = {(unit_of(clip.id), clip.label) for clip in clips if clip.split == TEST}
    if lacking := {unit for unit, label in tested if label == ANOMALY and (unit, NORMAL) not in tested}:
        clips = _with_split(clips, [c for c in clips if unit_of(c.id) in lacking], _TEST_SHARE, TEST)
        say(f"No normal test clips are named, so {_TEST_SHARE:.0%} are set aside for testing")
    if not edition.year:
        warn_of_leaks(clips)
    if isinstance(system, Embedding):
        system = system.model_copy(update={"features": settled(system.features)})
    if system.duration is None:
        lengths = defaultdict(list)
        for clip in (clip for clip in clips if clip.split == TRAIN):
            lengths[unit_of(clip.id).machine].append(clip.seconds)
        longest = math.ceil(10 * max(map(median, lengths.values())) - 0.5) / 10
        system = changed(system, {"duration": min(max(longest, 1), _LONGEST_DEFAULT_WINDOW)})
    return system, _with_held_out(system, clips)


def classes(edition: MachineEdition, system: Detector, clips: Sequence[Clip]) -> tuple[str, ...]:
    """The machines."""
    machines = sorted({unit_of(clip.id).machine for clip in clips})
    if edition.year and (strange := [name for name in machines if name not in edition.machines]):
        warn(f"not development machines of {edition.name}: {some(strange)}")
    return tuple(machines)


def folds(system: Detector, clips: Sequence[Clip], seed: int) -> list[Fold]:
    return [
        Fold("development", *([c for c in clips if c.split == split] for split in (TRAIN, VALIDATION, TEST)))
    ]


def evaluation_clips(edition: MachineEdition, system: Detector, folder: Path) -> list[Clip]:
    """The additional training clips, and the clips to score. Labels are looked for beside `folder`."""
    clips = _checked(system, machine_clips(folder, official_names=True))
    if not any(clip.split == TEST for clip in clips):
        raise DcaseError(
            f"{folder}: has no test clips; unpack the evaluation archives there, or use --no-eval"
        )
    truths, known = (
        _evaluation_labels(folder.parent / LABELS, {unit_of(clip.id) for clip in clips}),
        dict[tuple[Unit, str], list[str]](),
    )
    for unit, truth in truths.items():
        domains = (
            [""] * len(truth.names)
            if truth.is_target is None
            else np.where(truth.is_target, TARGET, SOURCE).tolist()
        )
        labels = np.where(truth.is_anomaly, ANOMALY, NORMAL).tolist()
        known |= {(unit, name): facts for name, *facts in zip(truth.names, labels, domains, strict=True)}
    scored = {(unit_of(clip.id), bare(clip.id)) for clip in clips if clip.split == TEST}
    units = {unit for unit, _ in scored} & truths.keys()
    raise_all(
        f"{folder} and its labels differ in",
        sorted(f"{u.machine}/{name}" for u, name in scored ^ known.keys() if u in units),
    )

    def to_score(clip: Clip) -> Clip:
        label, domain = known.get((unit_of(clip.id), bare(clip.id)), ("", ""))
        return replace(clip, split=EVALUATION, label=label, fold=domain)

    return [to_score(c) if c.split == TEST else c for c in _with_held_out(system, clips)]


def _evaluation_labels(folder: Path, units: set[Unit]) -> dict[Unit, Truth]:
    """Of several years' lists, the one that knows the most of these units."""
    sources = sorted(folder.glob("eval_data_list*.csv")) + [folder] * (folder / "ground_truth_data").exists()
    return max(map(read_reference, sources), key=lambda truths: len(truths.keys() & units), default={})


def _checked(system: Detector, clips: Sequence[Clip]) -> list[Clip]:
    counts = Counter(unit_of(clip.id) for clip in clips if clip.split == TRAIN)
    few = [
        f"{unit} has {counts[unit]}"
        for unit in sorted({unit_of(c.id) for c in clips})
        if counts[unit] < _FEWEST_TRAINING_CLIPS
    ]
    raise_all(
        f"each machine needs {_FEWEST_TRAINING_CLIPS} normal training clips; cut a long recording up", few
    )
    clips = survey(clips)
    raise_all(
        f"no channel {system.channel}",
        [str(clip.path) for clip in clips if clip.info.channels <= system.channel],
    )
    return clips


def _with_held_out(system: Detector, clips: Sequence[Clip]) -> list[Clip]:
    """The largest of n scores lets 1 in n + 1 through, so a small corpus holds out more: up to a third."""
    fewest = min(Counter(unit_of(clip.id) for clip in clips if clip.split == TRAIN).values())
    needed = round(system.threshold_quantile / max(1 - system.threshold_quantile, 1e-6))
    clips = _with_split(clips, clips, max(system.held_out_share, min(needed / fewest, 1 / 3)), VALIDATION)
    if (held := min(Counter(unit_of(c.id) for c in clips if c.split == VALIDATION).values())) < needed:
        warn(f"a threshold from {held} clips flags 1 in {held + 1} normal ones; give {3 * needed} or more")
    return clips


def _with_split(clips: Sequence[Clip], among: Sequence[Clip], share: float, split: str) -> list[Clip]:
    """Move `share` of each unit's and domain's training clips to `split`. All seeds get the same."""
    candidates = [replace(c, label=f"{unit_of(c.id)} {c.fold}") for c in among if c.split == TRAIN]
    aside = set_aside(candidates, share, seed=0)[1]
    lacking = {unit_of(clip.id) for clip in candidates} - {unit_of(clip.id) for clip in aside}
    raise_all("all the normal clips are copies of one", sorted(map(str, lacking)))
    ids = {clip.id for clip in aside}
    return [replace(clip, split=split) if clip.id in ids else clip for clip in clips]
