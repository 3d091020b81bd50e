"""A tagged draft as advice reads it, and the edits that can be made to it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

from ...data.request import Row
from ...models.afterwords import afterword_mask
from ...models.markup import strip_markup
from ...models.pipeline_persuasion import Result
from ...models.splitter import Span
from ..result_columns import codes_of_sentence
from .closing import body_sentences
from .edits import added, apply_edit, is_new, new_edit
from .elements import in_voice
from .glance import glanced
from .patterns import Pattern

# A sentence this likely to be a strategy may well be one, so its writer is not asked for another.
MAYBE_PRESENT = 0.35


class Draft:
    """Notes that were added once the outcome was known are no part of it."""

    def __init__(self, text: str, sentences: Sequence[Result], voice_is_usual: bool = True) -> None:
        own = list(compress(sentences, [not later for later in afterword_mask([s["text"] for s in sentences])]))
        self.voice_is_usual = voice_is_usual
        self.sentences: list[str] = [sentence["text"] for sentence in own]
        self.codes = [codes_of_sentence(sentence) for sentence in own]
        # All the codes in order. Findings about order are only for models that give each sentence one.
        self.tags = [code for codes in self.codes for code in codes]
        self.chances: list[dict[str, float]] = [s.get("probabilities") or {s["label"]: 1.0} for s in own]
        self._spans = [(s["start"], s["end"]) for s in sentences if "start" in s]
        lines = [strip_markup(sentence).replace("\n", " ") for sentence in self.sentences]
        words = "\n".join(lines)
        whole = text if lines == self.sentences else f"{text} {words}"
        self.text, self.words, *self.lines = glanced([text, words, *lines], whole)

    @cached_property
    def maybe_tags(self) -> set[str]:
        return {name for own in self.chances for name, p in own.items() if p >= MAYBE_PRESENT}.union(self.tags)

    @cached_property
    def _body(self) -> list[Span]:
        return body_sentences(self.text, with_thanks=False, split=self._spans)

    def addition(
        self, name: str, sentence: str, subject: str, reason: str, finding: Row | None = None, before: str | None = None
    ) -> list[Row]:
        """The suggestion, or nothing if the draft says this already or says the opposite."""
        edit = new_edit("add", name, in_voice(sentence, subject, self.words, self.voice_is_usual), before)
        if not is_new(self.text, edit):
            return []
        care = " Fill in the blanks, and keep it only if it is true." if "[" in edit["sentence"] else ""
        return _offer(edit, added(self.text, edit, self._body), reason + care, finding)

    def move(self, edit: Row, reason: str, finding: Row) -> list[Row]:
        return _offer(edit, apply_edit(self.text, edit), reason, finding)

    def moves(self, pattern: Pattern, goals: list[tuple[Pattern, bool]]) -> Iterator[Row]:
        """The moves of one sentence that meet every goal, shortest first."""
        count = len(self.tags)
        sources = [index for index, tag in enumerate(self.tags) if tag in pattern.strategies]
        for source, target in sorted(((s, t) for s in sources for t in range(count)), key=lambda m: abs(m[0] - m[1])):
            tags = self.tags.copy()
            tags.insert(target, tags.pop(source))
            if all(goal.holds(tags) == wanted for goal, wanted in goals):
                side = {"before" if target < source else "after": self.sentences[target]}
                yield new_edit("reorder", self.tags[source], self.sentences[source], **side)


def _offer(edit: Row, edited: str | None, reason: str, finding: Row | None) -> list[Row]:
    if edited is None:
        return []
    quoted = finding and {key: finding[key] for key in ("effect", "low", "high", "requests")}
    change = finding and finding["effect"]
    return [
        {"kind": edit["kind"], "text": edited, "score_change": change, "reason": reason}
        | {"edit": edit, "finding": quoted}
    ]
