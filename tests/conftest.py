import os
import socket
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from common.data import download as downloading
from dcasekit.cli import main
from task1_asc.demo import write_corpus
from task1_asc.editions import EDITIONS
from task4_sed import demo as event_demo
from task4_sed import editions as event_editions
from tests.server import Server
from tests.support import TEAM, TINY_SCENES, Outcome

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test sees the user's data or cache, and none can reach another machine."""
    home, resolve = tmp_path_factory.mktemp("home"), socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DCASE_DATA", str(home / "data"))
        patch.setenv("DCASE_CACHE", str(home / "cache"))
        patch.setenv("DCASE_OFFLINE", "1")
        patch.setenv("DCASE_REPORT", "0")
        patch.setenv("NO_PROXY", "*")
        patch.setattr(socket, "getaddrinfo", loopback_only)
        patch.chdir(home)
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference audio and scores in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def goldens(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("goldens")
    for archive in (shared / "goldens").glob("task[1-4]/**/*.tar.xz"):
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter="data")
    return folder


@pytest.fixture
def dcase(capsys):
    """Run the command in this process."""

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([os.fspath(word) if isinstance(word, Path) else str(word) for word in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """A data folder with half-second clips in every Task 1 edition's layout."""
    root = tmp_path_factory.mktemp("scenes")
    for edition in EDITIONS.values():
        write_corpus(edition, root, seconds=TINY_SCENES["duration"])
    return root


@pytest.fixture
def team(tmp_path):
    path = tmp_path / "team.yaml"
    path.write_text(TEAM, encoding="utf-8")
    return path


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(downloading.time, "sleep", taken.append)
    return taken


@pytest.fixture
def server(monkeypatch, pauses):
    monkeypatch.delenv("DCASE_OFFLINE")
    with Server() as running:
        yield running
        running.shutdown()


@pytest.fixture(scope="session")
def desed(tmp_path_factory):
    """A DESED_task folder of one-second clips, with MAESTRO and the evaluation sets. Not to be changed."""
    root = tmp_path_factory.mktemp("desed")
    for year in ("2020", "2021", "2024"):
        event_demo.write_corpus(event_editions.EDITIONS[year], root, seconds=1)
    return root
