"""Any machine's labels for a corpus, from its own columns or from files, as one matrix a predictor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.formats import column_key, quoted
from ..data.reader import ReadOptions
from ..data.reader.codes import MAX_LABELS, folded, means_unlabelled
from ..data.reader.predicted import MISFIT, Predicted
from ..data.request import STRATEGIES, Corpus, Request, codes_in_use, in_label_order
from ..errors import InputError
from ..progress import log
from .marks import as_list
from .matrix import LabelMatrix, Origin
from .placing import NOWHERE, open_predictions, place_column, place_file
from .record import Record, read_record

# People's labels on this many sentences show which codes were on offer.
_TELLING_LABELS = 50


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
    corpus: Corpus, files: Any = (), codes: Sequence[str] = (), read: ReadOptions | None = None
) -> list[Predictor]:
    """The corpus's prediction columns, then `files`. Join any sheets first, since that may split a request anew.

    Without `codes`, they are those of people's labels, and of the predictions too if people's are few.
    """
    placed = [(f"the column “{own.column}”", own, place_column(own, corpus), "") for own in corpus.predicted]
    for number, source in enumerate(sources := as_list(files), 1):
        file = open_predictions(source, corpus, read or ReadOptions())
        placed.append((_file_name(source, number, sources), file.predicted[0], *place_file(file, corpus)))
    if not placed:
        return []
    codes = list(codes) or implied_codes(corpus.requests, [own for _, own, *_ in placed])
    filled = np.array([bool(sentence.strip()) for request in corpus.requests for sentence in request.sentences], bool)
    predictors = [_predictor(*parts, codes, filled) for parts in placed]
    for predictor in predictors:
        log.info("%s", predictor.account)
    return predictors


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
    given = Counter(label for own in predicted for label in own.labels if label and not means_unlabelled(label))
    spelling = {
        folded(label): label for label in (*(label for label, _ in given.most_common()[::-1]), *STRATEGIES, *used)
    }
    codes = {spelling[folded(label)] for label in (*given, *used)} - {MISFIT}
    if len(codes) > MAX_LABELS:
        cause = f"the predictions have {len(codes):,} different values, such as {quoted(given, 2)}"
        raise InputError(cause, "if they are labels, say which are the codes", "codebook")
    return in_label_order(codes)


def _predictor(
    name: str, found: Predicted, sources: np.ndarray, remark: str, codes: list[str], filled: np.ndarray
) -> Predictor:
    """`sources` has, for each sentence of the corpus, its index in `found`."""
    column = {folded(code): index for index, code in enumerate(codes)}
    sources = np.where(filled, sources, NOWHERE)
    labels = ["" if source == NOWHERE else found.labels[source] for source in sources]
    chosen = np.array([column.get(folded(label), NOWHERE) for label in labels], int)
    judged = chosen != NOWHERE
    outside = Counter(
        label for label, fits in zip(labels, judged, strict=True) if label and not (fits or means_unlabelled(label))
    )
    if not judged.any():
        has = f"only labels such as {quoted(outside, 4)}, and the codes are {quoted(codes)}" if outside else "no labels"
        raise InputError(f"{name} has {has}", "give a column with one of the codes for each sentence")

    values = tags = np.eye(len(codes))[chosen] * judged[:, None]
    chances = {column[folded(code)]: own for code, own in found.probabilities.items() if folded(code) in column}
    taken = found.taken if chances or found.confidence is not None else []
    if chances:
        values, written = np.zeros(tags.shape), np.column_stack(list(chances.values()))[sources]
        values[:, list(chances)] = np.nan_to_num(written)
        # A code without a column has what the others leave, as with one probability for two codes.
        if rest := [index for index in range(len(codes)) if index not in chances]:
            values[:, rest] = (1 - values.sum(1, keepdims=True)).clip(0) / len(rest)
        stated = ~np.isnan(written).all(1) & (values.sum(1) > 0) & judged
        values = np.where(stated[:, None], values / np.maximum(values.sum(1, keepdims=True), 1e-12), tags)
    elif found.confidence is not None:
        # A stated confidence is seldom a probability, so even the lowest leaves the label in the lead.
        sure = np.nan_to_num(found.confidence[sources], nan=np.nanmean(found.confidence)).clip(1e-3, 1)[:, None]
        values = (sure * tags + (1 - sure) / len(codes)) * judged[:, None]

    parts = [f"Predictions from {name} cover {judged.sum():,} of {filled.sum():,} sentences"]
    if taken:
        parts[0] += f", with {'probabilities' if chances else 'a confidence'} from {quoted(taken, 3)}"
    if gaps := int(filled.sum() - judged.sum()) - outside.total():
        parts.append(f"{gaps:,} have none")
    if outside:
        common = quoted((label for label, _ in outside.most_common()), 3)
        parts.append(f"{outside.total():,} have a label outside the codes ({common}), which counts as no prediction")
    if found.unusable:
        parts.append(f"{quoted(found.unusable, 3)} was not used, as it is no share or percentage")
    hard, soft = (LabelMatrix(codes, own, judged, Origin.MACHINE, name) for own in (tags, values))
    record = read_record(found.rows) if column_key(found.column) == "prediction" else None
    return Predictor(hard, soft, taken, outside, f"{'; '.join(filter(None, [*parts, remark]))}.", record, found.ours)
