from typing import get_args

import numpy as np
import pytest

from common.networks.backend import keras, set_repeatable
from common.networks.batch_norm import BatchNorm
from common.networks.normalised_conv import NormalisedConv
from common.networks.squeeze_excitation import Block, residual_block
from common.networks.weights import complexity
from task1_asc.editions import EDITIONS
from task1_asc.networks import BaselineCnn, SeResNet, Vgg
from task1_asc.systems import systems


@pytest.mark.parametrize(
    ("network", "planes", "parameters"),
    [
        *(
            (SeResNet(block=block), 3, 506_606 if block == "residual" else 528_334)
            for block in get_args(Block)
        ),
        (SeResNet(), 1, 527_694),
        (Vgg(width=16), 3, 176_926),
        (Vgg(width=32), 3, 495_150),
    ],
)
def test_published_parameter_counts(network, planes, parameters):
    assert network.build((64, 500, planes), 10).count_params() == parameters


def trained_size(network, shape):
    model = network.build(shape, 3)
    model.set_weights([weight + 1 for weight in model.get_weights()])
    return complexity(model)["non_zero_bytes"] / 1024


def test_the_baseline_has_the_official_2020b_size():
    assert trained_size(BaselineCnn(), (40, 500, 1)) == pytest.approx(450.1, abs=0.05)


@pytest.mark.parametrize("name", ["vgg", "se-resnet"])
def test_2020b_systems_fit_its_limit(name):
    assert trained_size(systems(EDITIONS["2020b"])[name].network, (64, 500, 3)) < 500


@pytest.mark.parametrize("block", get_args(Block))
def test_blocks_follow_the_papers_equations(block):
    images = keras.Input((6, 7, 2))
    model = keras.Model(images, residual_block(images, 4, block))
    convolutions = [layer for layer in model.layers if isinstance(layer, NormalisedConv)]
    ends = {tuple(layer.conv.kernel.shape[1:3]): layer.output for layer in convolutions}
    x = np.random.default_rng(0).standard_normal((3, 6, 7, 2)).astype(np.float32)
    f, g = keras.Model(images, [ends[3, 4], ends[1, 2]]).predict_on_batch(x)
    gates = {tuple(w.shape): w for w in model.get_weights() if w.ndim == 2}

    def elu(u):
        return np.where(u > 0, u, np.expm1(u))

    def se(u):
        channel = np.maximum(u.mean(axis=(1, 2), keepdims=True) @ gates[4, 2], 0) @ gates[2, 4]
        return u / (1 + np.exp(-channel)) + u / (1 + np.exp(-u @ gates[4, 1]))

    expected = {
        "residual": lambda: elu(f + g),
        "post": lambda: se(f + g),
        "post-elu": lambda: se(elu(f + g)),
        "standard": lambda: se(f) + g,
        "standard-post": lambda: se(elu(f + g)) + g,
        "standard-post-elu": lambda: elu(se(elu(f + g)) + g),
    }[block]()
    np.testing.assert_allclose(model.predict_on_batch(x), expected, atol=1e-5)


@pytest.mark.parametrize(("size", "channels", "xla"), [(1, 3, False), (3, 3, True), (7, 1, False)])
def test_the_fused_layer_trains_and_predicts_as_the_plain_pair(size, channels, xla):
    set_repeatable(not xla)
    rng, shape = np.random.default_rng(0), (9, 11, channels)
    pair = [keras.layers.Conv2D(5, size, padding="same"), keras.layers.BatchNormalization(momentum=0.5)]
    plain, fused = (
        keras.Sequential([keras.Input(shape), keras.layers.Dense(channels), *layers])
        for layers in (pair, [NormalisedConv(5, size, 0.5)])
    )
    start = [weight + rng.uniform(0, 0.3, weight.shape) for weight in plain.get_weights()]
    images, targets = rng.normal(1, 2, (4, *shape)), rng.normal(size=(4, 9, 11, 5))
    losses = []
    for model in (plain, fused):
        model.set_weights(start)
        model.compile(keras.optimizers.SGD(1.0), "mse", jit_compile=xla)
        losses.append(model.train_on_batch(images, targets))
    assert losses[1] == pytest.approx(losses[0], rel=1e-5)
    for ours, expected in zip(fused.get_weights(), plain.get_weights(), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=5e-5)
    np.testing.assert_allclose(fused.predict_on_batch(images), plain.predict_on_batch(images), atol=1e-4)


def test_batch_norm_equals_keras_own():
    images = np.random.default_rng(0).normal(1, 2, (2, 3, 2, 4))
    ours, plain = BatchNorm(0.5), keras.layers.BatchNormalization(momentum=0.5)
    for training in (True, False):
        np.testing.assert_allclose(
            ours(images, training=training), plain(images, training=training), atol=1e-5
        )
