"""Options that several commands share."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE ...", help="Change settings.")]
Network = Annotated[
    str | None, typer.Option(metavar="FILE.py:FUNCTION", help="Your own network in place of the system's.")
]

_ASSIGNMENT = re.compile(r"[A-Za-z_][\w.]*=")


def command_group(summary: str) -> typer.Typer:
    # Plain help keeps rich, which is slow to import, out of `--help`.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def spread_set(arguments: Sequence[str]) -> list[str]:
    """Rewrite `--set a=1 b=2` as `--set a=1 --set b=2`, since an option takes one value."""
    spread: list[str] = []
    for word in arguments:
        if spread[-2:-1] in (["--set"], ["--slurm"]) and _ASSIGNMENT.match(word):
            spread.append(spread[-2])
        spread.append(word)
    return spread


def parse_set(assignments: Sequence[str] | None) -> dict[str, Any]:
    from common.settings import parse_assignments

    return parse_assignments(assignments or ())
