"""Files that are either complete or absent. What a user names as an output goes through `outputs` instead."""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PathLike = str | os.PathLike[str]

_SCRATCH = ".hf-persuasion."


@contextmanager
def scratch_folder(place: Path | None = None) -> Iterator[Path]:
    """A hidden folder in `place`, or among the temporary files. If this run is killed, a later one removes it."""
    place = place or Path(tempfile.gettempdir())
    place.mkdir(parents=True, exist_ok=True)
    remove_abandoned(place)
    folder = place / f"{_SCRATCH}{secrets.token_hex(8)}"
    with _owning(folder):
        # Not tempfile's: on Windows, what is moved out of a private folder stays private.
        folder.mkdir(0o777 if os.name == "nt" else 0o700)
        yield folder


def remove_abandoned(place: Path) -> None:
    for folder in place.glob(_SCRATCH + "[0-9a-f]" * 16):
        with suppress(OSError), _owning(folder):
            pass


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Hold a lock file, or raise `TimeoutError` if it is another run's. The system frees a dead run's lock."""
    lock = FileLock(path, timeout=0, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            Path(path).unlink()


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Remove `folder` after the block, or raise if it is another run's."""
    with locked(f"{folder}.lock"):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _staging(destination: Path) -> Iterator[Path]:
    try:
        # Next to the files it replaces, because only a rename within one file system is atomic.
        with scratch_folder(destination if destination.is_dir() else destination.parent) as folder:
            yield folder / destination.name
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
def atomic_folder(path: PathLike, stale: Sequence[str] = ()) -> Iterator[Path]:
    """Give a folder to fill. Once the block has succeeded its files move into `path`, and the `stale` globs go."""
    destination = Path(path).resolve()
    with _staging(destination) as staged:
        staged.mkdir()
        yield staged
        mode = (destination if destination.exists() else staged).stat().st_mode & staged.stat().st_mode & 0o666
        for file in files_in(staged):
            # safetensors ignores the umask, so only the owner could load its files. FAT has no modes to set.
            with suppress(PermissionError):
                file.chmod(mode)
            _flush(file)
        if destination.exists():
            _move_into(destination, staged, stale)
        else:
            staged.rename(destination)


def _move_into(destination: Path, staged: Path, stale: Sequence[str]) -> None:
    """The folder itself stays, since a shell may be in it. All old files leave first, so old and new never mix."""
    arriving = [(file, destination / file.relative_to(staged)) for file in files_in(staged)]
    old = {target for _, target in arriving} | {file for pattern in stale for file in destination.glob(pattern)}
    leaving = [(file, Path(f"{staged}.{index}")) for index, file in enumerate(old) if file.is_file()]
    begun = []
    try:
        for source, target in leaving + arriving:
            begun.append((source, target))
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _flush(file: Path) -> None:
    with file.open("rb+") as handle:
        os.fsync(handle.fileno())
