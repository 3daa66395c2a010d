"""Comparing systems that were tested on the same clips. The seeds of one configuration are one system."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from common.console import columns, warn
from common.errors import DcaseError
from common.files import read_json
from common.runs.ensembles import require_same_test
from common.runs.folder import Run
from common.statistics.outcome import LOWER_IS_BETTER, Outcome
from common.statistics.significance import friedman, mcnemar, welch

SAMPLES, MAX_SAMPLES = 1000, 100_000
LEVEL = 0.05
# Past this many systems, each is set against the first alone.
_MOST_SYSTEMS_IN_PAIRS = 6


def by_system(runs: Sequence[Run]) -> dict[str, list[Run]]:
    """Named by their titles, or by their first folders where titles repeat."""
    groups: dict[str, dict[int, Run]] = {}
    for run in runs:
        if groups.setdefault(run.configuration(), {}).setdefault(run.seed, run) is not run:
            warn(f"{run.folder} repeats another of these runs, and is left out")
    systems = [list(seeds.values()) for seeds in groups.values()]
    titles = [own[0].title for own in systems]
    return {
        title if titles.count(title) == 1 else _place(own, runs): own
        for title, own in zip(titles, systems, strict=True)
    }


def compare(
    systems: Mapping[str, Sequence[Run]], samples: int = SAMPLES, *, seeds_are_blocks: bool = False
) -> dict[str, Any]:
    """Intervals hold 95 % of the resamplings of the test groups, each of which all systems share."""
    if not 0 <= samples <= MAX_SAMPLES:
        raise DcaseError(f"--bootstrap must be from 0 to {MAX_SAMPLES:,}")
    first, *others = runs = [run for own in systems.values() for run in own]
    for run in others:
        require_same_test(first, run)
    outcomes = {
        name: [first.task.job("comparison").outcome(run) for run in own] for name, own in systems.items()
    }
    sample = next(iter(outcomes.values()))[0]
    resampled = {name: [each.resampled(samples) for each in own] for name, own in outcomes.items()}
    keys = [
        key for key in first.task.headline if all(key in each for own in resampled.values() for each in own)
    ]
    # By system and figure: (seeds, 1 + samples).
    values = {
        name: {key: np.array([each[key] for each in own]) for key in keys} for name, own in resampled.items()
    }
    pairs = list(itertools.combinations(systems, 2))[
        : None if len(systems) <= _MOST_SYSTEMS_IN_PAIRS else len(systems) - 1
    ]
    return {
        "task": first.task.name,
        "clips": len(sample.clips),
        "groups": int(sample.group_numbers().max()) + 1,
        "samples": samples,
        "systems": {
            name: {
                "seeds": [run.seed for run in own],
                "runs": [str(run.folder) for run in own],
                "figures": {key: _over_seeds(values[name][key]) for key in keys},
            }
            for name, own in systems.items()
        },
        "differences": [
            {
                "first": a,
                "second": b,
                "figures": {key: _difference(values[a][key], values[b][key]) for key in keys},
            }
            | _mcnemars(
                *({run.seed: each for run, each in zip(systems[n], outcomes[n], strict=True)} for n in (a, b))
            )
            for a, b in pairs
        ],
        **_friedman(systems, outcomes, seeds_are_blocks),
        "notes": list(dict.fromkeys(note for run in runs for note in read_json(run.metrics_path)["notes"])),
    }


def describe(comparison: Mapping[str, Any]) -> str:
    """As text for a terminal."""
    systems = comparison["systems"]
    keys = list(next(iter(systems.values()))["figures"])
    rows = [
        [name, str(len(own["seeds"])), *(figure_text(own["figures"][key]) for key in keys)]
        for name, own in systems.items()
    ]
    blocks = [columns([["system", "seeds", *keys], *rows])]
    for pair in comparison["differences"]:
        rows = [
            [f"  {key}", figure_text(each, "+"), verdict(key, pair, each)]
            for key, each in pair["figures"].items()
        ]
        tests = [f"  {mcnemar_text(pair)}"] if "mcnemar" in pair else []
        blocks.append("\n".join([f"{pair['second']} minus {pair['first']}", columns(rows), *tests]))
    if comparison["groups"] < comparison["clips"] and any(
        "mcnemar" in each for each in comparison["differences"]
    ):
        blocks.append("McNemar takes the clips of a group for independent; trust the intervals more.")
    if "friedman" in comparison:
        blocks.append("\n".join(friedman_lines(comparison)))
    method = "[ ]: 95 % of {samples:,} resamplings of {groups:,} groups ({clips:,} clips)".format_map(
        comparison
    )
    return "\n\n".join(
        [
            *blocks,
            "\n".join(
                [f"+/-: deviation over seeds; {method}", *(f"note: {note}" for note in comparison["notes"])]
            ),
        ]
    )


def figure_text(figure: Mapping[str, Any], sign: str = "") -> str:
    if figure["mean"] is None:
        return "-"
    spread = f" +/- {figure['deviation']:.4f}" if figure.get("deviation") is not None else ""
    ends = (
        " [{}]".format(", ".join(f"{end:{sign}.4f}" for end in figure["interval"]))
        if figure.get("interval")
        else ""
    )
    return f"{figure['mean']:{sign}.4f}{spread}{ends}"


def mcnemar_text(pair: Mapping[str, Any]) -> str:
    tests = pair["mcnemar"]
    if len(tests) == 1:
        counts = "{only_second} clips are right only in {second}, {only_first} only in {first}".format_map(
            {**pair, **tests[0]}
        )
        return f"McNemar: p = {tests[0]['p']:.3g}; {counts}"
    wins = [
        sum(each["p"] < LEVEL and each[f"only_{a}"] > each[f"only_{b}"] for each in tests)
        for a, b in (("second", "first"), ("first", "second"))
    ]
    median = np.median([each["p"] for each in tests])
    tally = f"{pair['second']} wins {wins[0]} and {pair['first']} {wins[1]} at p < {LEVEL}"
    return f"McNemar: median p = {median:.3g}; of {len(tests)} pairs of runs, {tally}"


def friedman_lines(comparison: Mapping[str, Any]) -> list[str]:
    test = comparison["friedman"]
    ranked = sorted(
        zip(test["ranks"], comparison["systems"], test["holm"], strict=True), key=lambda each: each[0]
    )
    return [
        f"Friedman over {test['blocks']} blocks ({test['block']}): p = {test['p']:.3g}",
        *(
            f"  {name}: mean rank {rank:.2f}" + ("" if p is None else f", Holm p = {p:.3g} against the best")
            for rank, name, p in ranked
        ),
    ]


def verdict(key: str, pair: Mapping[str, Any], figure: Mapping[str, Any]) -> str:
    """A lead must hold over the test clips and, where there are several, over the seeds."""
    if not figure["interval"]:
        return ""
    (low, high), p = figure["interval"], figure["p_over_seeds"]
    seeds = "" if p is None else f" (Welch over seeds: p = {p:.3g})"
    if low <= 0 <= high or (p or 0) >= LEVEL:
        return f"no clear difference{seeds}"
    return f"{pair['second' if (low > 0) != (key in LOWER_IS_BETTER) else 'first']} is better{seeds}"


def _place(own: Sequence[Run], every: Sequence[Run]) -> str:
    """The folder above, if it holds this system's seeds alone, as in a sweep."""
    above = own[0].folder.parent
    return str(
        above
        if len(own) > 1 and [run for run in every if run.folder.parent == above] == list(own)
        else own[0].folder
    )


def _summary(values: np.ndarray) -> dict[str, Any]:
    known = values[1:][np.isfinite(values[1:])]
    interval = np.percentile(known, [2.5, 97.5]).tolist() if known.size else None
    return {"mean": float(values[0]) if np.isfinite(values[0]) else None, "interval": interval}


def _over_seeds(values: np.ndarray) -> dict[str, Any]:
    is_spread = len(values) > 1 and np.isfinite(values[:, 0]).all()
    return _summary(values.mean(axis=0)) | {
        "deviation": float(values[:, 0].std(ddof=1)) if is_spread else None
    }


def _difference(first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    return _summary(second.mean(axis=0) - first.mean(axis=0)) | {
        "p_over_seeds": welch(first[:, 0].tolist(), second[:, 0].tolist())
    }


def _mcnemars(first: Mapping[int, Outcome], second: Mapping[int, Outcome]) -> dict[str, Any]:
    """Seed by seed; if the two have other seeds, each run against each."""
    seeds = (
        [(seed, seed) for seed in first]
        if first.keys() == second.keys()
        else itertools.product(first, second)
    )
    tests = [
        {"seeds": [a, b], **mcnemar(ours, theirs)}
        for a, b in seeds
        if (ours := first[a].correct) is not None and (theirs := second[b].correct) is not None
    ]
    return {"mcnemar": tests} if tests else {}


def _friedman(
    systems: Mapping[str, Sequence[Run]], outcomes: Mapping[str, Sequence[Outcome]], seeds_are_blocks: bool
) -> dict[str, Any]:
    """On means over seeds. Seeds share their test clips, so a block for each overstates the evidence."""
    sample = next(iter(outcomes.values()))[0]
    tables = [
        np.array([list(outcomes[name][n].parts.values()) for n in np.argsort([run.seed for run in own])])
        for name, own in systems.items()
    ]
    by_seed = seeds_are_blocks and (
        len({tuple(sorted(run.seed for run in own)) for own in systems.values()}) == 1 and len(tables[0]) > 1
    )
    table = np.array([each.ravel() if by_seed else each.mean(axis=0) for each in tables])
    if len(table) < 3 or table.shape[1] < 2:
        return {}
    return {"friedman": friedman(table) | {"block": sample.part_word + " and seed" * by_seed}}
