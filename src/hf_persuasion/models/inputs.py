"""What the pipeline takes as a request."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from .context import Field, encode_context
from .splitter import UNITS, Span, locate_sentences


class Parsed:
    """Requests, checked and split. Their sentences and spans run on in flat lists, and `counts` divides them."""

    def __init__(self, fields: Sequence[Field], unit: str) -> None:
        self._fields, self._split = fields, UNITS[unit]
        self.sentences: list[str] = []
        self.spans: list[Span] = []
        self.counts: list[int] = []
        self.contexts: list[Sequence[float]] = []
        self.characters = 0

    def add(self, request: Any) -> None:
        text, given, context = (request, None, None) if type(request) is str else _unpack(request)
        spans = self._split(text) if given is None else locate_sentences(text, given)
        if self._fields:
            self.contexts.append(encode_context(self._fields, context or {}))
        for start, end in spans:
            self.sentences.append(text[start:end])
        self.spans += spans
        self.counts.append(len(spans))
        self.characters += len(text)

    def truncate(self, counts: list[int]) -> None:
        """Keep only so many sentences of each request."""
        kept = [index < count for whole, count in zip(self.counts, counts, strict=True) for index in range(whole)]
        self.sentences, self.spans = list(compress(self.sentences, kept)), list(compress(self.spans, kept))
        self.counts = counts


def _unpack(request: Any) -> tuple[str, Sequence[str] | None, Mapping[str, Any] | None]:
    text, sentences, context = request, None, None
    if isinstance(request, Mapping) and ("text" in request or "sentences" in request):
        text, sentences, context = request.get("text"), request.get("sentences"), request.get("context")
    if sentences is not None:
        if not isinstance(sentences, list | tuple) or not all(isinstance(item, str) for item in sentences):
            raise TypeError("'sentences' must be a list of strings")
        text = " ".join(sentences) if text is None else text
    if not isinstance(text, str):
        # How Python, numpy and pandas each spell a missing cell.
        if repr(text) not in ("None", "nan", "np.float64(nan)", "np.float32(nan)", "<NA>"):
            raise TypeError(f"expected a string, or a dict with 'text' or 'sentences', not {type(text).__name__}")
        text = ""
    if context is not None and not isinstance(context, Mapping):
        raise TypeError(f"'context' must be a dict of names and values, not {type(context).__name__}")
    return text, sentences, context
