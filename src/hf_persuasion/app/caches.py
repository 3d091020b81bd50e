"""Where a training leaves the encoder's work on a user's sentences, so that the next one takes seconds."""

import shutil
import time
from collections.abc import Callable
from pathlib import Path

from .trained import assets

_DAY = 86_400
# How long a cache is kept after a training last began with it.
OWN_SECONDS, SHARED_SECONDS = 30 * _DAY, _DAY


class Caches:
    """Behind a login each user has a temporary one. Without, the machine's user has one that outlasts the server."""

    def __init__(self, new_folder: Callable[[], Path]) -> None:
        self._new_folder = new_folder
        self._folders: dict[str | None, Path] = {None: assets("features")}

    def of(self, login: str | None) -> Path:
        if login not in self._folders:
            self._folders[login] = self._new_folder()
        folder = self._folders[login]
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.touch()
        return folder

    def remove(self, login: str | None) -> None:
        if login in self._folders:
            shutil.rmtree(self._folders[login], ignore_errors=True)

    def sweep(self) -> None:
        for login, folder in list(self._folders.items()):
            if folder.exists() and time.time() - folder.stat().st_mtime > (SHARED_SECONDS if login else OWN_SECONDS):
                self.remove(login)
