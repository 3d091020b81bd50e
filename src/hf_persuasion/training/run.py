"""A whole training run: read, check, split, fit, judge and save."""

import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from accelerate import Accelerator, DistributedDataParallelKwargs

from ..data.corpora import CORPORA
from ..data.corpora.sources import data_folder
from ..data.reader import Reader, ReadOptions, with_corpus_context
from ..data.request import Corpus, Request, ordered_strategies, with_outcomes
from ..data.splits import Splits, count_labels, make_splits
from ..files import PathLike, atomic_file, atomic_folder, check_replaceable
from ..hub.cards import model_card
from ..progress import log
from .features import digest
from .fitting import Fitter
from .leakage import find_leaks
from .loop import Workspace
from .settings import Settings
from .verdict import judge_outcome, judge_tags

REPORT_FILE = "training.json"
_RUN_FILE = "run.txt"


def train(
    data: Any,
    output: PathLike,
    settings: Settings | None = None,
    read: ReadOptions | None = None,
    *,
    resume: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Train on `data`, write the model and its card to `output`, and give the report.

    Work in progress is kept in `output.partial` until the model is written.
    """
    settings, read, output = (settings or Settings()).checked(), read or ReadOptions(), Path(output).resolve()
    check_replaceable(output, "config.json", overwrite or resume)
    corpus, splits = read_splits(data, read, settings.seed)
    logs, work = (output.with_name(f"{output.name}.{ending}") for ending in ("logs", "partial"))
    accelerator = Accelerator(
        mixed_precision=settings.mixed_precision,
        log_with=settings.log_with,
        project_dir=logs,
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    choices = asdict(replace(settings, log_with=None, cache=None))
    run = digest(choices, splits, accelerator.num_processes, accelerator.mixed_precision)
    if resume and (output / REPORT_FILE).is_file():
        earlier = json.loads((output / REPORT_FILE).read_text(encoding="utf-8"))
        if earlier["run"] == run:
            log.info("This run has already finished")
            _close(accelerator, work)
            return earlier
    check_replaceable(output, "config.json", overwrite)
    _open_work_folder(accelerator, work, run, resume)
    accelerator.init_trackers("hf-persuasion")

    leaks = find_leaks(splits.train, corpus.outcome)
    for leak in leaks:
        log.warning("Possible leakage: %s", leak)
    workspace = Workspace(accelerator, work, Path(settings.cache or work), settings.seed)
    fitter = Fitter(corpus, splits, settings, workspace, _extra_text(settings, read))
    tags, validation = None, splits.validation
    if splits.refit and count_labels(validation):
        log.info("Labels are few: a first model is measured on a quarter of them, then a second learns from them all")
        tags = judge_tags(fitter.fit_tagger("trial", []), validation + splits.test, before_refit=True)
        fitter.add_labels(validation)
        validation = [replace(request, strategies=None) for request in validation]
    pipe = fitter.fit_tagger("tagger", validation)
    fitter.fit_outcome(pipe, validation)

    report = {
        "run": run,
        "data": _public_name(corpus.name),
        "requests": {name: len(getattr(splits, name)) for name in ("train", "validation", "test")},
        "labelled_sentences": count_labels(fitter.pool + fitter.rest),
        "preset": settings.preset,
        "seed": settings.seed,
        "start_from": _public_name(fitter.start_name),
        "base_model": None if fitter.start else _public_name(settings.base_model),
        "teacher": _public_name(settings.teacher) if fitter.has_teacher and not fitter.keeps_labels else None,
        "extra_text": _public_name(settings.extra_text),
        "possible_leaks": len(leaks),
        "sentences": tags or judge_tags(pipe, splits.test),
        "outcome": judge_outcome(pipe, splits),
    }
    if accelerator.is_main_process:
        check_replaceable(output, "config.json", overwrite)
        with atomic_folder(output) as staged:
            pipe.save_pretrained(staged)
            (staged / REPORT_FILE).write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
            (staged / "README.md").write_text(model_card(output.name, pipe.model.config, report), encoding="utf-8")
    _close(accelerator, work)
    return report


def read_splits(data: Any, read: ReadOptions, seed: int) -> tuple[Corpus, Splits]:
    known = CORPORA.get(data) if isinstance(data, str) else None
    reader = Reader(data, with_corpus_context(data, read))
    if reader.column(read.outcome_column, "outcome") in [reader.column(name) for name in read.context]:
        raise ValueError(f"{reader.table.name}: the outcome column gives the outcome away; drop it from --context")
    corpus = reader.corpus()
    if known and known.supervision:
        corpus.requests += [Request(**row) for row in known.supervision(data_folder(read.source))]
    labels = ordered_strategies(corpus.requests)
    if not labels and corpus.outcome is None:
        raise ValueError(
            f"{corpus.name} has no sentence labels and no outcomes; "
            "name a column with --label-column or --outcome-column"
        )
    splits = make_splits(corpus, seed)
    _check_learnable(corpus, splits, labels)
    log.info(
        "%d training, %d validation and %d test requests", *map(len, (splits.train, splits.validation, splits.test))
    )
    return corpus, splits


def _extra_text(settings: Settings, read: ReadOptions) -> list[Request]:
    if settings.extra_text is None:
        return []
    requests = Reader(settings.extra_text, ReadOptions(source=read.source)).corpus().requests
    return [request for request in requests if request.split in (None, "train") and request.text.strip()]


def _check_learnable(corpus: Corpus, splits: Splits, labels: list[str]) -> None:
    if labels and len(ordered_strategies(splits.train)) < 2:
        raise ValueError(f"{corpus.name}: the training rows use fewer than two sentence labels; label more requests")
    if corpus.outcome is None:
        return
    outcomes = [request.outcome for request in with_outcomes(splits.train)]
    if len(everything := {request.outcome for request in corpus.requests} - {None}) == 1:
        raise ValueError(f"{corpus.name}: every row has the one outcome {everything.pop():g}; add rows with another")
    rarest = min(outcomes.count(0), outcomes.count(1)) if corpus.outcome == "binary" else len(set(outcomes))
    if rarest < 2:
        raise ValueError(
            f"{corpus.name}: too few training rows of each outcome remain once duplicates and groups are kept "
            "together; add rows"
        )


def _open_work_folder(accelerator: Accelerator, work: Path, run: str, resume: bool) -> None:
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


def _close(accelerator: Accelerator, work: Path) -> None:
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        _remove_work_folder(work)
    for tracker in accelerator.trackers:
        tracker.finish()


def _public_name(name: str | None) -> str | None:
    """A card may be published, so it names a local file without its folder."""
    return Path(name).resolve().name if name and Path(name).exists() else name
