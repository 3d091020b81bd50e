"""Finding, downloading and safely opening corpus files."""

import datetime
import hashlib
import os
import pickle
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from huggingface_hub import cached_assets_path

from ...files import PathLike, atomic_file
from ...progress import log


def data_folder(source: PathLike | None) -> Path | None:
    location = source or os.environ.get("HF_PERSUASION_DATA")
    if location and not Path(location).exists():
        raise ValueError(f"{location} does not exist; point --source or HF_PERSUASION_DATA at the corpora")
    return Path(location) if location else None


def download(url: str, blob_id: str) -> Path:
    """Fetch a file once, and keep it only if it has the pinned git blob id."""
    path = cached_assets_path("hf-persuasion", subfolder="corpora") / blob_id
    if not path.exists():
        log.info("Downloading %s", url)
        try:
            with urlopen(url, timeout=60) as response:
                content = response.read()
        except OSError as error:
            raise ValueError(f"cannot download {url} ({error}); get it yourself and pass --source FOLDER") from error
        if hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() != blob_id:
            raise ValueError(f"{url} is not the pinned file; try again, or pass --source FOLDER")
        with atomic_file(path) as staged:
            staged.write_bytes(content)
    return path


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # A spreadsheet turned one Borrow sentence into a date.
        if (module, name) == ("datetime", "datetime"):
            return datetime.datetime
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_pickle(path: Path) -> Any:
    """Read plain data. A pickle that would run code is refused."""
    try:
        with path.open("rb") as file:
            return _DataUnpickler(file).load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise ValueError(f"{path} is not a pickle of plain data ({error}); get the original file") from error
