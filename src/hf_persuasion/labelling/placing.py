"""Finds, for each sentence of a corpus, its prediction in a column or a file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..data.formats import column_key, quoted
from ..data.reader import ReadOptions
from ..data.reader.columns import LABEL_NAMES, TEXT_NAMES, Columns
from ..data.reader.looks import is_id_name
from ..data.reader.predicted import Predicted
from ..data.reader.ticks import holds_ticks
from ..data.request import Corpus
from ..data.values import cell_key
from ..errors import InputError
from ..models.splitter import Span
from .keys import identities, read_key, sentence_keys, spans_of
from .locating import locate, words_of
from .marks import Mark, in_its_own_columns, read_requests
from .record import open_columns_of, text_key
from .sheets import KEY_COLUMN, sentence_cells, shown_sentence
from .study import Study

NOWHERE = -1

_USUAL_NAMES = (
    "prediction",
    "predictions",
    "persuasion_sentences",
    *LABEL_NAMES,
    "persuasion_strategy",
    "label",
    "labels",
)


def place_column(found: Predicted, corpus: Corpus) -> np.ndarray:
    """Each sentence's index in `found`."""
    sources: list[int] = []
    start = 0
    for request, sentences in zip(corpus.requests, found.sentences, strict=True):
        own: Sequence[int] = range(start, start := start + len(sentences))
        if request.sentences != sentences:
            own = _covering(
                spans_of(request), dict(zip(spans_of(replace(request, sentences=sentences)), own, strict=True))
            )
        sources += own
    return np.array(sources, int)


def open_predictions(source: Any, corpus: Corpus, read: ReadOptions) -> Corpus:
    """Read one predictor's file."""
    columns, named = open_columns_of(source, read), text_key(read)
    own = ReadOptions(label_column="none", coder_column="none", keep_label=read.keep_label)
    own = replace(own, multi_label=corpus.multi_label, unit=corpus.unit)
    if columns.first(KEY_COLUMN):
        own = replace(own, sentence_column="sentence", id_column="none")
    elif not columns.is_sentence_output:
        if columns.first(named):
            own = replace(own, text_column=read.text_column, sentence_column=read.sentence_column)
        id_column = corpus.id_column or "none" if corpus.dialogues else read.id_column
        speaker_column = Study.of(read, corpus).speaker_column
        own = in_its_own_columns(replace(own, id_column=id_column, speaker_column=speaker_column), columns)
    own = replace(own, prediction_column=_prediction_columns(columns, own, named))
    try:
        return read_requests(source, own)
    except InputError as error:
        if error.option == "unit":
            if any(len(request.sentences) > 1 for request in corpus.requests):
                raise
            return read_requests(source, replace(own, unit="message"))
        if error.option == "id_column" and error.choices and not corpus.dialogues:
            # A wrong join does no harm: sentences that form no request of the table are found one by one.
            return read_requests(source, replace(own, id_column=error.choices[0]))
        if error.option is None:
            raise
        # That option would change how the table is read, and not this file.
        raise InputError(error.cause, "give that file the columns 'text' and 'prediction'") from None


def _prediction_columns(columns: Columns, read: ReadOptions, text: str) -> list[str]:
    if usual := columns.first(*_USUAL_NAMES):
        return [usual]
    known = (*TEXT_NAMES, text, "position", column_key(read.id_column), column_key(read.speaker_column))
    names = [name for name in columns.table.columns if column_key(name) not in known and not is_id_name(name)]
    beside = {column for sure, of_code in map(columns.beside_prediction, names) for column in (sure, *of_code.values())}
    names = [name for name in names if name not in beside]
    ticked = [name for name in names if column_key(name) != "outcome" and holds_ticks([name], columns.sample)]
    if read.multi_label and ticked:
        return ticked
    if len(names) != 1:
        cause = f"the predictions may be in any of {quoted(names)}" if names else "no column holds predictions"
        raise InputError(f"{columns.table.name}: {cause}", "name their column 'prediction' in that file")
    return names


def place_file(file: Corpus, corpus: Corpus) -> tuple[np.ndarray, str]:
    """Give each sentence's index in the file's predictions, and a remark on those that are for other text."""
    marks, index_of = locate(list(_marks(file)), corpus)
    by_request: dict[int, dict[Span, int]] = {}
    alone: dict[str, list[int]] = {}
    for mark in marks:
        if mark.key.request in index_of:
            by_request.setdefault(index_of[mark.key.request], {}).setdefault(mark.key.span, mark.row)
        elif words := words_of(mark.cells()["sentence"]):
            # The file may lack some of a request's sentences, or not say which belong together.
            alone.setdefault(words, []).append(mark.row)
    # A text that stands twice in the table is often sent to a model once.
    by_text = {corpus.requests[index].text: own for index, own in by_request.items()}
    sources: list[int] = []
    for index, request in enumerate(corpus.requests):
        if own := by_request.get(index) or by_text.get(request.text):
            sources += _covering(spans_of(request), own)
        else:
            sources += [
                alone.get(words_of(shown_sentence(sentence)), [NOWHERE])[0] if alone else NOWHERE
                for sentence in request.sentences
            ]
    used = set(sources)
    found = sum(mark.key.request in index_of for mark in marks) + sum(
        len(own) for own in alone.values() if own[0] in used
    )
    if 2 * found < len(marks) and 2 * sources.count(NOWHERE) > len(sources):
        raise InputError(
            f"{file.name} seems to be for another table: {found:,} of its {len(marks):,} sentences are in "
            f"{corpus.name}",
            "give the table and the text column that it was made from",
        )
    other = len(marks) - found
    return np.array(sources, int), f"{other:,} of the file's sentences are not in the table" if other else ""


def _marks(file: Corpus) -> Iterator[Mark]:
    """A mark's `row` is its index in the predictions. It has no label, so that `locate` lets it be missing."""
    rows, start = file.predicted[0].rows, 0
    stored = next((name for name in rows[0] if column_key(name) == KEY_COLUMN), None) if rows else None
    for request, identity in zip(file.requests, identities(file.requests), strict=True):
        for position, own in sentence_keys(request, identity).items():
            key = own
            if stored:
                written, fits = read_key(cell_key(rows[start + position].get(stored)), request.sentences[position])
                key = written if written and fits else key
            yield Mark(key, None, "", file.name, start + position, partial(sentence_cells, request, position, key))
        start += len(request.sentences)


def _covering(spans: Sequence[Span], sources: dict[Span, int]) -> list[int]:
    """Where the text is split differently, a sentence takes the prediction that covers most of it."""

    def nearest(start: int, end: int) -> int:
        overlap, source = max((min(end, last) - max(start, first), own) for (first, last), own in sources.items())
        return source if overlap > 0 else NOWHERE

    return [sources[span] if span in sources else nearest(*span) for span in spans]
