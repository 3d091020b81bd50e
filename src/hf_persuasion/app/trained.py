"""The models that users trained here. Each lies in a folder named by its token, beside a note of its training."""

import json
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from huggingface_hub import constants
from transformers import AutoConfig

from ..models.configuration_persuasion import PersuasionConfig

_TOKEN = re.compile("[0-9a-f]{32}")
# No model has this name, since `safe_name` strips a leading dot.
_NOTE = ".note.json"
_NEEDED = ("config.json", "tokenizer.json", "tokenizer_config.json", "model*.safetensors")


@dataclass
class Trained:
    folder: Path

    @property
    def token(self) -> str:
        return self.folder.parent.name

    @cached_property
    def note(self) -> dict[str, Any]:
        """Its "owner" and more of its report, kept apart from the model's own files, which may be published."""
        return _read(self.folder.parent / _NOTE)

    @cached_property
    def report(self) -> dict[str, Any]:
        """Empty if its file is lost."""
        report = _read(self.folder / "training.json")
        return report and report | self.note

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.note.get("time") or self.folder.parent.stat().st_mtime).astimezone()

    @cached_property
    def config(self) -> PersuasionConfig | None:
        """None for a model that has lost a file. Its weights are not read, so that a list is quick."""
        if all(any(self.folder.glob(name)) for name in _NEEDED):
            with suppress(OSError, ValueError):
                return AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
        return None

    def add_to_note(self, **facts: Any) -> None:
        self.note = {"time": self.date.timestamp()} | self.note | facts
        (self.folder.parent / _NOTE).write_text(json.dumps(self.note), encoding="utf-8")


def find(token: str) -> Trained | None:
    folders = (_home() / token).glob("*/") if _TOKEN.fullmatch(token) else ()
    return next(map(Trained, folders), None)


def owned_by(owner: str | None) -> list[Trained]:
    """The oldest first. The `owner` is a login, or None where the app asks for none."""
    found = filter(None, (find(folder.name) for folder in _home().glob("*")))
    return sorted((model for model in found if model.note.get("owner") == owner), key=lambda model: model.date)


def claim(token: str, owner: str | None) -> None:
    """A model from before there were notes is the one's whose browser holds its token."""
    if owner and (model := find(token)) and not model.note:
        model.add_to_note(owner=owner)


def keep(folder: Path, note: dict[str, Any], owner: str | None) -> str:
    """Move a newly trained model to where it outlasts the server, and give its token."""
    # Nobody's list has it until it is whole and has its owner.
    token = secrets.token_hex(16)
    (staged := _home() / f"{token}.partial").mkdir(0o700, parents=True)
    Trained(Path(shutil.move(folder, staged))).add_to_note(owner=owner, **note)
    staged.rename(_home() / token)
    return token


def assets(kind: str) -> Path:
    """As the Hub's `cached_assets_path`, which would make the folder even on a server that may not write there."""
    return Path(constants.HF_ASSETS_CACHE, "hf-persuasion", kind, "default").expanduser()


def _home() -> Path:
    return assets("trained")


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text(encoding="utf-8"))
    return {}
