"""Persuasion strategies and outcomes of requests. Importing this registers the models and the "persuasion" task."""

from importlib import import_module
from typing import Any

from .errors import InputError
from .extras import require
from .hooks import register_with_transformers
from .keywords import exported

__version__ = "0.2.0"

# Each name's place, and the extra that it needs. They load on first use, because torch takes seconds.
_EXPORTS = {
    "HierarchicalConfig": ("models.configuration_persuasion.HierarchicalConfig", None),
    "HierarchicalModel": ("models.modeling_hierarchical.HierarchicalModel", None),
    "PersuasionPipeline": ("models.pipeline_persuasion.PersuasionPipeline", None),
    "PersuasionTokenizer": ("models.tokenization_persuasion.PersuasionTokenizer", None),
    "VaeConfig": ("models.configuration_persuasion.VaeConfig", None),
    "VaeModel": ("models.modeling_vae.VaeModel", None),
    "ReadOptions": ("data.reader.ReadOptions", None),
    "Settings": ("training.Settings", "train"),
    "checkpoint": ("checkpoints.checkpoint", None),
    "load_pipeline": ("bundled.load_pipeline", None),
    "agreement": ("labelling.coders.agreement", None),
    "analyze": ("analysis.tagging.analyze", None),
    "code": ("coding.code", None),
    "compare": ("analysis.comparison.compare", None),
    "dataset": ("hub.export.export_dataset", "hub"),
    "demo": ("app.launch", "demo"),
    "edits": ("analysis.edit_experiment.edit_experiment", "report"),
    "estimate": ("analysis.estimates.estimate", "report"),
    "evaluate": ("judging.evaluation.evaluate", "report"),
    "orderings": ("analysis.orderings.orderings", "report"),
    "publish": ("hub.publishing.publish", "hub"),
    "sample": ("labelling.sampling.sample", None),
    "suggest": ("analysis.suggestions.suggest", None),
    "train": ("training.train", "train"),
}
# A star import must work without the extras.
__all__ = ["InputError", *(name for name, (_, extra) in _EXPORTS.items() if extra is None)]  # noqa: PLE0604


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    place, extra = _EXPORTS[name]
    if extra:
        require(extra)
    module, _, attribute = place.rpartition(".")
    found = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found if isinstance(found, type) else exported(found, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_EXPORTS})


register_with_transformers()
