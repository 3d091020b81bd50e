import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_persuasion.models.splitter import MAX_CHARACTERS, locate_sentences, split_sentences


def pieces(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize(
    ("gap", "sentences"),
    [
        (" ", ["Fuel is $3.20 a gallon.", "i can repay on the 1st.", "thanks"]),
        (" ", ["Mr. Oak lives in St. Ives.", "He is paid Feb. 2 at 9 a.m. sharp.", "No.", "Really?!", "Yes"]),
        (" ", ["I owe rent, food, etc.", "Can you help?", 'She said "soon."', "See https://example.org/a.b?c=1."]),
        (" ", ["Well... maybe not.", "Ça va 😢.", "Merci"]),
        ("\r\n\r\n", ["Need 50", "will repay 60"]),
        ("\n", ["It covers:", "1. rent", "2) food", "* fuel", "Thank you"]),
        (" ", ["The rent is due and\nI am short, because my\nhours fell."]),
        ("", ["我需要帮助。", "谢谢！"]),
    ],
)
def test_boundaries(gap, sentences):
    assert pieces(gap.join(sentences)) == sentences


def test_cases_kept_beside_the_corpora(corpora):
    path = corpora.parent / "inputs" / "texts.jsonl"
    if not path.exists():
        pytest.skip("there are no splitting cases beside the corpora")
    for case in map(json.loads, path.read_text().splitlines()):
        assert pieces(case["text"]) == case["sentences"], case["about"]


@given(st.text() | st.text(" \n\r\t.!?…。\"')-1aZ\x85\x1c"))
def test_spans_are_ordered_trimmed_and_lose_nothing(text):
    spans = split_sentences(text)
    offsets = [offset for span in spans for offset in span]
    assert offsets == sorted(offsets)
    assert all(piece and piece == piece.strip() for piece in pieces(text))
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", [".", "\n", " ", "\n ", ". ", '."', "a", "Dr. ", "1. ", "\na", "。"])
def test_repetitive_text_at_the_limit_is_split_whole(unit):
    text = (unit * MAX_CHARACTERS)[:MAX_CHARACTERS]
    assert "".join("".join(pieces(text)).split()) == "".join(text.split())


def test_given_sentences_are_found_in_order():
    assert locate_sentences("Hi.  Hi.", ["Hi.", "Hi."]) == [(0, 3), (5, 8)]
    with pytest.raises(ValueError, match="sentence 2 is not in the text"):
        locate_sentences("Hi.", ["Hi.", "Bye."])
