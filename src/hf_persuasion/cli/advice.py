"""Advice on a terminal."""

from collections.abc import Iterable

from ..analysis.suggestions import diff, draft_text
from ..analysis.tagging import ScoringJob
from ..data.request import Row
from ..judging.summary import describe_certainty, describe_score
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from .terminal import Terminal, one_line

_STYLES = {"+": "green", "-": "red", " ": "dim"}


def show_suggestions(results: Iterable[tuple[ScoringJob, Result]], config: PersuasionConfig) -> None:
    terminal, scored = Terminal(), False
    for number, (job, result) in enumerate(results, 1):
        scored = scored or result["score"] is not None
        lines = [(f"Request {number}: {describe_score(result['score'], config)}", "bold")]
        lines += [(f"  {result['note']}", "none")] if result["note"] else []
        for rank, offer in enumerate(result["suggestions"], 1):
            lines.append((f"  {rank}. {offer['reason']}", "none"))
            changes = _near_a_change(diff(draft_text(job.request), offer["text"]))
            lines += [(f"     {mark} {one_line(sentence)}", _STYLES[mark]) for mark, sentence in changes]
        terminal.write("".join(f"{terminal.styled(*line)}\n" for line in lines) + "\n")
    if scored:
        terminal.show_lines([describe_certainty(config)])


def show_comparison(result: Row, config: PersuasionConfig) -> None:
    terminal, versions = Terminal(), result["versions"]
    ranks = [version["rank"] for version in versions]
    lines = [(result["note"], "bold"), ("", "none")]
    for version, rank in zip(versions, ranks, strict=True):
        place = "-" if rank is None else f"{rank}{'=' if ranks.count(rank) > 1 else '.'}"
        lines.append((f"{place:<3} Version {version['index'] + 1}: {describe_score(version['score'], config)}", "none"))
        lines += [(f"    {version['note']}", "none")] if version["note"] else []
        lines.append((f"    {one_line(version['text'])}", "dim"))
    lines += [("", "none"), (describe_certainty(config), "none")] if any(ranks) else []
    terminal.write("".join(f"{terminal.styled(*line)}\n" for line in lines))


def _near_a_change(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    marks = "".join(mark for mark, _ in lines)
    return [line for index, line in enumerate(lines) if marks[max(index - 1, 0) : index + 2].strip()]
