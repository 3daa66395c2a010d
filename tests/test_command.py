import subprocess
import sys

import pytest

from dcasekit.options import spread_set
from dcasekit.tasks import TASKS

REPORT_IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from dcasekit.cli import main
main()
"""
JOBS = {
    "editions": ["EDITIONS", "default_edition"],
    "systems": ["SUMMARIES", "systems"],
    "data": ["fetch_development", "fetch_evaluation", "index", "prepare", "classes", "folds"],
    "training": ["fit", "predict"],
    "metrics": ["score", "describe"],
    "outputs": ["write_development", "predict_files", "describe_predictions"],
    "demo": ["settings", "write_corpus"],
    "comparison": ["outcome"],
    "report": ["sections"],
}
SUBMISSION_JOBS = {
    "data": ["evaluation_clips"],
    "outputs": ["write_submission", "entry", "outside_entry"],
    "validation": ["RULES", "check_system"],
}


def imports_of(*arguments):
    done = subprocess.run([sys.executable, "-c", REPORT_IMPORTS, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def test_help_imports_no_task_and_no_numpy():
    assert not imports_of("--help") & {"numpy", "pydantic", "task1_asc", "clip_classification"}


def test_score_submit_and_validate_never_import_keras(tmp_path, team):
    output, package = tmp_path / "output.csv", tmp_path / "a.zip"
    output.write_text("".join(f"audio/{number}.wav\tbus\n" for number in range(7200)))
    loaded = imports_of("task1", "score", "--reference", output, "--estimate", output)
    loaded |= imports_of("submit", tmp_path, "--edition", "2019a", "--team", team, "--out", package)
    loaded |= imports_of("validate", package)
    assert "task1_asc.validation" in loaded
    assert not loaded & {"keras", "tensorflow", "numba"}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_every_task_has_the_same_jobs_and_runs_as_a_module(task, dcase):
    jobs = [*JOBS.items(), *(SUBMISSION_JOBS.items() if task.has_submission else ())]
    assert [(job, name) for job, names in jobs for name in names if not hasattr(task.job(job), name)] == []
    listing = subprocess.run(
        [sys.executable, "-m", task.package, "list"], capture_output=True, text=True
    ).stdout
    assert listing == dcase(task.name, "list").out
    for name in (*task.job("editions").EDITIONS, *task.job("systems").SUMMARIES, "training.epochs="):
        assert name in listing


def test_set_takes_several_values():
    assert spread_set(["--set", "a=1", "b.c=2", "folder", "x=3"]) == [
        "--set",
        "a=1",
        "--set",
        "b.c=2",
        "folder",
        "x=3",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("task1 run --edition 2021", "Choose from: 2019a, 2019c, 2020a, 2020b"),
        ("task1 run --system resnet", "did you mean 'se-resnet'"),
        ("task1 run --set epochs", "--set takes KEY=VALUE"),
        ("task1 run --config absent.yaml", "absent.yaml: No such file"),
        ("task1 run --demo --data .", "not both"),
        ("task1 run --network absent.py:build", "absent.py: no such file"),
        ("classify run", "give --dataset"),
        ("classify run --data absent", "absent: no such folder"),
        ("predict . a.wav", "not a run folder"),
        ("demo task9", "unknown task"),
    ],
)
def test_a_mistake_is_one_message_and_exit_status_one(dcase, arguments, message):
    outcome = dcase(*arguments.split())
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err
