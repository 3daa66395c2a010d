import numpy as np
import pytest

from common.networks.backend import keras, start_afresh
from common.training import trainer
from common.training.settings import Training
from dcasekit import DcaseError

INPUTS = np.random.default_rng(0).standard_normal((16, 3)).astype(np.float32)
PLATEAU = Training(epochs=20, schedule="plateau", plateau_patience=2, stop_patience=5, validation_share=0.1)
SCORES = [0.1, 0.5, 0.4, 0.4, 0.3, 0.2, 0.1, 0.9]


def fit(checkpoint, settings, scores=None, rates=None, inputs=INPUTS):
    """The history, the final weights, and the weights at each validation."""
    start_afresh(1)
    layers = [
        keras.Input((3,)),
        keras.layers.BatchNormalization(),
        keras.layers.Dropout(0.5),
        keras.layers.Dense(1),
    ]
    model, seen = keras.Sequential(layers), []
    trainer.compile_for_training(model, "mse", settings)

    def validate():
        seen.append(model.get_weights())
        return scores[int(model.optimizer.iterations) // 4 - 1]

    def assemble(rows, rng):
        return inputs[rows] + rng.random(3, np.float32), inputs[rows, :1]

    batches = trainer.Batches(
        lambda rng: trainer.shuffled_batches(16, settings.model_copy(update={"batch_size": 4}), rng), assemble
    )
    options = {"checkpoint": checkpoint, "seed": 1, "validate": scores and validate, "rates": rates}
    return trainer.train(model, batches, settings, **options), model.get_weights(), seen


@pytest.fixture(autouse=True)
def checkpoint_every_epoch(monkeypatch):
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_CHECKPOINTS", 0)


def test_plateau_halves_stops_and_keeps_the_best_which_a_replay_repeats(tmp_path):
    history, weights, seen = fit(tmp_path / "a.npz", PLATEAU, SCORES)
    assert history.learning_rate == [1e-3] * 4 + [5e-4] * 2 + [2.5e-4]
    np.testing.assert_equal(weights, seen[1])
    np.testing.assert_equal(fit(tmp_path / "b.npz", PLATEAU, rates=history.kept_rates(PLATEAU))[1], weights)


@pytest.mark.parametrize("settings", [PLATEAU, Training(epochs=7, schedule="cosine", keep="last")])
def test_resuming_repeats_the_unbroken_run(tmp_path, settings):
    history, weights, _ = fit(tmp_path / "whole.npz", settings, SCORES)
    with pytest.raises(IndexError):
        fit(tmp_path / "broken.npz", settings, SCORES[:3])
    resumed_history, resumed_weights, seen = fit(tmp_path / "broken.npz", settings, SCORES)
    assert (len(seen), resumed_history) == (4, history)
    np.testing.assert_equal(resumed_weights, weights)


def test_a_damaged_checkpoint_restarts_the_model(tmp_path, capsys):
    weights = fit(tmp_path / "a.npz", PLATEAU, SCORES)[1]
    (tmp_path / "a.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:999])
    np.testing.assert_equal(fit(tmp_path / "a.npz", PLATEAU, SCORES)[1], weights)
    assert "a.npz: damaged" in capsys.readouterr().err


def test_a_diverged_loss_stops_the_run(tmp_path):
    with pytest.raises(DcaseError, match="the loss became"):
        fit(tmp_path / "a.npz", PLATEAU, SCORES, inputs=INPUTS * 1e30)


def test_xla_is_used_when_asked_for():
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
    for xla in (False, True, False):
        trainer.compile_for_training(model, "mse", Training(epochs=1, keep="last", xla=xla))
        assert model.jit_compile is xla
