"""Fills the templates. Every value is escaped here, so users' text stays text."""

from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ..analysis.result_columns import codes_of_sentence
from ..analysis.score_parts import HOW_TO_READ, describe_parts
from ..judging.summary import describe_certainty
from ..labelling.strategies import DEFINITIONS, colours
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from ..phrasing import counted
from ..printable import printable
from .problems import FIELDS

# The package's notes are written for analysts. The page is also for someone with one draft.
_PLAIN_WORDS = {
    "held-out requests": "requests kept back as a test",
    "held-out pairs": "pairs kept back as a test",
    "beat its base rate": "beat a blind guess",
    "95% interval": "likely range",
    "its cross-validated score": "the score from a copy of the model that never saw it",
    "no cross-validated score": "no fair score",
}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def in_plain_words(note: str, offered: dict[str, str]) -> str:
    """`offered` gives each setting's model."""
    settings = {f"the bundled {model} ": f"the setting “{setting}” " for setting, model in offered.items()}
    for jargon, words in (_PLAIN_WORDS | settings).items():
        note = note.replace(jargon, words)
    return note


def pieces(text: str, sentences: list[Result]) -> Iterator[tuple[str, Sequence[str] | None]]:
    """The whole text, as sentences with their strategies and whatever lies between them."""
    end = 0
    for sentence in sentences:
        yield text[end : sentence["start"]], None
        yield sentence["text"], codes_of_sentence(sentence)
        end = sentence["end"]
    yield text[end:], None


def meanings(config: PersuasionConfig) -> dict[str, str]:
    names = sorted(config.strategies, key=lambda name: name == "other")
    return {name: config.definitions.get(name) or DEFINITIONS.get(name, "") for name in names}


def usual(config: PersuasionConfig) -> float:
    return float(config.kind.from_targets(config.outcome_mean))


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: value if isinstance(value, Markup) else printable(value),
)
_TEMPLATES.filters["in_plain_words"] = in_plain_words
_TEMPLATES.globals.update(
    {helper.__name__: helper for helper in (pieces, meanings, usual, colours, counted, describe_certainty)},
    describe_parts=describe_parts,
    HOW_TO_READ=HOW_TO_READ,
    FIELDS=FIELDS,
)
