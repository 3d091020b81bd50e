"""What a request can be asked to add, and the sentence with blanks that adds it. No sentence states a fact."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ...labelling.strategies import DEFINITIONS
from . import wording

Test = Callable[[str], Any]


def _never(text: str) -> bool:
    return False


@dataclass(frozen=True)
class Element:
    """`does` completes "6 in 10 requests ...".

    A sentence has one tag but can do several things, so words are checked too: `said` is sure enough to overrule a
    finding, and `hinted` only to drop a question.
    """

    does: str
    question: str
    sentence: str
    said: Test = _never
    hinted: Test = _never


REPAYMENT = "I will repay [amount] by [date]."

# Told by their words and not by a tag, so their shares are measured apart from the strategies'.
DETAILS = {
    "repayment date": Element(
        "say when they will repay", "If this is a loan, when can you repay?", REPAYMENT, wording.says_when_repaid
    ),
    "amount": Element("name a sum", "How much do you need?", "I am asking for [amount].", wording.SUM.search),
}

_STRATEGIES = {
    "concreteness": Element(
        "give details of the situation",
        "What led to this?",
        "I am asking because [what happened].",
        hinted=lambda text: wording.CAUSE.search(text) or len(text.split()) > 40,
    ),
    "reciprocity": Element(
        "offer something in return",
        "Is there anything that you can offer?",
        "In return I can [what you can offer].",
        said=wording.OFFER.search,
    ),
    "impact": Element(
        "say what the help is for",
        "What would the help make possible?",
        "This would help me [what it makes possible].",
        hinted=wording.PURPOSE.search,
    ),
    "credibility": Element(
        "give grounds for trust",
        "Is there a record or proof that you are willing to show?",
        "I can show [your record or proof].",
        said=wording.PROOF.search,
    ),
    "politeness": Element(
        "greet or thank the reader", "Would you like to add thanks?", "Thank you for reading.", wording.THANKS.search
    ),
    "scarcity": Element(
        "say why it cannot wait",
        "Is there a real deadline?",
        "I need this by [date] because [reason].",
        hinted=wording.DEADLINE.search,
    ),
    "emotion": Element(
        "say how the writer feels",
        "Do you want to say how this affects you?",
        "I feel [how you feel] about [your situation].",
        hinted=wording.FEELING.search,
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

_NO_STRATEGY = re.compile(
    r"o|n/?a|other\w*|none|misc\w*|neutral|unclear|unknown|irrelevant|filler|rest|uncod\w+|off.?topic|"
    r"no(?:ne|n|t)?[\W_].*",
    re.IGNORECASE,
)
_OWN_WORDS = "Your own sentence"
_KNOWN_BLANKS = {
    blank for own in (*DETAILS.values(), *_STRATEGIES.values()) for blank in re.findall(r"\[.*?]", own.sentence)
}
BLANK = re.compile("|".join((*map(re.escape, sorted(_KNOWN_BLANKS)), rf"\[{_OWN_WORDS}[^\[\]]{{0,200}}]")))


def strategy_element(name: str, definitions: Mapping[str, str]) -> Element | None:
    """A codebook's own meaning wins over ours. A label for "none of these" gives nothing to add."""
    definition = " ".join(definitions.get(name, "").split())
    if name in _STRATEGIES and definition in ("", DEFINITIONS[name]):
        return _STRATEGIES[name]
    if _NO_STRATEGY.fullmatch(name) and not (definition and re.match(r"(?i)no[\W_]", name)):
        return None
    meaning = f" ({definition.rstrip('.')})" if definition else ""
    return Element(f"have a sentence of “{name}”{meaning}", "Could yours have one?", _own_words(name))


def in_usual_order(names: Collection[str]) -> list[str]:
    """The most widely useful first, for a model with no record of its own."""
    return [name for name in _STRATEGIES if name in names] + [name for name in names if name not in _STRATEGIES]


def is_said(name: str, text: str) -> bool:
    element = DETAILS.get(name) or _STRATEGIES.get(name)
    return bool(element and element.said(text))


def sentence_for(element: Element, text: str, is_loan: bool, voice_is_usual: bool) -> str:
    """The element's sentence in the draft's voice. It is all one blank where nobody asks for themselves in English."""
    sentence = REPAYMENT if is_loan and element is _STRATEGIES["reciprocity"] else element.sentence
    if sentence.startswith("[") or wording.SPEAKS_AS_ONE.search(text):
        return sentence
    if wording.SPEAKS_AS_SEVERAL.search(text):
        sentence = sentence.replace("I am", "we are").replace("I ", "we ").replace(" me ", " us ")
        return sentence[0].upper() + sentence[1:]
    return sentence if voice_is_usual or wording.is_own_request(text) else _own_words(element.does)


def score_unless_unfinished(text: str, result: Mapping[str, Any]) -> tuple[float | None, str | None]:
    """A result's score and note. A blank of ours says nothing yet, so a text that holds one gets no score."""
    if blanks := dict.fromkeys(BLANK.findall(text)):
        return None, f"There is no score until you fill in {', '.join(list(blanks)[:5])}."
    return result["score"], result["note"]


def _own_words(subject: str) -> str:
    """One blank that is one sentence, whatever marks the subject holds."""
    words = " ".join(re.findall(r"[^\[\].!?<>\s]+", subject))
    return f"[{_OWN_WORDS}: {words[:150]}]."
