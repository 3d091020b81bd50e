"""Tags and scores on a terminal."""

from collections.abc import Iterable

from ..analysis.summary import describe_score
from ..labelling.strategies import colours
from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result
from .terminal import Terminal, one_line


def show_results(results: Iterable[Result], config: PersuasionConfig) -> None:
    terminal, width, tones = Terminal(), max(map(len, config.strategies)), colours(config.strategies)
    for number, result in enumerate(results, 1):
        lines = [terminal.styled(f"Request {number}: {describe_score(result['score'], config)}", "bold")]
        for sentence in result["sentences"]:
            label = sentence["label"]
            lines.append(terminal.styled(f"  {label:<{width}}  {one_line(sentence['text'])}", tones[label]))
        terminal.write("\n".join(lines) + "\n\n")
