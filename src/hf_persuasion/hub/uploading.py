"""Sends a staged folder to the Hub in one commit, which also removes our own stale files."""

import json
import tempfile
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

import httpx2
from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from ..files import files_in
from ..progress import log
from .export import EXPORT_FILE, EXPORT_FILES
from .staging import WEIGHT_FILES

# Lists an upload's files, so that the next can tell ours from the owner's.
MANIFEST = ".hf-persuasion.json"

_FIRST_CODE = "attention configuration_persuasion context encoders modeling_hierarchical modeling_persuasion \
modeling_vae outcome pipeline_persuasion ragged recurrent splitter tokenization_persuasion".split()
# `push_to_hub` and version 0.1 leave no manifest. Beside each of these files, these others are ours too.
_ALSO_OURS = {
    "modeling_persuasion.py": (*WEIGHT_FILES, "training.json", *(f"{name}.py" for name in _FIRST_CODE)),
    EXPORT_FILE: EXPORT_FILES,
    "hf_persuasion/__init__.py": ("hf_persuasion/*",),
}
_FIXES = {
    401: "the token is wrong or has expired; set HF_TOKEN or run `hf auth login`",
    402: "this needs a paid plan or more quota; for a free Gradio Space, first create it on the Hub with ZeroGPU",
    403: "check that the token may write to this namespace, and that its storage is not full",
    404: "the namespace does not exist, or the token cannot see it; check its spelling",
    409: "another change to the repository is under way; try again",
    413: "the upload is larger than the Hub allows",
    429: "there were too many requests; try again later",
}


def write_manifest(folder: Path) -> list[str]:
    """Give every file that will go."""
    names = [file.relative_to(folder).as_posix() for file in files_in(folder)]
    (folder / MANIFEST).write_text(json.dumps({"files": names}, indent=1) + "\n", encoding="utf-8")
    return [MANIFEST, *names]


def send(
    folder: Path, names: Collection[str], repo_id: str, repo_type: str, space_sdk: str | None, public: bool
) -> list[str]:
    """Give the files that were removed."""
    api = HfApi()
    log.info("Uploading %s", repo_id)
    try:
        api.create_repo(repo_id, repo_type=repo_type, private=not public, exist_ok=True, space_sdk=space_sdk)
        # Creating changes nothing about a repository that was there already.
        private = api.repo_info(repo_id, repo_type=repo_type).private
        if private is False and not public:
            raise ValueError(f"{repo_id} exists and is public; pass --public to update it, or choose another name")
        stale = sorted(_ours(api, repo_id, repo_type) - set(names))
        operations: list[CommitOperation] = [
            *map(CommitOperationDelete, stale),
            *(CommitOperationAdd(name, folder / name) for name in names),
        ]
        # upload_folder may split its work into several commits.
        api.create_commit(repo_id, operations, repo_type=repo_type, commit_message="Publish with hf-persuasion")
    except HfHubHTTPError as error:
        raise ValueError(refusal(repo_id, error.response.status_code, error.server_message)) from error
    except (httpx2.HTTPError, OSError) as error:
        raise ValueError(f"the connection failed while uploading {repo_id} ({error}); a rerun is safe") from error
    if private and public:
        # Its history may hold more than this upload, so opening it is the owner's own step.
        raise ValueError(f"{repo_id} was updated but is still private; make it public in its settings on the Hub")
    return stale


def refusal(repo_id: str, status: int, message: str | None) -> str:
    otherwise = "the Hub is having trouble; try again later" if status >= 500 else "mend what it names"
    said = f": {message}" if message else ""
    return f"the Hub refused {repo_id} (HTTP {status}{said}); {_FIXES.get(status, otherwise)}. A rerun is safe"


def _ours(api: HfApi, repo_id: str, repo_type: str) -> set[str]:
    present = set(api.list_repo_files(repo_id, repo_type=repo_type))
    patterns = [pattern for marker, others in _ALSO_OURS.items() if marker in present for pattern in others]
    ours = {name for name in present if any(fnmatchcase(name, pattern) for pattern in patterns)}
    if MANIFEST in present:
        with tempfile.TemporaryDirectory() as cache:
            manifest = Path(api.hf_hub_download(repo_id, MANIFEST, repo_type=repo_type, cache_dir=cache))
            ours |= present & set(json.loads(manifest.read_text(encoding="utf-8"))["files"])
    return ours
