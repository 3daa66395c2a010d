"""What is downloaded. Each dataset's name is that of its folder in the DESED_task tree."""

from dataclasses import replace

from common.data.datasets import Dataset
from common.data.download import ZENODO, zenodo_file

DESED = Dataset(
    "DESED",
    (),
    (("metadata/train/weak.tsv",), ("dcase_synth/metadata",)),
    "CC BY 4.0 for the labels and the public evaluation set; YouTube audio stays its owners'",
    "Turpault, Serizel, Shah and Salamon, DCASE Workshop 2019",
)
LISTS = replace(
    DESED,
    name="metadata",
    archives=(zenodo_file("4639776", "audioset_metadata.tar.gz", None, None),),
    layouts=(("train/weak.tsv", "train/unlabel_in_domain.tsv", "validation/validation.tsv"),),
)
STRONG_LIST = replace(
    DESED,
    name="train",
    archives=(zenodo_file("6444477", "audioset_strong.tsv", None, None),),
    layouts=(("audioset_strong.tsv",),),
)
SOUNDSCAPES = replace(
    DESED,
    name="dcase_synth",
    archives=(zenodo_file("6026841", "dcase_synth.zip", None, None),),
    layouts=(("metadata/train/synthetic21_train/soundscapes.tsv",),),
    licence="see the record; treat it as CC BY-NC 4.0",
)
PUBLIC_SET = replace(
    DESED,
    name="DESED_public_eval",
    archives=(zenodo_file("4560759", "DESED_public_eval.tar.gz", "c1bf328257523f7e93244f3c1b160eb4", None),),
    layouts=(("**/metadata/eval/public.tsv",),),
)
MAESTRO_REAL = Dataset(
    "maestro_dev",
    tuple(zenodo_file("7244360", f"development_{kind}.zip", None, None) for kind in ("annotation", "audio")),
    (("development_audio/*/*.wav", "development_annotation/*/*.txt"),),
    "experimental, non-commercial use only",
    "Martín-Morató and Mesaros, MAESTRO Real, Zenodo record 7244360",
)


def _evaluation(name: str, record: str) -> Dataset:
    return replace(
        DESED,
        name=name,
        layouts=(("**/*.wav",),),
        record_url=f"{ZENODO}/api/records/{record}",
        licence="see the record",
    )


EVALUATION_2020 = _evaluation("eval20", "3866455")
EVALUATION_2021 = _evaluation("eval21", "4892545")
EVALUATION_2024 = _evaluation("eval24", "11425124")
