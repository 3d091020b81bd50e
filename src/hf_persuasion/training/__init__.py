"""Training: `train(DATA, DIR)` does in Python what `hf-persuasion train` does."""

from ..extras import require

require("train")

from .run import train  # noqa: E402 - after the check that names the missing extra
from .settings import Settings  # noqa: E402

__all__ = ["Settings", "train"]
