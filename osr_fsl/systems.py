"""The systems of `osr`."""

from typing import Generic

from common.classification.perceptrons import Autoencoder, Perceptron, until_loss_settles
from common.classification.system import Architecture, Classifier
from common.features.presets import scene_mel
from common.features.settings import Yamnet
from common.settings import Settings
from common.task import Edition
from osr_fsl.protocol import Episodes

SUMMARIES = {
    "transfer": "the dataset's baseline, an MLP on YAMNet; features.kind=beats or arrays replaces it",
    "autoencoder": "an MLP on a convolutional autoencoder; network.semi_supervised=false: unsupervised",
    "matcher": "cross-correlation with the shots; no training and no unwanted examples",
}


class Matcher(Settings):
    # It draws no random numbers, so a second repeat would equal the first.
    episodes: Episodes = Episodes(repeats=1)


class Learner(Classifier[Architecture], Generic[Architecture]):
    episodes: Episodes = Episodes()


System = Matcher | Learner


def systems(edition: Edition) -> dict[str, System]:
    return {
        "transfer": Learner[Perceptron](
            features=Yamnet(),
            duration=4,
            scaling="none",
            network=Perceptron(),
            training=until_loss_settles(batch_size=16, keep="last"),
            unknown_threshold=0.5,
        ),
        "autoencoder": Learner[Autoencoder](
            features=scene_mel(16_000),
            duration=4,
            network=Autoencoder(),
            training=until_loss_settles(),
            unknown_threshold=0.5,
        ),
        "matcher": Matcher(),
    }
