"""Task 4's systems, as each edition shapes them."""

from common.features.presets import PRESETS
from task4_sed.editions import EventEdition
from task4_sed.settings import (
    Crnn,
    Detector,
    EventAugmentation,
    Losses,
    Mix,
    NoEmbeddings,
    PostProcessing,
    StepTraining,
    StoredBeats,
)

SUMMARIES = {
    "baseline": "the organisers' mean teacher CRNN; with BEATs in 2024",
    "fdy-sct": "the 2024 report: FDY convolutions, temporal aggregation and a self-consistent second branch",
    "fdy-boxes": "a small FDY-CRNN, with bounding boxes or filters tuned for each class",
}

# The 1,420 weak training clips, 12 at a time.
_OFFICIAL_STEPS = 118
_MEDIANS_2024 = (3, 9, 9, 5, 5, 5, 9, 7, 11, 9, 7, 3, 9, 13, 7, 1, 13, 3, 13, 7, 5, 5, 1, 13, 17, 13, 15)


def systems(edition: EventEdition) -> dict[str, Detector]:
    is_2024 = edition.year == 2024
    # Pretrained models were first allowed in 2022.
    beats = StoredBeats() if edition.year >= 2022 else NoEmbeddings()
    medians = PostProcessing(median_frames=_MEDIANS_2024 if is_2024 else (7,))
    features = PRESETS["log-mel-task4"]

    def training(**settings: object) -> StepTraining:
        shared = {
            "batch_size": 60 if is_2024 else 48,
            "steps": _OFFICIAL_STEPS if edition.year else None,
            "validation_share": 0.1 if edition.year else 0.15,
            "xla": True,
        }
        return StepTraining.model_validate(shared | settings)

    is_recent = is_2024 or not edition.year
    dropout = 0.2 if is_recent else 0.5
    return {
        "baseline": Detector(
            features=features,
            embeddings=beats if is_2024 else NoEmbeddings(),
            network=Crnn(
                momentum=0.01, gru_units=192 if is_recent else 128, conv_dropout=dropout, dropout=dropout
            ),
            augmentation=EventAugmentation(mixup=0.2),
            training=training(epochs=300, warmup_share=1 / 6, decay_share=2 / 3, clip_norm=5)
            if is_recent
            else training(epochs=200, warmup_share=0.25),
            postprocessing=medians,
        ),
        "fdy-sct": Detector(
            features=features,
            embeddings=beats,
            scaling="band",
            network=Crnn(
                channels=(32, 64, 128, 256, 256, 256, 256),
                activation="gelu",
                dynamic=True,
                fusion="gated",
                hta_blocks=4,
                gru_units=256,
                pooling="linear-softmax",
            ),
            losses=Losses(self_consistency=1),
            augmentation=EventAugmentation(
                mixup=0.2, cutmix_chance=0.5, fader=4, masks=1, time_mask_share=0.05
            ),
            training=training(epochs=200, learning_rate=0.0026, warmup_share=0.25, clip_norm=5),
            postprocessing=medians,
        ),
        "fdy-boxes": Detector(
            features=features,
            embeddings=beats,
            network=Crnn(activation="silu", dynamic=True, gru_layers=1),
            mix=Mix(synthetic=12, strong=12, unlabeled=12),
            augmentation=EventAugmentation(mixup=0.2, time_shift=0.5, equaliser=3),
            training=training(
                epochs=100,
                learning_rate=0.005,
                weight_decay=0.05,
                schedule="cosine",
                keep="last",
                clip_norm=5,
            ),
            postprocessing=PostProcessing(method="tuned"),
        ),
    }
