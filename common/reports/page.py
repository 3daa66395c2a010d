"""The report: one HTML page that needs nothing else, and beside it its figures as PDF and tables as LaTeX."""

import base64
import io
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from common.console import warn
from common.data.clips import Clip
from common.errors import DcaseError
from common.files import publish, read_json, replace_listed, require_ours_or_empty, write_text
from common.reports.content import Clips, Example, Figure, Section, Table
from common.reports.markup import latex_table
from common.runs.folder import Run

PAGE = "report.html"
_MARK = ".dcase-report"


def refresh_report(run: Run, clips: Sequence[Clip] | None) -> None:
    """Write the run's own report, unless it is newer than the results."""
    page = run.folder / PAGE
    if os.environ.get("DCASE_REPORT") != "0" and not (
        page.exists() and page.stat().st_mtime >= run.metrics_path.stat().st_mtime
    ):
        write_report(
            [(run, clips_at_hand(run, None) if clips is None else {clip.id: clip for clip in clips})], page
        )


def clips_at_hand(run: Run, data: Path | None) -> Clips:
    """The run's clips with their audio; none if that is gone and was not asked for."""
    from common.runs.plans import plan_again

    try:
        return {clip.id: clip for clip in plan_again(run, data).clips}
    except (DcaseError, OSError) as error:
        if data:
            raise
        warn(f"the report has no examples to hear: {str(error).splitlines()[0]}")
        return {}


def write_report(runs: Sequence[tuple[Run, Clips]], page: Path) -> None:
    """The other files go into a folder with the page's name."""
    import jinja2

    from common.reports import overview

    folder = page.with_suffix("")
    require_ours_or_empty(folder, _MARK, "a report's folder of figures")
    files: dict[str, bytes] = {}
    chapters: list[dict[str, Any]] = []
    if len(runs) > 1:
        chapters.append(
            {
                "title": f"{len(runs)} runs",
                "notes": [],
                "sections": [_shown(overview.compared([run for run, _ in runs]), files, "", [])],
            }
        )
    for number, (run, clips) in enumerate(runs, 1):
        metrics, prefix = read_json(run.metrics_path), f"{number}-" * (len(runs) > 1)
        sections = [
            overview.summary(run, metrics),
            *run.task.job("report").sections(run, clips),
            overview.learning(run),
        ]
        chapters.append(
            {
                "title": f"{run.task.name} {run.edition.name}: {run.title}, seed {run.seed}",
                "notes": metrics["notes"]
                + ["the audio was not at hand, so there are no examples"] * (not clips),
                "sections": [
                    _shown(each, files, prefix, metrics["notes"]) for each in sections if each.items
                ],
                "settings": overview.settings(run),
            }
        )
    replace_listed(folder, list(files), _MARK)
    for name, content in files.items():
        with publish(folder / name, durable=False) as stream:
            stream.write(content)
    template = jinja2.Template(
        Path(__file__).with_name("page.html").read_text("utf-8"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    write_text(page, template.render(chapters=chapters, folder=folder.name))


def _shown(section: Section, files: dict[str, bytes], prefix: str, notes: Sequence[str]) -> dict[str, Any]:
    """As the template takes it. The section's PDF and LaTeX files are added to `files`."""
    from common.reports import drawing

    def keep(title: str, suffix: str, content: bytes) -> None:
        stem = prefix + re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:60]
        files[
            next(
                name
                for n in range(len(files) + 1)
                if (name := f"{stem}{f'-{n + 1}' * bool(n)}.{suffix}") not in files
            )
        ] = content

    def picture(figure: Figure, name: str) -> str:
        keep(name, "pdf", (formats := drawing.rendered(figure))["pdf"])
        return _inline("image/svg+xml", formats["svg"])

    items: list[dict[str, Any]] = []
    for item in section.items:
        if isinstance(item, Table):
            keep(item.title, "tex", latex_table(item.rows, "; ".join([item.title, *notes])).encode())
            items.append({"title": item.title, "rows": item.rows})
        elif isinstance(item, Example):
            image = picture(drawing.spectrogram(item, samples := drawing.excerpt(item)), "example")
            items.append(
                {
                    "title": item.clip.id,
                    "caption": item.caption,
                    "image": image,
                    "audio": _sound(samples, drawing.RATE),
                }
            )
        else:
            items.append({"title": item.title, "image": picture(item, item.title)})
    return {"title": section.title, "text": section.text, "parts": items}


def _sound(samples: np.ndarray, rate: int) -> str:
    """Made loud enough to hear."""
    import soundfile

    soundfile.write(
        content := io.BytesIO(), 0.7 * samples / max(np.abs(samples).max(initial=0), 1e-4), rate, format="MP3"
    )
    return _inline("audio/mpeg", content.getvalue())


def _inline(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
