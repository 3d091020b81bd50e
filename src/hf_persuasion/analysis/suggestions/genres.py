"""Tells from a draft's words and tags whether it is an appeal, and of what kind."""

from collections.abc import Collection

from . import wording
from .draft import Draft
from .points import DONATION, FAVOUR, LOAN, PETITION, VOLUNTEERS
from .wording import OPENING
from .words import Words

_NEEDS_A_SUM = Words(r"(?:i|we)_(?:\w+_)?need_(?:\w+_){0,2}(?:[$€£¥₹]_?\d+|\d\S*_(?:dollars|euros|pounds|bucks|for))")
_MONEY = wording.SUM | Words(
    r"money cash funds rent bills? pay_?day pay_?che\w+ paid paypal venmo overdra\w+ re-?pay\w* loans?"
)
_BORROWS = Words(
    r"loan(?<!student_loan)(?<!_on_loan)(?<!car_loan) borrow(?:ing)? "
    r"(?:lend|spot|float)_(?:me|us)(?!_a_(?:hand|morning|day)) "
    r"lend(?:ing)?_\W?\d+ req re-?pay\w* "
    r"payback (?:pay|send)\w*_(?:\S{1,20}_){0,3}back"
)
_SHORTFALL = Words(r"rent bills pay_?day pay_?che\w+ paid short until till? overdra\w+ need(?:ing)? loans lend\w*")
_BORROWS_A_THING = Words(
    r"pizzas? (?:borrow\w*|(?:lend|loan)(?:_me|_us|_of)?)_(?:yours|one(?!_(?:hundred|thousand))|"
    r"(?:an?|the|your|some\w+'s)_"
    r"(?!little|bit|few|couple|small|large|short|quick|total|hand|hundred|thousand|money|cash|funds|amount|sum|loan|"
    r"rest|full|same|extra|addition|differen|remain)[a-z0-9]+)"
)
_FOR_ANOTHER = Words(r"(?:her|his|their|s)_loan lend_(?:to_)?(?:her|him|them) kiva")
_GIFTS = Words(
    r"donat(?<!not_a_donat)(?<!not_for_donat)\w+(?!_plasma) donors? gofundme justgiving "
    r"fundrais\w+ crowdfund\w+ chip_in "
    r"(?:anything|every_(?:little|bit|dollar|penny))_(?:\w+_)?(?:helps|counts)"
)
_NO_LOAN = _FOR_ANOTHER | wording.NO_REPAYMENT
_GIVING = _GIFTS | Words(
    r"(?:your|a|monthly|year-end|every|each|any)_gifts?(?!_(?:card|shop|for)) gifts contribut(?:e|ions?) charity "
    r"sponsor\w* pledges? backers? back_us non-?profit go_fund_me campaign proceeds "
    r"rais(?:e|ed|ing)_(?:\w+_)?(?:money|funds|\W\d+) (?:we|i|to)_raise our_goal "
    r"(?:the|this|a)_fund any_amount "
    r"(?:please|you|to)_give(?!_(?:me|us|it|up|him|her|them|you|the|birth))"
    r" (?:please|to)_support click_give your_(?:\w+_)?(?:support|generosity) "
    r"(?:every|each)_[$€£¥₹]_?\d+ \d+_(?:provides|buys|feeds) "
    r"(?:medical|funeral|vet)_(?:bills|costs|expenses)"
)
_SIGNING = Words(
    r"petition\w* signatures? (?:add|put)\w*_(?:your|their)_names?(?!_down) open_letter undersigned "
    r"(?:please|you|to|by|have|has|kindly)_sign(?:ed|ing)?(?!_(?:up|in|on|the_(?:form|consent|permission|slip))|-up) "
    rf"{OPENING}sign(?:ing)?(?!_(?:up|in)|-up)"
)
_CAMPAIGN = Words(
    r"council\w* governor mayor minister senat\w+ parliament congress (?:school|housing)_board landlord "
    r"developers management "
    r"call(?:ing)?_(?:up)?on we_demand (?:county|city|district|university)_(?:plans|wants|intends)"
)
_SIGNS_AMONG_LOANS = {PETITION: _SIGNING, DONATION: _GIVING, VOLUNTEERS: Words(r"volunteer(?:s|ing)? helpers mentors?")}
# Borrowers also say what "the money" is for.
_SIGNS = _SIGNS_AMONG_LOANS | {DONATION: _GIVING | Words(r"(?:the|all|these|your)_(?:money|funds)")}
_PLEAS = Words(
    r"(?:any|all|your|some|little|need|the)_(?:help|assistance) help_(?:me|us|him|her|them|out) appreciated? grateful "
    r"could_(?:really_)?use would_love ends_meet afford payday "
    r"need_(?:some_)?(?:money|cash|a_bit) pay\w*_(?:it_)?forward return_the_favou?r pizza in_need "
    r"to_help_(?:with|cover|pay) zelle venmo sort_code bank_details on_behalf_of "
    r"for_(?:considering|taking_the_time) (?:heartfelt|warmest)_thanks"
)
_PERSONAL = Words(r"you your i we our my us me please")
_TELLING = {"other", "concreteness", "politeness"}
_MANY = 3


def asks_for_money(text: str) -> bool:
    return bool(_MONEY(text)) and not (_BORROWS_A_THING(text) or wording.NO_MONEY(text))


def genre_of(draft: Draft, loans_are_usual: bool, trusted: Collection[str]) -> str | None:
    """None for what is no appeal. Only `trusted` tags are read.

    Where loans are usual, being short of money is enough for one. A word of donations always rules a loan out.
    """
    text = draft.words
    counts = {
        genre: len(words.each(text)) for genre, words in (_SIGNS_AMONG_LOANS if loans_are_usual else _SIGNS).items()
    }
    borrows = _BORROWS(text) or (loans_are_usual and not counts[DONATION] and _SHORTFALL(text))
    given = counts[DONATION] >= _MANY or (counts[DONATION] and _GIFTS(text))
    if borrows and not given and asks_for_money(text) and not _NO_LOAN(text) and (loans_are_usual or _PERSONAL(text)):
        return LOAN
    needs = _NEEDS_A_SUM(text)
    if not (needs or wording.REQUEST(text) or _pleads(draft, max(counts.values()), trusted)):
        return None
    if wording.NO_MONEY(text):
        counts[DONATION] = 0
    elif not (borrows or needs):
        asking = (line for line, own in zip(draft.lines, draft.codes, strict=True) if "ask" in own or "impact" in own)
        counts[DONATION] += any(map(wording.SUM, asking))
    if counts[genre := max(counts, key=counts.__getitem__)]:
        return genre
    if borrows or needs:
        return FAVOUR
    return PETITION if _CAMPAIGN(text) else DONATION if wording.SUM(text) and asks_for_money(text) else FAVOUR


def _pleads(draft: Draft, signs: int, trusted: Collection[str]) -> bool:
    """Whether a draft with no plain request is an appeal all the same. A recipe has asks too, so words must agree."""
    strategies = {tag for tag in draft.tags if tag in trusted} - _TELLING
    signs += len(_PLEAS.each(draft.words)) + bool(_CAMPAIGN(draft.words))
    enough = ("impact" in strategies and len(strategies - {"ask"}) >= _MANY) or (
        signs > 0 and signs + len(strategies) > 1
    )
    return enough and bool(_PERSONAL(draft.words))
