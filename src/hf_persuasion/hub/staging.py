"""Fills a folder with exactly what a repository should hold. Files go in by name, so no pickle or stray file does."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from ..bundled import load_pipeline
from ..checkpoints import BUNDLED_MODELS, checkpoint
from ..data.corpora import CORPORA
from ..files import PathLike
from ..models.privacy import check_shareable
from . import metric_path
from .cards import PLACEHOLDER, render, resource
from .export import EXPORT_FILE, EXPORT_FILES, export_dataset

_PACKAGE = Path(__file__).parents[1]
_MODEL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "training.json", "README.md")
WEIGHT_FILES = ("model.safetensors", "model-?????-of-?????.safetensors", "model.safetensors.index.json")
_PACKAGE_FILES = (".py", ".html", ".css", ".js", ".svg", ".json", ".md", ".safetensors")
_METRIC_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="color-scheme" content="light dark">
<title>{name}</title>
<h1>{name}</h1>
<p>A metric of hf-persuasion. Load it with <code>evaluate.load("{repo_id}")</code>; README.md has an example.</p>
</html>
"""


def stage_model(item: str, repo_id: str, folder: Path, share_values: bool) -> None:
    source = Path(checkpoint(item) if item in BUNDLED_MODELS else item)
    if not source.is_dir():
        raise ValueError(f"there is no model {item!r}; give a folder or one of {', '.join(BUNDLED_MODELS)}")
    pipe = load_pipeline(source, "cpu")
    if not share_values:
        check_shareable(pipe.model.config, pipe.tokenizer, say="add --share-values")
    _copy(source, _MODEL_FILES, folder)
    if (model := pipe.model.without_fingerprints()) is pipe.model:
        _copy(source, WEIGHT_FILES, folder)
    else:
        model.save_pretrained(folder)
    _copy(_PACKAGE / "models", ("[a-z]*.py",), folder)
    _name_the_repository(folder, repo_id)


def stage_dataset(item: str, repo_id: str, folder: Path, source: PathLike | None) -> None:
    if (Path(item) / EXPORT_FILE).is_file():
        _copy(Path(item), EXPORT_FILES, folder)
    elif item in CORPORA:
        export_dataset(item, folder, source)
    else:
        raise ValueError(f"{item} is neither a corpus nor a folder from `hf-persuasion dataset`; give one of those")
    _name_the_repository(folder, repo_id)


def stage_metric(name: str, repo_id: str, folder: Path) -> None:
    """`evaluate` looks for its modules in Spaces. A static one needs no hardware."""
    _copy(Path(metric_path(name)), ("*.py",), folder)
    card = render(
        "metric.md",
        {"title": name, "sdk": "static", "app_file": "index.html", "tags": ["evaluate", "metric"]},
        name=name,
    )
    (folder / "README.md").write_text(card, encoding="utf-8")
    (folder / "index.html").write_text(_METRIC_PAGE.format(name=name, repo_id=repo_id), encoding="utf-8")
    _name_the_repository(folder, repo_id)


def stage_space(folder: Path) -> None:
    """The package goes beside app.py: it is not on PyPI, and a Space installs requirements before it has files."""
    _copy(resource("spaces"), ("app.py", "requirements.txt"), folder)
    _copy(_PACKAGE, [f"**/*{suffix}" for suffix in _PACKAGE_FILES], folder / _PACKAGE.name)
    settings = {
        "title": "Persuasion",
        "sdk": "gradio",
        "sdk_version": _gradio_version(),
        "app_file": "app.py",
        # ZeroGPU lists 3.10 and 3.12, and the package needs 3.11 or later.
        "python_version": "3.12",
    }
    (folder / "README.md").write_text(render("space.md", settings, corpora=CORPORA), encoding="utf-8")


def _gradio_version() -> str:
    lines = (resource("spaces") / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return next(line.removeprefix("gradio==") for line in lines if line.startswith("gradio=="))


def _copy(source: Path, patterns: Sequence[str], folder: Path) -> None:
    for path in (path for pattern in patterns for path in source.glob(pattern)):
        target = folder / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def _name_the_repository(folder: Path, repo_id: str) -> None:
    if (card := folder / "README.md").exists():
        card.write_text(card.read_text(encoding="utf-8").replace(PLACEHOLDER, repo_id), encoding="utf-8")
