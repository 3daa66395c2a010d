"""The raw-waveform ResNet and the Volterra layer."""

import itertools

import numpy as np
import pytest

import dcasekit
from clip_classification.long_conv import LongConv
from clip_classification.waveform_networks import M34Res
from common.audio.reading import probe
from common.audio.synthetic import write_wav
from common.classification.windows import Windows
from common.data.clips import Clip
from common.networks.backend import keras, layers, ops
from common.runs.folder import open_run, preset
from common.settings import changed
from dcasekit.layers import Volt1D
from dcasekit.tasks import TASKS
from tests.support import noise

INPUTS = np.random.default_rng(0).standard_normal((2, 11, 2), np.float32)
GEOMETRIES = [
    {"padding": padding, **rest}
    for padding in ("valid", "same", "causal")
    for rest in ({"kernel_size": 3}, {"kernel_size": 4, "strides": 3}, {"kernel_size": 3, "dilation_rate": 2})
]


@pytest.mark.parametrize(
    ("block", "size"), [*((f"RB{n}", 3_989_914) for n in range(1, 5)), ("RB5", 3_988_570), ("RB6", 4_001_242)]
)
def test_m34_has_the_published_sizes(block, size):
    assert M34Res(block=block).build((1, 40_000, 1), 10).count_params() == size


@pytest.mark.parametrize(
    ("normalisation", "measure"), [("scalemax", lambda x: np.abs(x).max()), ("standard", np.std)]
)
def test_a_waveform_is_normalised_before_it_is_padded(tmp_path, normalisation, measure):
    write_wav(tmp_path / "a.wav", noise(16_000) + 0.1, 16_000)
    system = preset(TASKS["classify"], TASKS["classify"].edition("esc10"), "m34-res")[1]
    system = changed(system, {"features.normalisation": normalisation})
    samples = Windows.of(system, [Clip("a", tmp_path / "a.wav", audio=probe(tmp_path / "a.wav"))]).image(0)[
        0, :, 0
    ]
    assert (
        samples.shape == (40_000,)
        and measure(samples[:8000]) == pytest.approx(1)
        and not samples[8000:].any()
    )


def directly(layer, inputs):
    """Equations 2.23 and 2.24, patch by patch."""
    (taps,), (stride,), (dilation,), channels = (
        layer.kernel_size,
        layer.strides,
        layer.dilation_rate,
        inputs.shape[2],
    )
    span, length = dilation * (taps - 1) + 1, inputs.shape[1]
    spare = max((-(-length // stride) - 1) * stride + span - length, 0)
    padding = {"valid": (0, 0), "causal": (span - 1, 0), "same": (spare // 2, spare - spare // 2)}[
        layer.padding
    ]
    padded, outputs = ops.pad(inputs, ((0, 0), padding, (0, 0))), []
    for start in range(0, padded.shape[1] - span + 1, stride):
        patch = padded[:, start : start + span : dilation]
        total = layer.bias + ops.einsum("btc,tcf->bf", patch, layer.kernel)
        values = ops.reshape(patch, (-1, taps * channels, 1)) if layer.cross_channel else patch
        for pair, (i, j) in enumerate(itertools.combinations_with_replacement(range(values.shape[1]), 2)):
            total += ops.matmul(
                values[:, i] * values[:, j], ops.reshape(layer.quadratic_kernel[pair], (-1, layer.filters))
            )
        outputs.append(total)
    return ops.tanh(ops.stack(outputs, axis=1))


@pytest.mark.skipif(keras.backend.backend() != "tensorflow", reason="takes gradients with TensorFlow")
@pytest.mark.parametrize("cross_channel", [False, True])
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_volt1d_is_the_equation_in_outputs_and_gradients(geometry, cross_channel):
    import tensorflow as tf

    layer, inputs, results = (
        Volt1D(3, activation="tanh", bias_initializer="ones", cross_channel=cross_channel, **geometry),
        tf.Variable(INPUTS),
        [],
    )
    for function in (layer, lambda x: directly(layer, x)):
        with tf.GradientTape() as tape:
            outputs = function(inputs * 1)
        results.append(
            [outputs, *map(tf.convert_to_tensor, tape.gradient(outputs, [inputs, *layer.weights]))]
        )
    assert len(results[0]) == 5
    for ours, wanted in zip(*results, strict=True):
        np.testing.assert_allclose(ours, wanted, atol=2e-5)


@pytest.mark.parametrize("geometry", [*GEOMETRIES, {"kernel_size": 2, "groups": 2, "use_bias": False}])
def test_without_quadratic_weights_it_is_conv1d(geometry):
    ours, plain = Volt1D(4, quadratic_initializer="zeros", **geometry), layers.Conv1D(4, **geometry)
    outputs = ours(INPUTS)
    plain.build(INPUTS.shape)
    plain.set_weights(ours.get_weights()[:-1])
    np.testing.assert_allclose(outputs, plain(INPUTS), atol=1e-6)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "options",
    [{"cross_channel": True, "padding": "causal"}, {"use_bias": False, "padding": "same", "strides": 2}],
)
def test_it_is_saved_and_loaded_and_takes_any_length(tmp_path, options):
    model = keras.Sequential([keras.Input((None, 2)), Volt1D(3, 3, **options)])
    model.save(tmp_path / "a.keras")
    np.testing.assert_allclose(
        keras.saving.load_model(tmp_path / "a.keras").predict_on_batch(INPUTS), model(INPUTS), atol=1e-6
    )
    turned = Volt1D(3, 3, data_format="channels_first", **options)
    turned.build((None, 2, None))
    turned.set_weights(model.get_weights())
    np.testing.assert_allclose(np.swapaxes(turned(np.swapaxes(INPUTS, 1, 2)), 1, 2), model(INPUTS), atol=1e-6)


def test_the_word_systems_add_noise_and_pool_the_other_words(tmp_path):
    options = {"dataset": "speech_commands", "demo": True, "system": "volterra"}
    noisy, clean = (
        dcasekit.run(
            "classify",
            **options,
            out=tmp_path / str(share),
            settings={"training.epochs": 1, "training.xla": False, "augmentation.noise": share},
        )
        for share in (0.1, 0)
    )
    assert open_run(noisy.folder, TASKS).classes == ("no", "stop", "unknown", "yes")
    assert noisy.metrics["coverage"] == clean.metrics["coverage"] | {"noise": 1}
    assert noisy.metrics["log_loss"] != clean.metrics["log_loss"]


@pytest.mark.parametrize("length", [40, 201, 202, 203, 204])
def test_the_long_convolution_trains_on_what_it_predicts(length):
    layer, samples = (
        LongConv(3, 80, 4, bias_initializer="ones"),
        np.random.default_rng(0).random((2, 1, length, 1)),
    )
    np.testing.assert_allclose(layer(samples, training=True), layer(samples), atol=1e-5)
