"""The page's tables as one LaTeX document, from which each can be copied."""

import re

from ...printable import printable
from .page import Page, Table

_PREAMBLE = r"""% For text in a script other than Latin, use XeLaTeX or LuaLaTeX and set a font that has it.
\documentclass{article}
\usepackage[landscape,margin=2cm]{geometry}
\usepackage{iftex,longtable}
\ifPDFTeX\else\usepackage{fontspec}\fi
\setlength{\LTcapwidth}{0.8\textwidth}
\begin{document}
\small
"""
_SPELLED = {character: rf"\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
    "→": r"$\rightarrow$",
    "×": r"$\times$",
}
# A column with a cell longer than this is wrapped.
_LONG = 32
_FIGURE = re.compile(r"[-+]?\d")


def latex_tables(page: Page) -> str:
    return "\n".join([_PREAMBLE, *map(_table, page.shown_tables), "\\end{document}\n"])


def _table(table: Table) -> str:
    rows = table.cells()
    columns = "".join(
        "p{5cm}" if max(map(len, cells)) > _LONG else "r" if _are_figures(cells) else "l"
        for cells in zip(*rows, strict=True)
    )
    head, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in (table.columns, *rows))
    label = table.name.removesuffix(".csv")
    return "\n".join(
        [
            rf"\begin{{longtable}}{{{columns}}}",
            rf"\caption{{{_escaped(f'{table.title}. {table.caption}')}}}\label{{tab:{label}}} \\",
            rf"\hline {head} \hline \endfirsthead",
            rf"\hline {head} \hline \endhead",
            r"\hline \endfoot",
            *body,
            "\\end{longtable}\n",
        ]
    )


def _are_figures(cells: tuple[str, ...]) -> bool:
    return 2 * sum(bool(_FIGURE.match(cell)) for cell in cells) > len(cells)


def _escaped(text: str) -> str:
    text = " ".join(printable(text).split()).translate(str.maketrans(_SPELLED))
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", text).replace("--", "-{}-")
