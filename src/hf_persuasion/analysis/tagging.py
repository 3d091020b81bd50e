"""Runs a model over a table or over requests."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from typing import Any

from ..bundled import DEFAULT_MODEL, Model, as_pipeline
from ..data.reader import Reader, ReadOptions
from ..data.shards import Shard
from ..data.writers import table_output
from ..data.writers.frame import as_table, check_one_destination, to_frame
from ..errors import InputError
from ..files import PathLike
from ..judging.training_rows import honest_results, is_cross_validated
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import PersuasionPipeline, Result
from ..models.reasons import NO_DIALOGUE, UNLIKE, notes
from ..phrasing import counted
from ..progress import log
from .result_columns import RequestRows, SentenceRows, all_sentences
from .scoring import Scoring, jobs, options_for

_ROWS = ("requests", "sentences")
_STAGE = "Analysing"
_FEWEST_OF_A_KIND, _NEARLY_ALL = 10, 0.8


def analyze(
    data: Any,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    output: PathLike | None = None,
    as_frame: bool = False,
    rows: str = "requests",
    explain: bool = False,
    device: Any = None,
    overwrite: bool = False,
) -> Any:
    """Stream the pipeline's result for each request of `data`, or with `rows="sentences"` a row a sentence.

    With `output`, write the table instead, and give its `tally`. With `as_frame`, give that table as a DataFrame,
    with the index that `data` had. `explain` adds each score's parts.
    """
    check_one_destination(output, as_frame)
    if output is not None:
        return analyze_to_file(
            data, output, model, read, rows=rows, explain=explain, device=device, overwrite=overwrite
        )
    pipe, data = as_pipeline(model, device), as_table(data)
    reader = Reader(data, options_for(pipe, read))
    if rows == "requests" and not as_frame:
        return _tagged_requests(reader, pipe, explain)
    scoring, layout = _scoring(reader, pipe, rows, explain, as_frame)
    if not as_frame:
        return (row for _, row in scoring.stream(jobs(reader, pipe.model.config), Counter()))
    with scoring.content(reader, layout.form(reader), _STAGE, counts := Counter[str](), Shard()) as content:
        frame = to_frame(content, data)
    if rows == "requests":
        warn_of_another_kind(counts, pipe.model.config)
    return frame


def analyze_to_file(
    data: Any,
    output: PathLike,
    model: Model = DEFAULT_MODEL,
    read: ReadOptions | None = None,
    *,
    rows: str = "requests",
    explain: bool = False,
    device: Any = None,
    overwrite: bool = False,
    reworded: dict[str, str] | None = None,
) -> Counter[str]:
    """Write every row and column of `data`, in order, with the results. A launcher's processes share the work.

    `reworded` has other words for some notes.
    """
    output, shard, counts = table_output(output, inputs=[data], overwrite=overwrite), Shard.current(), Counter[str]()
    pipe = as_pipeline(model, device)
    reader = Reader(as_table(data), options_for(pipe, read))
    scoring, layout = _scoring(reader, pipe, rows, explain, reworded=reworded)
    with scoring.content(reader, layout.form(reader), _STAGE, counts, shard) as content:
        shard.write(output, content)
    counts = shard.total(counts)
    if rows == "requests":
        warn_of_another_kind(counts, pipe.model.config)
    return counts


def _tagged_requests(reader: Reader, pipe: PersuasionPipeline, explain: bool) -> Iterator[Result]:
    """A dialogue's sentences get their "speaker", and its "dialogue" also holds those of a side that is not studied."""
    own, ahead = tee(jobs(reader, pipe.model.config))
    results = _results(pipe, (job.request for job in ahead), reader.columns.dialogues, explain=explain)
    for job, result in zip(own, results, strict=True):
        if job.entry.speakers:
            said = all_sentences(job.entry, result, reader.columns.speakers.studied)
            result["sentences"] = [sentence for sentence in said if "label" in sentence]
            result["dialogue"] = said
        yield result


def tally(results: Iterable[Result], counts: Counter[str], dialogues: bool = False) -> Iterator[Result]:
    """Pass results on, counting the "requests" and those that are "blank", "unscored" or "cross_validated".

    The unscored are also counted under their note, and "dialogues" under that name.
    """
    for result in results:
        counts["requests"] += 1
        if dialogues or "dialogue" in result:
            counts["dialogues"] += 1
        if result["score"] is None:
            counts["unscored"] += 1
            counts[result["note"]] += 1
            counts["blank"] += not result["sentences"]
        elif is_cross_validated(result):
            counts["cross_validated"] += 1
        yield result


def noun_of(counts: Counter[str]) -> str:
    return "dialogue" if counts["dialogues"] else "request"


def _tagged_and_scored(counts: Counter[str]) -> tuple[int, int]:
    return counts["requests"] - counts["blank"], counts["requests"] - counts["unscored"]


def describe_coverage(counts: Counter[str]) -> str:
    tagged, scored = _tagged_and_scored(counts)
    return f"Tagged {counted(tagged, noun_of(counts))}" + (f", and scored {scored:,}." if scored else ".")


def warn_of_another_kind(counts: Counter[str], config: PersuasionConfig) -> None:
    """Rows are judged one by one, so in a table of another kind of text a few pass by chance."""
    tagged, scored = _tagged_and_scored(counts)
    unlike = sum(counts[note] for reason, note in notes(config).items() if note and reason in UNLIKE)
    if tagged < _FEWEST_OF_A_KIND or unlike < _NEARLY_ALL * tagged:
        return
    strays = f" Do not rely on the {counted(scored, 'score')} that slipped through." * bool(scored)
    log.warning(
        "This table is another kind of text than %s, which the scores were learned from.%s "
        "For scores that fit, use `train` on a table of your own with outcomes.",
        config.learned_from,
        strays,
    )


def _scoring(
    reader: Reader,
    pipe: PersuasionPipeline,
    rows: str,
    explain: bool,
    as_frame: bool = False,
    reworded: dict[str, str] | None = None,
) -> tuple[Scoring, RequestRows | SentenceRows]:
    if rows not in _ROWS:
        raise InputError(f"there are no rows of {rows!r}", f"choose {' or '.join(_ROWS)}", "rows", _ROWS)
    form = reader, pipe.model.config, explain
    layout = RequestRows(*form, reworded or {}) if rows == "requests" else SentenceRows(*form, by_own_row=as_frame)
    options: dict[str, Any] = {"top_k": None} if layout.needs_probabilities else {}
    results = partial(_tallied, dialogues=reader.columns.dialogues, explain=explain, **options)
    return Scoring(pipe, results, layout), layout


def _tallied(
    pipe: PersuasionPipeline, requests: Iterable[Any], counts: Counter[str], dialogues: bool, **options: Any
) -> Iterator[Result]:
    return tally(_results(pipe, requests, dialogues, **options), counts, dialogues)


def _results(pipe: PersuasionPipeline, requests: Iterable[Any], dialogues: bool, **options: Any) -> Iterator[Result]:
    results = honest_results(pipe, requests, **options)
    return results if dialogues or not pipe.model.config.dialogues else map(_without_score, results)


def _without_score(result: Result) -> Result:
    if result["score"] is None:
        return result
    return result | {"score": None, "note": NO_DIALOGUE} | ({"parts": None} if "parts" in result else {})
