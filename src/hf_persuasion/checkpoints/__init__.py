"""The models inside the package."""

from pathlib import Path

DEFAULT_MODEL = "persuasion-appeals"
BUNDLED_MODELS = (DEFAULT_MODEL, "persuasion-hier", "persuasion-vae", "persuasion-hier-raop")


def checkpoint(name: str = DEFAULT_MODEL) -> str:
    """Give a bundled model's folder."""
    if name not in BUNDLED_MODELS:
        raise ValueError(f"no bundled model is named {name!r}; choose from {', '.join(BUNDLED_MODELS)}")
    return str(Path(__file__).parent / name)
