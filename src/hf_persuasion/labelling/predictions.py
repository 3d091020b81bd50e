"""Any machine's labels for a corpus, from its own columns or from files, as one matrix a predictor."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..data.dialogues import said_by
from ..data.formats import column_key, quoted
from ..data.reader import ReadOptions
from ..data.reader.codes import ALLOW, MAX_LABELS, codes_in_cells, folded, means_unlabelled
from ..data.reader.predicted import MISFIT, Predicted
from ..data.request import NO_CODE, STRATEGIES, Corpus, Request, codes_in_use, in_label_order
from ..errors import InputError
from ..progress import log
from .marks import as_list, keeping
from .matrix import LabelMatrix, Origin
from .placing import NOWHERE, open_predictions, place_column, place_file
from .record import Record, read_record

# People's labels on this many sentences show which codes were on offer.
_TELLING_LABELS = 50
# A machine that gives several codes more often than this was asked for them.
_MOST_SLIPS = 0.1


@dataclass
class Predictor:
    """Both matrices have a row for each sentence of the corpus, and are not `judged` where there is no prediction.

    `tags` are the labels as given. `matrix` has the probabilities, or the labels softened by their confidence, or else
    the labels. `outside` counts the labels that are no code, and `account` says in words what was read.
    """

    tags: LabelMatrix
    matrix: LabelMatrix
    taken: list[str]
    outside: Counter[str]
    account: str
    # The language model's run, where the file records one.
    record: Record | None = None
    # One of our models gave them, which is usually trained on the very labels that would check it.
    ours: bool = False

    @property
    def name(self) -> str:
        return self.tags.name

    def of_rows(self, rows: np.ndarray) -> "Predictor":
        return replace(self, tags=self.tags.of_rows(rows), matrix=self.matrix.of_rows(rows))


def read_predictors(
    corpus: Corpus, files: Any = (), codes: Sequence[str] = (), read: ReadOptions | None = None, quiet: bool = False
) -> list[Predictor]:
    """The corpus's prediction columns, then `files`. Join any sheets first, since that may split a request anew.

    Without `codes`, they are those of people's labels, and of the predictions too if people's are few. A caller
    that reports each one's `account` itself asks for `quiet`.
    """
    # Keys and columns refer to whole dialogues.
    whole, known = corpus.whole or corpus, list(codes) or codes_in_use(corpus.requests)
    placed = [(_column_name(own), own, place_column(own, whole), "") for own in whole.predicted]
    for number, source in enumerate(sources := as_list(files), 1):
        file = open_predictions(source, whole, keeping(read, known))
        placed.append((_file_name(source, number, sources), file.predicted[0], *place_file(file, whole)))
    if not placed:
        return []
    placed = [(name, _ticks_as_codes(own, known), places, remark) for name, own, places, remark in placed]
    seen = [own for _, own, *_ in placed]
    if corpus.whole:
        side = np.array([said for request in whole.requests for said in said_by(request, corpus.speaker)], bool)
        placed = [(name, own, places[side], remark) for name, own, places, remark in placed]
        seen = [replace(own, labels=[own.labels[i] for i in places if i != NOWHERE]) for _, own, places, _ in placed]
    codes = list(codes) or implied_codes(corpus.requests, seen)
    filled = np.array([bool(sentence.strip()) for request in corpus.requests for sentence in request.sentences], bool)
    predictors = [_predictor(*parts, codes, filled, corpus.noun) for parts in placed]
    for predictor in () if quiet else predictors:
        log.info("%s", predictor.account)
    return predictors


def _column_name(found: Predicted) -> str:
    first, *more = found.ticked or [found.column]
    return f"the columns “{first}” to “{more[-1]}”" if more else f"the column “{first}”"


def _ticks_as_codes(found: Predicted, codes: Sequence[str]) -> Predicted:
    """A column such as gpt_need stands for the longest code in its name."""
    known = [*codes, NO_CODE]
    meant = {
        name: max((code for code in known if f" {folded(code)} " in f" {folded(name)} "), key=len, default=name)
        for name in found.ticked
    }
    if twice := [name for name, code in meant.items() if list(meant.values()).count(code) > 1]:
        cause = f"the predictions have more than one column for a code ({quoted(twice)})"
        raise InputError(cause, "give each machine's columns in a file of their own, without people's")
    return replace(found, labels=[tuple(meant.get(x, x) for x in own) for own in found.labels]) if meant else found


def _file_name(source: Any, number: int, sources: list[Any]) -> str:
    """Reports are shared, so they show a path only where the name alone would not do."""
    if not isinstance(source, str | Path):
        return f"table {number}"
    names = [Path(own).name for own in sources if isinstance(own, str | Path)]
    return f"the file {Path(source).name if names.count(Path(source).name) == 1 else source}"


def implied_codes(requests: list[Request], predicted: Sequence[Predicted]) -> list[str]:
    used = codes_in_use(requests)
    if len(used) > 1 and sum(bool(tag) for request in requests for tag in request.strategies or ()) >= _TELLING_LABELS:
        return used
    given = Counter(
        label
        for own in predicted
        for labels in own.labels
        for label in labels
        if not (means_unlabelled(label) or (own.multi_label and folded(label) == NO_CODE))
    )
    spelling = {
        folded(label): label for label in (*(label for label, _ in given.most_common()[::-1]), *STRATEGIES, *used)
    }
    codes = {spelling[folded(label)] for label in (*given, *used)} - {MISFIT}
    if len(codes) > MAX_LABELS:
        cause = f"the predictions have {len(codes):,} different values, such as {quoted(given, 2)}"
        raise InputError(cause, "if they are labels, say which are the codes", "codebook")
    return in_label_order(codes)


def _predictor(
    name: str, found: Predicted, sources: np.ndarray, remark: str, codes: list[str], filled: np.ndarray, noun: str
) -> Predictor:
    """`sources` has, for each sentence of the corpus, its index in `found`."""
    column = {folded(code): index for index, code in enumerate(codes)}
    sources = np.where(filled, sources, NOWHERE)
    labels = [() if source == NOWHERE else found.labels[source] for source in sources]
    if not found.multi_label:
        _refuse_several(name, Counter(labels), column)
    answers = {own: _answer(own, column, found.multi_label) for own in set(labels)}
    tags = np.array([answers[own].values for own in labels]).reshape(len(labels), len(codes))
    judged = np.array([answers[own].judged for own in labels], bool)
    outside = Counter(label for own in labels for label in answers[own].outside)
    if not judged.any() or (outside and not tags.any()):
        has = f"only labels such as {quoted(outside, 4)}, and the codes are {quoted(codes)}" if outside else "no labels"
        raise InputError(f"{name} has {has}", f"give a column with one of the codes for each {noun}")

    values = tags
    chances = {column[folded(code)]: own for code, own in found.probabilities.items() if folded(code) in column}
    taken = found.taken if chances or found.confidence is not None else []
    if chances:
        written = np.full(tags.shape, np.nan)
        written[:, list(chances)] = np.column_stack(list(chances.values()))[sources]
        written[~judged] = np.nan
        values = np.where(np.isnan(written), tags, written) if found.multi_label else _shares(written, chances, tags)
    elif found.confidence is not None:
        # A stated confidence is seldom a probability, so even the lowest leaves the label in the lead.
        sure = np.nan_to_num(found.confidence[sources], nan=np.nanmean(found.confidence)).clip(1e-3, 1)[:, None]
        values = (sure * tags + (1 - sure) / len(codes)) * judged[:, None]

    parts = [f"Predictions from {name} cover {judged.sum():,} of {filled.sum():,} {noun}s"]
    if taken:
        parts[0] += f", with {'probabilities' if chances else 'a confidence'} from {quoted(taken, 3)}"
    strays = sum(bool(answers[own].outside) and not answers[own].judged for own in labels)
    if gaps := int(filled.sum() - judged.sum()) - strays:
        parts.append(f"{gaps:,} have {'no prediction' if found.multi_label else 'none'}")
    common = quoted((label for label, _ in outside.most_common()), 3)
    if outside and found.multi_label:
        parts.append(f"{outside.total():,} labels outside the codes ({common}) are left out")
    elif outside:
        parts.append(f"{outside.total():,} have a label outside the codes ({common}), which counts as no prediction")
    if found.unusable:
        parts.append(f"{quoted(found.unusable, 3)} was not used, as it is no share or percentage")
    hard, soft = (LabelMatrix(codes, own, judged, Origin.MACHINE, name, found.multi_label) for own in (tags, values))
    record = read_record(found.rows) if column_key(found.column) == "prediction" else None
    return Predictor(hard, soft, taken, outside, f"{'; '.join(filter(None, [*parts, remark]))}.", record, found.ours)


class _Answer(NamedTuple):
    values: np.ndarray
    judged: bool
    outside: list[str]


def _answer(labels: Sequence[str], column: Mapping[str, int], multi_label: bool) -> _Answer:
    """What one sentence's labels come to."""
    values = np.zeros(len(column))
    labels = list(dict.fromkeys(labels))
    if len(labels) > 1 and not multi_label:
        return _Answer(values, False, ["; ".join(labels)])
    values[[column[key] for key in map(folded, labels) if key in column]] = 1
    none = [label for label in labels if multi_label and folded(label) == NO_CODE]
    outside = [label for label in labels if not (folded(label) in column or label in none or means_unlabelled(label))]
    return _Answer(values, bool(values.any() or none), outside)


def _refuse_several(name: str, labels: Counter[tuple[str, ...]], codes: Collection[str]) -> None:
    split = codes_in_cells({cell for own in labels for cell in own}, codes)
    several = [own for own in labels if len({folded(c) for cell in own for c in split[cell]}.intersection(codes)) > 1]
    if (count := sum(labels[own] for own in several)) > max(_MOST_SLIPS * (labels.total() - labels[()]), 2):
        cause = f"{name} gives several codes at once {count:,} times, such as {quoted(several[0])}"
        raise InputError(cause, f"keep one each time, or {ALLOW}", "multi_label")


def _shares(written: np.ndarray, given: Collection[int], tags: np.ndarray) -> np.ndarray:
    """Probabilities that sum to one, or the label where none is `written`."""
    values = np.nan_to_num(written)
    # A code without a column has what the others leave, as with one probability for two codes.
    if rest := [index for index in range(tags.shape[1]) if index not in given]:
        values[:, rest] = (1 - values.sum(1, keepdims=True)).clip(0) / len(rest)
    stated = ~np.isnan(written).all(1) & (values.sum(1) > 0)
    return np.where(stated[:, None], values / np.maximum(values.sum(1, keepdims=True), 1e-12), tags)
