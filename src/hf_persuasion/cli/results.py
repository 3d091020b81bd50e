"""Tags and scores on a terminal."""

from collections import Counter
from collections.abc import Iterable

from ..analysis.tagging import tally
from ..judging.summary import describe_certainty, describe_score
from ..labelling.strategies import colours
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from .terminal import Terminal, one_line


def show_results(results: Iterable[Result], config: PersuasionConfig) -> None:
    terminal, width, tones = Terminal(), max(map(len, config.strategies)), colours(config.strategies)
    counts: Counter[str] = Counter()
    for number, result in enumerate(tally(results, counts), 1):
        heading = terminal.styled(f"Request {number}: {describe_score(result['score'], config)}", "bold")
        lines = [heading + (terminal.styled(f". {result['note']}", "none") if result["note"] else "")]
        for sentence in result["sentences"]:
            label = sentence["label"]
            lines.append(terminal.styled(f"  {label:<{width}}  {one_line(sentence['text'])}", tones[label]))
        terminal.write("\n".join(lines) + "\n\n")
    if counts["requests"] > 1 and counts["unscored"]:
        terminal.show_lines([f"{_share(counts, 'unscored')} got no score."])
    if counts["requests"] > counts["unscored"]:
        terminal.show_lines([describe_certainty(config)])


def describe_tally(counts: Counter[str], config: PersuasionConfig, output: str, rows: str) -> list[str]:
    """What to know about a table that `analyze` wrote."""
    lines = []
    if rows == "sentences":
        if counts["blank"]:
            lines.append(f"{_share(counts, 'blank')} had no sentence, and so no row.")
        return [*lines, f"Wrote {output}"]
    if counts["requests"] > counts["unscored"]:
        kind = config.kind
        usual = kind.format(float(kind.from_targets(config.outcome_mean)))
        lines.append(f"persuasion_score is the {kind.meaning} ({kind.typical} {usual}). {describe_certainty(config)}")
    if counts["unscored"]:
        lines.append(f"{_share(counts, 'unscored')} got no score; persuasion_note says why.")
    if counts["cross_validated"]:
        lines.append(
            f"The model trained on {_share(counts, 'cross_validated')}; they have their cross-validated scores, "
            "marked in persuasion_note."
        )
    return [*lines, f"Wrote {output}"]


def _share(counts: Counter[str], name: str) -> str:
    return f"{counts[name]:,} of {counts['requests']:,} request{'s' * (counts['requests'] > 1)}"
