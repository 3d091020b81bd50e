"""What a request can be asked to add, and the sentence with blanks that adds it. No sentence states a fact."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ...labelling.strategies import DEFINITIONS
from . import points, wording
from .points import Point

# Is given a text, and gives a match or anything else that is true.
Test = Callable[[str], Any]


def _never(text: str) -> bool:
    return False


@dataclass(frozen=True)
class Element:
    """`does` completes "6 in 10 requests ...".

    A sentence has one tag but can do several things, so words are checked too: `said` is sure enough to overrule a
    finding, and `hinted` only to drop a question. A draft that has `denied` something is never offered it.
    """

    does: str
    question: str
    sentence: str
    said: Test = _never
    hinted: Test = _never
    denied: Test = _never


def _for(point: Point, does: str, **tests: Test) -> Element:
    return Element(does, point.question, point.sentence, **tests)


# Told by their words and not by a tag, so their shares are measured apart from the strategies'.
DETAILS = {
    "repayment date": _for(
        points.REPAYMENT, "say when they will repay", said=wording.says_when_repaid, denied=wording.NO_DATE
    ),
    "amount": _for(points.AMOUNT, "name a sum", said=wording.SUM, denied=wording.NO_MONEY),
}

_STRATEGIES = {
    "ask": _for(points.ASK, "put a request to the reader", said=wording.REQUEST),
    "concreteness": Element(
        "give details of the situation",
        "What led to this?",
        "I am asking because [what happened].",
        hinted=lambda text: len(text.split()) > 40 or wording.CAUSE(text),
    ),
    "reciprocity": Element(
        "offer something in return",
        "Is there anything that you can offer?",
        "In return I can [what you can offer].",
        said=wording.OFFER,
        denied=wording.NO_OFFER,
    ),
    "impact": _for(points.PURPOSE, "say what the help is for", hinted=wording.PURPOSE),
    "credibility": _for(points.PROOF, "give grounds for trust", said=wording.PROOF, denied=wording.NO_PROOF),
    "politeness": _for(points.THANKS, "greet or thank the reader", said=wording.THANKS),
    "scarcity": Element(
        "say why it cannot wait",
        "Is there a real deadline?",
        "I need this by [date] because [reason].",
        hinted=wording.DEADLINE,
        denied=wording.NO_HURRY,
    ),
    "emotion": Element(
        "say how the writer feels",
        "Do you want to say how this affects you?",
        "I feel [how you feel] about [your situation].",
        hinted=wording.FEELING,
    ),
    "commitment": Element(
        "say what has been done already", "What have you tried so far?", "I have already [what you have done so far]."
    ),
    "identity": Element(
        "name something shared with the reader",
        "Do you have something in common with the reader?",
        "Like you, I am [what you have in common].",
    ),
}
_HOW = _for(points.POINTS[points.DONATION]["how"], "say how to respond", said=wording.ADDRESS)
_BUILT_IN = DETAILS | _STRATEGIES | {"how": _HOW}

_NO_STRATEGY = re.compile(
    r"o|n/?a|other\w*|none|misc\w*|neutral|unclear|unknown|irrelevant|filler|rest|uncod\w+|off.?topic|"
    r"no(?:ne|n|t)?[\W_].*",
    re.IGNORECASE,
)
_OWN_WORDS = "Your own sentence"
_SENTENCES = [own.sentence for own in _BUILT_IN.values()]
_SENTENCES += [point.sentence for own in points.POINTS.values() for point in own.values()]
_KNOWN_BLANKS = {blank for sentence in _SENTENCES for blank in re.findall(r"\[.*?]", sentence)}
BLANK = re.compile("|".join((*map(re.escape, sorted(_KNOWN_BLANKS)), rf"\[{_OWN_WORDS}[^\[\]]{{0,200}}]")))


def is_ours(name: str, definitions: Mapping[str, str]) -> bool:
    """Whether a model means by this label what we do."""
    return name in _STRATEGIES and " ".join(definitions.get(name, "").split()) in ("", DEFINITIONS[name])


def strategy_element(name: str, definitions: Mapping[str, str]) -> Element | None:
    """A codebook's own meaning wins over ours. A label for "none of these" gives nothing to add."""
    if is_ours(name, definitions):
        return _STRATEGIES[name]
    definition = " ".join(definitions.get(name, "").split())
    if _NO_STRATEGY.fullmatch(name) and not (definition and re.match(r"(?i)no[\W_]", name)):
        return None
    meaning = f" ({definition.rstrip('.')})" if definition else ""
    return Element(f"have a sentence of “{name}”{meaning}", "Could yours have one?", _own_words(name))


def in_usual_order(names: Collection[str]) -> list[str]:
    """The most widely useful first, for a model with no record of its own."""
    return [name for name in _STRATEGIES if name in names] + [name for name in names if name not in _STRATEGIES]


def is_denied(name: str, text: str) -> bool:
    return name in _BUILT_IN and bool(_BUILT_IN[name].denied(text))


def is_settled(name: str, text: str) -> bool:
    """Whether a text says this already, or says the opposite."""
    return name in _BUILT_IN and bool(_BUILT_IN[name].said(text) or _BUILT_IN[name].denied(text))


def in_voice(sentence: str, subject: str, text: str, voice_is_usual: bool) -> str:
    """A sentence as the text's writer would put it. It is all one blank where nobody asks for themselves in English."""
    if sentence.startswith("[") or wording.speaks_as_one(text):
        return sentence
    if wording.SPEAKS_AS_SEVERAL(text):
        sentence = sentence.replace("I am", "we are").replace("I ", "we ").replace(" me ", " us ")
        return sentence[0].upper() + sentence[1:]
    return sentence if voice_is_usual or wording.is_own_request(text) else _own_words(subject)


def why_unfinished(text: str) -> str | None:
    """A blank of ours says nothing yet, so a text that holds one gets no score."""
    blanks = list(dict.fromkeys(BLANK.findall(text)))
    return f"There is no score until you fill in {', '.join(blanks[:5])}." if blanks else None


def _own_words(subject: str) -> str:
    """One blank that is one sentence, whatever marks the subject holds."""
    words = " ".join(re.findall(r"[^\[\].!?<>\s]+", subject))
    return f"[{_OWN_WORDS}: {words[:150]}]."
