"""What a run owes to others, and must declare: outside data, or a checkpoint that the test clips chose."""

from pathlib import Path

from common.files import read_json
from common.runs.folder import PAPER_PROTOCOL, RECORD

_EMBEDDERS = {"yamnet": "AudioSet (through YAMNet)", "beats": "AudioSet (through BEATs)"}


def heritage(folder: Path) -> list[str]:
    """Of the run, its members and their teachers."""
    found: list[str] = []
    for path in (folder / RECORD, *sorted(folder.glob(f"members/**/{RECORD}"))):
        settings = read_json(path)["settings"]
        if name := _EMBEDDERS.get(settings.get("features", {}).get("kind")):
            found.append(name)
        if responses := settings.get("impulse_responses", {}).get("folder"):
            found.append(f"impulse responses: {Path(responses).name}")
        found += [PAPER_PROTOCOL] * (settings.get("protocol") == "paper")
        found += settings.get("distillation", {}).get("heritage", [])
    return list(dict.fromkeys(found))
