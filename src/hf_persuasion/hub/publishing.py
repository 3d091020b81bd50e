"""Uploads models, datasets, the metrics and the Space. Each repository gets one commit, so a rerun is safe."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from huggingface_hub import get_token
from huggingface_hub.utils import validate_repo_id

from ..checkpoints import BUNDLED_MODELS
from ..data.corpora.sources import data_folder
from ..files import PathLike
from ..progress import log
from . import METRICS, staging, uploading

SPACE_NAME = "persuasion"


@dataclass
class Upload:
    repo_id: str
    repo_type: str
    stage: Callable[[Path], None]
    space_sdk: str | None = None
    files: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


def publish(
    what: str,
    namespace: str,
    item: str | None = None,
    name: str | None = None,
    *,
    public: bool = False,
    dry_run: bool = False,
    source: PathLike | None = None,
    share_values: bool = False,
) -> list[Upload]:
    """Publish a "model", a "dataset", the "metrics", the "space" or "all". All is staged before any is sent.

    `share_values` allows a model that holds words or category values of its training rows.
    """
    uploads = list(_plan(what, namespace, item, name, source, share_values))
    for upload in uploads:
        validate_repo_id(upload.repo_id)
    if not dry_run and get_token() is None:
        raise ValueError("no Hugging Face token was found; set HF_TOKEN or run `hf auth login`")
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / str(index) for index in range(len(uploads))]
        for upload, folder in zip(uploads, folders, strict=True):
            upload.stage(folder)
            upload.files = uploading.write_manifest(folder)
        if not dry_run:
            for upload, folder in zip(uploads, folders, strict=True):
                upload.removed = uploading.send(
                    folder, upload.files, upload.repo_id, upload.repo_type, upload.space_sdk, public
                )
    return uploads


def _plan(
    what: str, namespace: str, item: str | None, name: str | None, source: PathLike | None, share_values: bool
) -> Iterator[Upload]:
    if what not in ("model", "dataset", "metrics", "space", "all"):
        raise ValueError(f"cannot publish {what!r}; choose model, dataset, metrics, space or all")
    if (item is None) == (what in ("model", "dataset")):
        raise ValueError(f"publish {what} takes no item; drop {item!r}" if item else f"name the {what} to publish")
    if name and what in ("metrics", "all"):
        raise ValueError(f"publish {what} makes several repositories; drop --name")
    everything = what == "all"
    if everything or what == "model":
        for model in [item] if item else BUNDLED_MODELS:
            repo_id = f"{namespace}/{name or Path(model).resolve().name}"
            yield Upload(repo_id, "model", partial(staging.stage_model, model, repo_id, share_values=share_values))
    if everything or what == "dataset":
        for corpus in [item] if item else _available_corpora(source):
            repo_id = f"{namespace}/{name or Path(corpus).resolve().name}"
            yield Upload(repo_id, "dataset", partial(staging.stage_dataset, corpus, repo_id, source=source))
    if everything or what == "metrics":
        for metric in METRICS:
            repo_id = f"{namespace}/{metric}"
            yield Upload(repo_id, "space", partial(staging.stage_metric, metric, repo_id), "static")
    if everything or what == "space":
        yield Upload(f"{namespace}/{name or SPACE_NAME}", "space", staging.stage_space, "gradio")


def _available_corpora(source: PathLike | None) -> list[str]:
    folder = data_folder(source)
    if folder and (folder / "kiva").is_dir():
        return ["borrow", "raop", "kiva"]
    log.warning("The kiva dataset is left out: the data folder has no Kiva snapshot")
    return ["borrow", "raop"]
