"""Synthesised sound, features, swaps and tracks all agree on where a source is."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import dcasekit
from common.audio.rooms import SPEED_OF_SOUND
from common.features.extract import extract
from common.features.settings import Spatial
from common.networks.backend import ops
from task3_seld import losses, networks, training
from task3_seld.arrays import RATE, Array
from task3_seld.editions import EDITIONS
from task3_seld.geometry import CAPSULES, MIC_RADIUS, angles, unit_vectors
from task3_seld.labels import Labels
from task3_seld.scenes import Recipe, scene
from task3_seld.settings import Loss
from task3_seld.swaps import swaps
from task3_seld.systems import systems
from task3_seld.tracks import decode, encode, merge
from tests.support import noise

ALONE = {
    "duration": 3,
    "polyphony": 1,
    "pause": (0.3, 0.6),
    "rt60": (0, 0),
    "snr": (40, 40),
    "moving_share": 0,
}


def hiss(rng):
    return 2, rng.standard_normal(RATE, np.float32)


def made(seed, **changes):
    return scene(hiss, None, Recipe(**ALONE | changes), np.random.default_rng(seed))


def degrees(first, second):
    cosine = (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)
    return np.degrees(np.arccos(cosine.clip(-1, 1)))


def inner(labels):
    """Rows of frames that their source fills."""
    return labels.only(np.isin(labels.frame - 1, labels.frame) & np.isin(labels.frame + 1, labels.frame))


def intensity_by_frame(image):
    return image[:, :, [6, 4, 5]].sum(axis=0).reshape(-1, 5, 3).sum(axis=1)


@pytest.mark.parametrize(
    ("changes", "allowed"),
    [
        ({}, 0.2),
        ({"moving_share": 1, "degrees_a_second": (40, 40)}, 1),
        ({"rt60": (0.3, 0.3), "distance": (0.7, 0.7)}, 8),
    ],
)
def test_the_intensity_vector_points_at_the_label(changes, allowed):
    for seed in range(4):
        signal, labels = made(seed, **changes)
        labels, pointing = inner(labels), intensity_by_frame(dcasekit.features("intensity", signal, RATE))
        assert degrees(pointing[labels.frame], unit_vectors(labels.azimuth, labels.elevation)).max() < allowed
        assert (len(set(labels.azimuth)) > 5) == ("moving_share" in changes)


def test_labels_cover_the_frames_with_sound_and_no_others():
    signal, labels = made(0)
    levels = signal[0].reshape(-1, RATE // 10).std(axis=1)
    assert set(inner(labels).frame) <= set(np.flatnonzero(levels > levels.max() / 10)) <= set(labels.frame)


@pytest.mark.parametrize(("rigid", "allowed"), [(False, 0.6), (True, 1.25)])
def test_gcc_peaks_at_the_true_delays(rigid, allowed):
    for seed in range(6):
        signal, labels = made(seed, format="mic", rigid=rigid)
        first = inner(labels.only(labels.file == 0))
        angle = np.arccos(CAPSULES @ unit_vectors(first.azimuth[0], first.elevation[0]))
        # Behind a rigid sphere, sound creeps along the surface. That model is itself a sample off at times.
        paths = np.where(rigid & (angle > np.pi / 2), angle - np.pi / 2, -np.cos(angle)) * MIC_RADIUS
        delays = [(b - a) * RATE / SPEED_OF_SOUND for a, b in itertools.combinations(paths, 2)]
        peaks = (
            dcasekit.features("gcc", signal, RATE)[:, 5 * first.frame, 4:].mean(axis=1).argmax(axis=0) - 32
        )
        assert np.abs(peaks - delays).max() < allowed


def test_stereo_is_the_same_scene_folded_and_louder_on_the_side_of_its_label():
    (_, around), (signal, labels) = made(3), made(3, format="stereo")
    assert np.allclose(np.sin(np.radians(around.azimuth)), np.sin(np.radians(labels.azimuth)))
    assert np.abs(labels.azimuth).max() <= 90
    rows = inner(labels).frame
    left, right = signal.reshape(2, -1, RATE // 10)[:, rows].std(axis=2)
    whole = inner(around)
    assert (left - right) / (left + right) == pytest.approx(
        unit_vectors(whole.azimuth, whole.elevation)[:, 1], abs=0.03
    )


@pytest.mark.parametrize(("format_", "count"), [("foa", 16), ("mic", 8), ("stereo", 2)])
def test_every_swap_is_the_sound_of_the_moved_source(format_, count):
    directions = unit_vectors(np.array([10, -70, 160]), np.array([20, -40, 5]))
    assert len({swap.matrix.tobytes() for swap in swaps(format_)}) == count
    for swap in swaps(format_):
        swapped = Array(format_).filters(directions)[:, swap.sources] * swap.signs[:, None]
        assert np.allclose(swapped, Array(format_).filters(directions @ swap.matrix.T))


@pytest.mark.parametrize(
    ("format_", "cue"),
    [
        ("foa", "intensity"),
        ("foa", "intensity-2020"),
        ("mic", "gcc"),
        ("mic", "salsa-lite"),
        ("stereo", "balance"),
    ],
)
def test_swapped_features_are_those_of_the_swapped_channels(format_, cue):
    signal, settings = made(1, format=format_, rt60=(0.3, 0.3), duration=1)[0], Spatial(cue=cue)
    image = extract(signal, RATE, settings)
    for swap in swaps(format_):
        wanted = extract(signal[swap.sources] * swap.signs[:, None].astype(np.float32), RATE, settings)
        assert np.abs(swap.of_features(image, settings) - wanted)[1:].max() < 1e-3


def test_varied_batches_keep_their_labels_true():
    edition, (signal, labels) = EDITIONS["2023"], made(2, duration=5, moving_share=1)
    system, image = systems(edition)["conformer"], dcasekit.features("intensity", signal, RATE)
    batch = np.stack([image] * 40), np.stack([encode(edition, inner(labels), 0, 50)] * 40)
    starts = set()
    for varied, tracks in zip(
        *training.varied(system, edition, *batch, np.random.default_rng(0)), strict=True
    ):
        found = decode(edition, tracks, 0.5)
        assert (
            degrees(
                intensity_by_frame(varied)[found.frame], unit_vectors(found.azimuth, found.elevation)
            ).max()
            < 2
        )
        starts.add(found.azimuth[0])
    assert len(starts) > 20


@pytest.mark.parametrize("kind", ["intensity", "gcc", "salsa-lite"])
def test_features_equal_their_definitions(kind):
    from benchmarks.localizers import plain_features

    signal = noise(RATE + 100, 4) + noise(RATE + 100, 1, seed=1)
    assert (
        np.quantile(np.abs(dcasekit.features(kind, signal, RATE) - plain_features(kind, signal)), 0.9999)
        < 5e-3
    )
    assert np.isfinite(dcasekit.features(kind, 0 * signal, RATE)).all()
    with pytest.raises(dcasekit.DcaseError, match="need 4 channels"):
        dcasekit.features(kind, signal[:2], RATE)


def rows(*table):
    frame, kind, azimuth, elevation, distance = np.array(table, float).T
    return Labels.of(frame, kind, azimuth, elevation=elevation, distance=distance)


def test_tracks_keep_sources_of_one_class_and_pass_over_frames_beyond_the_audio():
    kept = [(0, 1, 30, 10, 1.5), (0, 1, -100, 0, 2), (0, 1, 170, -40, 3), (0, 2, 30, 10, 1), (4, 0, 0, 0, 1)]
    tracks = encode(EDITIONS["2024"], rows(*kept, (0, 1, 90, 0, 1), (502, 3, 0, 0, 1)), 0, 5)
    assert np.allclose(decode(EDITIONS["2024"], tracks, 0.5), rows(*kept))


@pytest.mark.parametrize(
    ("given", "wanted"),
    [((0, 10, 90), [5, 90]), ((90, 0, 10), [90, 5]), ((0, 12, 24), [12]), ((0, 16, 32), [0, 16, 32])],
)
def test_similar_tracks_are_merged_as_officially(given, wanted):
    tracks = encode(EDITIONS["2023"], rows(*((0, 0, azimuth, 0, 0) for azimuth in given)), 0, 1)
    assert decode(EDITIONS["2023"], tracks, 0.5).azimuth.tolist() == wanted


def test_systems_are_merged_source_by_source_whatever_their_track_order():
    members = [
        encode(EDITIONS["2023"], rows(*((0, 0, each, 0, 0) for each in own)), 0, 1)
        for own in ((0, 90, 180), (100, -170, 10))
    ]
    assert np.round(angles(merge(3, members)[0, :, :, 0])[0]).tolist() == [5, 95, -175]


def test_adpit_is_the_least_error_over_the_fillings():
    rng, edition = np.random.default_rng(0), replace(EDITIONS["2024"], classes=("a", "b", "c", "d"))
    wanted = encode(edition, rows(*((0, kind, *rng.uniform(1, 80, 3)) for kind in (1, 2, 2, 3, 3, 3))), 0, 1)
    given, least = rng.standard_normal(wanted.shape, np.float32), []
    for kind, sources in enumerate((1, 1, 2, 3)):
        fillings = [
            list(each) for each in itertools.product(range(sources), repeat=3) if len(set(each)) == sources
        ]
        least.append(
            min(np.square(given[0, :, :, kind] - wanted[0, each, :, kind]).mean() for each in fillings)
        )
    value = losses.loss(Loss(), 3, *(ops.convert_to_tensor(each[None]) for each in (wanted, given)))
    assert float(value) == pytest.approx(np.mean(least), rel=1e-5)


def test_the_2020_loss_takes_a_root_and_the_last_source_of_a_class():
    wanted = encode(
        replace(EDITIONS["2020"], classes=("a", "b")), rows((0, 0, 0, 0, 0), (0, 0, 90, 0, 0)), 0, 1
    )
    given = np.zeros((1, 1, 1, 4, 2), np.float32)
    given[..., 1, :] = 0.4
    value = losses.loss(Loss(kind="two-heads"), 3, *map(ops.convert_to_tensor, (wanted[None], given)))
    assert float(value) == pytest.approx(np.log(2) + 1000 * 0.6 / 3, rel=1e-5)


@pytest.mark.parametrize(
    ("edition", "planes", "output"),
    [
        ("2020", 7, (60, 1, 4, 14)),
        ("2023-mic", 10, (50, 3, 3, 13)),
        ("2024", 7, (50, 3, 4, 13)),
        ("2025", 2, (50, 3, 3, 13)),
    ],
)
def test_the_baselines_have_the_official_outputs(edition, planes, output):
    network = networks.build(
        systems(EDITIONS[edition])["baseline"], EDITIONS[edition], (64, 5 * output[0], planes)
    )
    assert network.output_shape[1:] == output


def test_the_ratio_changes_only_the_gates():
    def size(ratio):
        system = systems(EDITIONS["2020-mic"])["se-seldnet"]
        system = system.model_copy(update={"network": system.network.model_copy(update={"ratio": ratio})})
        return networks.build(system, EDITIONS["2020-mic"], (64, 300, 10)).count_params()

    assert [size(ratio) - size(0) for ratio in (1, 16)] == [
        3 * (2 * 64 * 64 // ratio + 64) for ratio in (1, 16)
    ]
