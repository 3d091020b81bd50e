import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoTokenizer, DataCollatorWithPadding

from hf_persuasion import PersuasionTokenizer

words = st.sampled_from(
    ["I", "NEED", "café", "$1,250.50", "[SEP]", "[PAD]", "unrepayable", "", "\n", "中文", "x" * 120]
)
sentences = st.lists(words | st.text(max_size=6), max_size=8).map(" ".join)


@given(st.lists(st.lists(sentences, max_size=3), max_size=3))
def test_the_word_shortcut_gives_the_backends_ids(bundled, requests):
    tokenizer = bundled.tokenizer
    encode = tokenizer.backend_tokenizer.encode
    expected = [[*encode(s, add_special_tokens=False).ids, tokenizer.sep_token_id] for r in requests for s in r]
    batch = tokenizer.encode_requests(requests)
    assert batch.ids.tolist() == [token for ids in expected for token in ids]
    assert batch.sentences.lengths.tolist() == list(map(len, expected))
    assert batch.requests.lengths.tolist() == list(map(len, requests))


def test_ids_survive_saving_and_markers_stay_text(bundled, tmp_path):
    text = "Zoë NEEDS €1,250.50 [SEP] [PAD] now. " + "word " * 700
    bundled.save_pretrained(tmp_path)
    ids = AutoTokenizer.from_pretrained(tmp_path)(text)["input_ids"]
    assert ids == bundled.tokenizer(text)["input_ids"]
    assert len(ids) > 700
    assert ids.count(bundled.tokenizer.sep_token_id) == 2
    assert bundled.tokenizer.pad_token_id not in ids


def test_a_vocabulary_that_spells_its_separator_cannot_forge_a_sentence():
    backend = Tokenizer(models.WordLevel({"?": 0, "<end>": 1, "a": 2}, unk_token="?"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PersuasionTokenizer.from_backend(backend, sep_token="<end>", unk_token="?")
    assert tokenizer("a <end> a")["input_ids"] == [2, 0, 2, 1]


def test_stock_padding_and_asked_for_truncation(tokenizer):
    texts = ["I need rent. Thanks so much.", "Thanks"]
    collated = DataCollatorWithPadding(tokenizer)([tokenizer(text) for text in texts])
    assert collated["input_ids"].tolist() == tokenizer(texts, padding=True)["input_ids"]
    assert len(tokenizer(texts[0], truncation=True, max_length=3)["input_ids"]) == 3
    with pytest.raises(ValueError, match="whole requests"):
        tokenizer("a", "b")
