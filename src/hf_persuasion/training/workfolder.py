"""The folder that holds a run's work in progress."""

import shutil
from pathlib import Path

from accelerate import Accelerator

from ..files import atomic_file

_RUN_FILE = "run.txt"


def open_work_folder(accelerator: Accelerator, work: Path, run: str, resume: bool) -> None:
    marker = work / _RUN_FILE
    if work.exists() and not marker.exists() and any(not path.name.startswith(".") for path in work.iterdir()):
        raise ValueError(f"{work} is needed for work in progress but holds something else; move it")
    resuming = resume and marker.exists()
    if resuming and marker.read_text() != run:
        raise ValueError(f"{work} is from a run with other data, flags or processes; repeat those, or drop --resume")
    accelerator.wait_for_everyone()
    if accelerator.is_main_process and not resuming:
        _remove_work_folder(work)
        with atomic_file(marker) as staged:
            staged.write_text(run)
    accelerator.wait_for_everyone()


def _remove_work_folder(work: Path) -> None:
    # The marker goes last, so that a kill in between leaves a folder that we still recognise.
    if (work / _RUN_FILE).exists():
        for path in sorted(work.iterdir(), key=lambda path: path.name == _RUN_FILE):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        work.rmdir()


def close_work_folder(accelerator: Accelerator, work: Path) -> None:
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        _remove_work_folder(work)
    for tracker in accelerator.trackers:
        tracker.finish()
