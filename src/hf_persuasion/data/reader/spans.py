"""Labels on a stretch of text: how the tools write them, and which sentences they fall on."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from ...models.splitter import Span
from ..request import Row
from ..values import cell_key

LABEL_KEYS = ("labels", "label", "choices", "hypertextlabels", "taxonomy")

# What offsets count: Python's characters, a browser's UTF-16 units, or the characters that a page of HTML shows.
Counting = Literal["characters", "utf-16", "shown"]

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_PIECE = re.compile(r"(?P<tag><[/!a-zA-Z][^<>]*+>)|(?P<entity>&#?\w{1,32};)|.", re.DOTALL)
# Label Studio writes a line break in a span's text as a backslash and an "n".
_GAP = r"(?:\s|\\n)"


class Mark(NamedTuple):
    """`text` is the stretch that was labelled, and `counting` its offsets' unit, where the tool tells them."""

    start: int
    end: int
    labels: list[Any]
    text: str | None = None
    counting: Counting | None = None


def labels_in_object(item: Row) -> list[Any]:
    found: Any = next((item[key] for key in LABEL_KEYS if item.get(key) not in (None, "")), [])
    if not isinstance(found, list):
        return [found]
    # A taxonomy gives each choice as its path from the root.
    return [path[-1] if isinstance(path, list) and path else path for path in found]


def read_mark(item: Any, counting: Counting | None = None) -> Mark | None:
    if isinstance(item, list | tuple) and len(item) == 3 and _are_offsets(item[:2]):
        return Mark(int(cell_key(item[0])), int(cell_key(item[1])), [item[2]], None, counting)
    if isinstance(item, dict) and (labels := labels_in_object(item)):
        offsets = item.get("globalOffsets") or item
        start, end = (offsets.get(f"{edge}_offset", offsets.get(edge)) for edge in ("start", "end"))
        if _are_offsets((start, end)):
            text = item["text"] if isinstance(item.get("text"), str) else None
            return Mark(
                int(cell_key(start)), int(cell_key(end)), labels, text, counting if offsets is item else "shown"
            )
        if "start" in item or "start_offset" in item:
            raise ValueError(f"a span runs from {start!r} to {end!r}; give its start and end in characters")
    return None


def marked_sentences(marks: Sequence[Mark], text: str, sentences: Sequence[Span]) -> list[list[int]]:
    """For each of one coder's marks on a text, the sentences that it labels."""
    countings: list[Counting] = ["characters"]
    if _TWO_UNITS.search(text) and any(not (mark.counting or mark.text) for mark in marks):
        countings.append("utf-16")
    readings, lost = [], marks[0]
    for usual in countings:
        views = {counting: _view(text, counting) for counting in {mark.counting or usual for mark in marks}}
        spans = [_locate(mark, *views[mark.counting or usual]) for mark in marks]
        if None in spans:
            lost = marks[spans.index(None)]
        else:
            readings.append([_covered(span, sentences) for span in spans if span])
    if not readings:
        raise ValueError(f"the span {lost.start} to {lost.end} is not in the text; export the text that was labelled")
    if readings[0] != readings[-1]:
        raise ValueError(
            "the spans fall on other sentences if an emoji counts as two characters, as it does in a browser; "
            "give the tool's export unchanged, or each span as an object with its 'start', 'end', 'label' and 'text'"
        )
    return readings[0]


def _view(text: str, counting: Counting) -> tuple[str, Sequence[int]]:
    """The text as the tool counted it, and where each of its characters stands in ours."""
    if counting == "characters" or (counting == "utf-16" and not _TWO_UNITS.search(text)):
        return text, range(len(text))
    if counting == "utf-16":
        pieces = [(character * (1 + (character > "\uffff")), index) for index, character in enumerate(text)]
    else:
        pieces = [(_shown(found), found.start()) for found in _PIECE.finditer(text)]
    return "".join(piece for piece, _ in pieces), [index for piece, index in pieces for _ in piece]


def _shown(found: re.Match[str]) -> str:
    if found["tag"]:
        return "\n" * (found[0][1:3].lower() == "br")
    return html.unescape(found[0]) if found["entity"] else found[0]


def _locate(mark: Mark, text: str, places: Sequence[int]) -> Span | None:
    """Trust the words over the offsets, which a changed line end moves."""
    start, end = mark.start, mark.end
    if mark.text and text.startswith(mark.text, start):
        end = start + len(mark.text)
    elif mark.text and (words := re.sub(_GAP, " ", mark.text).split()):
        copies = re.finditer(f"{_GAP}*+".join(map(re.escape, words)), text)
        start, end = min((copy.span() for copy in copies), key=lambda span: abs(span[0] - mark.start), default=(0, 0))
    # A span may take in the line end that a tool adds.
    return (places[start], places[min(end, len(text)) - 1] + 1) if start < min(end, len(text)) >= end - 1 else None


def _covered(span: Span, sentences: Sequence[Span]) -> list[int]:
    """The sentences of which a span covers half, or else the one that holds most of it. A hand may overshoot."""
    start, end = span
    touched = range(bisect_right(sentences, start, key=lambda s: s[1]), bisect_left(sentences, end, key=lambda s: s[0]))
    overlaps = {index: min(end, sentences[index][1]) - max(start, sentences[index][0]) for index in touched}
    halves = [index for index in touched if 2 * overlaps[index] >= sentences[index][1] - sentences[index][0]]
    return halves or sorted(overlaps, key=overlaps.__getitem__)[-1:]


def _are_offsets(values: Sequence[Any]) -> bool:
    return all(cell_key(value).isdecimal() for value in values)
