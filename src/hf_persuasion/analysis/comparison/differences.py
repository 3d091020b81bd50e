"""How one version differs from another: in its sentences, in its strategies, and in what a finding is about."""

from collections import Counter

from ...data.request import Row
from ...models.configuration_persuasion import PersuasionConfig
from ...models.pipeline_persuasion import Result
from ..result_columns import codes_of_sentence
from ..suggestions.draft import Draft
from ..suggestions.edits import aligned
from ..suggestions.elements import is_denied, is_settled, strategy_element
from ..suggestions.findings import Gain


def differences(first: Result, other: Result, config: PersuasionConfig) -> Row:
    """Give {"changes", "gained", "lost"}. A change is {"change", "text", "label", "position"}.

    With a multi-label model, it also has the sentence's "labels".
    A sentence is "added", "moved" or "removed". `position` counts from 0, in `first` if it was removed.
    """
    old, new = ([" ".join(sentence["text"].split()) for sentence in own["sentences"]] for own in (first, other))
    marks = list(aligned(old, new))
    gone = Counter(old[index] for mark, index in marks if mark == "-")
    moved = gone & Counter(new[index] for mark, index in marks if mark == "+")
    unclaimed, changes = {"-": moved.copy(), "+": moved.copy(), " ": Counter[str]()}, []
    for mark, index in marks:
        result, text = (other, new[index]) if mark == "+" else (first, old[index])
        is_moved = unclaimed[mark][text] > 0
        unclaimed[mark][text] -= 1
        if mark == "+" or (mark == "-" and not is_moved):
            change, sentence = (
                "moved" if is_moved else "added" if mark == "+" else "removed",
                result["sentences"][index],
            )
            told = {key: sentence[key] for key in ("text", "label", "labels") if key in sentence}
            changes.append({"change": change, **told, "position": index})
    had, has = ({code for s in own["sentences"] for code in codes_of_sentence(s)} for own in (first, other))
    changed = [name for name in config.strategies if name in had ^ has and strategy_element(name, config.definitions)]
    return {
        "changes": changes,
        "gained": [name for name in changed if name in has],
        "lost": [name for name in changed if name in had],
    }


def describe_differences(version: Row) -> str:
    if not version["changes"]:
        return "It has the same sentences as version 1."
    parts = [
        f"{verb} {', '.join(version[key])}" for key, verb in (("gained", "gains"), ("lost", "loses")) if version[key]
    ]
    return f"Against version 1, it {' and '.join(parts) or 'gains and loses no strategy'}."


def deciding_gain(winner: Draft, loser: Draft, gains: list[Gain]) -> Gain | None:
    """The largest finding that favours `winner`, unless another favours `loser`."""
    if any(_favours(gain, loser, winner) for gain in gains):
        return None
    return next((gain for gain in gains if _favours(gain, winner, loser)), None)


def _favours(gain: Gain, winner: Draft, loser: Draft) -> bool:
    pattern, name = gain.pattern, gain.pattern.strategies[0]
    if not (winner.sentences and loser.sentences):
        return False
    having, lacking = (winner, loser) if gain.wanted else (loser, winner)
    if pattern.shape != "has":
        # An order was only ever compared with other orders of the same strategies.
        same_mix = sorted(winner.tags) == sorted(loser.tags) and pattern.concerns(winner.tags)
        return same_mix and pattern.holds(having.tags) and not pattern.holds(lacking.tags)
    # "I will not repay" is tagged as an offer, and a slight rewording can tip a doubtful tag.
    has = any(name in own and not is_denied(name, line) for own, line in zip(having.codes, having.lines, strict=True))
    return has and name not in lacking.maybe_tags and not is_settled(name, lacking.words)
