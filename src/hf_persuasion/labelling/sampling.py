"""Draws a random sample of whole requests for coders to label."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..data.dialogues import said_by
from ..data.reader import ReadOptions
from ..data.request import NO_CODE, Corpus, Request, Row
from ..data.writers import table_output
from ..errors import InputError
from ..files import PathLike
from .built_in import EXAMPLES
from .codebook import Codebook
from .joining import Labelled, join, read_labels, spell_own_labels
from .keys import Identity, identities, sentence_keys
from .layout import write_sheet
from .marks import as_list, keeping, read_requests
from .predictions import implied_codes
from .sheets import CONTEXT, Draw, Pick, coder_cells
from .strategies import DEFINITIONS, catch_all
from .study import Study


@dataclass
class Sample:
    """`rows` are the sheet's, a sentence or message each. `to_code` leaves out those of a side not studied."""

    rows: list[Row]
    draw: Draw
    codebook: Codebook
    notes: list[str]
    study: Study

    @property
    def to_code(self) -> int:
        return sum(row["drawn"] != CONTEXT for row in self.rows)


def sample(
    data: Any,
    size: int,
    output: PathLike | None = None,
    read: ReadOptions | None = None,
    *,
    codebook: Any = None,
    labels: Any = (),
    seed: int = 0,
    overwrite: bool = False,
) -> Sample:
    """Draw `size` requests, leaving out those that are labelled in the table or are on the sheets in `labels`."""
    if size < 1:
        raise InputError(f"a sample of {size} holds nothing", "ask for one request or more", "size")
    labels = as_list(labels)
    out = None if output is None else table_output(output, inputs=[data, codebook, *labels], overwrite=overwrite)
    found, read = read_labels(labels, codebook, read)
    corpus = read_requests(data, keeping(read, found.codes))
    spell_own_labels(corpus, found.codes)
    labelled = join(corpus, found)
    requests, study = corpus.requests, Study.of(read, corpus)
    eligible, notes = _eligible(labelled, study, bool(labels))
    if size > len(eligible):
        notes.append(f"Only {len(eligible):,} {study.whole}s could be drawn, so the sheet holds them all.")
    draw = Draw(min(size, len(eligible)), len(eligible), len(requests), seed)

    known = identities(requests)
    eligible.sort(key=lambda index: draw.lottery_number(known[index]))
    rows = [
        row
        for number, index in enumerate(eligible[:size], 1)
        for row in _rows(requests[index], known[index], Pick(number, draw), study)
    ]
    offered = labelled.codebook or _implied_codebook(labelled.codes, labelled.corpus)
    notes += _on_catch_all(offered, study)
    if out:
        write_sheet(out, rows, offered, study)
    return Sample(rows, draw, offered, notes, study)


def _rows(request: Request, identity: Identity, pick: Pick, study: Study) -> Iterator[Row]:
    studied = said_by(request, study.speaker)
    for position, key in sentence_keys(request, identity).items():
        drawn = str(pick) if studied[position] else CONTEXT
        yield {"request": pick.number, **coder_cells(request, position, key, study.unit), "drawn": drawn}


def _on_catch_all(codebook: Codebook, study: Study) -> Iterator[str]:
    rest = catch_all(codebook.definitions)
    if study.multi_label and rest:
        yield (
            f"{rest!r} has a column like any code, and may be ticked beside others. If it means that no code applies, "
            f"drop it from the codebook: the column {NO_CODE!r} says that."
        )
    elif not (study.multi_label or rest):
        yield f"If a {study.noun} can fit none of the codes, add one such as 'other': an empty cell means not done."


def _eligible(labelled: Labelled, study: Study, has_sheets: bool) -> tuple[list[int], list[str]]:
    corpus, taken = labelled.corpus, set(labelled.drawn.requests)
    with_text = [index for index, request in enumerate(corpus.requests) if request.text.strip()]
    fresh = [i for i in with_text if i not in taken and not (corpus.requests[i].labelled or corpus.requests[i].coders)]
    if not with_text:
        raise InputError(f"{corpus.name} has no text to label", "name the column that holds it", "text_column")
    if not fresh and has_sheets:
        raise InputError(
            f"every {study.whole} of {corpus.name} is labelled or on a sheet", "there is no need for another"
        )
    notes = []
    if empty := len(corpus.requests) - len(with_text):
        notes.append(f"Left out {empty:,} with no text{f' from {study.speaker}' if study.speaker else ''}.")
    if not fresh:
        return with_text, [*notes, f"Every {study.whole} already has labels, so this sheet is for a second opinion."]
    if done := len(with_text) - len(fresh):
        notes.append(f"Left out {done:,} already labelled or on a sheet.")
    return fresh, notes


def _implied_codebook(codes: list[str], corpus: Corpus) -> Codebook:
    """The codes in use so far, or else the built-in strategies."""
    codes = codes or implied_codes(corpus.requests, corpus.predicted)
    built_in = Codebook(DEFINITIONS, EXAMPLES)
    if corpus.multi_label:
        built_in = built_in.for_multi_label()
    if len(codes) < (1 if corpus.multi_label else 2):
        codes = [*built_in.definitions, *codes]
    return (built_in if set(codes) <= set(DEFINITIONS) else Codebook({})).of_codes(codes)
