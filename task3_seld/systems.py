"""Task 3's systems, as each edition's format and rules shape them."""

from typing import Any

from common.features.settings import Spatial
from common.training.settings import Training
from task3_seld.editions import SeldEdition
from task3_seld.geometry import FOA, MIC, STEREO
from task3_seld.settings import Conformer, Localizer, Loss, SeldNet, SpatialVariation

SUMMARIES = {
    "baseline": "the organisers' SELDnet of that year",
    "se-seldnet": "SELDnet with residual squeeze-excitation blocks; network.ratio is 0 to 16 in the report",
    "conformer": "ResNet-Conformer with multi-ACCDOA and channel swapping",
}
# Batch size and epochs.
_SCHEDULES = {2020: (256, 250), 2022: (128, 100), 2023: (128, 100), 2024: (128, 250), 2025: (256, 200)}


def systems(edition: SeldEdition) -> dict[str, Localizer]:
    is_2020, (batch_size, epochs) = edition.year == 2020, _SCHEDULES[edition.year]
    official_cue: Any = {FOA: "intensity-2020" if is_2020 else "intensity", MIC: "gcc", STEREO: "none"}[
        edition.format
    ]
    our_cue: Any = {FOA: "intensity", MIC: "gcc", STEREO: "balance"}[edition.format]
    network = (
        SeldNet(dropout=0, momentum=0.99) if is_2020 else SeldNet(attention_blocks=2 * (edition.year >= 2023))
    )
    training = Training(epochs=epochs, batch_size=batch_size, validation_share=0.1)
    baseline = Localizer[SeldNet](
        features=Spatial(cue=official_cue, framing="reflected" if is_2020 else "centred"),
        duration=6 if is_2020 else 5,
        network=network,
        loss=Loss(kind="two-heads" if is_2020 else "adpit"),
        training=training,
    )
    as_reported = {
        "network": network.model_copy(update={"ratio": 1}),
        "training": training.model_copy(update={"batch_size": 64}),
    }
    return {
        "baseline": baseline,
        "se-seldnet": baseline.model_copy(update=as_reported),
        "conformer": Localizer[Conformer](
            features=Spatial(cue=our_cue),
            network=Conformer(),
            loss=Loss(activity=0.2, relative_distance=0.3),
            augmentation=SpatialVariation(
                channel_swap=True,
                time_shift=0.5,
                band_shift=2 * (edition.format != MIC),
                gain=6,
                equaliser=3,
                masks=1,
                time_mask_share=0,
            ),
            training=Training(
                epochs=100,
                batch_size=16,
                learning_rate=2e-3,
                weight_decay=0.05,
                schedule="cosine",
                keep="last",
                validation_share=0.1,
            ),
            threshold=None,
        ),
    }
