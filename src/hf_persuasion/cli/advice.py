"""Advice on a terminal."""

from collections.abc import Iterable

from ..analysis.comparison.differences import describe_differences
from ..analysis.result_columns import tag_text
from ..analysis.scoring import ScoringJob
from ..analysis.suggestions import diff, draft_text
from ..data.request import Row
from ..judging.summary import describe_certainty, describe_score
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from ..phrasing import joined
from .terminal import Terminal, one_line

_STYLES = {"+": "green", "-": "red", "~": "yellow", " ": "dim"}
_MARKS = {"added": "+", "removed": "-", "moved": "~"}


def show_suggestions(results: Iterable[tuple[ScoringJob, Result]], config: PersuasionConfig) -> None:
    terminal, scored = Terminal(), False
    for number, (job, result) in enumerate(results, 1):
        scored = scored or result["score"] is not None
        lines = [(f"Request {number}", "bold"), *map(_point, result["checklist"])]
        for rank, offer in enumerate(result["suggestions"], 1):
            lines.append((f"  {rank}. {offer['reason']}", "none"))
            changes = _near_a_change(diff(draft_text(job.request), offer["text"]))
            lines += [(f"     {mark} {one_line(sentence)}", _STYLES[mark]) for mark, sentence in changes]
        lines += [(f"  {result['advice_note']}", "none")] if result["advice_note"] else []
        lines.append((f"  {_score(result['score'], result['score_note'], config)}", "none"))
        terminal.write("".join(f"{terminal.styled(*line)}\n" for line in lines) + "\n")
    if scored:
        terminal.show_lines([describe_certainty(config)])


def show_comparison(result: Row, config: PersuasionConfig) -> None:
    terminal, versions = Terminal(), result["versions"]
    ranks = [version["rank"] for version in versions]
    ranked = any(pair["called"] for pair in result["pairs"])
    lines = [(result["note"], "bold")]
    for version in versions if ranked else sorted(versions, key=lambda own: own["index"]):
        rank = version["rank"]
        place = f"{rank}{'=' if ranks.count(rank) > 1 else '.'} " if ranked and rank else ""
        lines += [("", "none"), (f"{place}Version {version['index'] + 1}", "bold")]
        lines += _changes(version) if version["index"] else [(f"  {one_line(version['text'])}", "dim")]
        lines.append((f"  {_score(version['score'], version['note'], config)}", "none"))
    lines += [("", "none"), (describe_certainty(config), "none")] if any(ranks) else []
    terminal.write("".join(f"{terminal.styled(*line)}\n" for line in lines))


def _point(point: Row) -> tuple[str, str]:
    if point["found"]:
        return f"  Found {point['point']}: “{one_line(point['sentence'])}”", "green"
    return f"  Did not find {point['point']}.", "yellow"


def _score(score: float | None, note: str | None, config: PersuasionConfig) -> str:
    figure = None if score is None else f"{describe_score(score, config).capitalize()}."
    return joined(figure, note)


def _changes(version: Row) -> list[tuple[str, str]]:
    lines = []
    for change in version["changes"]:
        mark = _MARKS[change["change"]]
        lines.append(
            (f"  {mark} {one_line(change['text'])} ({tag_text(change)}{', moved' * (mark == '~')})", _STYLES[mark])
        )
    return [*lines, (f"  {describe_differences(version)}", "none")]


def _near_a_change(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    marks = "".join(mark for mark, _ in lines)
    return [line for index, line in enumerate(lines) if marks[max(index - 1, 0) : index + 2].strip()]
