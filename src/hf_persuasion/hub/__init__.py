"""Cards, dataset export, `evaluate` modules and publishing."""

from pathlib import Path

METRICS = ("persuasion_sentences", "persuasion_outcome")


def metric_path(name: str) -> str:
    """Give the folder to pass to `evaluate.load`."""
    if name not in METRICS:
        raise ValueError(f"no metric is named {name!r}; choose from {', '.join(METRICS)}")
    return str(Path(__file__).parent / "metrics" / name)
