"""Says what went wrong in the page's own words: with the name of a field, never a flag or a path on the server."""

import re

from ..errors import InputError
from ..printable import printable
from .uploads import without_folders

# The label of each option's field. The templates take their labels from here, so that the two agree.
FIELDS = {
    "model": "Setting",
    "table": "Table",
    "sheet": "Sheet",
    "text_column": "Text column",
    "row_holds": "Each row holds",
    "outcome_column": "Outcome column",
    "meanings": "What each outcome means",
    "amounts": "The outcomes are counts or amounts",
    "scale": "Compare amounts",
    "by": "Compare groups by",
    "model_columns": "What the setting also takes into account",
    "context": "Also take into account",
    "group": "Rows that belong together",
    "within": "Versions in one experiment",
    "time": "Date column",
    "id_column": "Id column",
    "speaker_column": "Speaker column",
    "speaker": "Side to study",
    "unit": "What gets a label",
    "multi_label": "Several codes may apply at once",
    "trust_labels": "People gave these labels, and I have checked them",
    "prediction_column": "Column of a machine's labels",
    "predictions": "Files of a machine's labels",
    "label_column": "Label column",
    "code_columns": "Or a column for each code",
    "coder_column": "Coder column",
    "keep_label": "Labels to keep as written",
    "header_row": "Header row",
    "encoding": "Encoding",
    "separator": "Separator",
    "txt": "Plain text holds",
    "labels": "Filled sheets",
    "codebook": "Codebook",
    "size": "Requests to draw",
    "name": "Name of the model",
    "quick": "Train without downloads",
}
_SHARED_FIELDS = {"sentence_column": "text_column", "positive": "meanings", "negative": "meanings"}
_COMMANDS = {"`agreement`": "“Measure agreement”", "`train`": "“Train a model”", "`estimate`": "“Report on strategies”"}
_FLAG = re.compile(r"(?<![\w'-])--([a-z][a-z-]+)")
_CLAUSE_WITH_FLAG = re.compile(rf"; [^;]*{_FLAG.pattern}[^;]*?(?=;|\.?$)")

Problem = dict[str, str | None]


class ExplainedError(ValueError):
    """Holds a `Problem`, which unlike some errors can come from another process."""


def explain(error: Exception) -> Problem:
    """Give the "message", and the "field" that mends it, if any."""
    if isinstance(error, ExplainedError):
        return error.args[0]
    if not isinstance(error, InputError):
        text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
        return {"message": _sentence(text), "field": None}
    field = _field(error.option or "")
    where = f" See “{FIELDS[field]}”." if field else ""
    return {"message": f"{_sentence(error.cause)} {_sentence(error.fix)}{where}", "field": field}


def plain(text: str) -> str:
    """A line of the package's log, fit for the page."""
    for command, button in _COMMANDS.items():
        text = text.replace(command, button)
    return printable(without_folders(_without_flags(text)))


def _without_flags(text: str) -> str:
    """A flag becomes its field's label. Advice about a flag that has no field is of no use here."""
    return _CLAUSE_WITH_FLAG.sub("", _FLAG.sub(_label, text))


def _field(option: str) -> str | None:
    field = _SHARED_FIELDS.get(option, option)
    return field if field in FIELDS else None


def _label(flag: re.Match[str]) -> str:
    field = _field(flag[1].replace("-", "_"))
    return f"“{FIELDS[field]}”" if field else flag[0]


def _sentence(text: str) -> str:
    text = text.rstrip(" ,")
    return plain(text[:1].upper() + text[1:]) + "." * (not text.endswith((".", "?")))
