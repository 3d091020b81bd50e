import pickle
import string

import numpy as np
import pytest
from datasets import Dataset
from datasets.fingerprint import Hasher
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer, DataCollatorWithPadding

from hf_persuasion import PersuasionTokenizer
from hf_persuasion.models.afterwords import afterword_mask
from hf_persuasion.models.markup import strip_markup
from hf_persuasion.models.token_ids import BertEncoder, SentenceEncoder, SpacedEncoder
from hf_persuasion.models.word_table import MISSING, WordTable

TEXTS = ["I need rent. Thanks so much.", "Thanks", "I need rent. EDIT: got rent"]
SPECIAL = {"sep_token": "[SEP]", "unk_token": "[UNK]", "pad_token": "[PAD]"}

words = st.sampled_from(
    [
        *("I", "NEED", "Rent", "café", "I’m", "$1,250.50", "[SEP]", "[PAD]", "##ing", "unrepayable", "", "\n", "中文"),
        *(
            "x" * 100,
            "x" * 101,
            "responsibilities",
            "responsibilitiesx",
            "a\0b",
            "\x0b",
            "international",
            "internation",
        ),
    ]
)
sentences = st.lists(words | st.text(max_size=6) | st.text(string.printable), max_size=8).map(" ".join)


@pytest.fixture(scope="module", params=["pieces", "words", "cased", "unigram", "added"])
def scheme(request, bundled, tokenizer):
    """A tokenizer of each kind, and the encoder that it should get."""
    if request.param == "unigram":
        tokens = ["<sep>", "[UNK]", "[PAD]", "▁", "▁Rent", "▁I", "ent", *string.ascii_letters]
        backend = Tokenizer(models.Unigram([(token, -1.0) for token in tokens], unk_id=1))
        backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
        return PersuasionTokenizer.from_backend(backend, **SPECIAL | {"sep_token": "<sep>"}), SpacedEncoder
    base = tokenizer if request.param == "words" else bundled.tokenizer
    made = PersuasionTokenizer.from_backend(base.backend_tokenizer, **SPECIAL)
    if request.param == "cased":
        made.backend_tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    if request.param == "added":
        made("Used before the token is added.")
        made.add_tokens(["i need"])
        return made, SentenceEncoder
    return made, BertEncoder


@given(st.lists(st.lists(sentences, max_size=3), max_size=3), st.booleans())
def test_every_shortcut_gives_the_backends_ids(scheme, requests, long):
    tokenizer, encoder = scheme
    assert type(tokenizer._encoder) is encoder
    requests = [["I need rent " * 200] * long, *requests]
    encode = tokenizer.backend_tokenizer.encode
    expected = [
        [*encode(strip_markup(s), add_special_tokens=False).ids, tokenizer.sep_token_id] for r in requests for s in r
    ]
    batch = tokenizer.encode_requests(requests)
    assert batch.ids.tolist() == [token for ids in expected for token in ids]
    assert batch.sentences.lengths.tolist() == list(map(len, expected))
    assert batch.requests.lengths.tolist() == list(map(len, requests))


@given(st.lists(st.text("abé", min_size=1, max_size=4), max_size=12), st.lists(st.text("abÉ’ ", max_size=40)))
def test_a_large_batch_is_spelled_as_the_backend_spells_it(pieces, texts):
    tokens = dict.fromkeys([*SPECIAL.values(), *pieces[::2], *(f"##{piece}" for piece in pieces[1:])])
    backend = Tokenizer(models.WordPiece({token: id_ for id_, token in enumerate(tokens)}, max_input_chars_per_word=9))
    backend.normalizer = normalizers.BertNormalizer(strip_accents=False)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    texts = ["ab " * 700, *texts]
    expected = [token for text in texts for token in (*backend.encode(text).ids, 0)]
    assert PersuasionTokenizer.from_backend(backend, **SPECIAL).encode_requests([texts]).ids.tolist() == expected


@given(st.lists(st.lists(st.sampled_from(["I need é rent.", "", "EDIT: paid", "Update:", "ETA: paid", "credit"]))))
def test_a_large_batch_finds_each_requests_afterwords(tokenizer, requests):
    requests = [*requests, *[["Thanks."]] * 30, *requests]
    flags = tokenizer.encode_requests(requests).afterword
    assert flags.tolist() == [flag for request in requests for flag in afterword_mask(request)]


def test_the_word_table_finds_nearly_every_word_and_never_a_wrong_one():
    known = {b"%08d%d" % divmod(number, 100): number for number in range(0, 40_000, 2)} | {b"x" * 16: 1}
    asked = [b"%08d%d" % divmod(number, 100) for number in range(40_000)] + [b"x" * 17]
    lengths = np.array(list(map(len, asked)))
    found = WordTable(known).look_up(b"".join(asked), lengths.cumsum() - lengths, lengths.cumsum())
    assert all(token in (MISSING, known.get(word)) for word, token in zip(asked, found.tolist(), strict=True))
    assert (found != MISSING).sum() > 0.9 * len(known)


def test_markup_gives_no_tokens_in_text_or_in_given_sentences(bundled):
    tokenizer, marked = bundled.tokenizer, ["<p>I <b>need</b> rent &amp; fo\u200bod.</p>", r"Thanks <3\r\n"]
    expected = tokenizer("I need rent & food. Thanks <3")["input_ids"]
    assert tokenizer("".join(marked))["input_ids"] == tokenizer.encode_requests([marked]).ids.tolist() == expected
    assert tokenizer.encode_requests([["&amp;#x200B;", "•"]]).ids.tolist() == [tokenizer.sep_token_id] * 2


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


def test_use_leaves_no_trace_in_the_pickle_and_a_copy_gives_the_same_ids(scheme):
    tokenizer, texts = pickle.loads(pickle.dumps(scheme[0])), ["I need [PAD] Rent \ud83d", "rent " * 900]
    before = Hasher.hash(tokenizer)
    assert tokenizer(texts) == scheme[0](texts)
    assert Hasher.hash(tokenizer) == before


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    "options",
    [
        {"padding": True},
        {"padding": True, "pad_to_multiple_of": 8},
        {"padding": "max_length", "max_length": 5},
        {"padding": "max_length", "max_length": 30},
    ],
)
def test_padding_is_the_stock_padding(tokenizer, options, side):
    plain = tokenizer([*TEXTS, ""], return_special_tokens_mask=True)
    padded = tokenizer([*TEXTS, ""], return_special_tokens_mask=True, padding_side=side, **options)
    assert dict(padded) == dict(tokenizer.pad(plain, padding_side=side, **options))


def test_afterwords_are_the_second_token_type_through_datasets_and_the_collator(tokenizer):
    rows = Dataset.from_dict({"text": TEXTS}).map(lambda batch: tokenizer(batch["text"]), batched=True)
    collated = DataCollatorWithPadding(tokenizer)(list(rows.remove_columns("text")))
    assert collated["token_type_ids"].tolist() == [[0] * 10, [0] * 10, [0] * 5 + [1] * 5]
    for name, values in tokenizer(rows["text"], padding=True, return_tensors="pt").items():
        assert values.equal(collated[name])


def test_truncation_is_only_as_asked_and_from_either_side(tokenizer, monkeypatch):
    whole, cut = tokenizer(TEXTS), tokenizer(TEXTS, truncation=True, max_length=7, return_length=True)
    assert cut.pop("length") == [7, 2, 7]
    assert dict(cut) == {name: [row[:7] for row in rows] for name, rows in whole.items()}
    assert tokenizer(TEXTS, truncation=True) == whole
    monkeypatch.setattr(tokenizer, "truncation_side", "left")
    assert tokenizer(TEXTS[2], truncation=True, max_length=7)["input_ids"] == whole["input_ids"][2][-7:]


def test_tokenize_encode_and_decode_agree(bundled):
    tokenizer = bundled.tokenizer
    assert tokenizer.tokenize("I need rent. Thanks") == ["i", "need", "rent", ".", "thanks"]
    assert tokenizer.decode(tokenizer.encode("Need rent\n\nThanks")) == "need rent [SEP] thanks [SEP]"
    ids = tokenizer(["Unrepayable debt", "Hi"], padding=True, return_tensors="pt")["input_ids"]
    assert tokenizer.batch_decode(ids, skip_special_tokens=True) == ["unrepayable debt", "hi"]
    assert tokenizer([])["input_ids"] == tokenizer("")["input_ids"] == []


def test_what_it_cannot_do_is_refused(tokenizer):
    for options in ({"text_pair": "b"}, {"return_overflowing_tokens": True}, {"return_offsets_mapping": True}):
        with pytest.raises(ValueError, match="whole requests"):
            tokenizer("a", **options)
    with pytest.raises(TypeError, match="list of strings"):
        tokenizer(["a", None])
    with pytest.raises(ValueError, match="vocabulary of the training text"):
        tokenizer.push_to_hub("someone/model")
