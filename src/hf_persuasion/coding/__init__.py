"""Has a language model label a table from a codebook. Nothing else in the package sends a user's messages anywhere."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..data.dialogues import one_side, said_by
from ..data.formats import file_format
from ..data.reader import ReadOptions
from ..data.request import Corpus, Request, Row
from ..data.writers import Content, table_output, write_content
from ..data.writers.cells import MAX_ROWS, is_too_long
from ..errors import InputError
from ..files import PathLike
from ..labelling.codebook import read_codebook, some_of
from ..labelling.keys import Key, identities, sentence_keys
from ..labelling.marks import keeping, read_requests
from ..labelling.sheets import KEY_COLUMN, Draw, sentence_cells
from ..labelling.study import STUDY_COLUMN, Study
from ..progress import log
from .answers import Answers, Problem
from .asking import EXPLANATIONS, Asking
from .destination import Destination
from .prompt import Prompt
from .server import Server

_COLUMNS = (
    "id",
    "position",
    "speaker",
    "sentence",
    "prediction",
    KEY_COLUMN,
    "llm",
    "coded_on",
    STUDY_COLUMN,
    "prompt",
)
_ONLY_IF_FILLED = ("id", "speaker", STUDY_COLUMN)
_BYTES_A_TOKEN, _REPLY_TOKENS_A_SENTENCE = 4, 8


@dataclass
class Coded:
    """`plan` says what goes where, and `example` is one message as the model sees it. A dry run has no `rows`.

    `unlabelled` counts the requests that got no labels, by cause.
    """

    plan: list[str]
    prompt: str
    example: str
    requests: int
    # What gets a label.
    noun: str
    rows: list[Row] = field(default_factory=list)
    unlabelled: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class _Drawn(NamedTuple):
    place: int
    request: Request
    keys: dict[int, Key]
    message: str


def code(
    data: Any,
    codebook: Any,
    llm: str,
    output: PathLike,
    read: ReadOptions | None = None,
    *,
    endpoint: str | None = None,
    size: int | None = None,
    seed: int = 0,
    parallel: int = 4,
    dry_run: bool = False,
    retry: bool = False,
    overwrite: bool = False,
) -> Coded:
    """Send each request, or `size` of them, to `llm`. Answers are kept beside `output`, and are not asked for again."""
    for option, number in (("size", size), ("parallel", parallel)):
        if number is not None and number < 1:
            raise InputError(f"{number} requests are too few", "ask for one or more", option)
    destination = Destination(llm, endpoint)
    out = table_output(output, inputs=[data, codebook], overwrite=overwrite)
    book, read = read_codebook(codebook), read or ReadOptions()
    book = book.for_multi_label() if read.multi_label else book
    corpus = read_requests(data, keeping(read, book.definitions))
    prompt = Prompt(book, corpus)
    drawn = _draw(corpus, size, seed)
    sentences = sum(len(one.keys) for one in drawn)
    if file_format(out.path) == "xlsx" and (is_too_long(prompt.instructions) or sentences >= MAX_ROWS):
        raise InputError("the prompt or the sentences would not fit in a workbook", "name a .csv file", "output")

    answers = Answers(out.path.parent, llm, str(destination.url), prompt.instructions)
    pending = _pending(drawn, answers, retry)
    plan = _plan(corpus, drawn, pending, prompt, destination, answers)
    coded = Coded(plan, prompt.instructions, drawn[0].message, len(drawn), corpus.noun)
    if dry_run:
        return coded
    asking = Asking(Server(destination), prompt, answers) if pending else None
    # As a warning, so that it also shows in Python.
    log.warning("%s", "\n".join(plan))
    if asking:
        with answers.claimed():
            asking.ask_all(pending, parallel)

    drawn.sort(key=lambda one: one.place)
    _count_unlabelled(coded, drawn, answers, asking.details if asking else {})
    if sum(coded.unlabelled.values()) == len(drawn):
        raise InputError(f"no request got labels, so {out} was not written", " ".join(coded.notes))
    coded.notes += _server_notes(asking.server) if asking else []
    rows = list(_rows(drawn, answers, {"llm": llm, STUDY_COLUMN: Study.of(read, corpus).cell}))
    columns = [name for name in _COLUMNS if name not in _ONLY_IF_FILLED or any(row.get(name) for row in rows)]
    coded.rows = [{name: row.get(name) for name in columns} for row in rows]
    coded.rows[0]["prompt"] = prompt.instructions
    write_content(out, Content(columns, enumerate(coded.rows, 1)))
    return coded


def _draw(corpus: Corpus, size: int | None, seed: int) -> list[_Drawn]:
    """In the order of `sample`'s lottery, so that a larger part holds a smaller one, and that seed's sheet."""
    requests, known = corpus.requests, identities(corpus.requests)
    places = [place for place, request in enumerate(one_side(corpus).requests) if request.text.strip()]
    if not places:
        raise InputError(f"{corpus.name} has no text to label", "name the column that holds it", "text_column")
    draw = Draw(size or len(places), len(places), len(requests), seed)
    places.sort(key=lambda place: draw.lottery_number(known[place]))
    drawn = []
    for place in places[: draw.size]:
        request = requests[place]
        studied = said_by(request, corpus.speaker)
        keys = {position: key for position, key in sentence_keys(request, known[place]).items() if studied[position]}
        drawn.append(_Drawn(place, request, keys, Prompt.message(request, keys)))
    return drawn


def _pending(drawn: list[_Drawn], answers: Answers, retry: bool) -> dict[str, int]:
    """New messages, then those that the server turned away. Replies that did not fit were paid for, so need `retry`."""
    new, again = {}, {}
    for one in drawn:
        if not (answer := answers.get(one.message)):
            new[one.message] = len(one.keys)
        elif answer.problem and (retry or answer.problem != Problem.UNFIT):
            again[one.message] = len(one.keys)
    return new | again


def _plan(
    corpus: Corpus,
    drawn: list[_Drawn],
    pending: dict[str, int],
    prompt: Prompt,
    destination: Destination,
    answers: Answers,
) -> list[str]:
    answered = sum(one.message not in pending for one in drawn)
    counts = {
        "without text": sum(not request.text.strip() for request in one_side(corpus).requests),
        "already answered": answered,
        "copies of another": len(drawn) - answered - len(pending),
    }
    spared = "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
    lines = [f"Requests: {len(drawn):,} of {len(corpus.requests):,}{spared}; {len(pending):,} to send."]
    if pending:
        sent = len(pending) * len(prompt.instructions.encode()) + sum(len(message.encode()) for message in pending)
        tokens = (sent // _BYTES_A_TOKEN, _REPLY_TOKENS_A_SENTENCE * sum(pending.values()))
        rounded = (round(count, 2 - len(str(count))) for count in tokens)
        sides = ", of both sides," if corpus.speaker else ""
        lines += [
            f"Their whole text{sides} goes to {destination}, for {destination.llm}.",
            "That is about {:,} tokens in and {:,} out, plus any retries and the model's thinking.".format(*rounded),
        ]
    return [*lines, f"Answers are kept in {answers.path}."]


def _rows(drawn: list[_Drawn], answers: Answers, record: Row) -> Iterator[Row]:
    for one in drawn:
        answer = answers.get(one.message)
        for index, (position, key) in enumerate(one.keys.items()):
            row = sentence_cells(one.request, position, key) | record
            row["speaker"] = one.request.speakers and one.request.speakers[position]
            yield (
                row | {"prediction": answer.labels[index], "coded_on": answer.day} if answer and answer.labels else row
            )


def _count_unlabelled(coded: Coded, drawn: list[_Drawn], answers: Answers, details: dict[str, str]) -> None:
    places = defaultdict(list)
    for one in drawn:
        if (answer := answers.get(one.message)) and answer.problem:
            places[str(answer.problem)].append(f"row {one.request.row or one.place + 1}")
    for problem, rows in places.items():
        cause, fix = EXPLANATIONS[problem]
        detail = f" ({details[problem]})" if details.get(problem) else ""
        coded.unlabelled[problem] = len(rows)
        coded.notes.append(f"{len(rows):,} left unlabelled ({some_of(rows, len(rows))}): {cause}{detail}; {fix}.")


def _server_notes(server: Server) -> list[str]:
    notes = [f"The server takes no {option}, so none was sent." for option in sorted(server.rejected)]
    if others := sorted(server.models - {server.destination.llm}):
        notes.append(f"The server calls its model {' and '.join(others)}. Check that this is the one you named.")
    return notes
