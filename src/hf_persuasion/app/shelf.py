"""The models behind the settings: those offered to everyone, and those that a user trained here."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from threading import Lock
from typing import Any

from ..bundled import DEFAULT_MODEL, load_pipeline
from ..errors import InputError
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline
from . import trained

SETTINGS = {"Any appeal": DEFAULT_MODEL, "Loan request": "persuasion-hier", "Pizza request": "persuasion-hier-raop"}


class Shelf:
    """An offered model goes by its name. A trained one goes by a token that only its owner is told."""

    def __init__(self, models: Sequence[str] | None, device: Any) -> None:
        self.offered, self.device = _named(models) if models else SETTINGS, device
        self._loaded = {setting: load_pipeline(model, device) for setting, model in self.offered.items()}
        self._lock = Lock()

    def source(self, setting: str) -> str:
        return self.offered.get(setting) or str(_whole(setting).folder)

    def name(self, setting: str) -> str:
        return setting if setting in self.offered else Path(self.source(setting)).name

    def config(self, setting: str) -> PersuasionConfig:
        config: Any = self._loaded[setting].model.config if setting in self.offered else _whole(setting).config
        return config

    @contextmanager
    def using(self, setting: str) -> Iterator[PersuasionPipeline]:
        """One draft at a time: each takes milliseconds, and a tokenizer is not made for several threads."""
        with self._lock:
            if setting not in self._loaded:
                self._loaded[setting] = load_pipeline(self.source(setting), self.device)
            yield self._loaded[setting]

    def free_name(self, name: str, owner: str | None) -> str:
        """Settings and downloads go by a model's name, so a second training must not share the first's."""
        taken = {*self.offered, *(model.folder.name for model in trained.owned_by(owner))}
        return next(own for own in chain([name], (f"{name} {number}" for number in count(2))) if own not in taken)

    def remove(self, model: trained.Trained) -> None:
        self._loaded.pop(model.token, None)
        shutil.rmtree(model.folder.parent)


def _whole(token: str) -> trained.Trained:
    if not ((model := trained.find(token)) and model.config):
        raise InputError("that model is not on this server", "reload the page and choose another", "model")
    return model


def _named(models: Sequence[str]) -> dict[str, str]:
    """Each model by its last name, or as it was given if two share that."""
    names = [Path(model).resolve().name for model in models]
    return {name if names.count(name) == 1 else str(m): str(m) for name, m in zip(names, models, strict=True)}
