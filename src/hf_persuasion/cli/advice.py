"""Advice on a terminal."""

from collections.abc import Iterable

from ..analysis.suggestions import diff, draft_text
from ..analysis.summary import describe_score
from ..analysis.tagging import Job
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from .terminal import Terminal, one_line


def show_suggestions(results: Iterable[tuple[Job, Result]], config: PersuasionConfig) -> None:
    terminal = Terminal()
    for number, (job, result) in enumerate(results, 1):
        lines = [terminal.styled(f"Request {number}: {describe_score(result['score'], config)}", "bold")]
        for rank, edit in enumerate(result["suggestions"], 1):
            change = config.kind.format_difference(edit["score_change"])
            lines.append(terminal.styled(f"  {rank}. {edit['kind']} ({change}). {edit['reason']}", "none"))
            lines += [
                terminal.styled(f"     {mark} {one_line(sentence)}", {"+": "green", "-": "red", " ": "dim"}[mark])
                for mark, sentence in diff(draft_text(job.request), edit["text"])
            ]
        lines.append(f"  {result['note'] or 'Changes are in the score of the model, not observed gains.'}")
        terminal.write("\n".join(lines) + "\n\n")
