"""The organisers' own packages, run on the same events and scores for `score --verify`."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from common.console import warn
from common.errors import DcaseError
from task4_sed.scoring.f_scores import COLLAR_SECONDS, COLLAR_SHARE, INTERSECTION_CRITERION
from task4_sed.scoring.psds import SCENARIOS
from task4_sed.scoring.segments import MAX_FALSE_POSITIVE_RATE
from task4_sed.scoring.timelines import Events, FrameScores
from task4_sed.scoring_inputs import THRESHOLD, Inputs

Scorers = dict[str, Callable[[], float]]


def official_figures(inputs: Inputs, keys: Iterable[str]) -> dict[str, float | None]:
    """sed_scores_eval's figures for frame scores; psds_eval's and sed_eval's for detections."""
    with warnings.catch_warnings(action="ignore"):
        try:
            scorers = frame_scorers(inputs, inputs.scores) if inputs.scores else _detection_scorers(inputs)
        except ImportError as error:
            raise DcaseError(
                f"--verify needs the organisers' packages: pip install '.[official]' in a clone ({error})"
            ) from None
        return {key: _attempt(key, scorers[key]) for key in keys}


def _attempt(key: str, scorer: Callable[[], float]) -> float | None:
    try:
        value = float(scorer())
    except (ValueError, AssertionError) as error:
        warn(f"the official package gives no {key}: {error!s:.200}")
        return None
    return None if np.isnan(value) else value


def frame_scorers(inputs: Inputs, scores: FrameScores) -> Scorers:
    import pandas as pd
    from sed_scores_eval import collar_based, intersection_based, segment_based

    table = np.column_stack([scores.onset, scores.offset, scores.values.T])
    frames = {
        name: pd.DataFrame(rows, columns=["onset", "offset", *inputs.classes])
        for name, rows in zip(inputs.clips, np.split(table, scores.bounds[1:-1]), strict=True)
    }
    truth, as_given = _by_clip(inputs, inputs.reference.merged()), _by_clip(inputs, inputs.reference)
    durations = (
        None if inputs.durations is None else dict(zip(inputs.clips, inputs.durations.tolist(), strict=True))
    )

    def psds(name: str) -> float:
        dtc, gtc, cttc, alpha_ct, alpha_st, limit = SCENARIOS[name]
        if len(inputs.classes) == 1:
            # The package fails when there is no other class to cross-trigger.
            cttc = alpha_ct = 0
        criteria = {"dtc_threshold": dtc, "gtc_threshold": gtc, "cttc_threshold": cttc or None}
        return intersection_based.psds(
            frames, truth, durations, alpha_ct=alpha_ct, alpha_st=alpha_st, max_efpr=limit, **criteria
        )[0]

    collars = {
        "onset_collar": COLLAR_SECONDS,
        "offset_collar": COLLAR_SECONDS,
        "offset_collar_rate": COLLAR_SHARE,
    }
    halves = {"dtc_threshold": INTERSECTION_CRITERION, "gtc_threshold": INTERSECTION_CRITERION}
    seconds, macro = {"segment_length": 1.0}, "macro_average"
    return {
        "psds1": lambda: psds("psds1"),
        "psds2": lambda: psds("psds2"),
        "collar_f1": lambda: collar_based.fscore(frames, as_given, THRESHOLD, **collars)[0][macro],
        "intersection_f1": lambda: intersection_based.fscore(frames, truth, THRESHOLD, **halves)[0][macro],
        "segment_f1": lambda: segment_based.fscore(frames, truth, durations, THRESHOLD, **seconds)[0][macro],
        "segment_best_f1": lambda: segment_based.best_fscore(frames, truth, durations, **seconds)[0][macro],
        "mpauc": lambda: segment_based.auroc(
            frames, truth, durations, max_fpr=MAX_FALSE_POSITIVE_RATE, **seconds
        )[0]["mean"],
    }


def _detection_scorers(inputs: Inputs) -> Scorers:
    import pandas as pd
    from psds_eval import PSDSEval
    from sed_eval import sound_event

    def table(events: Events) -> Any:
        names, labels = np.array(inputs.clips)[events.clip], np.array(inputs.classes)[events.label]
        return pd.DataFrame(
            {"filename": names, "onset": events.onset, "offset": events.offset, "event_label": labels}
        )

    def evaluator(dtc: float, gtc: float, cttc: float) -> Any:
        lengths = pd.DataFrame(
            {"filename": inputs.clips, "duration": 1e9 if inputs.durations is None else inputs.durations}
        )
        return PSDSEval(dtc, gtc, cttc, ground_truth=table(inputs.reference.merged()), metadata=lengths)

    def psds(name: str) -> float:
        dtc, gtc, cttc, alpha_ct, alpha_st, limit = SCENARIOS[name]
        scorer = evaluator(dtc, gtc, cttc)
        for detections in inputs.operating_points:
            scorer.add_operating_point(table(detections.merged(touching=False)))
        return scorer.psds(alpha_ct, alpha_st, limit).value

    def intersection_f1() -> float:
        assert inputs.detections is not None
        scorer = evaluator(INTERSECTION_CRITERION, INTERSECTION_CRITERION, 1)
        return scorer.compute_macro_f_score(table(inputs.detections.merged(touching=False)))[0]

    def macro_f1(scorer: Any) -> float:
        assert inputs.detections is not None
        sides = (_by_clip(inputs, events).values() for events in (inputs.reference, inputs.detections))
        for pair in zip(*sides, strict=True):
            scorer.evaluate(
                *(
                    [{"onset": on, "offset": off, "event_label": label} for on, off, label in side]
                    for side in pair
                )
            )
        return scorer.results_class_wise_average_metrics()["f_measure"]["f_measure"]

    collars = {
        "t_collar": COLLAR_SECONDS,
        "percentage_of_length": COLLAR_SHARE,
        "empty_system_output_handling": "zero_score",
    }
    return {
        "psds1": lambda: psds("psds1"),
        "psds2": lambda: psds("psds2"),
        "intersection_f1": intersection_f1,
        "collar_f1": lambda: macro_f1(sound_event.EventBasedMetrics(inputs.classes, **collars)),
        "segment_f1": lambda: macro_f1(sound_event.SegmentBasedMetrics(inputs.classes, time_resolution=1.0)),
    }


def _by_clip(inputs: Inputs, events: Events) -> dict[str, list[tuple[float, float, str]]]:
    lists: dict[str, list[tuple[float, float, str]]] = {name: [] for name in inputs.clips}
    for clip, label, onset, offset in zip(
        events.clip, events.label, events.onset.tolist(), events.offset.tolist(), strict=True
    ):
        lists[inputs.clips[clip]].append((onset, offset, inputs.classes[label]))
    return lists
