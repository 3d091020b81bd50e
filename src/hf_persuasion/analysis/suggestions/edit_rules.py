"""The edits that are safe to offer: they invent nothing, drop no amount or date, and break no reference.

The rules are word lists, so they err towards offering too little.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ...data.corpora.reddit import PRE_ARRANGED
from ...models.afterwords import EDIT_MARK
from ...models.pipeline_persuasion import Result


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b".replace("_", " "), re.IGNORECASE)


_AMOUNT_OR_DATE = re.compile(
    r"[\d$€£¥₹%]|"
    + _any_word(
        r"one two three four five six seven eight nine ten eleven twelve \w+teen(?:th)? twent\w+ thirt\w+ "
        r"fort(?:y|ieth) fifty sixty seventy eighty ninety hundreds? thousands? millions? grand dozen "
        r"first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth percent interest "
        r"dollars? bucks pounds? quid euros? cents? usd jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may "
        r"june? july? aug(?:ust)? sept?(?:ember)? oct(?:ober)? nov(?:ember)? dec(?:ember)? "
        r"\w*days? mon tues? wed thu(?:rs?)? fri sat sun half double twice couple "
        r"tomorrow tonight noon midnight morning afternoon evening hours? week\w* fortnight month\w* years? "
        r"christmas easter thanksgiving spring summer autumn winter"
    ).pattern,
    re.IGNORECASE,
)
_REFERS_BACK = re.compile(
    r"^\W*(?:and|but|so|or|because|since|plus|now|yet|still|though|anyway|finally|next|first\w*|second\w*)\b|"
    r"^\s*[-*•+(]|^\s*\d+[.)]|"
    + _any_word(
        "it its this that these those they them their he him his she her hers there then also too either both such "
        "same however therefore otherwise instead which above again else another other others former latter rest "
        "remainder afterwards besides unfortunately result"
    ).pattern,
    re.IGNORECASE,
)
_DEFINITE = re.compile(r"\bthe\b", re.IGNORECASE)
_GREETING = re.compile(r"^\W*(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening))\b", re.IGNORECASE)
_THANKS = _any_word(r"thank\w* thx ty appreciat\w+ grateful cheers")
_ASK = _any_word(r"need\w* ask\w* request\w* borrow\w* lend\w* looking please help would_love could can_anyone")
# A reader is owed these, whatever they do to the score.
_DISCLOSURE = _any_word(r"unpaid late default\w* owe\w* outstanding debts? bankrupt\w* missed overdue banned")
_LOAN = _any_word(r"loan\w* borrow\w* lend\w* repa\w+ pay\w*_back interest")
_CONTENT_WORD = re.compile(r"[a-z]{3,}")
_COMMON_WORDS = frozenset(
    "the and for you your have has had with will can would could was are not but any all just get been from out".split()
)
_ENDS_SENTENCE = re.compile(r"""[.!?…]["'”’)\]]*$""")

_BLANKS = {
    "concreteness": "I need [amount or item] for [purpose].",
    "credibility": "You can verify [your record or identity] through [proof].",
    "reciprocity": "In return I can [what you can offer].",
    "impact": "This would help me [what it makes possible].",
    "scarcity": "I need this by [date] because [reason].",
    "emotion": "I feel [how you feel] about [your situation].",
    "commitment": "I have already [what you have done so far].",
    "identity": "Like you, I am [what you have in common].",
    "politeness": "Thank you for reading.",
}
_REPAYMENT = "I will repay [amount] by [date]."
# A model may favour short requests, but a sentence that is much of a draft is usually its reason for asking.
_MAX_DELETED_SHARE = 1 / 3


@dataclass(frozen=True)
class Edit:
    kind: str
    # Edits with one subject are alternatives, and only the best is offered.
    subject: int | str
    text: str
    reason: str


class Draft:
    def __init__(self, text: str, sentences: Sequence[Result]) -> None:
        self.text = text
        self.sentences: list[str] = [sentence["text"] for sentence in sentences]
        self.labels: list[str] = [sentence["label"] for sentence in sentences]
        self.gaps = [text[before["end"] : after["start"]] for before, after in pairwise(sentences)]

    def additions(self, strategies: Sequence[str]) -> Iterator[Edit]:
        count = len(self.sentences)
        closing = count - 1 if count > 1 and _THANKS.search(self.sentences[-1]) and not self._tied[-1] else count
        for strategy in strategies:
            sentence = _REPAYMENT if strategy == "reciprocity" and _LOAN.search(self.text) else _BLANKS.get(strategy)
            polite = strategy == "politeness"
            if (
                not sentence
                or strategy in self.labels
                or sentence in self.text
                or (polite and _THANKS.search(self.text))
            ):
                continue
            place = count if polite else closing
            text = self._joined([*self.sentences[:place], sentence, *self.sentences[place:]], [*self.gaps, " "])
            advice = " Fill in the blanks, and keep it only if it is true." if "[" in sentence else ""
            yield Edit("add", strategy, text, f"No sentence reads as {strategy}.{advice}")

    def deletions(self) -> Iterator[Edit]:
        asks = [index for index, sentence in enumerate(self.sentences) if _ASK.search(sentence)]
        for index, sentence in enumerate(self.sentences):
            kept = _AMOUNT_OR_DATE.search(sentence) or _DISCLOSURE.search(sentence) or self._fixed[index]
            too_much = len(sentence) > _MAX_DELETED_SHARE * len(self.text)
            leaned_on = any(self._leans_on(later, index) for later in range(index + 1, len(self.sentences)))
            if len(self.sentences) > 1 and not (kept or too_much or leaned_on) and asks[:1] != [index]:
                gap = min(index, len(self.gaps) - 1)
                text = self._joined(_without(self.sentences, index), _without(self.gaps, gap))
                reason = f"The model scores the request higher without sentence {index + 1} ({self.labels[index]})."
                yield Edit("delete", index, text, reason)

    def moves(self) -> Iterator[Edit]:
        count = len(self.sentences)
        for index in range(count):
            for place in sorted({0, index + 1, index - 1, count - 1} - {index, -1, count}):
                order = _without(list(range(count)), index)
                order.insert(place, index)
                if self._may_move(index, place) and self._keeps_ties(order):
                    where = {0: "at the start", count - 1: "at the end"}.get(place, f"as sentence {place + 1}")
                    reason = (
                        f"The model scores the request higher with sentence {index + 1} ({self.labels[index]}) {where}."
                    )
                    yield Edit("reorder", "order", self._joined([self.sentences[i] for i in order], self.gaps), reason)

    def _may_move(self, index: int, place: int) -> bool:
        passed = range(place, index) if place < index else range(index + 1, place + 1)
        for earlier, later in (sorted((index, other)) for other in passed):
            closing_first = _THANKS.search(self.sentences[later]) is not None
            pinned = self._fixed[earlier] or self._fixed[later] or _GREETING.match(self.sentences[earlier])
            if closing_first or pinned or self._refers[later] or self._leans_on(later, earlier):
                return False
        return True

    def _keeps_ties(self, order: list[int]) -> bool:
        return all(before == index - 1 for before, index in pairwise([-1, *order]) if self._tied[index])

    def _leans_on(self, later: int, earlier: int) -> bool:
        """A pronoun may reach back past other sentences, and "the car" or a repeated word may point anywhere."""
        nearby = self._refers[later] and (later - earlier <= 2 or earlier == 0)
        return nearby or self._definite[later] or bool(self._words[later] & self._words[earlier])

    @cached_property
    def _refers(self) -> list[bool]:
        return [_REFERS_BACK.search(sentence) is not None for sentence in self.sentences]

    @cached_property
    def _definite(self) -> list[bool]:
        """Whether a sentence has "the" other than in a date."""
        return [_DEFINITE.search(re.sub(r"(?i)\bthe \d", "", sentence)) is not None for sentence in self.sentences]

    @cached_property
    def _tied(self) -> list[bool]:
        """Whether a sentence must directly follow the one before."""
        introduced = [False, *(sentence.endswith((":", "?")) for sentence in self.sentences[:-1])]
        return [refers or after_colon for refers, after_colon in zip(self._refers, introduced, strict=True)]

    @cached_property
    def _fixed(self) -> list[bool]:
        """Marks that sway the score without persuading, and lines that introduce others."""
        return [bool(PRE_ARRANGED.search(s) or EDIT_MARK.search(s) or s.endswith(":")) for s in self.sentences]

    @cached_property
    def _words(self) -> list[set[str]]:
        return [set(_CONTENT_WORD.findall(sentence.lower())) - _COMMON_WORDS for sentence in self.sentences]

    @staticmethod
    def _joined(sentences: list[str], gaps: list[str]) -> str:
        """Keep the draft's own spacing, but start a paragraph where only that would mark the sentence's end."""
        parts = []
        for sentence, gap in zip(sentences[:-1], gaps, strict=True):
            parts += [sentence, gap if "\n" in gap or _ENDS_SENTENCE.search(sentence[-4:]) else "\n\n"]
        return "".join(parts) + sentences[-1]


def _without(items: list, index: int) -> list:
    return items[:index] + items[index + 1 :]
