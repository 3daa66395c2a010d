from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import median_filter

from common.audio.reading import AudioInfo
from common.data.clips import Clip, Event
from common.settings import changed
from task4_sed.batches import Assembler, frame_targets
from task4_sed.clip_scores import ClipScores
from task4_sed.editions import EDITIONS
from task4_sed.pools import draw_epoch, pools_of, quotas
from task4_sed.postprocessing import processed
from task4_sed.systems import systems
from task4_sed.windows import Windows, step_count, window_starts

BASELINE = systems(EDITIONS["2024"])["baseline"]
CLASSES = {label: number for number, label in enumerate(EDITIONS["2024"].classes)}
KINDS = ["maestro"] * 30 + ["synthetic"] * 20 + ["strong"] * 10 + ["weak"] * 24 + ["unlabeled"] * 50


def clip(seconds=10, **fields):
    return Clip("a", Path(), audio=AudioInfo(round(seconds * 16_000), 16_000, 1), **fields)


def test_a_batch_is_12_6_6_12_24_and_a_pool_is_used_up_before_it_repeats():
    pools = pools_of(KINDS)
    counts = quotas(BASELINE, pools)
    assert counts == {"maestro": 12, "synthetic": 6, "strong": 6, "weak": 12, "unlabeled": 24}
    batches = np.array(draw_epoch(pools, counts, 20, np.random.default_rng(0)))
    kinds = [set(columns.ravel()) for columns in np.split(np.array(KINDS)[batches], [12, 18, 24, 36], axis=1)]
    assert kinds == [{"maestro"}, {"synthetic"}, {"synthetic", "strong"}, {"weak"}, {"unlabeled"}]
    assert len(set(batches[:2, 24:36].ravel())) == 24


def test_the_batch_goes_to_the_pools_that_exist_and_teach_something():
    earlier = systems(EDITIONS["2021"])["baseline"]
    assert list(quotas(earlier, pools_of(KINDS[30:])).values()) == [6, 6, 12, 24]
    supervised = changed(earlier, {"losses.consistency": 0})
    assert quotas(supervised, pools_of(KINDS[50:])) == {"strong": 24, "weak": 24}


def test_an_event_fills_every_frame_that_it_touches_and_maestro_labels_count_twice():
    events = (
        Event("people talking", 5.064, 5.13, 0.4),
        Event("announcement", 5.128, 5.192, 0.3),
        Event("car", 0, 4.9),
    )
    targets = frame_targets(BASELINE, clip(part="maestro", events=events), 5, CLASSES)
    assert targets[:4, CLASSES["people talking"]] == pytest.approx([0, 0.4, 0.4, 0])
    assert targets[:4, CLASSES["announcement"]] == pytest.approx([0, 0, 0.3, 0])
    assert (targets[:, CLASSES["Speech"]] == targets[:, CLASSES["people talking"]]).all()
    assert targets.sum() == pytest.approx(1.9)
    assert not frame_targets(BASELINE, clip(part="strong", events=events), 5, CLASSES)[
        :, CLASSES["Speech"]
    ].any()


@given(st.floats(0.001, 500), st.booleans())
def test_windows_cover_every_step_of_a_clip(seconds, for_scoring):
    own = clip(seconds, part="strong")
    starts, count = window_starts(BASELINE, own, for_scoring=for_scoring), step_count(BASELINE, own)
    assert starts[0] == 0 and starts[-1] + 156 == max(count, 156) and (np.diff(starts) <= 156).all()
    assert (count - 1) * 0.064 < own.seconds < count * 0.064 + 0.27


def assembled(changes, pools):
    """Each clip's one class shows in its image, its embeddings and its targets, at the same steps."""
    system = changed(BASELINE, {"augmentation": {"mixup": 0} | changes})
    clips = [
        clip(part=pool, events=(Event(label, 0.64 * n, 0.64 * n + 3.2),))
        for n, (pool, label) in enumerate(zip(pools, CLASSES, strict=False))
    ]
    targets = np.stack([frame_targets(system, each, 0, CLASSES) for each in clips])
    images = np.pad(np.repeat(targets, 4, axis=1), ((0, 0), (0, 2), (0, 0)), "edge").transpose(0, 2, 1)[
        ..., None
    ]
    rows = [20 * np.log10(images + 1e-5), targets]
    assemble = Assembler(Windows.of(system, clips), rows, CLASSES, np.array(pools), True, lambda x: x)
    return targets, *assemble(np.arange(len(clips)), np.random.default_rng(0))


@pytest.mark.parametrize(
    "changes",
    [
        {"mixup": 1, "mixup_chance": 1},
        {"cutmix_chance": 1},
        {"time_shift": 0.5, "time_stretch": 0.2},
        {"mixup": 1, "mixup_chance": 1, "cutmix_chance": 1, "time_shift": 0.3},
    ],
)
def test_mixing_keeps_images_embeddings_and_targets_in_step(changes):
    before, inputs, targets = assembled(changes, ["synthetic"] * 4 + ["strong"] * 4)
    images, embeddings = inputs["student"]
    assert not np.allclose(targets["frames"], before)
    assert (embeddings == targets["frames"]).all()
    np.testing.assert_allclose(
        10 ** (images[:, :, 2:624:4, 0] / 20), targets["frames"].transpose(0, 2, 1), atol=1e-3
    )


def test_clips_mix_only_within_their_kind_and_know_only_their_datasets_classes():
    pools = ["maestro"] * 3 + ["weak"] * 3 + ["unlabeled"] * 3
    before, _, targets = assembled({"mixup": 5, "mixup_chance": 1}, pools)
    heard = targets["clips"] > 0
    assert heard[:6].sum() > 6 and not heard[:3, 3:].any() and not heard[3:6, :3].any()
    assert (targets["frames"][6:] == before[6:]).all()
    assert targets["valid"].sum(axis=1).tolist() == [20] * 3 + [10] * 6
    assert targets["consistent"].tolist() == [0] * 3 + [1] * 6
    assert (assembled({"cutmix_chance": 1}, pools)[2]["frames"][3:6] == before[3:6]).all()


def test_the_fader_is_a_straight_line_in_decibels():
    plain, faded = (assembled({"fader": level}, ["strong"] * 4)[1]["student"][0] for level in (0, 6))
    gains = (faded - plain)[:, 0, :, 0]
    assert 1 < np.abs(gains).max() <= 6.001
    np.testing.assert_allclose(gains, np.linspace(gains[:, 0], gains[:, -1], 626, axis=1), atol=1e-3)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(1, 17))
def test_the_median_filter_stays_within_each_clip(lengths, width):
    values, bounds = (
        np.random.default_rng(0).random((sum(lengths), 1), np.float32),
        np.r_[0, np.cumsum(lengths)],
    )
    scores = ClipScores(values, np.ones_like(values), bounds, np.array(lengths), np.array(1.0))
    padded = [np.pad(own, width, "symmetric") for own in np.split(values[:, 0], bounds[1:-1])]
    wanted = np.concatenate([median_filter(own, width)[width:-width] for own in padded])
    assert (processed(scores, [{"median": width}]).frames[:, 0] == wanted).all()
    halved = replace(scores, gates=scores.gates / 2)
    assert (processed(halved, [{"median": width, "clip_power": 1}]).frames[:, 0] == wanted / 2).all()
    assert ((processed(scores, [{"threshold": 0.2}]).frames > 0.5) == (values > 0.2)).all()
