"""What the pipeline takes as a request."""

from collections.abc import Mapping, Sequence
from typing import Any

from .context import Field, encode_context
from .splitter import UNITS, Span, locate_sentences

# The sentences, their spans and the vector c. A named tuple would take longer to build than a short text to split.
Parsed = tuple[list[str], list[Span], Sequence[float]]


def parse_request(request: Any, fields: Sequence[Field], unit: str) -> Parsed:
    text, sentences, context = (request, None, None) if type(request) is str else _unpack(request)
    spans = UNITS[unit](text) if sentences is None else locate_sentences(text, sentences)
    return [text[start:end] for start, end in spans], spans, encode_context(fields, context or {}) if fields else ()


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
