"""Places an edit in a text. Nothing is ever removed, and paragraphs and sign-offs stay as they are.

An edit is {"kind", "about", "sentence", "before", "after"}. "add" puts `sentence` at the end of the body, or an ask
ahead of what says how to respond, which `before` may quote. "reorder" moves it directly `before` or `after` another.
"""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise
from typing import Any

from ...data.request import Row
from ...models.afterwords import afterword_mask
from ...models.splitter import MAX_CHARACTERS, Span, split_sentences
from . import wording
from .closing import ENDS_SENTENCE, body_sentences, is_greeting, runs_on
from .elements import BLANK, is_settled
from .words import alternatives

_LIST_ITEM = re.compile(r"\s*(?:\\?[-*+•–>#|]|\d{1,2}[.)]\s)")
_REFERS_BACK = re.compile(
    r"^\W{0,5}(?:and|but|so|or|because|since|plus|now|yet|still|though|anyway|finally|next|first\w*|second\w*|the)\b|^\(|"
    + r"\b"
    + alternatives(
        "it its this(?!_(?:week|month|year|morning|evening)) that these those they them their he him his she her hers "
        "there then also too either both such same however therefore otherwise instead which above again else another "
        "other others former latter rest remainder afterwards besides unfortunately result"
    )
    + r"\b",
    re.IGNORECASE,
)
_CONTRADICTED = (
    ("reciprocity", "repay", wording.NO_DATE),
    ("ask", "asking for", wording.NO_MONEY),
    ("ask", "you give", wording.NO_MONEY),
)
_DEFINITE = re.compile(r"\bthe ([a-z]{3,})", re.IGNORECASE)


def new_edit(kind: str, about: str, sentence: str, before: str | None = None, after: str | None = None) -> Row:
    return {"kind": kind, "about": about, "sentence": sentence, "before": before, "after": after}


def apply_edit(text: str, edit: Mapping[str, Any]) -> str | None:
    """Give `text` with a suggestion's `edit` made, or None if it no longer applies. The text may have changed."""
    if len(text) > MAX_CHARACTERS or not split_sentences(text):
        return None
    if edit["kind"] != "add":
        return _moved(text, edit)
    return added(text, edit, body_sentences(text, with_thanks=False)) if is_new(text, edit) else None


def aligned(old: list[str], new: list[str]) -> Iterator[tuple[str, int]]:
    """Give "-" or " " with each place in `old`, as it goes or stays, and "+" with each in `new` that comes."""
    for action, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield from ((" " if action == "equal" else "-", index) for index in range(old_start, old_end))
        yield from (("+", index) for index in range(new_start, new_end) if action != "equal")


def is_new(text: str, edit: Mapping[str, Any]) -> bool:
    """Whether an addition neither repeats nor contradicts the text."""
    sentence = edit["sentence"]
    if sentence in text or is_settled(edit["about"], text):
        return False
    # An offer or an ask is worded for its genre, and the text may since have ruled that wording out.
    if any(words in sentence and denies(text) for about, words, denies in _CONTRADICTED if about == edit["about"]):
        return False
    return sentence[0] == "[" or not _filled_in(sentence).search(text)


def added(text: str, edit: Mapping[str, Any], body: list[Span]) -> str | None:
    paragraph = "\r\n\r\n" if "\r\n" in text else "\n\n"
    if above := _above_the_means(text, body, edit["before"]) if edit["about"] == "ask" else body:
        start, end = above[-1]
        same_line = ENDS_SENTENCE.search(text[start:end][-4:]) and not _in_a_list(text, end)
        edited = text[:end] + (" " if same_line else paragraph) + edit["sentence"] + text[end:]
    else:
        edited = edit["sentence"] + paragraph + text
    return edited if len(edited) <= MAX_CHARACTERS else None


def _above_the_means(text: str, body: list[Span], quoted: str | None) -> list[Span]:
    """The body down to its last passage on how to respond, or all of it if it has none."""
    sentences = [text[start:end] for start, end in body]
    fixed = [later or is_greeting(own) for own, later in zip(sentences, afterword_mask(sentences), strict=True)]
    means = [i for i, own in enumerate(sentences) if not fixed[i] and (own == quoted or wording.MEANS(own))]
    if not means:
        return body
    index = means[-1]
    while index and not fixed[index - 1]:
        above, below = body[index - 1 : index + 1]
        one_list = _in_a_list(text, above[1]) and _in_a_list(text, below[1])
        # A line that stops short of a full stop may go on in the next.
        wraps = not ENDS_SENTENCE.search(sentences[index - 1][-4:]) and text.count("\n", above[1], below[0]) < 2
        if not (index - 1 in means or one_list or wraps or runs_on(text, above, below)):
            break
        index -= 1
    return body[:index]


@lru_cache(maxsize=64)
def _filled_in(sentence: str) -> re.Pattern[str]:
    return re.compile(".{1,200}?".join(map(re.escape, BLANK.split(sentence.rstrip(".?")))))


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
