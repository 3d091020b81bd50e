"""Outputs that are either complete or absent."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def _staging(destination: Path) -> Iterator[Path]:
    # Beside the destination, because only a rename within one file system is atomic.
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=f".{destination.name}.") as folder:
        try:
            yield Path(folder) / destination.name
        except Exception as error:
            # On a full disk, torch, safetensors and tokenizers each raise an error of their own.
            if isinstance(error, RuntimeError) and isinstance(error.__context__, OSError):
                raise error.__context__ from None
            if not isinstance(error, OSError | ValueError) and (found := re.search(r"os error (\d+)", str(error))):
                raise OSError(int(found[1]), os.strerror(int(found[1])), str(destination)) from error
            raise


@contextmanager
def atomic_file(path: PathLike) -> Iterator[Path]:
    """Give a path to write to; it replaces `path` once the block has succeeded."""
    destination = Path(path).resolve()
    if destination.exists() and not destination.is_file():
        raise ValueError(f"{path} is not a plain file; give a file name")
    with _staging(destination) as staged:
        yield staged
        _flush(staged)
        if destination.exists():
            shutil.copymode(destination, staged)
        staged.replace(destination)


@contextmanager
def atomic_folder(path: PathLike) -> Iterator[Path]:
    """Give a folder to fill; it replaces `path` once the block has succeeded. Entries of other names are kept."""
    destination = Path(path).resolve()
    with _staging(destination) as staged:
        staged.mkdir(destination.stat().st_mode | 0o700 if destination.is_dir() else 0o777)
        yield staged
        for file in staged.rglob("*"):
            if file.is_file():
                # safetensors ignores the umask, so only the owner could load its files. FAT has no modes to set.
                with suppress(PermissionError):
                    file.chmod(staged.stat().st_mode & 0o666)
                _flush(file)
        for entry in destination.iterdir() if destination.exists() else ():
            if (kept := staged / entry.name).exists():
                continue
            if entry.is_dir() and not entry.is_symlink():
                shutil.copytree(entry, kept, symlinks=True)
            else:
                shutil.copy2(entry, kept, follow_symlinks=False)
        previous = staged.with_name(f"{staged.name}.previous")
        try:
            if destination.exists():
                destination.rename(previous)
            staged.rename(destination)
        except BaseException:
            if previous.exists() and not destination.exists():
                previous.rename(destination)
            raise


def check_replaceable(path: PathLike, marker: str, overwrite: bool) -> None:
    """Refuse a folder that holds anything, unless it is an earlier output (it has `marker`) and may be overwritten."""
    folder = Path(path)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / marker).is_file():
        raise ValueError(f"{path} already holds something else; choose a new or empty folder")
    if not overwrite:
        raise ValueError(f"{path} already exists; choose another folder, or pass --overwrite to replace it")


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
