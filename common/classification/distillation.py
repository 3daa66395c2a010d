"""Learning from another run's probabilities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from common.classification.system import Distillation
from common.data.clips import Clip, Fold
from common.errors import DcaseError
from common.runs.ensembles import fresh_scores, members_of
from common.runs.folder import FINAL, Run, open_finished

_SMALLEST = 1e-20


def teacher_targets(run: Run, fold: Fold, clips: Sequence[Clip]) -> np.ndarray:
    """Each clip's softened probabilities, from the teacher's model of the same fold and training subset."""
    settings, (name, _, part) = run.system.distillation, fold.name.partition("/")
    teacher = open_finished(settings.folder, {run.task.name: run.task})
    if teacher.classes != run.classes or run.system.unknown_threshold:
        raise DcaseError(f"{teacher.folder}: a teacher needs this run's classes, and a closed set of them")
    if not run.edition.allows_final and teacher.edition != run.edition:
        raise DcaseError(
            f"{run.edition.name} fixes the training clips, so its teacher must be of that edition too"
        )
    tested = {clip.id for clip in teacher.stored_clips(name)} if name in teacher.folds else set()
    if name != FINAL and not tested >= {clip.id for clip in fold.test}:
        raise DcaseError(
            f"{teacher.folder} was not tested on the clips of {name}, so it may have learnt them"
        )
    if not run.has_scores(stored := f"teacher-{fold.name.replace('/', '-')}", clips):
        _require_audio_input(teacher)
        scores = fresh_scores(teacher, teacher.best_models() if name == FINAL else [name], clips)
        if part.startswith("split") and f"probabilities_{part}" not in scores:
            raise DcaseError(f"{teacher.folder} has no model of {part}, and the rules allow no other teacher")
        run.write_scores(
            stored, clips, {"probabilities": scores.get(f"probabilities_{part}", scores["probabilities"])}
        )
    softened = np.maximum(run.read_scores(stored)["probabilities"], _SMALLEST) ** (1 / settings.temperature)
    return (softened / softened.sum(axis=1, keepdims=True)).astype(np.float32)


def distillation_loss(settings: Distillation) -> Callable[[Any, Any], Any]:
    """For targets that are the labels and then the teacher's (Hinton et al., 2015)."""
    from common.networks.backend import ops

    def loss(targets: Any, probabilities: Any) -> Any:
        (labels, taught), logits = ops.split(targets, 2, axis=1), ops.log(probabilities + _SMALLEST)
        hard = ops.categorical_crossentropy(labels, logits, from_logits=True)
        soft = ops.categorical_crossentropy(taught, logits / settings.temperature, from_logits=True)
        return (1 - settings.weight) * hard + settings.weight * settings.temperature**2 * soft

    return loss


def _require_audio_input(teacher: Run) -> None:
    for member in members_of(teacher) if teacher.ensemble else ():
        _require_audio_input(member)
    if teacher.system.features.kind == "arrays":
        raise DcaseError(f"{teacher.folder}: a teacher must take audio, not precomputed arrays")
