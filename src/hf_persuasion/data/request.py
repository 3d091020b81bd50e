"""The record shape, after reading."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..models.outcome_kinds import OutcomeKind, outcome_kind
from ..models.splitter import split_sentences

if TYPE_CHECKING:
    from .reader.predicted import Predicted

Row = dict[str, Any]
# One code, or in a multi-label study the tuple that `several` makes.
Label = str | tuple[str, ...]
# What a coder gives a sentence that none of several codes applies to.
NO_CODE = "none"

# In the order of the raw labels of the Borrow and RAOP corpora, which have all but the last.
STRATEGIES = (
    "other",
    "credibility",
    "reciprocity",
    "concreteness",
    "commitment",
    "scarcity",
    "identity",
    "emotion",
    "impact",
    "politeness",
    "ask",
)

_WORD = re.compile(r"\w+")


@dataclass(slots=True)
class Request:
    sentences: list[str]
    strategies: list[Label | None] | None = None
    outcome: float | None = None
    context: dict[str, Any] = field(default_factory=dict)
    group: str | None = None
    time: Any = None
    split: str | None = None
    # Requests that share this value are versions in one experiment.
    within: str | None = None
    # The table's own id for the request, where it has one.
    id: str | None = field(default=None, compare=False)
    # Each coder's labels, a sentence each, where the table has several coders. `strategies` is their majority.
    coders: dict[str, list[Label | None]] | None = None
    # The votes as cast, where some rejected a label: those, and the labels that they outvoted, are not in `coders`.
    ballots: dict[str, list[Label | None]] | None = field(default=None, kw_only=True)
    # Its first row, numbered as the user sees it, and its text cell as read. A table of sentences has no such cell.
    row: int | None = field(default=None, compare=False)
    written: str | None = field(default=None, compare=False, repr=False)
    # In a dialogue, who said each sentence.
    speakers: list[str] | None = field(default=None, kw_only=True)

    @classmethod
    def from_text(cls, text: str, **fields: Any) -> "Request":
        return cls([text[start:end] for start, end in split_sentences(text)], **fields)

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def labelled(self) -> bool:
        return self.strategies is not None and any(self.strategies)

    @property
    def tags(self) -> list[Label | None]:
        """One entry a sentence, None where unlabelled."""
        return self.strategies or [None] * len(self.sentences)

    def pipeline_input(self) -> Row:
        return {"sentences": self.sentences, "context": self.context}


@dataclass
class Corpus:
    """Requests read from one table. `outcome` is "binary", "amount" or None."""

    name: str
    requests: list[Request]
    outcome: str | None = None
    # The values that the user named as success and failure, and how often each other value was set aside.
    positive: str | list[str] | None = None
    negative: str | list[str] | None = None
    set_aside: dict[str, int] = field(default_factory=dict)
    # Where the outcome came from, and the values that meant success, as the table spells them.
    outcome_column: str | None = None
    successes: list[str] = field(default_factory=list)
    predicted: list["Predicted"] = field(default_factory=list, compare=False, repr=False)
    multi_label: bool = False
    # With "message", each of a request's `sentences` is a whole message or turn.
    unit: str = "sentence"
    id_column: str | None = field(default=None, compare=False)
    # Where a table of dialogues says who spoke ("none" if nowhere), and the one side that is studied, if any.
    speaker_column: str | None = None
    speaker: str | None = None
    # Both sides of the dialogues, once the requests are cut to one.
    whole: "Corpus | None" = field(default=None, compare=False, repr=False)

    @property
    def kind(self) -> OutcomeKind:
        return outcome_kind(self.outcome)

    @property
    def dialogues(self) -> bool:
        in_turns = (r.speakers or (self.unit == "message" and len(r.sentences) > 1) for r in self.requests)
        return bool(self.speaker_column) or any(in_turns)

    @property
    def noun(self) -> str:
        return nouns_for(self.unit, self.dialogues)[0]


def nouns_for(unit: str, dialogues: bool) -> tuple[str, str]:
    """What gets a label, and what is drawn and has an outcome. Sheets have columns of these names."""
    if dialogues:
        return "turn" if unit == "message" else unit, "dialogue"
    return unit, "message" if unit == "message" else "request"


def several(codes: Iterable[str]) -> Label:
    """A judged sentence's codes in one order, so that equal sets are equal. It is never empty, which is unlabelled."""
    return tuple(in_label_order(set(codes) - {NO_CODE})) or (NO_CODE,)


def codes_of(label: Label | None) -> tuple[str, ...]:
    if isinstance(label, tuple):
        return () if label == (NO_CODE,) else label
    return (label,) if label else ()


def duplicate_key(text: str) -> str:
    """Equal for texts that differ only in case, spacing or punctuation."""
    return " ".join(_WORD.findall(text.casefold())) or text.strip()


def fingerprint(text: str) -> int:
    """A signed 32-bit checksum. Checkpoints store these, so it must never change."""
    return zlib.crc32(duplicate_key(text).encode(errors="replace")) - 2**31


def with_outcomes(requests: list[Request]) -> list[Request]:
    return [request for request in requests if request.outcome is not None]


def ordered_strategies(requests: list[Request]) -> list[str]:
    return in_label_order(name for request in requests for name in request.strategies or ())


def codes_in_use(requests: list[Request]) -> list[str]:
    """Also those that a coder gave and the majority did not."""
    given = (labels for request in requests for labels in (request.strategies or (), *(request.coders or {}).values()))
    return in_label_order(name for labels in given for name in labels)


def in_label_order(labels: Iterable[Label | None]) -> list[str]:
    """The built-in labels in their usual order, then the rest by name."""
    used = {code for label in set(labels) for code in codes_of(label)}
    return [name for name in STRATEGIES if name in used] + sorted(used - set(STRATEGIES))
