"""The table of tasks."""

from common.task import Task

TASKS = {
    task.name: task
    for task in (
        Task(
            "task1",
            "task1_asc",
            "Acoustic scene classification.",
            ("score", "accuracy", "log_loss"),
            has_export=True,
        ),
        Task(
            "task2",
            "task2_anomaly",
            "Anomalous sound detection for machines.",
            ("score", "auc", "pauc"),
            has_final=False,
            has_export=True,
            has_synthesis=True,
            score_options=("bootstrap",),
            predict_options=("machine",),
        ),
        Task(
            "task3",
            "task3_seld",
            "Sound event localization and detection.",
            ("f", "er", "le", "lr", "doae", "rde"),
            has_synthesis=True,
            score_options=("distance_unit", "cartesian"),
            predict_options=("threshold", "labels"),
        ),
        Task(
            "task4",
            "task4_sed",
            "Sound event detection.",
            ("psds1", "psds2", "mpauc", "collar_f1", "tagging_f1"),
            has_synthesis=True,
            predict_options=("threshold", "labels"),
            score_options=("durations", "bootstrap", "verify"),
        ),
        Task(
            "osr",
            "osr_fsl",
            "Open-set few-shot alarms: the FSL-OSR benchmark, and your own sounds.",
            ("acc_w", "acc_kk", "acc_unwanted"),
            has_submission=False,
            has_synthesis=True,
            has_episodes=True,
        ),
        Task(
            "classify",
            "clip_classification",
            "Clip classification: ESC, UrbanSound8K, Speech Commands or your own audio.",
            ("score", "accuracy", "log_loss"),
            edition_word="dataset",
            has_export=True,
            has_submission=False,
        ),
    )
}
