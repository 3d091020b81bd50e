"""Registers the models once transformers is loaded, so that work which needs no model need not wait for torch."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from wrapt import register_post_import_hook

_MODEL_FILES = [f"{__package__}.models.{path.stem}" for path in (Path(__file__).parent / "models").glob("[!_]*.py")]
_unfinished = {"transformers", *_MODEL_FILES}


def register_with_transformers() -> None:
    for name in ("transformers", *_MODEL_FILES):
        register_post_import_hook(_finished, name)


def _finished(module: ModuleType) -> None:
    """One of the models' files may be what loads transformers. Its classes cannot be registered until it has run."""
    _unfinished.discard(module.__name__)
    if "transformers" not in _unfinished and not any(name in sys.modules for name in tuple(_unfinished)):
        import_module(f"{__package__}.registration")
