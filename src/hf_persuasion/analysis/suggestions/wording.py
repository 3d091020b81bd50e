"""English word lists that tell what a draft is about and what it already says."""

import re


def any_word(words: str) -> re.Pattern[str]:
    """`words` are patterns between spaces; `_` stands for a space inside one."""
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b".replace("_", r"\s"), re.IGNORECASE)


def _either(*patterns: str | re.Pattern[str]) -> re.Pattern[str]:
    return re.compile("|".join(own if isinstance(own, str) else own.pattern for own in patterns), re.IGNORECASE)


THANKS = any_word(r"thank\w* thx ty tia appreciat\w+ grateful\w* gratitude cheers")
PARTING = _either(THANKS, any_word(r"have_a_(?:good|great|nice|wonderful|lovely|blessed) god_bless take_care"))
PAYS_BACK = any_word(r"re-?pay\w* reimburs\w+ payback (?:pay|send|give|get)\w*_(?:\S{1,20}_){0,3}back")
OFFER = _either(PAYS_BACK, any_word(r"pay\w*_(?:\w+_)?forward in_return in_exchange return_the_favou?r interest"))
PROOF = any_word(r"verif\w+ proof prove pay_?stubs? pay_?slips? references")
PURPOSE = any_word(
    r"so_(?:that|i|we) (?:to|help)_(?:cover|pay|buy|get|fix|make|keep|tide|hold|catch|feed|help|afford|last) towards? "
    r"for_(?!reading|your|you|looking|taking|any|now|a_while)[a-z]+ would_(?:help|let|mean|allow) "
    r"needs_(?!money|help|to)[a-z]+ get(?:ting)?_by (?:hold|tide)_(?:me|us) (?:help|assistance)_with"
)
CAUSE = any_word(r"because due_to since after unexpected\w* lost broke_down laid_off fell_behind")
DEADLINE = any_word(r"urgent\w* asap deadline due_(?!to)\w+ today tonight tomorrow")
FEELING = any_word(r"feel\w* embarrass\w+ ashamed stress\w+ scared worried desperate sad heartbr\w+")

SUM = _either(
    r"[$€£¥₹]\s?\d|\d\s?(?:[$€£]|(?:k|usd|cad|gbp|eur|aud)\b)",
    any_word(
        r"dollars bucks quid euros pounds grand hundred thousand "
        r"(?:need\w*|borrow\w*|lend_me|loan_of|short|request\w*|(?:ask|look)\w*_for)_(?:about_|around_)?\d[\d,]{1,9}"
        r"(?!_(?:min|hour|day|week|month|year|people))"
    ),
)
_MONEY = _either(
    SUM,
    any_word(r"money cash funds rent bills? pay_?day pay_?che\w+ paid paypal venmo overdra\w+ re-?pay\w* loans?"),
)
_LOAN = _either(PAYS_BACK, any_word(r"loan\w* borrow\w* lend\w*"))
_SHORTFALL = any_word(r"rent bills pay_?day pay_?che\w+ paid short until till? overdra\w+ need(?:ing)?")
_GIFT = any_word(
    r"donat\w+ gofundme fundrais\w+ rais(?:e|ing) gift contribut\w+ charity sponsor\w* chip_in pizza "
    r"(?:anything|every_(?:little|bit|dollar|penny))_(?:\w+_)?(?:helps|counts)"
)
_BORROWS_A_THING = any_word(
    r"(?:borrow\w*|(?:lend|loan)(?:_me|_us|_of)?)_(?:yours|one(?!_(?:hundred|thousand))|(?:an?|the|your|some\w+['’]s)_"
    r"(?!little|bit|few|couple|small|large|short|quick|total|hand|hundred|thousand|money|cash|funds|amount|sum|loan|"
    r"rest|full|same|extra|addition|differen|remain)[a-z0-9]+)"
)
_WHEN = _either(
    r"\d[/.-]\d{1,2}\b(?<!\.00)|\d(?:st|nd|rd|th)\b",
    any_word(
        r"(?:mon|tues|wednes|thurs|fri|satur|sun|pay)day days? tomorrow tonight \w*week\w* fortnight\w* month\w* "
        r"jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? (?:by|in|on|of)_may may_\d+ june? july? aug(?:ust)? "
        r"sept?(?:ember)? oct(?:ober)? nov(?:ember)? dec(?:ember)? pay_?che\w+ (?:once|when|as_soon_as)_(?:i|we|my)"
    ),
)
_PAYS = _either(
    PAYS_BACK,
    any_word(
        r"(?:will|can|['’]ll|would)_(?:pay|return) i['’]ll_(?:pay|return) instal+ments? paid_(?:back_)?by be_repaid"
    ),
)
_WHEN_REACH = 70

# Also what tells an English request from a headline, a story about someone else or another language.
SPEAKS_AS_ONE = _either(r"(?-i:\bI\b)", any_word(r"i['’]?m i_(?:am|have|was|can|will) my"))
SPEAKS_AS_SEVERAL = any_word(r"we_(?:are|have|were|need|can|will|had|would) we['’](?:re|ve|ll|d) our")
_ASKS = any_word(r"need(?:ing)? please anyone looking_(?:for|to) would_love thanks borrow")
# Common words that are rare in other languages.
_ENGLISH = frozenset(
    "i the my and to for you of is it that with have has need needs please can could would be we our this are at help "
    "thanks thank your but from any some not get if until pay repay back loan money rent".split()
)
_ENGLISH_SHARE = 0.15


def is_own_request(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_ASKS, SPEAKS_AS_ONE, SPEAKS_AS_SEVERAL))


def is_english(text: str) -> bool:
    words = re.findall(r"[^\W\d_]+", text.lower())
    return bool(words) and sum(word in _ENGLISH for word in words) >= _ENGLISH_SHARE * len(words)


def says_when_repaid(text: str) -> bool:
    return any(
        _WHEN.search(text, max(found.start() - _WHEN_REACH // 2, 0), found.end() + _WHEN_REACH)
        for found in _PAYS.finditer(text)
    )


def asks_for_money(text: str) -> bool:
    return _MONEY.search(text) is not None and not _BORROWS_A_THING.search(text)


def asks_for_a_loan(text: str, loans_are_usual: bool) -> bool:
    """Where loans are usual, being short of money is enough. A word of gifts or donations always rules a loan out."""
    borrows = _LOAN.search(text) or (loans_are_usual and _SHORTFALL.search(text))
    return bool(borrows) and asks_for_money(text) and not _GIFT.search(text)
