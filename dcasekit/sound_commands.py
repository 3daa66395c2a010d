"""`dcase osr enroll` and `dcase osr listen`."""

import json
import sys
from dataclasses import asdict
from io import BufferedIOBase
from pathlib import Path
from typing import Annotated, cast

import typer

from common.console import columns, say
from common.errors import DcaseError
from dcasekit import sounds

Store = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The enrolled sounds. [default: DCASE_DATA/sounds]")
]


def enroll(
    name: Annotated[str | None, typer.Argument(help="The sound. Without it, the sounds are listed.")] = None,
    audio: Annotated[list[Path] | None, typer.Argument(help="One or a few recordings of it.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the sound instead.")] = False,
    store: Store = None,
) -> None:
    """Add a sound to those that `listen` knows, or remove one."""
    if (name is not None or remove) and (name is None or remove == bool(audio)):
        raise DcaseError("give NAME and its recordings, or NAME and --remove")
    if name is None:
        counts = sounds.enrolled(store=store)
    else:
        counts = sounds.enroll(name, audio, store=store) if audio else sounds.unenroll(name, store=store)
    rows = [[sound, f"{count} recording{'s' * (count > 1)}"] for sound, count in counts.items()]
    print(columns(rows) if rows else "no sounds are enrolled")


def listen(
    audio: Annotated[
        Path, typer.Argument(help="A file of any length, or - for raw samples on standard input.")
    ] = Path("-"),
    store: Store = None,
    rate: Annotated[int, typer.Option(metavar="HZ", help="Of raw samples.")] = 16_000,
    channels: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="Of raw samples.")] = 1,
    encoding: Annotated[
        str, typer.Option(metavar="E", help="Of raw samples: s16le, s32le or f32le.")
    ] = "s16le",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object a line.")] = False,
) -> None:
    """Print each enrolled sound as it is heard."""
    from common.data.tables import table_text
    from osr_fsl.recordings import raw_arrays

    if str(audio) != "-":
        detections = sounds.listen(audio, store=store)
    elif sys.stdin.isatty():
        raise DcaseError(
            "name a file, or pipe samples in: arecord -t raw -f S16_LE -r 16000 | dcase osr listen"
        )
    else:
        detections = sounds.listen(
            raw_arrays(cast(BufferedIOBase, sys.stdin.buffer), encoding, channels), rate, store=store
        )
        say(f"Listening to {encoding} at {rate} Hz, {channels} channel{'s' * (channels > 1)}")
    if not as_json:
        print("onset\toffset\tevent_label\tscore", flush=True)
    for found in detections:
        row = (f"{found.onset:.3f}", f"{found.offset:.3f}", found.label, f"{found.score:.3f}")
        print(json.dumps(asdict(found)) if as_json else table_text([row]).rstrip("\n"), flush=True)
    if str(audio) == "-":
        say("The input has ended; no longer listening")
