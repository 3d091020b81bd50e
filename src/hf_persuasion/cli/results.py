"""Tags and scores on a terminal."""

from collections import Counter
from collections.abc import Iterable

from ..analysis.result_columns import codes_of_sentence, tag_text
from ..analysis.score_parts import HOW_TO_READ, describe_parts
from ..analysis.tagging import describe_coverage, noun_of, tally, warn_of_another_kind
from ..judging.summary import describe_certainty, describe_score
from ..judging.training_rows import SEEN
from ..labelling.strategies import colours
from ..models.modeling_persuasion import PersuasionModel
from ..models.pipeline_persuasion import Result
from ..models.reasons import IGNORES_WORDING, NO_DIALOGUE, notes
from ..phrasing import counted
from .terminal import Terminal, one_line


def show_results(results: Iterable[Result], model: PersuasionModel) -> None:
    config = model.config
    terminal, width, tones = Terminal(), max(map(len, config.strategies)), colours(config.strategies)
    counts: Counter[str] = Counter()
    explained = False
    for number, result in enumerate(tally(results, counts), 1):
        score = "" if result["score"] is None else f": {describe_score(result['score'], config)}"
        lines = [(f"{'Dialogue' if 'dialogue' in result else 'Request'} {number}{score}", "bold")]
        lines += _sentences(result.get("dialogue") or result["sentences"], width, tones)
        lines += [(f"  {result['note']}", "dim")] if result["note"] else []
        if result.get("parts"):
            explained = True
            lines.append((f"  The score's parts, in {config.kind.prediction_unit}:", "bold"))
            lines += [(f"  {value:>8}  {one_line(name)}", "none") for value, name in describe_parts(result, config)]
        terminal.write("".join(f"{terminal.styled(*line)}\n" for line in lines) + "\n")
    if counts["requests"] > 1 and counts["unscored"]:
        terminal.show_lines([describe_coverage(counts)])
    if counts["requests"] > counts["unscored"]:
        terminal.show_lines([describe_certainty(config), *([HOW_TO_READ] if explained else _blindness(model))])
    warn_of_another_kind(counts, config)


def _sentences(sentences: list[Result], width: int, tones: dict[str, str]) -> list[tuple[str, str]]:
    """A side that is not studied has no tags. Several codes take the colour of the first."""
    tags = [tag_text(own) if "label" in own else "" for own in sentences]
    width, lines = max([width, *map(len, tags)]), []
    for tag, own in zip(tags, sentences, strict=True):
        said = f"{own['speaker']}: {own['text']}" if "speaker" in own else own["text"]
        codes = codes_of_sentence(own) if tag else ()
        lines.append((f"  {tag:<{width}}  {one_line(said)}", tones[codes[0]] if codes else "dim"))
    return lines


def describe_tally(counts: Counter[str], model: PersuasionModel, output: str, rows: str) -> list[str]:
    """What to know about a table that `analyze` wrote."""
    config, lines = model.config, []
    if rows == "sentences":
        if counts["blank"]:
            lines.append(f"{_share(counts, 'blank')} had no {config.unit} to tag.")
        return [*lines, f"Wrote {output}"]
    if counts["unscored"]:
        lines.append(f"{describe_coverage(counts)} persuasion_note says why a {noun_of(counts)} has no score:")
        known = (*notes(config).values(), SEEN, NO_DIALOGUE)
        reasons = Counter({note: counts[note] for note in known if note and counts[note]})
        lines += [f"  {counted(count, noun_of(counts))}: {note}" for note, count in reasons.most_common()]
    if counts["requests"] > counts["unscored"]:
        kind = config.kind
        usual = kind.format(float(kind.from_targets(config.outcome_mean)))
        lines.append(f"persuasion_score is the {kind.meaning} ({kind.typical} {usual}). {describe_certainty(config)}")
        lines += _blindness(model)
    if counts["cross_validated"]:
        lines.append(
            f"The model trained on {_share(counts, 'cross_validated')}; they have their cross-validated scores, "
            "marked in persuasion_note."
        )
    return [*lines, f"Wrote {output}"]


def _blindness(model: PersuasionModel) -> list[str]:
    return [] if model.reads_wording else [IGNORES_WORDING]


def _share(counts: Counter[str], name: str) -> str:
    return f"{counts[name]:,} of {counted(counts['requests'], noun_of(counts))}"
