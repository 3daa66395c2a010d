import numpy as np
import pytest
import tensorflow as tf

from common.networks.backend import keras, layers, start_afresh
from common.networks.dropout import ImageDropout
from common.networks.macs import count_macs
from common.networks.recurrent import BiGru
from common.training.trainer import compile_for_training
from task4_sed.dynamic_conv import DynamicConv
from task4_sed.editions import EDITIONS
from task4_sed.embeddings import pooled
from task4_sed.mean_teacher import MeanTeacher, probabilities
from task4_sed.networks import build_crnn
from task4_sed.settings import Crnn, Losses, StepTraining
from task4_sed.systems import systems

IMAGE, EMBEDDINGS = (128, 626, 1), (156, 768)
SMALL = Crnn(
    channels=(3, 4), time_pools=(2,), gru_units=3, gru_layers=1, dropout=0, conv_dropout=0, dynamic=True
)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def outputs_and_gradients(function, inputs, weights):
    inputs = tf.constant(inputs)
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = function(inputs)
        loss = tf.reduce_sum(outputs * normal(*outputs.shape, seed=1))
    return [outputs, *tape.gradient(loss, [inputs, *weights])]


def parameters(network):
    return sum(int(np.prod(weight.shape)) for weight in network.trainable_weights)


def test_the_baselines_have_the_published_sizes():
    recent = build_crnn(systems(EDITIONS["2024"])["baseline"].network, [IMAGE, EMBEDDINGS], 27)
    plain = build_crnn(systems(EDITIONS["2023"])["baseline"].network, [IMAGE], 10)
    assert (parameters(recent), parameters(plain)) == (1_785_094, 1_112_420)
    assert count_macs(plain) == pytest.approx(930.902e6, rel=1e-4)
    assert recent.outputs[0].shape == (None, 156, 2 * 27)


def test_a_layer_of_unknown_cost_gives_no_count():
    known = keras.Sequential([keras.Input((5, 4)), layers.Dense(3)])
    assert count_macs(known) == 60
    assert count_macs(keras.Sequential([keras.Input((5, 4)), known, layers.PReLU()])) is None


def test_mixing_kernels_first_equals_four_convolutions_in_outputs_and_gradients():
    start_afresh(0)
    # A low temperature makes the shares far from equal.
    layer, images = DynamicConv(6, 4, temperature=0.1, momentum=0.9), normal(3, 5, 7, 8)
    layer.build(images.shape)

    def four_convolutions(x):
        shares = layer.shares(x, training=True)
        assert np.ptp(shares) > 0.9
        kernels = tf.transpose(layer.kernels, (0, 1, 3, 2, 4))
        return sum(tf.nn.conv2d(x, kernels[k], 1, "SAME") * shares[:, :, None, k, None] for k in range(4))

    fast = outputs_and_gradients(lambda x: layer(x, training=True), images, layer.trainable_weights)
    plain = outputs_and_gradients(four_convolutions, images, layer.trainable_weights)
    for ours, theirs in zip(fast, plain, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5 * np.abs(theirs).max())


def test_the_gru_equals_keras_own_in_outputs_and_gradients():
    ours, theirs, sequences = (
        BiGru(5),
        layers.Bidirectional(layers.GRU(5, return_sequences=True)),
        normal(3, 9, 4),
    )
    ours.build(sequences.shape), theirs.build(sequences.shape)

    def as_keras(kernel, bias, recurrent_kernel, recurrent_bias):
        biases = np.concatenate([bias, recurrent_bias], axis=1)
        return [np.array(each)[way] for way in (0, 1) for each in (kernel, recurrent_kernel, biases)]

    theirs.set_weights(as_keras(*ours.get_weights()))
    found = outputs_and_gradients(ours, sequences, ours.trainable_weights)
    wanted = outputs_and_gradients(theirs, sequences, theirs.trainable_weights)
    for own, other in zip([*found[:2], *as_keras(*found[2:])], wanted, strict=True):
        np.testing.assert_allclose(own, other, atol=1e-5)


def test_image_dropout_drops_its_share_of_values_independently():
    start_afresh(0)
    layer, ones = ImageDropout(0.25), np.ones((40, 6, 200, 5), np.float32)
    dropped = np.array(layer(ones, training=True))
    assert set(dropped.ravel()) == {0, np.float32(4 / 3)}
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    correlations = np.corrcoef(dropped.transpose(1, 3, 0, 2).reshape(30, -1))
    assert np.abs(correlations - np.eye(30)).max() < 0.05
    assert (np.array(layer(ones)) == 1).all()


@pytest.mark.parametrize("tokens", [496, 19])
def test_embeddings_are_pooled_as_in_pytorch(tokens):
    torch = pytest.importorskip("torch")
    values = normal(tokens, 8)
    wanted = torch.nn.functional.adaptive_avg_pool1d(torch.from_numpy(values).T, 156).T
    np.testing.assert_allclose(pooled(values, 156), wanted, atol=2e-3)


def test_clip_scores_by_linear_softmax_and_by_attention_among_valid_classes():
    logits = normal(2, 6, 6)
    frames, weights = 1 / (1 + np.exp(-logits[..., :3])), np.exp(logits[..., 3:5])
    weights /= weights.sum(axis=2, keepdims=True)
    np.testing.assert_allclose(probabilities(logits[..., :3], 3)[1], (frames**2).sum(1) / frames.sum(1), 1e-5)
    attended = probabilities(logits, 3, np.array([[1, 1, 0]] * 2, np.float32))[1][:, :2]
    np.testing.assert_allclose(attended, (frames[..., :2] * weights).sum(1) / weights.sum(1), 1e-5)


def trainee_and_batch(losses):
    start_afresh(0)
    shapes = [(4, 8, 1)]
    student = build_crnn(SMALL, shapes, 2, auxiliary=bool(losses.self_consistency))
    trainee = MeanTeacher(student, build_crnn(SMALL, shapes, 2), 2, losses, ramp_steps=4)
    compile_for_training(trainee, None, StepTraining(epochs=1, keep="last", learning_rate=0.1, xla=False))
    marks = {
        "strong": [1, 0, 0],
        "weak": [0, 1, 0],
        "consistent": [0, 1, 1],
        "valid": [[1, 0], [1, 1], [1, 1]],
    }
    targets = {"frames": normal(3, 4, 2) > 0, "clips": normal(3, 2) > 0, **marks}
    return (
        trainee,
        {"student": [normal(3, *shapes[0])]},
        {k: np.array(v, np.float32) for k, v in targets.items()},
    )


def test_the_teacher_is_the_students_moving_average_with_statistics_of_its_own():
    trainee, inputs, targets = trainee_and_batch(Losses(teacher_decay=0.6, self_consistency=1))
    wanted = None
    for step in range(4):
        student, decay = trainee.main.get_weights(), min(1 - 1 / (step + 1), 0.6)
        wanted = [
            decay * old + (1 - decay) * new for old, new in zip(wanted or student, student, strict=True)
        ]
        trainee.train_on_batch(inputs, targets)
    for weight, average in zip(trainee.teacher.weights, wanted, strict=True):
        assert np.allclose(weight, average, atol=1e-5) != weight.name.startswith("moving_"), weight.path
    assert (
        len(trainee.trainable_weights)
        == len(trainee.student.trainable_weights)
        > len(trainee.main.trainable_weights)
    )


def test_each_loss_covers_its_own_clips_and_classes():
    trainee, inputs, targets = trainee_and_batch(Losses(weak=0.5, consistency=2))
    trainee.step.assign(2)
    outputs = {"student": [normal(3, 4, 4, seed=2)], "teacher": normal(3, 4, 4, seed=3)}
    (frames, clips), taught = (
        probabilities(each, 2, targets["valid"]) for each in (outputs["student"][0], outputs["teacher"])
    )

    def entropy(wanted, given):
        return -(wanted * np.log(given) + (1 - wanted) * np.log(1 - given))

    supervised = (
        entropy(targets["frames"], frames)[0, :, 0].mean() / 2
        + 0.5 * entropy(targets["clips"], clips)[1].mean()
    )
    consistency = np.square(frames - taught[0])[1:].mean() + np.square(clips - taught[1])[1:].mean()
    wanted = supervised + 2 * np.exp(-5 / 4) * consistency
    assert float(trainee.compute_loss(inputs, targets, outputs)) == pytest.approx(wanted, rel=1e-4)


def test_the_2024_schedule_ramps_for_50_epochs_and_decays_from_the_100th():
    factor = systems(EDITIONS["2024"])["baseline"].training.rate_factor
    found = [factor(epoch / 300) for epoch in (0, 25, 50, 100, 200, 300)]
    assert found == pytest.approx([np.exp(-5), np.exp(-1.25), 1, 1, 0.5**0.5, 0])
