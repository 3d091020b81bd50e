"""Writes to a terminal. Users' text is printed as text, never as markup or control codes."""

import sys
from collections.abc import Iterable
from functools import cached_property

from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console
from rich.style import Style

from ..printable import printable


class Terminal:
    def show_lines(self, lines: Iterable[str]) -> None:
        self.write("".join(f"{printable(line)}\n" for line in lines))

    @cached_property
    def _colour_system(self) -> ColorSystem | None:
        console = Console()
        return None if console.no_color or console.legacy_windows else COLOR_SYSTEMS.get(console.color_system or "")

    def styled(self, text: str, style: str) -> str:
        # Console.print would take longer than the model does.
        return Style.parse(style).render(printable(text), color_system=self._colour_system)

    @staticmethod
    def write(text: str) -> None:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def one_line(text: str) -> str:
    return " ".join(text.split())
