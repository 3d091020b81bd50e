"""Results as HTML fragments for the app. Every piece of users' text is escaped here."""

from collections.abc import Sequence
from html import escape

from ...labelling.strategies import DEFINITIONS, colours
from ...models.configuration_persuasion import PersuasionConfig
from ...models.context import signed_exp
from ...models.pipeline_persuasion import Result
from ...printable import printable
from ..suggestions import diff

_EDIT_TITLES = {"add": "Add a sentence", "reorder": "Reorder"}


def as_text(value: object) -> str:
    return escape(printable(value))


def reading(result: Result, config: PersuasionConfig) -> str:
    """The score beside the base rate, the tagged sentences, and what the tags mean."""
    tones = colours(config.strategies)
    sentences = " ".join(
        f'<span class="sentence" style="--tone: {tones[s["label"]]}">'
        f'<span class="tag">{as_text(s["label"])}</span>&nbsp;{as_text(s["text"])}</span>'
        for s in result["sentences"]
    )
    body = f'<p class="sentences">{sentences}</p>' if sentences else "<p>Paste a draft or pick an example.</p>"
    return _score(result["score"], config) + body + _legend(config.strategies)


def suggestion(draft: str, edit: Result, config: PersuasionConfig) -> str:
    change = "" if edit["score_change"] is None else config.kind.format_difference(edit["score_change"])
    tags = {"+": "ins", "-": "del", " ": "span"}
    lines = " ".join(f"<{tags[mark]}>{as_text(text)}</{tags[mark]}>" for mark, text in diff(draft, edit["text"]))
    return (
        f'<div class="edit"><strong>{_EDIT_TITLES[edit["kind"]]}</strong> <span class="quiet">{change}</span>'
        f'<p class="quiet">{as_text(edit["reason"])}</p><p class="diff">{lines}</p></div>'
    )


def framed(page: str) -> str:
    return f'<iframe class="report" title="Orderings report" sandbox srcdoc="{escape(page)}"></iframe>'


def _score(score: float | None, config: PersuasionConfig) -> str:
    if score is None:
        return ""
    if config.outcome != "binary":
        typical = config.kind.format(float(signed_exp(config.outcome_mean)))
        return f'<p><span class="score">{config.kind.format(score)}</span> predicted; {typical} is typical</p>'
    return (
        f'<p><span class="score">{score:.0%}</span> chance of success '
        f'<span class="quiet">beside a base rate of {config.outcome_mean:.0%} in this setting</span></p>'
        f'<div class="meter"><div style="width: {score:.1%}"></div>'
        f'<i style="left: {config.outcome_mean:.1%}"></i></div>'
    )


def _legend(strategies: Sequence[str]) -> str:
    items = "".join(
        f'<div style="--tone: {tone}"><span class="tag">{as_text(name)}</span> {DEFINITIONS.get(name, "")}</div>'
        for name, tone in sorted(colours(strategies).items(), key=lambda item: item[0] == "other")
    )
    return f'<div class="legend quiet">{items}</div>'
