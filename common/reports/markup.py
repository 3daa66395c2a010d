"""Tables in Markdown and LaTeX. Whatever a cell holds stays text."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "\n": " ",
    }
)


def latex_text(text: str) -> str:
    return text.translate(_LATEX)


def latex_table(rows: Rows, caption: str) -> str:
    """The first row is the header. It needs the package booktabs."""
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in rows)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", text.replace("\n", " "))


def markdown_table(rows: Rows) -> str:
    header, *body = ("| " + " | ".join(map(markdown_text, row)) + " |\n" for row in rows)
    return "".join([header, "|---" * len(rows[0]) + "|\n", *body])
