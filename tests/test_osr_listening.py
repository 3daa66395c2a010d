import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

import dcasekit
from dcasekit import DcaseError
from osr_fsl.demo import tune
from osr_fsl.synthesis import Recipe, recorded
from tests.support import noise

RATE = 16_000
TIME = np.arange(3 * RATE, dtype=np.float32) / RATE
SOUNDS = {
    "door bell": tune(0),
    "=phone": tune(1),
    "smoke alarm": np.sin(2 * np.pi * 3100 * TIME) * (TIME % 1 < 0.5),
    "buzzer": np.sign(np.sin(2 * np.pi * 200 * TIME[:24_000])),
}


def heard(sound, seed, seconds=4):
    """In a room, starting after one second."""
    recipe = Recipe(duration=seconds, offset=0, snr=(15, 15), level=(-30, -30), rt60=(0.2, 0.4))
    return recorded(np.pad(sound, (RATE, 0)), recipe, np.random.default_rng(seed)).astype(np.float32)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    for seed, (name, sound) in enumerate(SOUNDS.items()):
        dcasekit.enroll(name, heard(sound, seed), RATE, store=folder)
    return folder


@pytest.fixture(scope="module")
def evening():
    """Every eight seconds a sound: the four, a tune that is not enrolled, and the first again."""
    sounds = [*SOUNDS.values(), tune(7), tune(0)]
    return np.concatenate([heard(sound, 10 + seed, seconds=8) for seed, sound in enumerate(sounds)])


def test_each_enrolled_sound_is_reported_once_at_its_time(store, evening):
    found = list(dcasekit.listen(evening, RATE, store=store))
    assert [each.label for each in found] == [*SOUNDS, "door bell"]
    assert [each.onset for each in found] == pytest.approx([1, 9, 17, 25, 41], abs=0.25)
    assert [found[n].offset for n in (0, 1, 4)] == pytest.approx([3.4, 11.4, 43.4], abs=0.4)


def test_how_the_stream_is_cut_and_its_level_change_nothing(store, evening):
    pieces = np.split(evening / 64, np.sort(np.random.default_rng(0).integers(len(evening), size=500)))
    whole, cut = (list(dcasekit.listen(audio, RATE, store=store)) for audio in (evening, pieces))
    assert [(e.label, e.onset, pytest.approx(e.score, abs=1e-4)) for e in whole] == [
        (e.label, e.onset, e.score) for e in cut
    ]


def test_an_alarm_that_goes_on_is_reported_again(store):
    found = list(dcasekit.listen(heard(np.tile(SOUNDS["smoke alarm"], 10), 0, seconds=33), RATE, store=store))
    assert {each.label for each in found} == {"smoke alarm"}
    assert np.diff([0, *(each.onset for each in found), 31]).max() < 8


@pytest.mark.parametrize("duty", [1, 0.6], ids=["steady", "fast beeps"])
@pytest.mark.parametrize("seed", range(3))
def test_a_long_steady_alarm_is_heard_repeatedly_and_when_short(tmp_path, evening, duty, seed):
    time = np.arange(20 * RATE) / RATE
    alarm = np.sin(2 * np.pi * 2500 * time) * (time % 0.16 < 0.16 * duty)
    dcasekit.enroll("alarm", heard(alarm[: 8 * RATE], seed, seconds=10), RATE, store=tmp_path)
    onsets = [
        each.onset for each in dcasekit.listen(heard(alarm, 5 + seed, seconds=23), RATE, store=tmp_path)
    ]
    assert onsets[0] == pytest.approx(1, abs=0.3) and (5 if duty == 1 else 2) <= len(onsets) <= 7
    assert len(list(dcasekit.listen(heard(alarm[: RATE // 2], 9), RATE, store=tmp_path))) == 1
    assert not list(dcasekit.listen(evening[: -16 * RATE], RATE, store=tmp_path))


def test_a_dead_microphone_is_told(store, capsys):
    assert not list(dcasekit.listen([np.zeros(RATE, np.float32)] * 30, RATE, store=store))
    assert capsys.readouterr().err.count("is the microphone on?") == 1


def test_a_sound_that_fills_the_file_is_found(store):
    assert [each.label for each in dcasekit.listen(tune(0), RATE, store=store)] == ["door bell"]
    assert not list(dcasekit.listen(np.zeros(10, np.float32), RATE, store=store))


def test_hum_in_the_enrolment_is_not_taken_for_the_sound(tmp_path):
    def in_kitchen(sound, seed, seconds):
        hum = sum(
            0.002 * np.sin(2 * np.pi * pitch * np.arange(seconds * RATE) / RATE)
            for pitch in (300, 1250, 4000)
        )
        return (
            hum
            + noise(seconds * RATE, seed=seed)[0] / 50
            + np.pad(sound / 30, (RATE, (seconds - 1) * RATE - len(sound)))
        )

    dcasekit.enroll("bell", in_kitchen(tune(0)[:9600], 0, 4), RATE, store=tmp_path)
    stream = np.concatenate(
        [in_kitchen(np.zeros(1), 1, 20), np.zeros(5 * RATE), in_kitchen(tune(0)[:9600], 2, 20)]
    )
    assert [round(each.onset) for each in dcasekit.listen(stream, RATE, store=tmp_path)] == [26]


def test_detections_come_while_standard_input_is_still_open(store, evening):
    command = [
        sys.executable,
        "-m",
        "dcasekit",
        "osr",
        "listen",
        "-",
        "--store",
        store,
        "--rate",
        "48000",
        "--channels",
        "2",
        "--json",
    ]
    samples = np.repeat(soxr.resample(evening[: 5 * RATE], RATE, 48_000) * 32767, 2).astype("<i2")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(samples.tobytes()[:-1])
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["label"] == "door bell"
    assert process.returncode == 0


def test_memory_does_not_grow_with_the_stream(store):
    def peak(seconds):
        detections = dcasekit.listen((noise(RATE, seed=n)[0] for n in range(seconds)), RATE, store=store)
        tracemalloc.start()
        assert not list(detections)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(200) < 1.1 * peak(20)


def test_the_commands_add_list_and_remove(tmp_path, dcase, evening, store):
    for seed in (0, 1):
        soundfile.write(tmp_path / f"{seed}.flac", soxr.resample(heard(tune(0), seed), RATE, 44_100), 44_100)
    soundfile.write(tmp_path / "evening.ogg", evening, RATE)
    options = ["--store", tmp_path / "mine"]
    assert "no sounds are enrolled" in dcase("osr", "listen", tmp_path / "evening.ogg", *options).err
    assert (
        dcase("osr", "enroll", "bell", *tmp_path.glob("*.flac"), tmp_path / "0.flac", *options).out
        == "bell  2 recordings\n"
    )
    assert "twin sounds like bell" in dcase("osr", "enroll", "twin", tmp_path / "0.flac", *options).err
    assert "did you mean 'bell'" in dcase("osr", "enroll", "bel", "--remove", *options).err
    assert (
        dcase("osr", "enroll", "bell", "--remove", *options).out
        == dcase("osr", "enroll", *options).out
        == "twin  1 recording\n"
    )
    assert len(list(tmp_path.glob("mine/recordings/*"))) == 1
    assert dcase("osr", "listen", tmp_path / "evening.ogg", *options).out.count("\ttwin\t") == 2
    assert "\t'=phone\t" in dcase("osr", "listen", tmp_path / "evening.ogg", "--store", store).out


@pytest.mark.parametrize(
    "samples", [noise(4 * RATE)[0], np.zeros(RATE), np.ones(3)], ids=["noise", "silence", "a click"]
)
def test_a_recording_without_a_sound_is_refused(tmp_path, samples):
    with pytest.raises(DcaseError, match="no tone stands out"):
        dcasekit.enroll("nothing", samples, RATE, store=tmp_path)
    assert dcasekit.enrolled(store=tmp_path) == {}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ('{"format": 2}', "newer dcasekit"),
        ('{"format": 1, "sounds": {"a": ["../x.flac"]}}', "damaged"),
        ("[", "damaged"),
    ],
)
def test_a_store_that_cannot_be_read_is_left_as_it_is(tmp_path, record, message):
    (tmp_path / "sounds.json").write_text(record)
    with pytest.raises(DcaseError, match=message):
        dcasekit.enroll("bell", tune(0), RATE, store=tmp_path)
    assert (tmp_path / "sounds.json").read_text() == record
