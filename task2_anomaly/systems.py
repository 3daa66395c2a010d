"""Task 2's systems."""

from common.classification.perceptrons import until_loss_settles
from common.features.presets import PRESETS
from common.features.settings import Gammatone
from common.networks.autoencoder import ConvAutoencoder
from common.training.settings import Training
from task2_anomaly.editions import MachineEdition
from task2_anomaly.settings import Detector, Discriminative, Embedding, FrameAutoencoder, ImageAutoencoder

SUMMARIES = {
    "baseline": "the organisers' dense autoencoder; scoring=mahalanobis is its second score",
    "gammatone-ae": "after Perez-Castanos et al. (2020); classification=0.3 makes it semi-supervised",
    "discriminative": "spectrum and spectrogram CNNs trained to tell machines apart, and nearest neighbours",
    "embedding": "nearest neighbours among frozen BEATs embeddings; features.kind=yamnet picks YAMNet",
}


def systems(edition: MachineEdition) -> dict[str, Detector]:
    return {
        "baseline": FrameAutoencoder(
            features=PRESETS["log-mel-task2"].model_copy(update={"sample_rate": 16_000}),
            training=Training(
                epochs=100, batch_size=512 if edition.year == 2020 else 256, keep="last", xla=True
            ),
        ),
        "gammatone-ae": ImageAutoencoder(
            features=Gammatone(sample_rate=16_000),
            network=ConvAutoencoder(filters=(32, 64, 128), pooling="max", dropout=0),
            training=until_loss_settles(epochs=500, watch="validation", validation_share=0.1),
        ),
        "discriminative": Discriminative(
            training=Training(epochs=16, batch_size=64, weight_decay=0.01, keep="last")
        ),
        "embedding": Embedding(),
    }
