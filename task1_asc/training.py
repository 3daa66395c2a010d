"""Task 1 trains as any clip classifier does, except for the autoencoder's two stages."""

import shutil
from dataclasses import asdict

from common.classification import training
from common.classification.inputs import Windows
from common.classification.model import Model
from common.classification.perceptrons import Autoencoder
from common.classification.stages import Examples, Stages
from common.classification.training import predict
from common.data.clips import Fold
from common.networks.backend import start_afresh
from common.runs.folder import Run
from common.training.scaler import Scaler

__all__ = ["fit", "predict"]


def fit(run: Run, fold: Fold) -> None:
    if run.network or not isinstance(run.system.network, Autoencoder):
        training.fit(run, fold)
        return
    rows = Windows.of(run.system, fold.train).cached()
    scaler, scratch = Scaler.fit(rows.batches(32), run.system.scaling), run.model_folder(fold.name) / "stages"

    def examples(windows: Windows) -> Examples:
        own = windows.cached()
        return Examples(lambda numbers: scaler(own[numbers]), windows.targets(run.classes))

    start_afresh(run.seed)
    stages = Stages(run.system, rows.shape, len(run.classes))
    validation = examples(Windows.of(run.system, fold.validation)) if fold.validation else None
    history = stages.fit(examples(Windows.of(run.system, fold.train)), validation, run.seed, scratch)
    Model(stages.network, scaler, rows.shape).save(run, fold.name, asdict(history))
    shutil.rmtree(scratch)
