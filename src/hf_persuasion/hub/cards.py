"""Cards, filled from the templates in `hub_cards/`. No training text goes into one."""

import re
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..data.corpora import CORPORA
from ..judging.summary import summarise
from ..models.configuration_persuasion import PersuasionConfig
from ..printable import printable

PLACEHOLDER = "FOLDER_OR_HUB_ID"


def resource(name: str) -> Path:
    """A top-level folder of the repository. A wheel carries it inside the package."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parents[1] / name


def render(template: str, metadata: dict[str, Any], **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(resource("hub_cards")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["text"] = _markdown_text
    header = yaml.safe_dump(metadata, sort_keys=False)
    return f"---\n{header}---\n\n{environment.get_template(template).render(**values)}"


def model_card(name: str, config: PersuasionConfig, report: dict[str, Any]) -> str:
    metadata: dict[str, Any] = {
        "language": "en" if report["language"] == "english" else "multilingual",
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": ["persuasion", "hf-persuasion", "custom_code"],
    }
    if "/" in (report["base_model"] or ""):
        metadata["base_model"] = report["base_model"]
    metrics = [
        {"type": key, "name": f"{level} {key}", "value": figures[key]["value"]}
        for level, figures in (("sentence", report["sentences"]), ("outcome", report["outcome"]))
        for key in ("macro_f1", "micro_f1", "auc", "brier", "log_rmse", "pairs")
        if figures and key in figures and figures[key]["value"] is not None
    ]
    if metrics:
        dataset = {"name": report["data"], "type": re.sub(r"[^\w./-]", "-", report["data"])}
        result = {"task": {"type": "text-classification"}, "dataset": dataset, "metrics": metrics}
        metadata["model-index"] = [{"name": name, "results": [result]}]
    # Indented, the figures are a code block that no label can close.
    figures = "\n".join("    " + printable(line).replace("\n", " ") for line in summarise(report))
    corpora = {"corpus": CORPORA.get(report["data"]), "extra_corpus": CORPORA.get(report["extra_text"])}
    return render("model.md", metadata, name=name, config=config, report=report, figures=figures, **corpora)


def _markdown_text(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|#!&~$:@])", r"\\\1", printable(value).replace("\n", " "))
