"""The glance that speeds advice up never rules out a phrase that is there."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_persuasion.analysis.suggestions import wording
from hf_persuasion.analysis.suggestions.glance import PHRASES, glanced

ALL = sorted(PHRASES._bits)
LOOKAROUND = re.compile(r"\(\?<?[=!](?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")


@pytest.mark.parametrize("start", range(4))
@settings(max_examples=6, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_phrase_that_is_there_is_never_ruled_out(start, data):
    for phrase in ALL[start::4]:
        said = data.draw(st.from_regex(LOOKAROUND.sub("", phrase), fullmatch=True))
        text = data.draw(st.sampled_from(["{}", "So.\n{}, yes", "É“{}” 5"])).format(said)
        [seen] = glanced([text], text)
        if re.search(rf"[^a-z0-9]{phrase}\b", seen.folded):
            assert PHRASES.any_in(seen.folded, seen.possible & PHRASES.bit(phrase)), (phrase, text)


def test_most_phrases_are_ruled_out_and_a_match_is_the_plain_texts():
    text = "Could you lend me 80 for rent? I can’t repay before Friday."
    [seen] = glanced([text], text)
    assert 0 < sum(bool(seen.possible & PHRASES.bit(phrase)) for phrase in ALL) < len(ALL) / 10
    for words in (wording.REQUEST, wording.NO_REPAYMENT, wording.SUM):
        assert words(seen).span() == words(text).span()
    assert wording.THANKS(seen) is None
