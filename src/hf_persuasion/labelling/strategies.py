"""What each strategy means, and the colour that shows it."""

from collections.abc import Sequence

DEFINITIONS = {
    "other": "None of the strategies.",
    "credibility": "Gives grounds for trust, such as a record or proof.",
    "reciprocity": "Offers something in return.",
    "concreteness": "Gives facts and details.",
    "commitment": "Points to what the writer or reader has already done.",
    "scarcity": "Stresses urgency or a limit.",
    "identity": "Appeals to a shared group.",
    "emotion": "Appeals to feelings.",
    "impact": "Says what the help is for.",
    "politeness": "Greets, thanks or shows courtesy.",
}

# Mid-tones that read on light and dark backgrounds, in the order of DEFINITIONS.
_PALETTE = (
    "#8b929c",
    "#9b6fe0",
    "#1fa774",
    "#3b8fe4",
    "#a9794a",
    "#e2574c",
    "#17a5b5",
    "#8fa31e",
    "#dd9412",
    "#dd63a8",
)


def colours(strategies: Sequence[str]) -> dict[str, str]:
    usual = dict(zip(DEFINITIONS, _PALETTE, strict=True))
    spare = [colour for name, colour in usual.items() if name not in (*strategies, "other")] or _PALETTE
    own = [name for name in strategies if name not in usual]
    return {name: usual.get(name) or spare[own.index(name) % len(spare)] for name in strategies}
