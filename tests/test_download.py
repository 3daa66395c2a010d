import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
from dataclasses import replace

import numpy as np
import pytest

import dcasekit
from common.data import unpack as unpacking
from common.data.datasets import Dataset, fetch
from common.data.download import RemoteFile, download, zenodo_file
from common.data.unpack import unpack
from dcasekit import DcaseError
from task1_asc.editions import EDITIONS
from tests.support import zipped

CONTENT = np.random.default_rng(0).bytes(1_000_000)


def serve(server, name, content):
    server.files[f"/{name}"] = content
    return RemoteFile(name, f"{server.url}/{name}", f"md5:{hashlib.md5(content).hexdigest()}", len(content))


def dataset_of(*archives):
    return Dataset("set", archives, (("meta.csv", "audio/*"),), "test licence", "test citation")


@pytest.fixture
def dataset(server):
    meta = serve(server, "meta.zip", zipped({"set/meta.csv": "filename"}))
    return dataset_of(meta, serve(server, "audio.zip", zipped({"set/audio/a.wav": CONTENT})))


def test_dropped_connections_resume_for_as_long_as_they_progress(server, tmp_path):
    server.faults = ["drop"] * 10
    assert download(serve(server, "a", CONTENT), tmp_path).read_bytes() == CONTENT
    starts = [int(asked[6:-1]) for _, asked in server.requests[1:]]
    assert len(starts) == 10
    assert starts == sorted(set(starts))


@pytest.mark.parametrize(
    "faults", [["drop", "ignore range"], ["wrong bytes"], ["drop", "wrong bytes"], [503, 500]]
)
def test_faults_end_in_the_right_bytes(server, tmp_path, faults):
    server.faults = list(faults)
    assert download(serve(server, "a", CONTENT), tmp_path).read_bytes() == CONTENT
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_back_off_grows_and_honours_retry_after(server, tmp_path, pauses):
    server.faults = [429, 503, 503]
    download(serve(server, "a", CONTENT), tmp_path)
    assert pauses == [7, 2, 4]


@pytest.mark.parametrize(
    ("faults", "message"),
    [(["wrong bytes"] * 2, "arrived damaged.*md5"), ([503] * 6, "gave up"), ([403], "HTTP 403")],
)
def test_lasting_faults_publish_nothing(server, tmp_path, faults, message):
    server.faults = list(faults)
    with pytest.raises(DcaseError, match=message):
        download(serve(server, "a", CONTENT), tmp_path)
    assert not (tmp_path / "a").exists()


def test_a_file_of_unknown_size_recovers_from_an_overlong_leftover(server, tmp_path):
    (tmp_path / "a.part").write_bytes(CONTENT + b"more")
    remote = replace(serve(server, "a", CONTENT), size=None, checksum=None)
    assert download(remote, tmp_path).read_bytes() == CONTENT


def test_offline_makes_no_request(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DCASE_OFFLINE", "1")
    with pytest.raises(DcaseError, match="DCASE_OFFLINE"):
        download(serve(server, "a", CONTENT), tmp_path)
    assert not server.requests


def test_the_zenodo_record_supplies_a_missing_checksum(server, tmp_path):
    content = zipped({"set/meta.csv": "filename", "set/audio/a.wav": "sound"})
    known = serve(server, "records/7/files/set.zip", content)
    listing = {"files": [{"key": "set.zip", "size": known.size, "checksum": known.checksum}]}
    server.files["/api/records/7"] = json.dumps(listing).encode()
    server.faults = [None, "wrong bytes"]
    folder = fetch(dataset_of(zenodo_file("7", "set.zip", None, None, server.url)), tmp_path)
    assert (folder / "audio/a.wav").read_text() == "sound"


def test_an_interrupted_dataset_is_not_taken_for_whole_and_resumes(server, dataset, tmp_path, capsys):
    extra = serve(server, "more.zip", zipped({"set/audio/b.wav": "sound"}))
    dataset = dataset_of(*dataset.archives, extra)
    server.faults = [None, None, 404]
    with pytest.raises(DcaseError):
        fetch(dataset, tmp_path)
    assert "3 files to download (1.0 MB)" in capsys.readouterr().err
    server.requests.clear()
    folder = fetch(dataset, tmp_path)
    assert sorted(path.name for path in folder.rglob("*")) == ["a.wav", "audio", "b.wav", "meta.csv"]
    assert fetch(dataset, tmp_path) == fetch(dataset, folder) == folder
    assert server.requests == [("/more.zip", None)]


def test_the_users_archives_are_verified_used_and_kept(server, dataset, tmp_path):
    (tmp_path / "audio.zip").write_bytes(b"half")
    with pytest.raises(DcaseError, match=r"audio\.zip has 4 bytes"):
        fetch(dataset, tmp_path)
    (tmp_path / "audio.zip").write_bytes(server.files["/audio.zip"])
    assert (fetch(dataset, tmp_path) / "audio/a.wav").read_bytes() == CONTENT
    assert (tmp_path / "audio.zip").exists()
    assert server.requests == [("/meta.zip", None)]


def test_a_small_disk_is_noticed_before_downloading(server, dataset, tmp_path):
    with pytest.raises(DcaseError, match=r"needs about .* is free"):
        fetch(dataset_of(replace(dataset.archives[0], size=10**15)), tmp_path)
    assert not server.requests


def test_the_download_command_fetches_both_of_an_editions_sets(server, scenes, tmp_path, monkeypatch):
    def mirrored(dataset):
        files = {str(p.relative_to(scenes)): p.read_bytes() for p in (scenes / dataset.name).rglob("*.*")}
        return replace(dataset, archives=(serve(server, f"{dataset.name}.zip", zipped(files)),))

    edition = EDITIONS["2020b"]
    sets = {"development": mirrored(edition.development), "evaluation": mirrored(edition.evaluation)}
    monkeypatch.setitem(EDITIONS, "2020b", replace(edition, **sets))
    (development,) = dcasekit.download("task1", edition="2020b", data=tmp_path, evaluate=False)
    folders = dcasekit.download("task1", edition="2020b", data=development)
    assert folders == [tmp_path / dataset.name for dataset in sets.values()]
    assert len(server.requests) == 2


@pytest.mark.parametrize("name", ["../escaped", "/escaped", "a/../../escaped", "..\\escaped", "C:\\escaped"])
def test_unpacking_stays_inside_its_folder(tmp_path, name):
    (tmp_path / "a.zip").write_bytes(zipped({name: "x"}))
    with pytest.raises(DcaseError, match="outside the folder"):
        unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not list(tmp_path.rglob("*escaped"))


def test_a_tar_gives_its_files_but_no_links(tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        link, file = tarfile.TarInfo("./yes"), tarfile.TarInfo("./yes/a.wav")
        link.type, link.linkname, file.size = tarfile.SYMTYPE, str(tmp_path), 5
        archive.addfile(link)
        archive.addfile(file, io.BytesIO(b"sound"))
    unpack(tmp_path / "a.tar.gz", tmp_path / "out")
    assert (tmp_path / "out/yes/a.wav").read_text() == "sound"
    assert not (tmp_path / "a.wav").exists()


def test_damaged_and_oversized_archives_are_refused(tmp_path, monkeypatch):
    content = zipped({"a": CONTENT})
    (tmp_path / "a.zip").write_bytes(content[:500] + b"!" + content[501:])
    with pytest.raises(DcaseError, match="damaged archive"):
        unpack(tmp_path / "a.zip", tmp_path / "out")
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1000)
    (tmp_path / "a.zip").write_bytes(zipped({"small": b"fits", "a": CONTENT}))
    with pytest.raises(DcaseError, match="too large"):
        unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.skipif(not shutil.which("zip"), reason="needs Info-ZIP's `zip` to make a spanned archive")
@pytest.mark.parametrize("options", [[], ["-fz"]], ids=["plain", "zip64"])
def test_spanned_zips(server, tmp_path, options):
    files = {"meta.csv": b"filename"} | {f"audio/{n}.wav": CONTENT[n * 50_000 :][:90_000] for n in range(4)}
    for name, content in files.items():
        (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "set" / name).write_bytes(content)
    subprocess.run(["zip", "-qr", "-s", "64k", *options, "all.zip", "set"], cwd=tmp_path, check=True)
    parts = [
        serve(server, path.name, path.read_bytes()) for path in sorted(tmp_path.glob("all.z*"), reverse=True)
    ]
    folder = fetch(dataset_of(*parts), tmp_path / "data")
    assert len(parts) > 3
    assert {name: (folder / name).read_bytes() for name in files} == files


@pytest.mark.parametrize("edition", EDITIONS.values(), ids=EDITIONS)
def test_archive_lists_match_the_published_ones(shared, edition):
    for dataset in (edition.development, *[edition.evaluation] * (edition.year != 2024)):
        lines = (shared / f"facts/archives/{dataset.name}.csv").read_text().splitlines()[1:]
        ours = [
            [each.url, each.name, (each.checksum or "md5:not found")[4:], str(each.size or "not found")]
            for each in dataset.archives
        ]
        assert ours == [line.split(",")[:4] for line in lines]


def test_nothing_is_written_into_other_data_or_when_offline(server, dataset, tmp_path, monkeypatch):
    (tmp_path / "audio").mkdir()
    with pytest.raises(DcaseError, match="has audio but is not set"):
        fetch(dataset, tmp_path)
    monkeypatch.setenv("DCASE_OFFLINE", "1")
    with pytest.raises(DcaseError, match="DCASE_OFFLINE"):
        fetch(dataset, tmp_path / "typo")
    assert ([path.name for path in tmp_path.iterdir()], server.requests) == (["audio"], [])


def test_a_file_that_the_user_already_had_is_not_replaced(dataset, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/meta.csv").write_text("my corrections")
    os.utime(tmp_path / "set/meta.csv", (1e9, 1e9))
    folder = fetch(dataset, tmp_path)
    assert (folder / "meta.csv").read_text() == "my corrections" and any(folder.glob("audio/*"))
