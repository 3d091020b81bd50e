"""What each strategy means, and the colour that shows it."""

import re
from collections.abc import Iterable, Sequence

DEFINITIONS = {
    "other": "Uses none of the strategies: a bare title or name, a link, boilerplate, small talk.",
    "credibility": (
        "Gives grounds for trust: a record, credentials, proof, an endorsement, or how the money is accounted for."
    ),
    "reciprocity": "Offers the reader something in return: repayment, a reward, a favour, recognition.",
    "concreteness": (
        "Gives the facts of the case: who, what happened, the problem, the project, the sum needed, what things "
        "cost, how much is raised."
    ),
    "commitment": (
        "Points to what the writer, the reader or other supporters have already given, done or pledged for this cause."
    ),
    "scarcity": "Stresses that time or supply is short: a deadline, urgency, a last chance.",
    "identity": "Appeals to a group that the reader belongs to, or to the kind of person the reader is.",
    "emotion": "Sets out to stir a feeling: grief, fear, love, hope, joy, anger or pity.",
    "impact": "Says what the help is for, or what it will achieve.",
    "politeness": "Greets, thanks, apologises, wishes well, praises the reader or signs off.",
    "ask": "Puts the request to the reader (give, lend, sign, share, come, help), or says how to do it.",
}

# Every word must say nothing in particular: "no need" and "other-need" are codes like any.
_CATCH_ALL = re.compile(
    r"""(?ix) (others?|none?|no|neutral|nothing|misc\w*|0) ( [\W_]+ (
        others?|none|neutral|misc[a-z]*|strateg[a-z]+|persua[a-z]+|codes?|labels?|tags?|appeals?|of|the|these|above|else
    ) )* ( \s*[(:/].* | \W* )"""
)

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
    "#f0701e",
)


def catch_all(codes: Iterable[str]) -> str | None:
    """The code for sentences that fit no other."""
    return min(filter(_CATCH_ALL.fullmatch, codes), key=lambda code: code != "other", default=None)


def folded_into(codes: Sequence[str], tags: Sequence[str]) -> dict[str, str]:
    """Where `codes` are some of a model's `tags`, map each of the rest to their catch-all."""
    rest = catch_all(codes)
    return {tag: rest for tag in tags if tag not in codes} if rest and set(codes) <= set(tags) else {}


def folding_note(folded: dict[str, str]) -> str:
    return f"The labels have no {', '.join(folded)}, so those tags count as {min(folded.values())}."


def colours(strategies: Sequence[str]) -> dict[str, str]:
    usual = dict(zip(DEFINITIONS, _PALETTE, strict=True))
    spare = [colour for name, colour in usual.items() if name not in (*strategies, "other")] or _PALETTE
    own = [name for name in strategies if name not in usual]
    return {name: usual.get(name) or spare[own.index(name) % len(spare)] for name in strategies}
