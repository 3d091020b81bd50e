"""The usual bars for Krippendorff's alpha in content analysis."""

from typing import Any

RELIABLE, TENTATIVE = 0.8, 0.667


def weakest_first(summary: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The codes whose alpha has an interval. Each of several codes is a variable of its own, and meets a bar alone."""
    alphas = [(code, own["alpha"]) for code, own in summary["strategies"].items() if own["alpha"]["low"] is not None]
    return sorted(alphas, key=lambda item: item[1]["value"])
