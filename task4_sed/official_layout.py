"""The clips of a DESED_task data folder."""

import os
from dataclasses import replace
from pathlib import Path

from common.data.clips import MISSING, TEST, UNUSED, Clip
from common.data.tables import read_table
from task4_sed import archives, maestro
from task4_sed.label_tables import listed_clips
from task4_sed.parts import MAESTRO, PUBLIC, Part
from task4_sed.score_files import place_in_recording
from task4_sed.youtube import CLIP_NAME


def official_clips(root: Path, parts: tuple[Part, ...]) -> list[Clip]:
    """Clips that are cut from a video that a test set also uses are left unused."""
    clips = [clip for part in parts for clip in _part_clips(root, part)]
    tested = {clip.group for clip in clips if clip.group and clip.split == TEST}
    return [
        replace(clip, split=UNUSED) if clip.split not in (TEST, MISSING) and clip.group in tested else clip
        for clip in clips
    ]


def _part_clips(root: Path, part: Part) -> list[Clip]:
    if part == PUBLIC and not (root / part.table).exists():
        tables = sorted((root / archives.PUBLIC_SET.name).glob(f"**/{part.table}"))
        root = tables[0].parents[2] if tables else root
    folders = part.audio_folders(root)
    if part.pool == MAESTRO and not (folders and (root / part.table).exists()):
        return maestro.windows_of_recordings(root, part)
    if not (root / part.table).exists():
        return []
    paths = {name: folder / name for folder in reversed(folders) for name in os.listdir(folder)}  # noqa: PTH208
    clips = []
    for listed in listed_clips(read_table(root / part.table, ["filename"], may_be_empty=True), part.pool):
        name = listed.name.rpartition("/")[2]
        video = CLIP_NAME.fullmatch(name)
        is_lost = name not in paths and (part.on_youtube or (not paths and part == PUBLIC))
        clips.append(
            Clip(
                f"{part.name}/{name}",
                paths.get(name, root / part.audio / name),
                listed.label,
                MISSING if is_lost else part.split,
                group=place_in_recording(name.removesuffix(".wav"))[0]
                if part.pool == MAESTRO
                else video[1]
                if video
                else "",
                part=part.name,
                events=listed.events,
            )
        )
    return clips
