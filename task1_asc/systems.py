"""Task 1's systems, as each edition's audio and rules shape them."""

from typing import Any

from common.classification.perceptrons import Autoencoder, until_loss_settles
from common.features.presets import PRESETS, scene_mel, task1_2019_mel
from common.features.settings import Gammatone
from common.networks.cp_mobile import CpMobile
from common.training.settings import Augmentation, Training
from task1_asc.editions import SceneEdition
from task1_asc.networks import BaselineCnn, SeResNet, Vgg
from task1_asc.settings import SUBSETS, DeviceTuning, SceneClassifier

SUMMARIES = {
    "baseline": "the organisers' CNN on 40 log-mel bands: that of 2019, or from 2022 that year's",
    "cp-mobile": "the organisers' baseline of 2024 and 2025, with Freq-MixStyle",
    "vgg": "VGG-style CNN; network.width is 16, 32 or 64 in the report",
    "se-resnet": "residual squeeze-excitation CNN; network.block picks one of six blocks",
    "autoencoder": "an MLP on a convolutional autoencoder, for the open set; see network.semi_supervised",
}


def systems(edition: SceneEdition) -> dict[str, SceneClassifier]:
    rate = edition.sample_rate
    # Silence is no part of any scene, so short clips are looped.
    shared: dict[str, Any] = {
        "duration": edition.duration,
        "padding": "repeat",
        "unknown_threshold": 0.5 if edition.open_set else None,
    }
    mel = scene_mel(rate, channels="hpd" if edition.channels == 2 else "mono")
    # The 2020 report trades the paper's input for gammatone bands and adds mixup.
    as_reported = edition.year == 2020
    # Without the dense layer, and at half the width, the networks fit the size limit.
    slim: dict[str, Any] = {"width": 16, "head": "mean"} if edition.limits else {}
    if is_brief := edition.year >= 2022:
        slim |= {"width": 12, "time_pools": (2, 2, 2)}
        shared |= {
            "precision": "int8" if edition.year == 2022 else "float16",
            "subsets": SUBSETS if edition.has_subsets else (100,),
        }
    chosen: dict[str, SceneClassifier] = {
        "baseline": SceneClassifier[BaselineCnn](
            features=task1_2019_mel(rate),
            frames=51 if is_brief else None,
            network=BaselineCnn(three_layers=is_brief),
            training=Training(epochs=200, batch_size=16, validation_share=0.3),
            **shared,
        ),
        "vgg": SceneClassifier[Vgg](
            features=mel, network=Vgg(**slim), training=_until_plateau(2000, halve=50, stop=100), **shared
        ),
        "se-resnet": SceneClassifier[SeResNet](
            features=Gammatone(sample_rate=rate) if as_reported else mel,
            network=SeResNet(**slim),
            augmentation=Augmentation(mixup=0.4 if as_reported else 0),
            training=_until_plateau(500, halve=20, stop=50),
            **shared,
        ),
    }
    if is_brief:
        chosen["cp-mobile"] = SceneClassifier[CpMobile](
            features=PRESETS["log-mel-task1-2024"],
            frames=65,
            scaling="global",
            network=CpMobile(),
            augmentation=Augmentation(
                time_shift=0.1, mixstyle=0.4, masks=1, band_mask_share=48 / 256, time_mask_share=0
            ),
            training=Training(
                epochs=150,
                batch_size=256,
                learning_rate=5e-3,
                weight_decay=1e-4,
                schedule="cosine",
                warmup_share=0.05,
                keep="last",
            ),
            device_tuning=DeviceTuning(epochs=50 * (edition.year == 2025)),
            **shared,
        )
    if edition.open_set:
        training = until_loss_settles(watch="validation", validation_share=0.15)
        chosen["autoencoder"] = SceneClassifier[Autoencoder](
            features=mel, network=Autoencoder(), training=training, **shared
        )
    return chosen


def _until_plateau(epochs: int, halve: int, stop: int) -> Training:
    return Training(
        epochs=epochs, schedule="plateau", plateau_patience=halve, stop_patience=stop, validation_share=0.15
    )
