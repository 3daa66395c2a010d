"""The systems of `classify`."""

from clip_classification.editions import Corpus
from clip_classification.networks import Cnn, Head
from clip_classification.waveform_networks import M34Res, WordCnn
from common.classification.system import Classifier
from common.features.settings import LogMel, Waveform, Yamnet
from common.networks.cp_mobile import CpMobile
from common.training.settings import Augmentation, Training

SUMMARIES = {
    "cnn": "a small CNN trained from scratch, with heavy augmentation",
    "embedding": "a linear head on YAMNet; features.kind=beats or arrays picks other embeddings",
    "cp-mobile": "Task 1's 61,000-parameter network on the same input and schedule as cnn",
    "m34-res": "a residual network on raw waveforms; network.block is RB1 to RB6",
    "volterra": "two convolutions and two dense layers on raw waveforms; the first convolution is Volt1D",
    "conv1d": "the same with a plain Conv1D",
}
_COMMANDS = (
    *("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"),
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"),
)


def systems(corpus: Corpus) -> dict[str, Classifier]:
    cnn = Classifier[Cnn](
        features=LogMel(sample_rate=32_000, n_fft=1024, hop_length=320, n_mels=64, fmin=40, floor=1e-8),
        duration=corpus.duration,
        scaling="global",
        network=Cnn(),
        augmentation=Augmentation(
            crop_frames=128,
            time_shift=0.15,
            time_stretch=0.15,
            band_shift=2,
            gain=6,
            equaliser=2,
            masks=1,
        ),
        training=Training(epochs=200, learning_rate=3e-3, weight_decay=0.05, schedule="cosine", keep="last"),
    )
    return {
        "cnn": cnn,
        "cp-mobile": Classifier[CpMobile](**dict(cnn) | {"network": CpMobile()}),
        "embedding": Classifier[Head](
            features=Yamnet(),
            duration=corpus.duration,
            scaling="global",
            network=Head(),
            training=Training(
                epochs=60, learning_rate=2e-3, weight_decay=0.05, schedule="cosine", keep="last"
            ),
        ),
        "m34-res": Classifier[M34Res](
            features=Waveform(normalisation="scalemax"),
            duration=corpus.duration,
            scaling="none",
            network=M34Res(),
            training=Training(
                epochs=400,
                batch_size=128,
                last_batch="smaller",
                schedule="plateau",
                plateau_patience=15,
                plateau_factor=0.2,
                stop_patience=50,
                validation_share=0.1,
            ),
        ),
        "volterra": _word_system(corpus, quadratic=True),
        "conv1d": _word_system(corpus, quadratic=False),
    }


def _word_system(corpus: Corpus, *, quadratic: bool) -> Classifier:
    is_speech = corpus.name == "speech_commands"
    return Classifier[WordCnn](
        features=Waveform(),
        duration=corpus.duration,
        scaling="none",
        network=WordCnn(quadratic=quadratic),
        augmentation=Augmentation(noise=0.1 * is_speech),
        training=Training(epochs=30, batch_size=100, last_batch="smaller", keep="last"),
        keywords=_COMMANDS * is_speech,
    )
