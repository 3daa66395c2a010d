import numpy as np
import pytest
import soundfile

import dcasekit
from common.audio.synthetic import write_wav
from common.data.tables import read_table
from dcasekit import DcaseError
from task4_sed import data
from task4_sed.editions import EDITIONS
from tests.support import as_words, noise

RATE = 16_000
SMALL = {"strong": 6, "weak": 3, "unlabeled": 3, "validation": 6, "test": 6, "duration": 3, "snr": [30, 30]}


@pytest.fixture
def sounds(tmp_path):
    """Each event is a tone of its own pitch, between silences."""
    for take in range(10):
        tone = 0.3 * np.sin(2 * np.pi * 500 * (take + 1) * np.arange(RATE // 2) / RATE)
        write_wav(tmp_path / "events" / f"{'ab'[take % 2]}{take:03}.wav", np.pad(tone, 3000)[None], RATE)
        write_wav(tmp_path / "beds" / f"1-{take // 2}-{'AB'[take % 2]}.wav", noise(22_050, 2, take), 22_050)
    return {"events": tmp_path / "events", "backgrounds": tmp_path / "beds"}


def test_labels_are_true_and_no_recording_is_in_two_splits(sounds, tmp_path):
    counts = dcasekit.synth("task4", **sounds, out=tmp_path / "out", settings=SMALL | {"events": [1, 1]})
    clips, sources = (
        data.index(EDITIONS["own"], tmp_path / "out"),
        read_table(tmp_path / "out/sources.tsv", ["split"]),
    )
    split_of = dict(zip(sources.column("filename"), sources.column("split"), strict=True))
    assert len(clips) == sum(counts.values()) == 24
    assert all(split_of[f"1-{n}-A.wav"] == split_of[f"1-{n}-B.wav"] for n in range(5))
    for clip in clips:
        samples = soundfile.read(clip.path)[0]
        take = round(np.abs(np.fft.rfft(samples)).argmax() / 3 / 500) - 1
        assert split_of[f"{'ab'[take % 2]}{take:03}.wav"] == clip.split
        assert clip.label == ("ab"[take % 2] if clip.part == "weak" else "")
        for label, onset, offset, _ in clip.events:
            loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 3) / RATE
            assert (label, [onset, offset]) == ("ab"[take % 2], pytest.approx(loud[[0, -1]], abs=0.012))
            inside = np.arange(round(onset * RATE), round(offset * RATE))
            assert 20 * np.log10(samples[inside].std() / np.delete(samples, inside).std()) == pytest.approx(
                30, abs=0.5
            )


def test_the_seed_decides_the_corpus_and_nothing_is_overwritten(sounds, tmp_path, dcase):
    def made(name, seed):
        options = ["--events", sounds["events"], "--backgrounds", sounds["backgrounds"], "--seed", seed]
        outcome = dcase("synth", "task4", *options, "--out", tmp_path / name, *as_words(SMALL))
        return outcome, [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]

    (tmp_path / "again").mkdir()
    first = made("first", 0)[1]
    assert made("again", 0)[1] == first != made("other", 1)[1]
    refusal, after = made("first", 1)
    assert "is not empty" in refusal.err and after == first


def test_a_failure_leaves_no_corpus(sounds, tmp_path):
    write_wav(sounds["events"] / "rare1.wav", noise(800), RATE)
    with pytest.raises(DcaseError, match="their own recordings of rare"):
        dcasekit.synth("task4", **sounds, out=tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["beds", "events"]


def test_a_source_with_a_long_silence_is_two_events_and_a_late_sound_is_found(sounds, tmp_path):
    for seed, path in enumerate(sorted(sounds["events"].iterdir())):
        bark = noise(3200, seed=seed)[0]
        pieces = [bark, np.zeros(RATE), bark] if path.name[0] == "a" else [noise(5 * RATE)[0] / 1000, bark]
        write_wav(path, np.concatenate(pieces)[None], RATE)
    dcasekit.synth("task4", **sounds, out=tmp_path / "out", settings=SMALL | {"events": [1, 1]})
    clips = [clip for clip in data.index(EDITIONS["own"], tmp_path / "out") if clip.events]
    assert {tuple(event.label for event in clip.events) for clip in clips} == {("a", "a"), ("b",)}
    assert {round(event.offset - event.onset, 1) for clip in clips for event in clip.events} == {0.2}
