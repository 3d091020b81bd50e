"""What the app's study tests share."""

import re
import secrets
import shutil
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import cached_assets_path
from support import ROOT

from hf_persuasion import checkpoint
from hf_persuasion.progress import progress

JARGON = re.compile(r"(?i)held[- ]out|base rate|\bAUC\b|Brier|\bfold\b|\bepoch|cross-valid|macro-F1")


def count_with_a_bar():
    """For a worker, which must be able to import it."""
    return sum(progress(range(4), "Counting"))


@contextmanager
def store_as_before(name):
    """A model that reads the context `size` and `team`, where and as the last release kept one. Gives its token."""
    folder = cached_assets_path("hf-persuasion", "trained") / secrets.token_hex(16)
    shutil.copytree(ROOT / "tests" / "format_3" / "hier", folder / name)
    shutil.copy(Path(checkpoint("persuasion-hier"), "training.json"), folder / name)
    try:
        yield folder.name
    finally:
        shutil.rmtree(folder, ignore_errors=True)
