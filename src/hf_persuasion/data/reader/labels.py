"""Gives each sentence its label from each coder, and the majority's."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...errors import InputError
from ...models.splitter import Span, locate_sentences
from ..formats import column_key, quoted
from ..request import Request
from .annotations import Coding, LabelColumn, Mark
from .codes import LabelError, label_of, majority, usual_spellings
from .entries import Entry
from .options import as_values

_label_of_text = lru_cache(4096)(label_of)


class _Coded(NamedTuple):
    """One coder's work on one row. `place` is the row's sentence, in a table of sentences."""

    request: int
    row: int
    place: int | None
    coding: Coding


class _Vote(NamedTuple):
    coded: _Coded
    sentence: int
    label: str


def add_labels(column: LabelColumn, entries: Sequence[Entry], requests: Sequence[Request]) -> None:
    labels = _Labels(column, requests)
    work = list(labels.codings(entries))
    labels.settle_classes(work)
    votes = [vote for coded in work for vote in labels.votes(coded)]
    spellings = labels.spellings(votes)

    coders: dict[int, dict[str, list[str | None]]] = defaultdict(dict)
    for coded, sentence, written in votes:
        sentences, label = requests[coded.request].sentences, spellings[written]
        by_coder = coders[coded.request]
        tags = by_coder.get(coded.coding.coder) or by_coder.setdefault(coded.coding.coder, [None] * len(sentences))
        # In a table with a coder column, a second label for a sentence is a second row.
        repeats = column.columns.coder and coded.place and sentences[sentence - 1] == sentences[sentence]
        if (earlier := tags[sentence] or (tags[sentence - 1] if repeats else None)) not in (None, label):
            raise labels.two_labels(coded.row, sentences[sentence], [earlier, label])
        tags[sentence] = label
    for index, by_coder in coders.items():
        request = requests[index]
        if len(by_coder) == 1:
            [request.strategies] = by_coder.values()
        else:
            request.coders = {coder or "unnamed": tags for coder, tags in by_coder.items()}
            request.strategies = [majority(tags) for tags in zip(*by_coder.values(), strict=True)]


class _Labels:
    def __init__(self, column: LabelColumn, requests: Sequence[Request]) -> None:
        self.column, self.requests = column, requests

    def codings(self, entries: Sequence[Entry]) -> Iterator[_Coded]:
        for index, entry in enumerate(entries):
            for position, (number, row) in enumerate(() if entry.blank else entry.rows):
                try:
                    codings = self.column.read(row)
                except ValueError as error:
                    raise self.error(number, error) from None
                for coding in codings:
                    if coding.marks or any(map(_labels_in, (coding.classes, coding.listed))):
                        yield _Coded(index, number, entry.places[position] if entry.places else None, coding)

    def settle_classes(self, work: Sequence[_Coded]) -> None:
        """A class is given to a whole text. That suits sentences, some of which we may split, but not requests."""
        rows = [coded for coded in work if coded.place is None and not coded.coding.marks]
        long = [coded for coded in rows if len(self.requests[coded.request].sentences) > 1]
        single = [coded for coded in rows if len(coded.coding.listed) == 1]
        if (
            column_key(self.column.name) != "strategies"
            and 2 * len(single) > len(rows)
            and any(len(coded.coding.listed) == 1 for coded in long)
        ):
            for coded in rows:
                coded.coding.classes, coded.coding.listed = coded.coding.listed, []
        if 2 * len(long) > len(rows) and (whole := next((coded for coded in long if coded.coding.classes), None)):
            # A column that holds no labels at all is called that.
            self.spellings([vote for coded in rows for vote in self.votes(coded) if not vote.sentence])
            problem = (
                f"the label is for a whole text of {len(self.requests[whole.request].sentences)} sentences, as in most "
                "rows; label each sentence, or take each text as one sentence by naming its column"
            )
            raise self.error(whole.row, problem, "sentence_column", [self.column.columns.text or "text"])

    def votes(self, coded: _Coded) -> Iterator[_Vote]:
        request, coding = self.requests[coded.request], coded.coding
        sentences = request.sentences
        whole = _labels_in(coding.classes)
        if coded.place is not None:
            marked = [label for mark in coding.marks for label in _labels_in(mark.labels)]
            yield from (_Vote(coded, coded.place, label) for label in whole + marked)
            return
        yield from (_Vote(coded, index, label) for index in range(len(sentences)) for label in whole)
        if coding.listed and len(coding.listed) != len(sentences):
            if len(sentences) == 1 and len(several := _labels_in(coding.listed)) > 1:
                raise self.two_labels(coded.row, sentences[0], several)
            problem = (
                f"{len(coding.listed)} labels for {len(sentences)} sentences in {self.column.name!r}; give one label a "
                "sentence, or fix the split by a 'sentences' column, or by a sentence a row and naming that column"
            )
            raise self.column.columns.table.error(coded.row, problem, "sentence_column")
        yield from (_Vote(coded, i, label) for i, item in enumerate(coding.listed) for label in _labels_in(item))
        if coding.marks:
            text = request.written or request.text
            spans = locate_sentences(text, sentences)
            for mark in coding.marks:
                if (span := _locate(mark, text)) is None:
                    problem = (
                        f"the span {mark.start} to {mark.end} is not in the text; export the text that was labelled"
                    )
                    raise self.error(coded.row, problem)
                yield from (_Vote(coded, i, label) for i in _covered(span, spans) for label in _labels_in(mark.labels))

    def spellings(self, votes: Sequence[_Vote]) -> dict[str, str]:
        columns = self.column.columns
        try:
            return usual_spellings(Counter(vote.label for vote in votes), as_values(columns.options.keep_label))
        except LabelError as error:
            row = min(vote.coded.row for vote in votes if error.label in (None, vote.label))
            raise self.error(row, error, error.option, [error.label] if error.label else []) from None

    def two_labels(self, row: int, sentence: str, labels: Sequence[Any]) -> InputError:
        problem = f"one coder gave the sentence {quoted([sentence])} {len(labels)} labels, {quoted(labels)}; keep one"
        return self.error(row, problem)

    def error(self, row: int, problem: object, option: str | None = None, choices: Sequence[str] = ()) -> InputError:
        return self.column.columns.table.error(row, f"in {self.column.name!r}, {problem}", option, choices)


def _labels_in(item: Any) -> list[str]:
    if isinstance(item, list | tuple):
        return [label for inner in item for label in _labels_in(inner)]
    label = _label_of_text(item) if isinstance(item, str) else label_of(item)
    return [label] if label else []


def _locate(mark: Mark, text: str) -> Span | None:
    """Browsers count an emoji as two characters and a Windows line end as one, so trust the words over the offsets."""
    if mark.text and not text.startswith(mark.text, mark.start):
        found = (text.rfind(mark.text, 0, mark.start + len(mark.text)), text.find(mark.text, mark.start))
        if starts := [start for start in found if start >= 0]:
            start = min(starts, key=lambda start: abs(start - mark.start))
            return start, start + len(mark.text)
    longest = len(text) if mark.end <= len(text) else len(text.encode("utf-16-le", "replace")) // 2 + 1
    return (mark.start, min(mark.end, len(text))) if 0 <= mark.start < mark.end <= longest else None


def _covered(span: Span, sentences: Sequence[Span]) -> list[int]:
    """The sentences of which a span covers half, or else the one that holds most of it. A hand may overshoot."""
    start, end = span
    touched = range(bisect_right(sentences, start, key=lambda s: s[1]), bisect_left(sentences, end, key=lambda s: s[0]))
    overlaps = {index: min(end, sentences[index][1]) - max(start, sentences[index][0]) for index in touched}
    halves = [index for index in touched if 2 * overlaps[index] >= sentences[index][1] - sentences[index][0]]
    return halves or sorted(overlaps, key=overlaps.__getitem__)[-1:]
