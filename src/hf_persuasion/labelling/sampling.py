"""Draws a random sample of whole requests for coders to label."""

from dataclasses import dataclass
from typing import Any

from ..data.reader import ReadOptions
from ..data.request import Corpus, Row
from ..data.writers import table_output
from ..errors import InputError
from ..files import PathLike
from .built_in import EXAMPLES
from .codebook import Codebook
from .joining import Labelled, join, read_labels, spell_own_labels
from .keys import identities, sentence_keys
from .marks import as_list, keeping, read_requests
from .predictions import implied_codes
from .sheets import Draw, Pick, sentence_cells
from .strategies import DEFINITIONS, catch_all
from .workbook import write_sheet


@dataclass
class Sample:
    """`rows` are the sheet's, a sentence each."""

    rows: list[Row]
    draw: Draw
    codebook: Codebook
    notes: list[str]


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
    found = read_labels(labels, codebook)
    corpus = read_requests(data, keeping(read, found.codes))
    spell_own_labels(corpus, found.codes)
    labelled = join(corpus, found)
    requests = labelled.corpus.requests
    eligible, notes = _eligible(labelled, bool(labels))
    if size > len(eligible):
        notes.append(f"Only {len(eligible):,} requests could be drawn, so the sheet holds them all.")
    draw = Draw(min(size, len(eligible)), len(eligible), len(requests), seed)

    known = identities(requests)
    eligible.sort(key=lambda index: draw.lottery_number(known[index]))
    rows = [
        {"request": number, **sentence_cells(requests[index], position, key), "drawn": str(Pick(number, draw))}
        for number, index in enumerate(eligible[:size], 1)
        for position, key in sentence_keys(requests[index], known[index]).items()
    ]
    offered = labelled.codebook or _implied_codebook(labelled.codes, corpus)
    if catch_all(offered.definitions) is None:
        notes.append("If a sentence can fit none of the codes, add one such as 'other': an empty cell means not done.")
    if out:
        write_sheet(out, rows, offered)
    return Sample(rows, draw, offered, notes)


def _eligible(labelled: Labelled, has_sheets: bool) -> tuple[list[int], list[str]]:
    corpus, taken = labelled.corpus, set(labelled.drawn.requests)
    with_text = [index for index, request in enumerate(corpus.requests) if request.text.strip()]
    fresh = [i for i in with_text if i not in taken and not (corpus.requests[i].labelled or corpus.requests[i].coders)]
    if not with_text:
        raise InputError(f"{corpus.name} has no text to label", "name the column that holds it", "text_column")
    if not fresh and has_sheets:
        raise InputError(f"every request of {corpus.name} is labelled or on a sheet", "there is no need for another")
    notes = []
    if empty := len(corpus.requests) - len(with_text):
        notes.append(f"Left out {empty:,} with no text.")
    if not fresh:
        return with_text, [*notes, "Every request already has labels, so this sheet is for a second opinion."]
    if done := len(with_text) - len(fresh):
        notes.append(f"Left out {done:,} already labelled or on a sheet.")
    return fresh, notes


def _implied_codebook(codes: list[str], corpus: Corpus) -> Codebook:
    """The codes in use so far, or else the built-in strategies."""
    codes = codes or implied_codes(corpus.requests, corpus.predicted)
    if len(codes) < 2:
        codes = [*DEFINITIONS, *codes]
    if not set(codes) <= set(DEFINITIONS):
        return Codebook(dict.fromkeys(codes, ""))
    return Codebook({code: DEFINITIONS[code] for code in codes}, {code: EXAMPLES[code] for code in codes})
