"""English word lists that tell what a draft already says, and what it rules out."""

import re

from .words import Words

# Begins a phrase that must open its sentence, in a text with a sentence a line.
OPENING = r"(?<=\n)"
_NOT = r"(?:not|never|cannot|unable_to|no_way_to|no_way_of|can'?t|won'?t|don'?t|couldn'?t|wouldn'?t|isn'?t|aren'?t)"

THANKS = Words(
    r"thanks(?!_to_(?!you|all|every|any|each|those)) thank(?!_god|_goodness) thankyou thanking thankful thx ty tia "
    r"appreciat\w+ grateful\w* gratitude cheers bless_you means?_(?:the_world|so_much|a_lot)"
)
PARTING = THANKS | Words(r"have_a_(?:good|great|nice|wonderful|lovely|blessed) god_bless take_care")
PAYS_BACK = Words(r"re-?pay\w* reimburs\w+ payback (?:pay|send|give|get)\w*_(?:\S{1,20}_){0,3}back")
OFFER = PAYS_BACK | Words(r"pay\w*_(?:\w+_)?forward in_return in_exchange return_the_favou?r interest")
PROOF = Words(r"verif\w+ proof (?:can|to)_prove pay_?stubs? pay_?slips? references receipts")
PURPOSE = Words(
    r"so_(?:that|i|we) (?:to|help)_(?:cover|pay|buy|get|fix|make|keep|tide|hold|catch|feed|help|afford|last) towards? "
    r"for_(?!reading|your|you|looking|taking|any|now|a_while|consider|listening)[a-z]+ would_(?:help|let|mean|allow) "
    r"needs_(?!money|help|to)[a-z]+ get(?:ting)?_by (?:hold|tide)_(?:me|us) (?:help|assistance)_with"
)
CAUSE = Words(r"because due_to since after unexpected\w* lost broke_down laid_off fell_behind")
DEADLINE = Words(r"urgent\w* asap deadline due_(?!to)\w+ today tonight tomorrow")
FEELING = Words(r"feel\w* embarrass\w+ ashamed stress\w+ scared worried desperate sad heartbr\w+")
SUM = Words(
    r"dollars bucks quid euros pounds grand hundred thousand \d[\d,.]{0,12}_?(?:k|usd|cad|gbp|eur|aud) "
    r"(?:need\w*|borrow\w*|lend_me|loan_of|short|request\w*|ask\w*_for|look\w*_for)_(?:about_|around_)?\d[\d,]{1,9}"
    r"(?!_(?:min|hour|day|week|month|year|people))",
    signs=r"[$€£¥₹](?: ?\d|(?<=\d.)|(?<=\d .))",
)
ADDRESS = Words(
    r"https? www [a-z]{2,}\.(?:org|com|net|edu|gov|co|me|ly|io) qr payable freepost sort_code iban overleaf "
    r"(?:donate|give|orange|red|green|blue|the|this)_button (?:call|ring|phone|text)_(?:\w+_){0,3}\(?\d{3}\d* "
    r"(?:click|tap|scan)_(?:here|the|on|below|donate|give) "
    rf"{OPENING}to_(?:give|sign|donate|take_part)(?=,)",
    signs=r"@\w",
)
# Words that say how to respond, whatever the sentence's tag.
MEANS = ADDRESS | Words(
    r"envelopes? (?:the|this|our)_(?:\w+_)?link link_(?:is|in|below|above) paypal venmo zelle cash_?app bank_details "
    r"(?:forms?|sheets?|box|tin|bucket)_(?:is_|are_)?(?:on|at|in|by|below|enclosed|attached) "
    r"(?:the|enclosed)_(?:\w+_)?(?:form|card|slip|tab) (?:by|via)_(?:phone|post|card|cheque|check|bank|text|mail) "
    r"(?:can|may)_be_(?:made|left|sent|paid|dropped|handed|mailed|posted|brought) (?:give|donate|sign|pay)_online "
    rf"{OPENING}(?:just_|simply_|please_)?(?:visit|go_to|e-?mail|call|ring|contact|reply|drop|bring|mail)"
)
_HELPS = (
    r"(?:help|give|donate|contribute|support|sponsor|sign(?!_in)|lend|loan|spare|chip|pitch|pledge|volunteer|back|join|"
    r"assist|consider)"
)
# Words that put a request to the reader, whatever the sentence's tag.
REQUEST = Words(
    r"(?:could|would|can|will|won't|might)(?<!why_would)(?<!how_would)(?<!what_would)(?<!how_can)_"
    r"(?:you|u|(?:any|some)(?:one|body))_(?!believe|imagine|see|tell|know|think|guess)\w+ (?:we|i)_call_(?:up)?on "
    r"(?:could|can|may|might)_(?:i|we)_(?:please_|possibly_)?(?:borrow|ask|count|have|get|use) any_chance "
    rf"(?:please|pls|plz|kindly),?_(?:\w+ly_|do_)?{_HELPS} "
    r"(?:hope|hoping|love_it_if|if)_(?:that_)?(?:you|some\w+|any\w+)_"
    rf"(?:will|can|could|would|might)_{_HELPS} (?:needs?|seek\w*|ask\w*_for)_your_(?:help|support|signature) "
    r"(?:i|we|m|am|re|are)_(?:\w+ly_)?(?:ask|asking|urge|invite|beg|begging|appealing|requesting)(?!_\w+sel[fv]) "
    r"(?:looking|like|hoping|need|want)_to_borrow (?:does|do)_any\w+_have need_(?:\w+_){1,2}to_volunteer "
    rf"{OPENING}(?:donate|chip_in|pitch_in|add_your_name|help_(?:us|me|my|our)|sign_(?:the|this|our)_(?:petition|letter))"
)

NO_MONEY = Words(rf"{_NOT}_(?:(?:asking|looking)_(?:you_)?for|want|need|after)_(?:your_|any_|an?_)?(?:money|cash)")
NO_REPAYMENT = NO_MONEY | Words(
    rf"{_NOT}_(?:(?:be|able|going|to|promise|afford|ever)_){{0,4}}(?:re-?pay\w*|pay\w*_(?:\S{{1,20}}_){{0,3}}back) "
    rf"{_NOT}_(?:(?:asking|looking)_for_|(?:want|need|after)_)?(?:an?_|another_)?loans? {_NOT}_(?:\w+_to_)?borrow\w* "
    r"(?:rather_than|instead_of)_a_loan"
)
NO_DATE = NO_REPAYMENT | Words(rf"{_NOT}_(?:know|say|sure|promise)_(?:\w+_)?(?:when|a_date) (?:no_idea|unsure)_when")
NO_OFFER = NO_REPAYMENT | Words(rf"nothing_(?:\w+_){{0,2}}(?:offer|give) {_NOT}_(?:\w+_){{0,3}}(?:offer|give_anything)")
_PAPERS = r"(?:\w+_)?(?:proof|history|record|references|receipts|pay_?stubs|pay_?slips)"
NO_PROOF = Words(
    rf"(?:no|without)_{_PAPERS} {_NOT}_(?:have|show|give|provide|offer)(?:_any|_an?)?_{_PAPERS} "
    rf"{_NOT}_(?:prove|verify) nothing_to_show"
)
NO_HURRY = Words(rf"no_(?:rush|hurry|deadline) {_NOT}_(?:\w+_){{0,2}}(?:urgent|rush|hurry) whenever can_wait")

_WHEN = Words(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun|pay)day days? tomorrow tonight \w*week\w* fortnight\w* month\w* "
    r"jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? (?:by|in|on|of)_may may_\d+ june? july? aug(?:ust)? "
    r"sept?(?:ember)? oct(?:ober)? nov(?:ember)? dec(?:ember)? pay_?che\w+ (?:once|when|as_soon_as)_(?:i|we|my)",
    signs=r"\d[/.-]\d{1,2}\b(?<!\.00)|\d(?:st|nd|rd|th)\b",
)
_PAYS = PAYS_BACK | Words(
    r"(?:will|can|ll|would)_(?:pay|return)(?!_(?:for|my|our|the|to_work)\b) "
    r"instal+ments? paid_(?:back_)?by be_repaid have_(?:\S{1,20}_){1,3}back"
)
_WHEN_REACH = 70

# Also what tells an English request from a headline, a story about someone else or another language.
SPEAKS_AS_ONE = Words(r"i'(?:m|ve|ll|d) im i_(?:am|have|was|can|will) my")
SPEAKS_AS_SEVERAL = Words(r"we_(?:are|have|were|need|can|will|had|would) we'(?:re|ve|ll|d) our")
_CAPITAL_I = re.compile(r"I\b(?<!\wI)")
_ASKS = SPEAKS_AS_SEVERAL | Words(r"need(?:ing)? please anyone looking_(?:for|to) would_love thanks borrow")
# Common words that are rare in other languages.
_ENGLISH = frozenset(
    "i the my and to for you of is it that with have has need needs please can could would be we our this are at help "
    "thanks thank your but from any some not get if until pay repay back loan money rent".split()
)
_ENGLISH_SHARE = 0.15
_WORD, _ASCII_WORD = re.compile(r"[^\W\d_]+"), re.compile("[a-z]+")


def speaks_as_one(text: str) -> bool:
    return bool(_CAPITAL_I.search(text) or SPEAKS_AS_ONE(text))


def is_own_request(text: str) -> bool:
    return speaks_as_one(text) or bool(_ASKS(text))


def is_english(text: str) -> bool:
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text.lower())
    return bool(words) and sum(map(_ENGLISH.__contains__, words)) >= _ENGLISH_SHARE * len(words)


def says_when_repaid(text: str) -> re.Match[str] | None:
    for found in _PAYS.each(text):
        if _WHEN(found.string[max(found.start() - _WHEN_REACH // 2, 0) : found.end() + _WHEN_REACH]):
            return found
    return None
