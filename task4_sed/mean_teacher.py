"""Mean teacher training as a Keras model: the student, its moving average, and the losses between them."""

from typing import Any

from common.networks.backend import keras, ops
from task4_sed.settings import Losses

_SMALLEST = 1e-7


def probabilities(branch: Any, classes: int, valid: Any = None) -> tuple[Any, Any]:
    """A branch's frame and clip probabilities. Classes that are not `valid` for a clip take no attention."""
    frames = ops.sigmoid(branch[..., :classes])
    weights = frames
    # A softmax over one class would weigh all frames alike.
    if branch.shape[-1] > classes > 1:
        attention = branch[..., classes:]
        weights = ops.softmax(attention if valid is None else attention - 1e9 * (1 - valid[:, None]))
    weights = ops.maximum(weights, _SMALLEST)
    return frames, ops.sum(frames * weights, axis=1) / ops.sum(weights, axis=1)


class MeanTeacher(keras.Model):
    """Takes {"student": inputs, "teacher": inputs}, and these targets:

    `frames` and `clips` are the labels, `valid` says which classes each clip's dataset knows, and `strong`,
    `weak` and `consistent` mark the clips that each loss covers. `main` is the student without its
    auxiliary branch. Without a `teacher`, it is what training leaves.
    """

    def __init__(self, student: Any, teacher: Any, classes: int, losses: Losses, ramp_steps: float) -> None:
        super().__init__()
        self.student, self.teacher = student, teacher
        self.classes, self.settings, self.ramp_steps = classes, losses, max(ramp_steps, 1)
        self.main = keras.Model(student.inputs, student.outputs[0]) if len(student.outputs) > 1 else student
        self.step = self.add_weight((), "zeros", trainable=False, name="step")
        self._averaged = []
        if teacher:
            for number, (own, other) in enumerate(zip(teacher.weights, self.main.weights, strict=True)):
                own.assign(other.numpy())
                if own.trainable:
                    # Set on the variables alone, so that its batch normalisation still keeps statistics.
                    own.trainable = False
                    self._averaged.append(number)
        self.built = True

    @property
    def result(self) -> Any:
        return self.teacher or self.main

    def call(self, inputs: dict[str, Any], training: bool = False) -> dict[str, Any]:
        outputs = {"student": keras.tree.flatten(self.student(inputs["student"], training=training))}
        if training:
            self._follow_student()
        if self.teacher:
            taught = self.teacher(inputs.get("teacher", inputs["student"]), training=training)
            outputs["teacher"] = ops.stop_gradient(keras.tree.flatten(taught)[0])
        return outputs

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        valid, settings = y["valid"], self.settings
        main, *auxiliary = (probabilities(branch, self.classes, valid) for branch in y_pred["student"])
        logits = y_pred["student"][0][..., : self.classes]
        frame_errors = ops.binary_crossentropy(y["frames"], logits, from_logits=True)

        def mean(errors: Any, clips: Any) -> Any:
            # As in the official baseline, classes that are not valid count in the denominator.
            by_class = ops.mean(errors, axis=1) if len(errors.shape) == 3 else errors
            return ops.sum(ops.mean(by_class * valid, axis=1) * clips) / ops.maximum(ops.sum(clips), 1)

        def disagreement(targets: Any, predictions: Any, clips: Any) -> Any:
            squared = settings.agreement == "squared"
            return sum(
                mean(ops.square(a - b) if squared else ops.binary_crossentropy(a, b), clips)
                for a, b in zip(targets, predictions, strict=True)
            )

        loss = mean(frame_errors, y["strong"])
        loss += settings.weak * mean(ops.binary_crossentropy(y["clips"], main[1]), y["weak"])
        ramp = ops.exp(-5 * ops.square(1 - ops.minimum(self.step / self.ramp_steps, 1)))
        if self.teacher:
            taught = probabilities(y_pred["teacher"], self.classes, valid)
            loss += ramp * settings.consistency * disagreement(taught, main, y["consistent"])
        if auxiliary:
            everything = ops.ones_like(y["weak"])
            fixed = [ops.stop_gradient(each) for each in main]
            loss += ramp * settings.self_consistency * disagreement(fixed, auxiliary[0], everything)
        return loss

    def _follow_student(self) -> None:
        """The update that follows the previous step; early on it is the plain mean of all steps."""
        decay = ops.minimum(1 - 1 / (self.step + 1), self.settings.teacher_decay)
        if self.teacher:
            own, other = self.teacher.weights, self.main.weights
            for number in self._averaged:
                own[number].assign(other[number] + decay * (own[number] - other[number]))
        self.step.assign(self.step + 1)
