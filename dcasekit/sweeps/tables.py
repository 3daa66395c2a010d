"""A reproduction's table as text, Markdown and LaTeX."""

from collections.abc import Mapping
from typing import Any

from common.console import columns
from common.reports.markup import latex_table, latex_text, markdown_table, markdown_text


def as_text(result: Mapping[str, Any]) -> str:
    parts = [
        f"{result['title']} ({result['source']})",
        columns(_cells(result, "+/-")),
        "\n".join(result["tests"]),
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(f"note: {note}" for note in result["notes"])]))


def as_markdown(result: Mapping[str, Any]) -> str:
    remarks = "".join(
        f"{'  ' * line.startswith(' ')}- {markdown_text(line.strip())}\n"
        for line in (*result["tests"], *result["notes"])
    )
    heading = f"**{markdown_text(result['title'])}** ({markdown_text(result['source'])})"
    return f"{heading}\n\n{markdown_table(_cells(result, '±'))}\n{remarks}"


def as_latex(result: Mapping[str, Any]) -> str:
    caption = ". ".join([result["title"], *(note[0].upper() + note[1:] for note in result["notes"])]) + "."
    remarks = "".join(f"{latex_text(line.strip())}\\par\n" for line in result["tests"])
    return latex_table(_cells(result, "±"), caption) + remarks


FORMATS = {
    "text": (as_text, "table.txt"),
    "markdown": (as_markdown, "table.md"),
    "latex": (as_latex, "table.tex"),
}


def _cells(result: Mapping[str, Any], plus_minus: str) -> list[list[str]]:
    def number(value: float | None, deviation: float | None, decimals: int, sign: str = "") -> str:
        if value is None:
            return "-"
        return f"{value:{sign}.{decimals}f}" + (
            "" if deviation is None else f" {plus_minus} {deviation:.{decimals}f}"
        )

    rows = [["system", "figure", "runs", "ours", "published", "difference"]]
    for row in result["rows"]:
        decimals = 2 if max(row["ours"] or 0, row["published"] or 0) > 2 else 3
        ours, theirs = (
            number(row["ours"], row["deviation"], decimals),
            "-" if row["published"] is None else f"{row['published']:g}",
        )
        theirs += (
            "" if row["published_deviation"] is None else f" {plus_minus} {row['published_deviation']:g}"
        )
        rows.append(
            [
                row["system"],
                row["figure"],
                str(row["runs"]),
                ours,
                theirs,
                number(row["difference"], None, decimals, "+"),
            ]
        )
    return rows if any(row["published"] is not None for row in result["rows"]) else [row[:4] for row in rows]
