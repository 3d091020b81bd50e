"""Gives each sentence its label from each coder, and the majority's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ...errors import InputError
from ...models.splitter import locate_sentences
from ..formats import column_key, quoted
from ..request import Request
from .annotations import Coding, LabelColumn
from .codes import LabelError, as_written, folded, majority, may_be_a_code, means_unlabelled, usual_spellings
from .entries import Entry
from .options import as_values
from .spans import marked_sentences
from .votes import REJECTED, ballots, is_vetoed

# Each coder's labels for a request's sentences.
_Tags = dict[str, list[str | None]]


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
    labels.settle_classes([coded for coded in work if not coded.coding.rejects])
    votes = [vote for coded in work for vote in labels.votes(coded)]
    given = [vote for vote in votes if not vote.coded.coding.rejects]
    spellings = labels.spellings(given)
    names: dict[str, str] = {}
    for coded in work:
        coded.coding.coder = names.setdefault(folded(coded.coding.coder), coded.coding.coder or "unnamed")

    coders: dict[int, _Tags] = defaultdict(dict)
    for coded, sentence, written in given:
        sentences, label = requests[coded.request].sentences, spellings[written]
        by_coder = coders[coded.request]
        tags = by_coder.get(coded.coding.coder) or by_coder.setdefault(coded.coding.coder, [None] * len(sentences))
        # In a table with a coder column, a second label for a sentence is a second row.
        repeats = column.columns.coder and coded.place and sentences[sentence - 1] == sentences[sentence]
        if (earlier := tags[sentence] or (tags[sentence - 1] if repeats else None)) not in (None, label):
            raise labels.two_labels(coded.row, sentences[sentence], [earlier, label])
        tags[sentence] = label
    labels.ask_about_markers(set(spellings.values()), coders, len(names) > 1)

    rejected: dict[tuple[int, int], dict[str, set[str]]] = defaultdict(dict)
    for coded, sentence, written in votes:
        if coded.coding.rejects:
            rejected[coded.request, sentence].setdefault(coded.coding.coder, set()).add(folded(written))
    for (index, sentence), by_rejecter in rejected.items():
        _count_rejections(requests[index], coders.get(index, {}), sentence, by_rejecter)

    for index, by_coder in coders.items():
        request = requests[index]
        if len(names) == 1:
            [request.strategies] = by_coder.values()
        else:
            request.coders = by_coder
            request.strategies = [majority(tags) for tags in zip(*by_coder.values(), strict=True)]


def _count_rejections(request: Request, coders: _Tags, sentence: int, rejected: Mapping[str, set[str]]) -> None:
    """Outvoted labels are taken out of `coders`, so that nothing later counts them."""
    votes = ballots({coder: tags[sentence] for coder, tags in coders.items()}, rejected)
    if request.ballots is None and REJECTED in votes.values():
        request.ballots = {coder: list(tags) for coder, tags in coders.items()}
    if request.ballots is not None:
        for coder, vote in votes.items():
            request.ballots.setdefault(coder, [None] * len(request.sentences))[sentence] = vote
    vetoed = is_vetoed(votes.values())
    for coder, tags in coders.items():
        tags[sentence] = None if vetoed else votes[coder]


class _Labels:
    def __init__(self, column: LabelColumn, requests: Sequence[Request]) -> None:
        self.column, self.requests = column, requests
        self.kept = set(map(folded, as_values(column.columns.options.keep_label)))
        self._label_of_text = cache(self._label)
        # For each sign that was read as "unlabelled", the requests that have it, with its first row there.
        self._markers: dict[str, dict[int, int]] = defaultdict(dict)

    def codings(self, entries: Sequence[Entry]) -> Iterator[_Coded]:
        for index, entry in enumerate(entries):
            for position, (number, row) in enumerate(() if entry.blank else entry.rows):
                try:
                    codings = self.column.read(row)
                except ValueError as error:
                    raise self.error(number, error) from None
                for coding in codings:
                    for cell in (*coding.classes, *coding.listed, *(c for mark in coding.marks for c in mark.labels)):
                        if not self._labels_in(cell):
                            self._markers[as_written(cell)].setdefault(index, number)
                    if coding.marks or any(map(self._labels_in, (coding.classes, coding.listed))):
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
        whole = self._labels_in(coding.classes)
        if coded.place is not None:
            marked = [label for mark in coding.marks for label in self._labels_in(mark.labels)]
            yield from (_Vote(coded, coded.place, label) for label in whole + marked)
            return
        yield from (_Vote(coded, index, label) for index in range(len(sentences)) for label in whole)
        if coding.listed and len(coding.listed) != len(sentences):
            if len(sentences) == 1 and len(several := self._labels_in(coding.listed)) > 1:
                raise self.two_labels(coded.row, sentences[0], several)
            problem = (
                f"{len(coding.listed)} labels for {len(sentences)} sentences in {self.column.name!r}; give one label a "
                "sentence, or fix the split by a 'sentences' column, or by a sentence a row and naming that column"
            )
            raise self.column.columns.table.error(coded.row, problem, "sentence_column")
        yield from (_Vote(coded, i, label) for i, item in enumerate(coding.listed) for label in self._labels_in(item))
        if coding.marks:
            text = request.written or request.text
            try:
                covered = marked_sentences(coding.marks, text, locate_sentences(text, sentences))
            except ValueError as error:
                raise self.error(coded.row, error) from None
            for mark, indices in zip(coding.marks, covered, strict=True):
                yield from (_Vote(coded, i, label) for i in indices for label in self._labels_in(mark.labels))

    def spellings(self, votes: Sequence[_Vote]) -> dict[str, str]:
        columns = self.column.columns
        try:
            return usual_spellings(Counter(vote.label for vote in votes), as_values(columns.options.keep_label))
        except LabelError as error:
            row = min(vote.coded.row for vote in votes if error.label in (None, vote.label))
            raise self.error(row, error, error.option, [error.label] if error.label else []) from None

    def ask_about_markers(self, used: Collection[str], labelled: Collection[int], several_coders: bool) -> None:
        """-1 and "-" mean unlabelled to some people and are a code to others. A list of the codes settles it."""
        if self.kept.issuperset(map(folded, used)):
            return
        for marker, rows in self._markers.items():
            # A scale's end would not fill whole requests and be absent from all the others.
            apart = all(i not in labelled for i in rows) and any(len(self.requests[i].sentences) > 1 for i in rows)
            if not apart and may_be_a_code(marker, used, several_coders):
                problem = (
                    f"{marker!r} may be a code like {quoted(sorted(used))}, or mean unlabelled; "
                    "empty those cells, give a codebook, or if it is a code say so"
                )
                raise self.error(min(rows.values()), problem, "keep_label", [marker])

    def two_labels(self, row: int, sentence: str, labels: Sequence[Any]) -> InputError:
        problem = f"one coder gave the sentence {quoted([sentence])} {len(labels)} labels, {quoted(labels)}; keep one"
        return self.error(row, problem)

    def error(self, row: int, problem: object, option: str | None = None, choices: Sequence[str] = ()) -> InputError:
        return self.column.columns.table.error(row, f"in {self.column.name!r}, {problem}", option, choices)

    def _labels_in(self, item: Any) -> list[str]:
        if isinstance(item, list | tuple):
            return [label for inner in item for label in self._labels_in(inner)]
        label = self._label_of_text(item if isinstance(item, str) else as_written(item))
        return [label] if label else []

    def _label(self, cell: str) -> str | None:
        written = as_written(cell)
        return written if written and (folded(written) in self.kept or not means_unlabelled(written)) else None
