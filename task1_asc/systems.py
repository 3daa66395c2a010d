"""Task 1's systems, as each edition's audio and rules shape them."""

from typing import Any

from common.classification.perceptrons import Autoencoder, until_loss_settles
from common.classification.system import Classifier
from common.features.presets import scene_mel, task1_2019_mel
from common.features.settings import Gammatone
from common.training.settings import Augmentation, Training
from task1_asc.editions import SceneEdition
from task1_asc.networks import BaselineCnn, SeResNet, Vgg

SUMMARIES = {
    "baseline": "the organisers' 2019 CNN on 40 log-mel bands",
    "vgg": "VGG-style CNN; network.width is 16, 32 or 64 in the report",
    "se-resnet": "residual squeeze-excitation CNN; network.block picks one of six blocks",
    "autoencoder": "an MLP on a convolutional autoencoder, for the open set; see network.semi_supervised",
}


def systems(edition: SceneEdition) -> dict[str, Classifier]:
    rate = edition.sample_rate
    # Silence is no part of any scene, so short clips are looped.
    shared: dict[str, Any] = {
        "duration": 10,
        "padding": "repeat",
        "unknown_threshold": 0.5 if edition.open_set else None,
    }
    mel = scene_mel(rate, channels="hpd" if edition.channels == 2 else "mono")
    # The 2020 report trades the paper's input for gammatone bands and adds mixup.
    as_reported = edition.year == 2020
    # Without the dense layer, and at half the width, the networks fit the size limit.
    slim: dict[str, Any] = {"width": 16, "head": "mean"} if edition.max_kilobytes else {}
    chosen: dict[str, Classifier] = {
        "baseline": Classifier[BaselineCnn](
            features=task1_2019_mel(rate),
            network=BaselineCnn(),
            training=Training(epochs=200, batch_size=16, validation_share=0.3),
            **shared,
        ),
        "vgg": Classifier[Vgg](
            features=mel, network=Vgg(**slim), training=_until_plateau(2000, halve=50, stop=100), **shared
        ),
        "se-resnet": Classifier[SeResNet](
            features=Gammatone(sample_rate=rate) if as_reported else mel,
            network=SeResNet(**slim),
            augmentation=Augmentation(mixup=0.4 if as_reported else 0),
            training=_until_plateau(500, halve=20, stop=50),
            **shared,
        ),
    }
    if edition.open_set:
        training = until_loss_settles(watch="validation", validation_share=0.15)
        chosen["autoencoder"] = Classifier[Autoencoder](
            features=mel, network=Autoencoder(), training=training, **shared
        )
    return chosen


def _until_plateau(epochs: int, halve: int, stop: int) -> Training:
    return Training(
        epochs=epochs, schedule="plateau", plateau_patience=halve, stop_patience=stop, validation_share=0.15
    )
