"""Mistakes that the user can put right."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeVar

Value = TypeVar("Value")


class DcaseError(Exception):
    """Bad input. The command prints the message alone and exits with 1."""


def raise_all(heading: str, problems: Sequence[str], shown: int = 50) -> None:
    """Raise one error that lists the problems, if there are any."""
    if len(problems) == 1:
        raise DcaseError(f"{heading}: {problems[0]}")
    if problems:
        rest = [f"... and {len(problems) - shown:,} more"] if len(problems) > shown else []
        raise DcaseError("\n  ".join([f"{heading} ({len(problems):,}):", *problems[:shown], *rest]))


def some(names: Iterable[str], shown: int = 5) -> str:
    """The first few names, and how many follow."""
    names = list(names)
    rest = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + rest


def mismatches(wanted: Collection[str], given: Collection[str], item: str) -> list[str]:
    """How the clips that have an `item`, such as a row, differ from the reference's."""
    missing, extra = (
        sorted(set(these).difference(those)) for these, those in ((wanted, given), (given, wanted))
    )
    problems = [f"no {item} for {some(missing)}"] if missing else []
    return problems + ([f"a {item} for clips that the reference lacks: {some(extra)}"] if extra else [])


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid name most like `name`; a dotted one also matches by its last part."""

    def likeness(candidate: str) -> float:
        forms = (candidate, candidate.rpartition(".")[2])
        return max(difflib.SequenceMatcher(None, name.lower(), form.lower()).ratio() for form in forms)

    return max(valid, key=likeness)


def misspelt(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that `name` is almost, if there is one."""
    return next(iter(difflib.get_close_matches(name.lower(), list(valid), 1, 0.85)), None)


def choose(what: str, name: str, options: Mapping[str, Value]) -> Value:
    """Look `name` up, ignoring case and the difference between `-` and `_`."""
    for option, value in options.items():
        if option.lower().replace("_", "-") == name.lower().replace("_", "-"):
            return value
    raise DcaseError(
        f"unknown {what} {name!r}; did you mean {nearest(name, options)!r}? Choose from: {', '.join(options)}"
    )
