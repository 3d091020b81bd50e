"""The pipeline's results as columns of a table."""

import json
from collections.abc import Sequence

from ..data.formats import NumberedRows
from ..data.reader import Entry, Reader
from ..data.request import NO_CODE, Row
from ..data.writers import Content
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from ..progress import log

Kinds = dict[str, type | None]

# Each is followed by a code.
_COUNT, _HAS, _CHANCE = _BY_CODE = "persuasion_count_", "persuasion_has_", "persuasion_p_"


def codes_of_sentence(sentence: Result) -> Sequence[str]:
    """A multi-label model's `label` is only the likeliest code, which may not apply."""
    return sentence["labels"] if "labels" in sentence else (sentence["label"],)


def tag_text(sentence: Result) -> str:
    return ("; ".join(sentence["labels"]) or NO_CODE) if "labels" in sentence else sentence["label"]


def all_sentences(entry: Entry, result: Result, side: str | None) -> list[Result]:
    """A dialogue's sentences get their "speaker". Those of a side that is not studied have only that and "text"."""
    if not entry.speakers:
        return result["sentences"]
    tagged = iter(result["sentences"])
    return [
        ((side in (None, speaker) and next(tagged, None)) or {"text": text}) | {"speaker": speaker}
        for text, speaker in zip(entry.sentences or (), entry.speakers, strict=True)
    ]


def extended_table(reader: Reader, made: Kinds) -> Content:
    """The form of the source's rows with the columns in `made`, which replace those of an earlier run."""
    columns = reader.columns
    verbatim = [name for name in (columns.id, columns.text, columns.sentence, columns.speaker) if name]
    return Content(reader.columns_with(list(made)), iter(()), reader.table, made, True, verbatim)


class RequestRows:
    """The source's own rows, with plain cells to filter and pivot, and every detail as JSON."""

    def __init__(self, reader: Reader, config: PersuasionConfig, explain: bool, reworded: dict[str, str]) -> None:
        self._explain, self._side, self._reworded = explain, reader.columns.speakers.studied, reworded
        self._count_of = {code: f"{_COUNT}{code}" for code in config.strategies}
        # Where a row is a sentence or a turn, it also gets its own tags.
        self._own_tags, self._dialogues = bool(reader.sentence), reader.columns.dialogues
        self._ticked = config.strategies if config.multi_label and self._own_tags else []
        self.needs_probabilities = bool(self._ticked)
        made: Kinds = {
            "persuasion_score": float,
            "persuasion_sentences": None,
            "persuasion_note": str,
            "persuasion_order": str,
        }
        made |= dict.fromkeys(self._count_of.values(), int) | ({"persuasion_strategy": str} if self._own_tags else {})
        made |= {_HAS + code: int for code in self._ticked} | {_CHANCE + code: float for code in self._ticked}
        made |= {"persuasion_parts": str} if explain else {}
        if stale := [name for name in reader.table.columns if str(name).startswith(_BY_CODE) and name not in made]:
            log.warning("Emptied, since this model has no such strategies: %s", ", ".join(stale))
        self._made = made | dict.fromkeys(stale, int)
        self._unused = dict.fromkeys(self._count_of.values(), 0) | dict.fromkeys(stale)

    def form(self, reader: Reader) -> Content:
        return extended_table(reader, self._made)

    def __call__(self, entry: Entry, result: Result) -> list[tuple[int, Row]]:
        sentences, everyones = result["sentences"], all_sentences(entry, result, self._side)
        cells = {
            "persuasion_score": result["score"],
            "persuasion_sentences": [own for own in everyones if "label" in own] if entry.speakers else sentences,
            "persuasion_note": self._reworded.get(result["note"], result["note"]),
            "persuasion_order": " > ".join(map(tag_text, sentences)),
        }
        if self._explain:
            cells["persuasion_parts"] = result["parts"] and json.dumps(result["parts"])
        self._count(cells, sentences)
        if not self._own_tags:
            return [(number, row | cells) for number, row in entry.rows]
        rows = []
        for index, (number, row) in enumerate(entry.rows):
            if self._side and entry.speakers and entry.speakers[entry.places[index]] != self._side:
                note = f"Not tagged: only what {self._side} says is studied."
                rows.append((number, row | dict.fromkeys(self._made) | {"persuasion_note": note}))
            else:
                own = [sentence for sentence in everyones[entry.of_row(index)] if "label" in sentence]
                made = cells | self._tags(own)
                if self._dialogues:
                    # A turn's own counts, so that a column adds up to the table's.
                    self._count(made, own)
                rows.append((number, row | made))
        return rows

    def _count(self, cells: Row, sentences: list[Result]) -> None:
        cells.update(self._unused)
        for sentence in sentences:
            for code in codes_of_sentence(sentence):
                cells[self._count_of[code]] += 1

    def _tags(self, own: list[Result]) -> Row:
        """A turn has a code if one of its sentences does, and the probability is the highest of theirs."""
        cells = {"persuasion_sentences": own, "persuasion_strategy": " > ".join(map(tag_text, own)) or None}
        ticks = {_HAS + code: max((int(code in s["labels"]) for s in own), default=None) for code in self._ticked}
        chances = {_CHANCE + code: max((s["probabilities"][code] for s in own), default=None) for code in self._ticked}
        return cells | ticks | chances


class SentenceRows:
    """A row a sentence. Where the source has no ids, a request goes by its row's number.

    Rows are numbered as their request, which keeps them in order, or with `by_own_row` as the row that holds them.
    """

    needs_probabilities = True

    def __init__(self, reader: Reader, config: PersuasionConfig, explain: bool, by_own_row: bool) -> None:
        self._explain, self._side, self._by_own_row = explain, reader.columns.speakers.studied, by_own_row
        self._probability_of = {code: f"p_{code}" for code in config.strategies}
        self._tick_of = {code: _HAS + code for code in config.strategies if config.multi_label}
        made: Kinds = {"position": int} | ({"speaker": str} if reader.columns.speaker else {})
        # Tags under "strategy" are known for ours by being the likeliest. Several codes need a name that says so.
        self._tag = "persuasion_strategy" if config.multi_label else "strategy"
        made |= {"text": str, self._tag: str}
        made |= dict.fromkeys(self._tick_of.values(), int) if config.multi_label else {"confidence": float}
        made |= dict.fromkeys(self._probability_of.values(), float)
        self._made = made | ({"words_part": float, "left_out": str} if explain else {})
        self._own_id = reader.columns.id
        self._id = self._own_id if self._own_id and self._own_id not in self._made else "id"

    def form(self, reader: Reader) -> Content:
        return Content([self._id, *self._made], iter(()), reader.table, self._made)

    def __call__(self, entry: Entry, result: Result) -> NumberedRows:
        number, row = entry.rows[0]
        request = row.get(self._own_id) if self._own_id else number
        parts = iter(result["parts"]["words"] if self._explain and result["parts"] else ())
        held = zip(entry.rows, entry.places if self._by_own_row else (), strict=False)
        starts = {place: own for (own, _), place in reversed(list(held))}
        for place, sentence in enumerate(all_sentences(entry, result, self._side)):
            cells = {self._id: request, "position": place + 1}
            if entry.speakers:
                cells["speaker"] = sentence["speaker"]
            cells["text"] = sentence["text"]
            if "label" in sentence:
                self._add_tags(cells, sentence)
                if self._explain:
                    cells["words_part"], cells["left_out"] = next(parts, None), sentence["left_out"]
            else:
                cells |= dict.fromkeys(name for name in self._made if name not in cells)
            yield (number := starts.get(place, number)), cells

    def _add_tags(self, cells: Row, sentence: Result) -> None:
        cells[self._tag] = tag_text(sentence)
        for code, name in self._tick_of.items():
            cells[name] = int(code in sentence["labels"])
        if not self._tick_of:
            cells["confidence"] = sentence["score"]
        probabilities = sentence["probabilities"]
        for code, name in self._probability_of.items():
            cells[name] = probabilities[code]
