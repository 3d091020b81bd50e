"""Places an edit in a text. Nothing is ever removed, and paragraphs and sign-offs stay as they are.

An edit is {"kind", "about", "sentence", "before", "after"}. "add" puts `sentence` at the end of the body; "reorder"
moves it directly `before` or `after` another sentence.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from ...data.request import Row
from ...models.afterwords import afterword_mask
from ...models.splitter import MAX_CHARACTERS, Span, split_sentences
from . import wording
from .closing import body_sentences, is_greeting
from .elements import BLANK, is_said

_ENDS_SENTENCE = re.compile(r"""[.!?…。！？]["'”’)\]]{0,3}$""")
_LIST_ITEM = re.compile(r"\s*(?:\\?[-*+•–>#|]|\d{1,2}[.)]\s)")
_REFERS_BACK = re.compile(
    r"^\W{0,5}(?:and|but|so|or|because|since|plus|now|yet|still|though|anyway|finally|next|first\w*|second\w*|the)\b|^\(|"
    + wording.any_word(
        "it its this(?!_(?:week|month|year|morning|evening)) that these those they them their he him his she her hers "
        "there then also too either both such same however therefore otherwise instead which above again else another "
        "other others former latter rest remainder afterwards besides unfortunately result"
    ).pattern,
    re.IGNORECASE,
)
_DEFINITE = re.compile(r"\bthe ([a-z]{3,})", re.IGNORECASE)


def new_edit(kind: str, about: str, sentence: str, before: str | None = None, after: str | None = None) -> Row:
    return {"kind": kind, "about": about, "sentence": sentence, "before": before, "after": after}


def apply_edit(text: str, edit: Mapping[str, Any]) -> str | None:
    """Give `text` with a suggestion's `edit` made, or None if it no longer applies. The text may have changed."""
    if len(text) > MAX_CHARACTERS or not split_sentences(text):
        return None
    edited = _added(text, edit) if edit["kind"] == "add" else _moved(text, edit)
    return edited if edited and len(edited) <= MAX_CHARACTERS else None


def _added(text: str, edit: Mapping[str, Any]) -> str | None:
    sentence = edit["sentence"]
    wording_kept = ".{1,200}?".join(map(re.escape, BLANK.split(sentence.removesuffix("."))))
    if sentence in text or is_said(edit["about"], text) or (sentence[0] != "[" and re.search(wording_kept, text)):
        return None
    start, end = body_sentences(text, with_thanks=False)[-1]
    same_line = _ENDS_SENTENCE.search(text[start:end][-4:]) and not _in_a_list(text, end)
    gap = " " if same_line else "\r\n\r\n" if "\r\n" in text else "\n\n"
    return text[:end] + gap + sentence + text[end:]


def _moved(text: str, edit: Mapping[str, Any]) -> str | None:
    spans = split_sentences(text)
    sentences = [text[start:end] for start, end in spans]
    anchor = edit["before"] or edit["after"]
    if sentences.count(edit["sentence"]) != 1 or sentences.count(anchor) != 1:
        return None
    source, target = sentences.index(edit["sentence"]), sentences.index(anchor)
    if (target < source) != bool(edit["before"]) or not _may_move(text, spans, source, target):
        return None

    # The sentence takes along the smaller of the gaps beside it, so its paragraph stays one.
    gaps = [text[left[1] : right[0]] for left, right in pairwise(spans)]
    taken = min((i for i in (source - 1, source) if 0 <= i < len(gaps)), key=lambda i: gaps[i].count("\n"))
    gap = gaps.pop(taken)
    # A sentence that is a paragraph may go only between paragraphs.
    if "\n" in gap and 0 <= target - 1 < len(gaps) and "\n" not in gaps[target - 1]:
        return None
    gaps.insert(target if target < source else target - 1, gap)
    sentences.insert(target, sentences.pop(source))
    parts = (sentence + gap for sentence, gap in zip(sentences, [*gaps, text[spans[-1][1] :]], strict=True))
    edited = text[: spans[0][0]] + "".join(parts)
    return edited if [edited[start:end] for start, end in split_sentences(edited)] == sentences else None


def _may_move(text: str, spans: list[Span], source: int, target: int) -> bool:
    """No sentence passes one that it may refer to, and greetings, lists, sign-offs and later notes stay put."""
    low, high = sorted((source, target))
    sentences = [text[start:end] for start, end in spans]
    body = body_sentences(text, with_thanks=True)
    if spans[high][1] > body[-1][1] or is_greeting(sentences[low]) or afterword_mask(sentences)[low]:
        return False
    if any(_in_a_list(text, end) or text[end - 1] == ":" for _, end in spans[max(low - 1, 0) : high + 1]):
        return False
    # Every sentence that gets a new neighbour above, or moves up past another, must stand alone.
    if any(_REFERS_BACK.search(sentence) for sentence in sentences[max(low, 1) : high + 2]):
        return False
    passed = [(other, source) if other < source else (source, other) for other in range(low, high + 1)]
    return not any(
        noun.lower() in sentences[earlier].lower()
        for earlier, later in passed
        if earlier != later
        for noun in _DEFINITE.findall(sentences[later])
    )


def _in_a_list(text: str, position: int) -> bool:
    return _LIST_ITEM.match(text, text.rfind("\n", 0, position) + 1) is not None
