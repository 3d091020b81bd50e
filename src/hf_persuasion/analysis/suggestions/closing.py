"""Finds where a draft's body ends: above its closing thanks, sign-off, signature, postscript and later notes."""

import re

from ...models.afterwords import afterword_mask
from ...models.lexicon import CONNECTIVES
from ...models.splitter import Span, split_sentences
from . import wording
from .words import alternatives

_FAREWELL = alternatives(
    r"(?:(?:lots_of|with|much|all_my)_)?love (?:all_the_|very_)?best(?:_wishes|_regards)? "
    r"(?:(?:kind|warm)(?:est)?_)?regards (?:yours_)?(?:sincerely|faithfully|truly)(?:_yours)? yours warmly "
    r"respectfully gratefully cheers take_care god_bless blessings hugs xo(?:xo)* from signed "
    r"(?:many_|with_)?thanks(?:_again)? thank_you your_(?:friend|neighbou?r|son|daughter)"
)
_NAME = r"(?:[^\W\d_a-z][\w.'’-]*(?:,?\s+(?:and\s|&\s)?)?){1,4}+(?:x+|\W+)?"
_SIGN_OFF = re.compile(rf"(?i:{_FAREWELL}\b)(?:,\s*\S+(?:\s+\S+){{0,3}}|(?:\W|<br ?/?>)*(?:{_NAME})?)")
_SIGNATURE = re.compile(rf"[-–—~]{{0,2}}\s*(?:{_NAME}(?<![.!?:])|\S+@\S+|\+?[\d ()-]{{9,}}|Sent from my .*|)")
# In any language, "Two words," above a name is a farewell.
_COMMA_LINE = re.compile(r"\w+(?: \w+){0,2},")
_POSTSCRIPT = re.compile(r"p\.? ?s\b", re.IGNORECASE)
_LINE = re.compile(r"\S[^\r\n]*")
_GREETING = re.compile(r"\W{0,5}(?:hi|hello|hey|dear|greetings|good (?:morning|afternoon|evening))\b", re.IGNORECASE)
ENDS_SENTENCE = re.compile(r"""[.!?…。！？]["'”’)\]]{0,3}$""")
_CONTACT = re.compile(r"[@\d]")
_LEADS_ON = CONNECTIVES - {"that"} | {"are", "called", "named", "contact", "call", "email", "via"}
_SHORT_LINE, _SHORT_THANKS, _SIGNATURE_LINES = 70, 120, 7


def is_greeting(sentence: str) -> bool:
    return _GREETING.match(sentence) is not None


def body_sentences(text: str, with_thanks: bool, split: list[Span] | None = None) -> list[Span]:
    """The sentences from the top to the end of the body. Its first sentence always stays, whatever it looks like.

    `split` is all the text's sentences, where they are at hand.
    """
    whole = spans = split or split_sentences(text)
    later = afterword_mask([text[start:end] for start, end in spans])
    first = later.index(False) if False in later else 0
    for index in range(first + 1, len(spans)):
        if later[index] or _POSTSCRIPT.match(text, spans[index][0]):
            spans = spans[:index]
            break
    letter = text if spans is whole else text[: whole[len(spans)][0]]
    if spans[first][0] < (cut := _signature_start(letter)) < len(letter):
        spans = split_sentences(text[:cut]) or spans
    while len(spans) > first + 1:
        above, last = (text[start:end] for start, end in spans[-2:])
        thanks = not with_thanks and len(last) <= _SHORT_THANKS and wording.PARTING(last)
        signs = _is(_SIGNATURE, last) and "\n" not in text[spans[-2][1] : spans[-1][0]]
        signs = signs or (_is(_SIGN_OFF, last) and not (with_thanks and wording.THANKS(last) and "," not in last))
        only_greeted = len(spans) == first + 2 and is_greeting(above) and len(above.split()) < 5
        if only_greeted or not (thanks or signs):
            break
        spans = spans[:-1]
    return _finished(text, spans, whole)


def runs_on(text: str, above: Span, below: Span) -> bool:
    """Whether two sentences of the splitter's are one to a reader."""
    return _leads_on(text[slice(*above)], text[slice(*below)]) or _is_in_brackets(text, above[1])


def _finished(text: str, body: list[Span], whole: list[Span]) -> list[Span]:
    """The body, with whatever completes its last sentence: an address on the next line, or the rest of a quotation."""
    for span in whole[len(body) :]:
        if not runs_on(text, body[-1], span):
            break
        body = [*body, span]
    return body


def _leads_on(above: str, below: str) -> bool:
    if ENDS_SENTENCE.search(above[-4:]):
        return False
    if above.endswith((":", ",")) or above.rpartition(" ")[2] in _LEADS_ON:
        return True
    return _is(_SIGNATURE, below) and _CONTACT.search(below) is not None


def _is_in_brackets(text: str, place: int) -> bool:
    """Whether a quotation or an aside opens before this place and closes after it, on the same line."""
    before, after = text[text.rfind("\n", 0, place) + 1 : place], text[place:].partition("\n")[0]
    if '"' in after and before.count('"') % 2:
        return True
    return any(closer in after and before.rfind(opener) > before.rfind(closer) for opener, closer in ("()", "“”"))


def _signature_start(text: str) -> int:
    lines = list(_LINE.finditer(text))[-_SIGNATURE_LINES - 1 :]
    start, only_names = len(text), True
    for index in range(len(lines) - 1, 0, -1):
        line, above = lines[index][0].rstrip(), lines[index - 1][0].rstrip()
        if len(line) > _SHORT_LINE:
            break
        has_name = index < len(lines) - 1 and _is(_SIGNATURE, lines[index + 1][0].rstrip())
        if _leads_on(above, line) and not _is(_SIGNATURE, above) and not _is(_COMMA_LINE, above):
            break
        if (has_name and (_is(_SIGN_OFF, line) or _is(_COMMA_LINE, line))) or ("," in line and _is(_SIGN_OFF, line)):
            return lines[index].start()
        if line[0] in "-–—" and above[0] == line[0] and line.strip("-") and above.strip("-"):
            # These were a list's items.
            return len(text)
        only_names = only_names and _is(_SIGNATURE, line) and not wording.THANKS(line)
        # Directly under an unfinished line, a name may be its end.
        apart = text.count("\n", lines[index - 1].end(), lines[index].start()) > 1 or line[0] in "-–—~"
        if only_names and (apart or ENDS_SENTENCE.search(above[-4:]) or wording.PARTING(above)):
            start = lines[index].start()
    return start


def _is(pattern: re.Pattern[str], line: str) -> bool:
    return len(line) <= _SHORT_LINE and pattern.fullmatch(line) is not None
