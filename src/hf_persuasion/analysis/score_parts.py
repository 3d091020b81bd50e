"""A score's parts in words, for the terminal and the app."""

from ..models.configuration_persuasion import PersuasionConfig
from ..models.pipeline_persuasion import Result

HOW_TO_READ = (
    "A part above zero went with better outcomes, which does not show that it caused them. The sentences share one "
    "budget of weight, so adding one, however good, can lower the score, above all where short requests did well."
)
_NAMES = {
    "length": "its length",
    "tags": "its tags, their order and what the tagger saw",
    "network": "the network's reading of the whole request",
    "encoder": "the encoder's reading of the whole request",
    "context": "its context",
}


def describe_parts(result: Result, config: PersuasionConfig) -> list[tuple[str, str]]:
    """Rows of a value and what it is for, from an explained result. Parts that the model does not use have none."""
    parts = result["parts"]
    rows = [(f"{parts['base']:+.2f}", "where every request starts")]
    for value, sentence in zip(parts["words"], result["sentences"], strict=True):
        if sentence["left_out"]:
            rows.append(("left out", f"“{sentence['text']}” ({sentence['left_out']})"))
        elif value:
            rows.append((f"{value:+.2f}", f"“{sentence['text']}”"))
    rows += [(f"{parts[key]:+.2f}", name) for key, name in _NAMES.items() if parts.get(key)]
    total = sum(parts["words"]) + sum(value for key, value in parts.items() if key != "words")
    return [
        *rows,
        (f"{total:+.2f}", f"in all, which is a {config.kind.meaning} of {config.kind.format(result['score'])}"),
    ]
