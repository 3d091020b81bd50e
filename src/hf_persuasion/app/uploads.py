"""Uploaded files. Each has a folder of its own, so that two visitors with the same file share nothing."""

import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_PREFIX = "hf-persuasion-app-"
_FOLDERS = re.compile(re.escape(tempfile.gettempdir()) + rf"[/\\]+{_PREFIX}\w+[/\\]+[0-9a-f]{{32}}[/\\]+")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*\ud800-\udfff]')
_NAME_BYTES = 100
_ABANDONED_SECONDS = 3600


class ExpiredError(LookupError):
    """What the browser asks for is gone. It still holds the user's files, and can send them again."""


@dataclass
class Upload:
    path: Path
    used: float = field(default_factory=time.monotonic)
    # What took a whole pass over the table to learn. It is forgotten with the file.
    learned: dict[Any, Any] = field(default_factory=dict)

    def once(self, key: Any, learn: Callable[[], Any]) -> Any:
        if key not in self.learned:
            self.learned[key] = learn()
        return self.learned[key]


class Uploads:
    def __init__(self) -> None:
        self.root = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        self.held: dict[str, Upload] = {}

    def new_folder(self) -> Path:
        folder = Path(self.root.name, secrets.token_hex(16))
        # The system may have swept its temporary files while the server stood idle.
        folder.parent.mkdir(0o700, exist_ok=True)
        folder.mkdir()
        return folder

    def sweep_other_servers(self) -> None:
        """A server that was killed leaves its files behind. One that runs keeps touching its folder."""
        own = Path(self.root.name)
        for root in own.parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if root == own:
                    root.touch()
                elif time.time() - root.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(root)

    def add(self, name: str) -> tuple[str, Path]:
        """Give a token that nobody can guess, and the path to write to."""
        folder, given = self.new_folder(), Path(safe_name(name, 1000))
        self.held[folder.name] = Upload(folder / (safe_name(given.stem) + given.suffix[:12]))
        return folder.name, self.held[folder.name].path

    def get(self, token: str) -> Upload:
        if not (upload := self.held.get(token)) or not upload.path.exists():
            raise ExpiredError
        upload.used = time.monotonic()
        return upload

    def remove(self, token: str) -> None:
        if upload := self.held.pop(token, None):
            shutil.rmtree(upload.path.parent, ignore_errors=True)


def safe_name(name: str, most_bytes: int = _NAME_BYTES) -> str:
    return _UNSAFE.sub("_", name).encode()[:most_bytes].decode(errors="ignore").strip(" .") or "untitled"


def without_folders(text: str) -> str:
    return _FOLDERS.sub("", text)
