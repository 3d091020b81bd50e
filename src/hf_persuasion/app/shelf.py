"""The models behind the settings: those offered to everyone, and those that a user trained here."""

import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from threading import Lock
from typing import Any

from huggingface_hub import cached_assets_path

from ..bundled import DEFAULT_MODEL, load_pipeline
from ..errors import InputError
from ..models.pipeline_persuasion import PersuasionPipeline

SETTINGS = {"Any appeal": DEFAULT_MODEL, "Loan request": "persuasion-hier", "Pizza request": "persuasion-hier-raop"}

_TOKEN = re.compile("[0-9a-f]{32}")


class Shelf:
    """An offered model goes by its name. A trained one goes by a token that only its trainer's browser was told."""

    def __init__(self, models: Sequence[str] | None, device: Any) -> None:
        self.offered, self.device = _named(models) if models else SETTINGS, device
        self._loaded = {setting: load_pipeline(model, device) for setting, model in self.offered.items()}
        self._lock = Lock()

    def source(self, setting: str) -> str:
        if setting in self.offered:
            return self.offered[setting]
        if folder := self.trained(setting):
            return str(folder)
        raise InputError("that model is not on this server", "reload the page and choose another", "model")

    def name(self, setting: str) -> str:
        return setting if setting in self.offered else Path(self.source(setting)).name

    @contextmanager
    def using(self, setting: str) -> Iterator[PersuasionPipeline]:
        """One draft at a time: each takes milliseconds, and a tokenizer is not made for several threads."""
        source = self.source(setting)
        with self._lock:
            if setting not in self._loaded:
                self._loaded[setting] = load_pipeline(source, self.device)
            yield self._loaded[setting]

    def trained(self, token: str) -> Path | None:
        configs = (_home() / token).glob("*/config.json") if _TOKEN.fullmatch(token) else ()
        return next((config.parent for config in configs), None)

    def free_name(self, name: str) -> str:
        """Settings and downloads go by a model's name, so a second training must not share the first's."""
        taken = {*self.offered, *(folder.name for folder in _home().glob("*/*"))}
        return next(own for own in chain([name], (f"{name} {number}" for number in count(2))) if own not in taken)

    def keep(self, folder: Path) -> str:
        """Move a newly trained model to where it outlasts the server, and give its token."""
        token = secrets.token_hex(16)
        (_home() / token).mkdir(0o700)
        shutil.move(folder, _home() / token)
        return token

    def remove(self, token: str) -> None:
        if folder := self.trained(token):
            self._loaded.pop(token, None)
            shutil.rmtree(folder.parent)


def _home() -> Path:
    return cached_assets_path("hf-persuasion", "trained")


def _named(models: Sequence[str]) -> dict[str, str]:
    """Each model by its last name, or as it was given if two share that."""
    names = [Path(model).resolve().name for model in models]
    return {name if names.count(name) == 1 else str(m): str(m) for name, m in zip(names, models, strict=True)}
