"""The pipeline's results as columns of a table."""

import json
from collections.abc import Iterator, Sequence

from ..data.formats import NumberedRows
from ..data.reader import Entry, Reader
from ..data.writers import Content
from ..models.pipeline_persuasion import Result
from ..progress import log

Results = Iterator[tuple[Entry, Result]]

_COUNT = "persuasion_count_"


def request_table(reader: Reader, strategies: Sequence[str], results: Results, explain: bool) -> Content:
    """The source's own rows, with plain cells to filter and pivot, and every detail as JSON."""
    count_of = {label: f"{_COUNT}{label}" for label in strategies}
    zeros = dict.fromkeys(count_of.values(), 0)
    made: dict[str, type | None] = {
        "persuasion_score": float,
        "persuasion_sentences": None,
        "persuasion_note": str,
        "persuasion_order": str,
    }
    made |= dict.fromkeys(zeros, int) | ({"persuasion_strategy": str} if reader.sentence else {})
    made |= {"persuasion_parts": str} if explain else {}
    if stale := [name for name in reader.table.columns if str(name).startswith(_COUNT) and name not in made]:
        log.warning("Emptied, since this model has no such strategies: %s", ", ".join(stale))
    made |= dict.fromkeys(stale, int)
    unused = zeros | dict.fromkeys(stale)

    def rows() -> NumberedRows:
        for entry, result in results:
            sentences = result["sentences"]
            labels = [sentence["label"] for sentence in sentences]
            cells = {
                "persuasion_score": result["score"],
                "persuasion_sentences": sentences,
                "persuasion_note": result["note"],
                "persuasion_order": " > ".join(labels),
                **unused,
            }
            if explain:
                cells["persuasion_parts"] = result["parts"] and json.dumps(result["parts"])
            for label in labels:
                cells[count_of[label]] += 1
            for index, (number, row) in enumerate(entry.rows):
                if reader.sentence:
                    own = cells["persuasion_sentences"] = sentences[entry.places[index] :][:1]
                    cells["persuasion_strategy"] = own[0]["label"] if own else None
                yield number, row | cells

    return extended_table(reader, made, rows())


def extended_table(reader: Reader, made: dict[str, type | None], rows: NumberedRows) -> Content:
    """The source's rows with the columns in `made`, which replace those of an earlier run."""
    columns = reader.columns
    verbatim = [name for name in (columns.id, columns.text, columns.sentence) if name]
    return Content(reader.columns_with(list(made)), reader.in_row_order(rows), reader.table, made, True, verbatim)


def sentence_table(reader: Reader, strategies: Sequence[str], results: Results, explain: bool) -> Content:
    """A row a sentence. Where the source has no ids, a request goes by its row's number."""
    probability_of = {label: f"p_{label}" for label in strategies}
    made: dict[str, type | None] = {"position": int, "text": str, "strategy": str, "confidence": float}
    made |= dict.fromkeys(probability_of.values(), float)
    made |= {"words_part": float, "left_out": str} if explain else {}
    own_id = reader.columns.id
    id_name = own_id if own_id and own_id not in made else "id"

    def rows() -> NumberedRows:
        for entry, result in results:
            number, row = entry.rows[0]
            request = row.get(own_id) if own_id else number
            for position, sentence in enumerate(result["sentences"], 1):
                cells = {
                    id_name: request,
                    "position": position,
                    "text": sentence["text"],
                    "strategy": sentence["label"],
                    "confidence": sentence["score"],
                }
                probabilities = sentence["probabilities"]
                for label, name in probability_of.items():
                    cells[name] = probabilities[label]
                if explain:
                    cells["words_part"] = result["parts"] and result["parts"]["words"][position - 1]
                    cells["left_out"] = sentence["left_out"]
                yield number, cells

    return Content([id_name, *made], rows(), reader.table, made)
