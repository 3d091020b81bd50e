"""Gives each sentence its label from each coder, and the majority's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from ...errors import InputError
from ...models.splitter import locate_sentences
from ..formats import column_key, quoted
from ..request import NO_CODE, Label, Request, codes_of, several
from .annotations import Coding, LabelColumn
from .codes import (
    ALLOW,
    LabelError,
    as_written,
    codes_in_cells,
    folded,
    majority,
    may_be_a_code,
    means_unlabelled,
    usual_spellings,
)
from .entries import Entry
from .options import as_values
from .spans import marked_sentences
from .votes import Tags, count_rejected_codes, count_rejections

# So many texts may recur with another code by chance, as a share of all labels.
_CHANCE_REPEATS = 0.02


class _Coded(NamedTuple):
    """One coder's work on one row. `places` are the row's sentences in its request, and `text` is its cell."""

    request: int
    row: int
    places: range
    text: Any
    coding: Coding


class _Vote(NamedTuple):
    coded: _Coded
    sentence: int
    label: str


def add_labels(column: LabelColumn, entries: Sequence[Entry], requests: Sequence[Request]) -> list[str]:
    """Gives remarks on what was read."""
    labels, multi_label = _Labels(column, requests), column.columns.options.multi_label
    work = list(labels.codings(entries))
    split = not labels.row_is_unit and labels.settle_classes([coded for coded in work if not coded.coding.rejects])
    votes = labels.a_code_each([vote for coded in work for vote in labels.votes(coded)])
    given = [vote for vote in votes if not vote.coded.coding.rejects]
    spellings = labels.spellings(given)
    names: dict[str, str] = {}
    for coded in work:
        coded.coding.coder = names.setdefault(folded(coded.coding.coder), coded.coding.coder or "unnamed")

    coders: dict[int, Tags] = defaultdict(dict)
    has_repeats = column.columns.coder and column.columns.sentence
    for coded, sentence, written in given:
        request, label = requests[coded.request], spellings[written]
        sentences, by_coder = request.sentences, coders[coded.request]
        tags = by_coder.get(coded.coding.coder) or by_coder.setdefault(coded.coding.coder, [None] * len(sentences))
        if multi_label:
            tags[sentence] = _with_code(tags[sentence], label)
            continue
        # In a table with a coder column, a second label for a sentence is a second row.
        repeats = has_repeats and _repeats(request, sentence)
        if (earlier := tags[sentence] or (tags[sentence - 1] if repeats else None)) not in (None, label):
            raise labels.two_labels(coded.row, sentences[sentence], [earlier, label])
        tags[sentence] = label
    if multi_label and not column.columns.options.trust_labels:
        labels.refuse_a_row_a_code(given)
    labels.ask_about_markers(set(spellings.values()), coders, len(names) > 1)

    rejected: dict[tuple[int, int], dict[str, set[str]]] = defaultdict(dict)
    for coded, sentence, written in votes:
        if coded.coding.rejects:
            rejected[coded.request, sentence].setdefault(coded.coding.coder, set()).add(folded(written))
    for (index, sentence), by_rejecter in rejected.items():
        count = count_rejected_codes if multi_label else count_rejections
        count(requests[index], coders.get(index, {}), sentence, by_rejecter)

    for index, by_coder in coders.items():
        request = requests[index]
        if len(names) == 1:
            [request.strategies] = by_coder.values()
        else:
            request.coders = by_coder
            request.strategies = [majority(tags) for tags in zip(*by_coder.values(), strict=True)]
    remarks = [f"texts whose label went to each of their sentences: {split:,}"] if split else []
    return remarks + list(_tallies(requests, multi_label))


def _tallies(requests: Sequence[Request], multi_label: bool) -> Iterator[str]:
    if multi_label:
        sizes = Counter(min(len(codes_of(tag)), 2) for r in requests for tag in r.strategies or () if tag)
        yield f"with no code: {sizes[0]:,}, with one: {sizes[1]:,}, with several: {sizes[2]:,}"
    if shared := [request for request in requests if len(request.ballots or request.coders or ()) > 1]:
        votes = (pair for r in shared for pair in zip(r.tags, *(r.coders or {}).values(), strict=True))
        ties = sum(tags[0] is None and any(tags) for tags in votes)
        yield f"requests with several coders: {len(shared):,}, sentences tied: {ties:,}"


@lru_cache(4096)
def _with_code(label: Label | None, code: str) -> Label:
    return several((*codes_of(label), code))


def _repeats(request: Request, sentence: int) -> bool:
    """Whether one speaker has just said the same."""
    said = (own for own in (request.sentences, request.speakers) if own)
    return sentence > 0 and all(own[sentence - 1] == own[sentence] for own in said)


class _Labels:
    def __init__(self, column: LabelColumn, requests: Sequence[Request]) -> None:
        self.column, self.requests = column, requests
        self.multi_label, self.row_is_unit = column.columns.options.multi_label, column.columns.row_is_unit
        self._kept_names = as_values(column.columns.options.keep_label) + column.names * column.holds_ticks
        self.kept = set(map(folded, self._kept_names))
        self._label_of_text = cache(self._label)
        # For each sign that was read as "unlabelled", the requests that have it, with its first row there.
        self._markers: dict[str, dict[int, int]] = defaultdict(dict)

    def codings(self, entries: Sequence[Entry]) -> Iterator[_Coded]:
        columns, side = self.column.columns, self.column.columns.speakers.studied
        for index, (entry, request) in enumerate(zip(entries, self.requests, strict=True)):
            for position, (number, row) in enumerate(() if entry.blank else entry.rows):
                places = range(len(request.sentences))[entry.of_row(position)]
                if entry.places and side and entry.speakers and entry.speakers[places[0]] != side:
                    continue
                text = row.get(columns.sentence) if columns.sentence else request.written
                try:
                    codings = self.column.read(row)
                except ValueError as error:
                    raise self.error(number, error) from None
                for coding in codings:
                    filled = bool(coding.marks)
                    for cell in coding.classes + coding.listed + [c for mark in coding.marks for c in mark.labels]:
                        if self._labels_in(cell):
                            filled = True
                        else:
                            self._markers[as_written(cell)].setdefault(index, number)
                    if filled:
                        yield _Coded(index, number, places, text, coding)

    def settle_classes(self, work: Sequence[_Coded]) -> int:
        """A class is given to a whole text. That suits sentences, some of which we may split, but not requests.

        Gives the number of texts that were split.
        """
        rows = [coded for coded in work if not coded.coding.marks]
        long = [coded for coded in rows if len(coded.places) > 1]
        if self._lists_are_classes(rows, long):
            for coded in rows:
                coded.coding.classes, coded.coding.listed = coded.coding.listed or coded.coding.classes, []
        if 2 * len(long) > len(rows) and (whole := next((coded for coded in long if coded.coding.classes), None)):
            # A column that holds no labels at all is called that.
            self.spellings(self.a_code_each([v for c in rows for v in self.votes(c) if v.sentence == c.places[0]]))
            problem = (
                f"the label is for a whole text of {len(whole.places)} sentences, as in most rows; "
                "label each sentence, or take each text whole by giving 'message'"
            )
            raise self.error(whole.row, problem, "unit", ["message"])
        return sum(bool(coded.coding.classes) for coded in long)

    def _lists_are_classes(self, rows: Sequence[_Coded], long: Sequence[_Coded]) -> bool:
        if self.multi_label:
            flat = not any(isinstance(item, list | tuple) for coded in rows for item in coded.coding.listed)
            misfits = sum(len(coded.coding.listed) not in (0, len(coded.places)) for coded in rows)
            return flat and misfits > sum(len(coded.coding.listed) == len(coded.places) for coded in long)
        single = sum(len(coded.coding.listed) == 1 for coded in rows)
        usual = column_key(self.column.name) == "strategies"
        return not usual and 2 * single > len(rows) and any(len(coded.coding.listed) == 1 for coded in long)

    def votes(self, coded: _Coded) -> list[_Vote]:
        """Where one side is studied, the other's labels are left, since they may be in another codebook."""
        speakers, studied = self.requests[coded.request].speakers, self.column.columns.speakers.studied
        votes = [_Vote(coded, place, label) for place, item in self._placed(coded) for label in self._labels_in(item)]
        return [vote for vote in votes if speakers[vote.sentence] == studied] if speakers and studied else votes

    def _placed(self, coded: _Coded) -> Iterator[tuple[int, Any]]:
        request, coding, places = self.requests[coded.request], coded.coding, coded.places
        if coding.classes:
            yield from product(places, coding.classes)
        if self.multi_label and len(places) == 1:
            yield places[0], coding.listed
        elif coding.listed and len(coding.listed) != len(places):
            if len(places) == 1 and len(given := self._labels_in(coding.listed)) > 1:
                raise self.two_labels(coded.row, request.sentences[places[0]], given)
            problem = (
                f"{len(coding.listed)} labels for {len(places)} sentences in {self.column.name!r}; give one label a "
                "sentence, or fix the split by a 'sentences' column, or by a sentence a row and naming that column"
            )
            raise self.column.columns.table.error(coded.row, problem, "sentence_column")
        elif coding.listed:
            yield from zip(places, coding.listed, strict=True)
        if coding.marks and self.row_is_unit:
            yield from ((places[0], mark.labels) for mark in coding.marks)
        elif coding.marks:
            text, sentences = str(coded.text or request.text), [request.sentences[place] for place in places]
            try:
                covered = marked_sentences(coding.marks, text, locate_sentences(text, sentences))
            except ValueError as error:
                raise self.error(coded.row, error) from None
            for mark, indices in zip(coding.marks, covered, strict=True):
                yield from ((places[index], mark.labels) for index in indices)
            if self.multi_label:
                # Whoever marked a text has read all of it.
                yield from ((place, NO_CODE) for place in places)

    def a_code_each(self, votes: list[_Vote]) -> list[_Vote]:
        """Split the cells that hold several codes."""
        if not self.multi_label:
            return votes
        codes = codes_in_cells({vote.label for vote in votes}, self.kept)
        return [_Vote(coded, place, code) for coded, place, cell in votes for code in self._labels_in(codes[cell])]

    def spellings(self, votes: Sequence[_Vote]) -> dict[str, str]:
        try:
            return usual_spellings(Counter(vote.label for vote in votes), self._kept_names, self.multi_label)
        except LabelError as error:
            row = min(vote.coded.row for vote in votes if error.label in (None, vote.label))
            raise self.error(row, error, error.option, [error.label] if error.label else []) from None

    def refuse_a_row_a_code(self, votes: Sequence[_Vote]) -> None:
        """Some tools write a text again for each of its codes. Read as they stand, all its copies would be counted."""
        first: dict[tuple[Any, ...], _Vote] = {}
        again = []
        for vote in votes:
            request, place = self.requests[vote.coded.request], vote.sentence
            said = request.id, request.speakers and request.speakers[place], request.sentences[place]
            earlier = first.setdefault((vote.coded.coding.coder, *said), vote)
            if (earlier.coded.request, earlier.sentence) == (vote.coded.request, place):
                if earlier.label != vote.label:
                    # The table has a way to give several codes at once.
                    return
            elif earlier.coded.row != vote.coded.row and folded(earlier.label) != folded(vote.label):
                again.append((vote.coded.row, earlier.coded.row))
        if len(again) > _CHANCE_REPEATS * len(votes):
            problem = (
                f"row {again[0][1]} has the same text with another code, as happens {len(again):,} times; put a text's "
                "codes in one cell, with semicolons between them, or if each row is a text of its own say so"
            )
            raise self.error(again[0][0], problem, "trust_labels")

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
        problem = f"one coder gave the sentence {quoted([sentence])} {len(labels)} labels, {quoted(labels)}"
        return self.error(row, f"{problem}; keep one, or {ALLOW}", "multi_label")

    def error(self, row: int, problem: object, option: str | None = None, choices: Sequence[str] = ()) -> InputError:
        return self.column.columns.table.error(row, f"in {quoted(self.column.names, 3)}, {problem}", option, choices)

    def _labels_in(self, item: Any) -> list[str]:
        if not isinstance(item, str) and isinstance(item, list | tuple):
            return [label for inner in item for label in self._labels_in(inner)]
        label = self._label_of_text(item if isinstance(item, str) else as_written(item))
        return [label] if label else []

    def _label(self, cell: str) -> str | None:
        written = as_written(cell)
        return written if written and (folded(written) in self.kept or not means_unlabelled(written)) else None
