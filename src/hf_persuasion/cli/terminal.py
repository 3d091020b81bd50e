"""Results on a terminal. Users' text is printed as text, never as markup or control codes."""

import sys
from collections.abc import Iterable
from functools import cached_property

from rich.color import ColorSystem
from rich.console import COLOR_SYSTEMS, Console
from rich.style import Style

from ..analysis.suggestions import diff, draft_text
from ..analysis.tagging import Job
from ..labelling.strategies import colours
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from ..printable import printable


class Terminal:
    def show_lines(self, lines: Iterable[str]) -> None:
        self._write("".join(f"{printable(line)}\n" for line in lines))

    def show_results(self, results: Iterable[Result], config: PersuasionConfig) -> None:
        width = max(map(len, config.strategies))
        tones = colours(config.strategies)
        for number, result in enumerate(results, 1):
            lines = [self._heading(number, result["score"], config)]
            for sentence in result["sentences"]:
                label = sentence["label"]
                lines.append(self._styled(f"  {label:<{width}}  {_one_line(sentence['text'])}", tones[label]))
            self._write("\n".join(lines) + "\n\n")

    def show_suggestions(self, results: Iterable[tuple[Job, Result]], config: PersuasionConfig) -> None:
        for number, (job, result) in enumerate(results, 1):
            lines = [self._heading(number, result["score"], config)]
            for rank, edit in enumerate(result["suggestions"], 1):
                change = config.kind.format_difference(edit["score_change"])
                lines.append(self._styled(f"  {rank}. {edit['kind']} ({change}). {edit['reason']}", "none"))
                lines += [
                    self._styled(f"     {mark} {_one_line(sentence)}", {"+": "green", "-": "red", " ": "dim"}[mark])
                    for mark, sentence in diff(draft_text(job.request), edit["text"])
                ]
            lines.append(f"  {result['note'] or 'Changes are in the score of the model, not observed gains.'}")
            self._write("\n".join(lines) + "\n\n")

    def _heading(self, number: int, score: float | None, config: PersuasionConfig) -> str:
        verdict = "no score" if score is None else f"{config.kind.meaning} {config.kind.format(score)}"
        return self._styled(f"Request {number}: {verdict}", "bold")

    @cached_property
    def _colour_system(self) -> ColorSystem | None:
        console = Console()
        return None if console.no_color else COLOR_SYSTEMS.get(console.color_system or "")

    def _styled(self, text: str, style: str) -> str:
        # Console.print would take longer than the model does.
        return Style.parse(style).render(printable(text), color_system=self._colour_system)

    @staticmethod
    def _write(text: str) -> None:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def _one_line(text: str) -> str:
    return " ".join(text.split())
