"""A whole training run: read, check, fit, judge and save."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .. import models
from ..data.reader import ReadOptions
from ..devices import choose_device
from ..files import PathLike
from ..hub.cards import model_card
from ..judging.first_look import sample_command
from ..judging.training_rows import PRIVATE_FILE, TrainingRows
from ..labelling.marks import as_list
from ..models.pipeline_persuasion import PersuasionPipeline
from ..outputs import OutputFolder
from ..progress import log
from .accelerating import own_accelerator, repeatable
from .fitting import fit_model
from .language import is_english
from .leakage import find_leaks
from .loop import Workspace
from .material import read_material
from .settings import Settings
from .stages import shown_stages
from .teacher.features import digest
from .workfolder import close_work_folder, open_work_folder

REPORT_FILE = "training.json"
_MODEL_FILES = (
    *("config.json", "model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json"),
    *("tokenizer.json", "tokenizer_config.json", "README.md", ".gitignore", REPORT_FILE, PRIVATE_FILE),
    *(path.name for path in Path(models.__file__).parent.glob("[!_]*.py")),
)


def train(
    data: Any,
    output: PathLike,
    settings: Settings | None = None,
    read: ReadOptions | None = None,
    *,
    labels: PathLike | Sequence[PathLike] = (),
    codebook: Any = None,
    predictions: Any = (),
    resume: bool = False,
    overwrite: bool = False,
    device: Any = None,
) -> dict[str, Any]:
    """Train on `data` and any filled sheets, write the model and its card to `output`, and give the report.

    `predictions` are files of labels that a machine gave. Work in progress is kept in `output.partial`.
    """
    settings, output, device = (settings or Settings()).checked(), Path(output).resolve(), choose_device(device)
    sheets, predictions = as_list(labels), as_list(predictions)
    inputs = [data, *sheets, *predictions, codebook, settings.extra_text, settings.start_from]
    OutputFolder(output, _MODEL_FILES, inputs=inputs, overwrite=overwrite or resume)
    read = read or ReadOptions()
    material = read_material(data, read, sheets, codebook, settings.extra_text, predictions, settings.start_from)
    splits, corpus = material.splits, material.corpus
    leaks = find_leaks(splits.train, corpus.kind) if corpus.outcome else []
    english = is_english(splits.train) if settings.language == "auto" else settings.language == "english"
    settings = settings.for_language(english).checked()

    logs, work = (output.with_name(f"{output.name}.{ending}") for ending in ("logs", "partial"))
    with repeatable(device), own_accelerator(settings, device, logs) as accelerator, shown_stages() as stages:
        choices = asdict(replace(settings, log_with=None, cache=None))
        taught = material.examples, [own.tobytes() for own in material.predicted.values()]
        run = digest(choices, splits, *taught, accelerator.num_processes, accelerator.mixed_precision)
        if resume and (output / REPORT_FILE).is_file():
            earlier = json.loads((output / REPORT_FILE).read_text(encoding="utf-8"))
            if earlier["run"] == run:
                log.info("This run has already finished")
                close_work_folder(accelerator, work)
                return earlier
        destination = OutputFolder(output, _MODEL_FILES, inputs=inputs, overwrite=overwrite)
        open_work_folder(accelerator, work, run, resume)
        accelerator.init_trackers("hf-persuasion")

        for leak in leaks:
            log.warning("Possible leakage: %s", leak)
        workspace = Workspace(accelerator, device, work, Path(settings.cache or work), settings.seed, stages)
        pipe, rows, results, surest = fit_model(material, settings, workspace)
        report = {"run": run, "possible_leaks": len(leaks)} | results
        if accelerator.is_main_process:
            with destination.writing() as staged:
                save_model(staged, output.name, pipe, rows, report)
        close_work_folder(accelerator, work)
    # The user's sentences and paths are for their own eyes.
    private = {"surest": surest, "sample_command": sample_command(data, codebook, material.read)}
    return report | private if surest else report


def save_model(folder: Path, name: str, pipe: PersuasionPipeline, rows: TrainingRows, report: dict[str, Any]) -> None:
    pipe.save_pretrained(folder)
    rows.save(folder)
    (folder / REPORT_FILE).write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    (folder / "README.md").write_text(model_card(name, pipe.model.config, report), encoding="utf-8")
