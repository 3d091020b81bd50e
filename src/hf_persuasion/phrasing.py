"""Counts and lists in running text."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def listed(items: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))
