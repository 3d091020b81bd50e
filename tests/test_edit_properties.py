"""An edit never lands inside a sentence, repeats what the draft says, or contradicts it."""

import re

from advice_support import APPEALS, advise, finding
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_persuasion.analysis.suggestions import apply_edit
from hf_persuasion.analysis.suggestions.edits import new_edit
from hf_persuasion.data.request import Request

OPENINGS = ["I need $150.", "Could you lend me $80?", "Please donate to our shelter.", "Please sign our petition."]
# Each is whole to a reader, whatever the splitter makes of it.
UNITS = [
    "You can reach me at\nsam@example.org",
    "You can reach me at:\n\nsam@example.org",
    "My number is\n555-010-0199",
    "Here is my number\n\n555-010-0199",
    "Make cheques payable to\nHallow Green PTA",
    "My name is\nSam Reyes",
    "The roof of the old hall fell in last week, and so we now meet in St Mary's\nChurch Hall",
    'She said, "I am cold. Thank you."',
    "She said, “I am cold. Thank you.”",
    "Work is slow (it is winter. Thanks, weather.)",
    "My message is this:\nThank you",
    "I saw Dr. Reyes at 5 p.m. on the ward.",
    "Work is slow",
]
CLOSINGS = ["", "\n\nThanks!", "\n\nLove,\nSam", "\n\nP.S. It is cold.", "\n\nEDIT: found one."]
# What a draft says or rules out, and what no edit may then hold.
SETTLED = {
    "Thanks for your time.": "Thank",
    "Any help is appreciated.": "Thank",
    "I will pay it back on Friday.": "repay|return",
    "I can send pay slips.": "can show|can check",
    "Will you help us?": r"Will you|Could you",
    "You can give at example.org/give.": "To give|To sign",
    "It’s not a loan.": "repay|return",
    "This isn't a loan.": "repay|return",
    "I won't be able to pay it back.": "repay|return",
    "I don't know when I can repay.": "repay",
    "I have nothing to offer.": "return",
    "I have no history here.": "can show|can check",
    "There is no rush.": "need this by",
    "I am not asking for money.": r"asking for \[amount|Will you give|repay",
}
gaps = st.sampled_from([" ", "\n", "\n\n"])
findings = st.lists(st.sampled_from(APPEALS[1:]).map(lambda name: finding("has", name)), max_size=3)


def offers(text, found, rng):
    labels = rng.choices(["other", "concreteness", "emotion"], k=len(Request.from_text(text).sentences))
    return advise(text, labels, familiar=rng.random() < 0.7, findings=found)


@settings(max_examples=300)
@given(
    st.sampled_from(OPENINGS),
    gaps,
    st.lists(st.sampled_from(UNITS), min_size=1, max_size=2, unique=True),
    st.sampled_from(CLOSINGS),
    st.sampled_from(["\n", "\r\n"]),
)
def test_no_edit_lands_inside_a_sentence(opening, gap, units, closing, newline):
    text = (opening + gap + "\n\n".join(units) + closing).replace("\n", newline)
    edited = apply_edit(text, new_edit("add", "identity", "Like you, I am [what you have in common]."))
    assert "Like you" in edited
    assert all(unit in edited.replace(newline, "\n") for unit in (opening, *units, closing))


@settings(max_examples=300)
@given(gaps, st.lists(st.sampled_from(UNITS), max_size=3, unique=True), st.sampled_from(CLOSINGS), st.data())
def test_no_ask_lands_inside_a_sentence(gap, units, closing, data):
    text = "Our shelves are bare." + gap + "\n\n".join(units) + closing
    before = data.draw(st.none() | st.sampled_from(Request.from_text(text).sentences))
    edited = apply_edit(text, new_edit("add", "ask", "Will you give [what you ask for]?", before))
    assert all(unit in edited for unit in ("Will you give", *units, closing))


@settings(max_examples=300)
@given(
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(list(SETTLED)), min_size=1, max_size=3, unique=True),
    gaps,
    findings,
    st.randoms(use_true_random=False),
)
def test_no_edit_repeats_or_contradicts_the_draft(opening, said, gap, found, rng):
    text, barred = gap.join([opening, *said]), re.compile("|".join(SETTLED[own] for own in said))
    assert [offer["edit"] for offer in offers(text, found, rng) if barred.search(offer["edit"]["sentence"])] == []
    # Nor once the writer has added this to a draft whose edits were already on offer.
    for offer in offers(opening, found, rng):
        assert not (barred.search(offer["edit"]["sentence"]) and apply_edit(text, offer["edit"]))


@given(st.sampled_from(OPENINGS), st.sampled_from(CLOSINGS), findings, st.randoms(use_true_random=False))
def test_an_edit_that_was_taken_and_filled_in_is_not_offered_again(opening, closing, found, rng):
    for offer in offers(opening + closing, found, rng):
        text = re.sub(r"\[.*?]", "so and so", offer["text"])
        assert apply_edit(text, offer["edit"]) is None
        assert offer["edit"] not in [again["edit"] for again in offers(text, found, rng)]
