"""The one rule for a user's files.

We replace an earlier output of ours or an empty file. Anything else needs `overwrite`. An input or a filled sheet is
never replaced, and a folder's other files stay where they are.

A file is ours while its bytes are those that we wrote, so an output that the user has edited is theirs. The checksums
are kept in the Hugging Face cache, because a CSV has no room for a mark and a user's folder is no place for one.
"""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from huggingface_hub import cached_assets_path

from .errors import InputError
from .files import PathLike, atomic_file, atomic_folder, files_in, remove_abandoned, scratch_folder
from .progress import is_first_process, log


class _Output(os.PathLike[str]):
    def __init__(self, path: PathLike, *, inputs: Iterable[object] = (), overwrite: bool = False) -> None:
        """Refuse now, before any long work. Of `inputs`, whatever names nothing on disk is ignored."""
        self.path, self.overwrite = Path(path), overwrite
        self._inputs = [status for source in inputs if (status := _status(source))]
        self._check(None)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Give a place to write to, which becomes the output once the block has succeeded."""
        if not is_first_process():
            with scratch_folder() as unused:
                yield unused if isinstance(self, OutputFolder) else unused / self.path.name
            return
        for place in (self.path.resolve().parent, Path(tempfile.gettempdir())):
            remove_abandoned(place)
        with self._atomic() as staged:
            yield staged
            # The user may have saved something here while we worked.
            self._check(staged)
            _remember(files_in(staged) if staged.is_dir() else [staged])

    def _atomic(self) -> AbstractContextManager[Path]:
        raise NotImplementedError

    def _check(self, staged: Path | None) -> None:
        raise NotImplementedError

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(os.path.samestat(path.stat(), status) for status in self._inputs)

    def _check_file(self, file: Path) -> None:
        if not file.exists():
            _check_writable(file.parent)
            return
        if not file.is_file():
            raise InputError(f"{file} is not a plain file", "choose another name", "output")
        if self._is_input(file):
            raise InputError(f"{file} is the input file", "choose another name", "output")
        if file.stat().st_size and not _is_ours(file):
            # Sheets are read and written through this module.
            from .labelling.filled import is_filled_sheet

            if is_filled_sheet(file):
                raise InputError(f"{file} is a filled sheet, which is never replaced", "choose another name", "output")
            if not self.overwrite:
                cause = f"{file} exists, and is not an unchanged output of hf-persuasion"
                raise InputError(cause, "choose another name, or replace it", "overwrite")
        try:
            file.open("rb+").close()
        except PermissionError:
            cause = f"{file} is read-only, or open in another program"
            raise InputError(cause, "close it, or choose another name", "output") from None
        _check_writable(file.resolve().parent)


class OutputFile(_Output):
    def _atomic(self) -> AbstractContextManager[Path]:
        return atomic_file(self.path)

    def _check(self, staged: Path | None) -> None:
        if self.path.is_file() and any(map(self._is_input, self.path.resolve().parents)):
            raise InputError(f"{self.path} is part of the input folder", "choose a name outside it", "output")
        self._check_file(self.path)


class OutputFolder(_Output):
    def __init__(
        self,
        path: PathLike,
        names: Sequence[str],
        *,
        inputs: Iterable[object] = (),
        overwrite: bool = False,
        outdated: Sequence[str] = (),
    ) -> None:
        """`names` are all that this kind of output can hold, as narrow globs. Those not written again are removed.

        So are the `outdated` files of another kind of output, unless the user has changed them or gives them as input.
        """
        self.names, self.outdated = names, outdated
        super().__init__(path, inputs=inputs, overwrite=overwrite)

    def _atomic(self) -> AbstractContextManager[Path]:
        outdated = (file for name in self.outdated if _is_ours(file := self.path / name) and not self._is_input(file))
        return atomic_folder(self.path, [*self.names, *(file.name for file in outdated)])

    def _check(self, staged: Path | None) -> None:
        _check_writable(self.path)
        written = [self.path / file.relative_to(staged) for file in files_in(staged)] if staged else []
        for file in sorted({*written, *(file for name in self.names for file in self.path.glob(name))}):
            if file.exists() and self._is_input(self.path):
                raise InputError(f"{file} is part of the input folder", "choose another folder", "output")
            self._check_file(file)


def _status(source: object) -> os.stat_result | None:
    with suppress(OSError, ValueError):
        if isinstance(source, str | os.PathLike):
            return os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).stat()
    return None


def _check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder", "choose another place", "output")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not writable", "choose another place", "output")


def _receipt(file: Path) -> Path:
    with file.open("rb") as content:
        return cached_assets_path("hf-persuasion", "outputs") / hashlib.file_digest(content, "sha256").hexdigest()


def _is_ours(file: Path) -> bool:
    with suppress(OSError):
        return _receipt(file).exists()
    return False


def _remember(files: Iterable[Path]) -> None:
    try:
        for file in files:
            _receipt(file).touch()
    except OSError as error:
        log.warning("The cache cannot be written (%s), so replacing this output will need --overwrite", error)
