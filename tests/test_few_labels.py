"""Taggers that keep their encoder, or that learn from a codebook or from a machine's labels."""

import io
import random
import shlex
from dataclasses import replace

import numpy as np
import pytest
from conftest import TINY_BERT
from support import LABELS, close_to, made_up_rows, write_jsonl
from tokenizers import Tokenizer, models
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, LongformerConfig, PreTrainedTokenizerFast, T5Config

from hf_persuasion import InputError, ReadOptions, Settings, estimate, load_pipeline, orderings, progress, train
from hf_persuasion.data.request import Request
from hf_persuasion.judging.first_look import first_look
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.tags import predicted_tags
from hf_persuasion.judging.training_rows import fold_taggers
from hf_persuasion.models.encoders import FrozenEncoder, TransformerEncoder
from hf_persuasion.training.tagger import choice
from hf_persuasion.training.teacher import learn
from hf_persuasion.training.teacher.learning import LabelSet, Pool
from hf_persuasion.training.teacher.probe import Probe

CODES = [
    {"strategy": "ask", "definition": "Could someone lend", "example": "I need dollars for it."},
    {"strategy": "offer", "definition": "You get it back by then", "example": "I will return it."},
    {"strategy": "story", "definition": "Work was slow and it ate my wage", "example": "My bill went up."},
    {"strategy": "thanks", "definition": "Thank you kindly", "example": "Thanks so much, and happy days!"},
]
NEW = made_up_rows(40, seed=9)


@pytest.fixture(scope="module")
def quick(tiny_encoder):
    encoders = {"teacher": tiny_encoder, "base_model": tiny_encoder, "outcome_model": "fast"}
    return Settings(**encoders, teacher_sentences=400, epochs=2, config={"hidden_size": 12, "pair_buckets": 101})


@pytest.fixture(scope="module")
def kept(quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    return folder, train(made_up_rows(150, labelled=40), folder, replace(quick, tag_model="encoder"))


def tags_only(count, labelled=0):
    return [row | {"outcome": None} for row in made_up_rows(count, labelled)]


def accuracy(pipe, rows=NEW):
    tags = predicted_tags(pipe, [Request(row["sentences"]) for row in rows])
    return np.mean(np.concatenate(tags) == np.concatenate([row["strategies"] for row in rows]))


def test_a_model_that_keeps_its_encoder_tags_and_scores_alike_in_any_batch(kept):
    folder, report = kept
    pipe = load_pipeline(folder)
    assert accuracy(pipe) > 0.95
    assert report["outcome"]["auc"]["value"] > 0.7
    texts = [*NEW[:6], "", "Thank you kindly and " * 200]
    assert pipe(texts, top_k=None) == close_to([pipe(text, top_k=None) for text in texts])
    assert pipe("")["sentences"] == []
    assert "keeps the encoder" in (card := (folder / "README.md").read_text())
    assert "Tagging this table takes" in card
    inputs = pipe.tokenizer(["Thank you kindly. I need rent."], return_tensors="pt")
    output = AutoModel.from_pretrained(folder)(**inputs)
    assert output.last_hidden_state.shape == (*inputs["input_ids"].shape, TINY_BERT["hidden_size"])
    assert output.word_attention.sum().item() == pytest.approx(2)


def test_the_verdict_is_that_of_the_stored_fold_taggers_and_none_saw_its_own_labels(quick, tmp_path):
    rng, settings = random.Random(0), replace(quick, tag_model="encoder")
    rows = tags_only(120, labelled=60)
    for row in rows[:60]:
        row["strategies"] = [rng.choice([label, label, *LABELS]) for label in row["strategies"]]
    report = train(rows, tmp_path / "first", settings)
    folds, before = fold_taggers(load_pipeline(tmp_path / "first"), [Request(row["sentences"]) for row in rows])
    parts = [[row for row, own in zip(rows[:60], folds, strict=False) if own == fold] for fold in range(4)]
    sizes = [sum(len(row["sentences"]) for row in part) for part in parts]
    measured = np.average([accuracy(tagger, part) for tagger, part in zip(before, parts, strict=True)], weights=sizes)
    assert report["sentences"]["accuracy"]["value"] == pytest.approx(measured, abs=0.03)

    for row in parts[0]:
        row["strategies"] = row["strategies"][::-1]
    train(rows, tmp_path / "changed", settings)
    after = fold_taggers(load_pipeline(tmp_path / "changed"), [])[1]
    heads = [[tagger.model.tagger for tagger in taggers] for taggers in (before, after)]
    same = [
        a.weight.allclose(b.weight, atol=1e-4) and a.bias.allclose(b.bias, atol=1e-4)
        for a, b in zip(*heads, strict=True)
    ]
    assert same == [True, False, False, False]


def test_estimate_corrects_by_the_fold_taggers_and_reads_each_sentence_once(kept, monkeypatch):
    rows, read, counts = made_up_rows(150, labelled=40), FrozenEncoder.read, []
    monkeypatch.setattr(
        FrozenEncoder, "read", lambda own, batch: counts.append(len(batch.sentences)) or read(own, batch)
    )
    result = estimate(rows, pipe := load_pipeline(kept[0]))
    assert (result.doubt, result.unfit_model) == (None, None)
    assert result.accuracy > 0.95
    assert sum(counts) == len({sentence for row in rows for sentence in row["sentences"]})
    assert pipe.model.encoder.recall is None


def test_auto_keeps_the_encoder_only_where_it_helps_and_the_table_is_small_enough(quick, tmp_path, monkeypatch):
    def chosen(rows):
        model = train(rows, tmp_path, replace(quick, epochs=1))["tag_model"]
        assert load_pipeline(tmp_path).model.config.frozen_encoder == (model["kind"] == "encoder")
        return model["kind"], model["reason"]

    assert chosen(tags_only(60, labelled=40)) == ("fast", "measured")
    # Only the order of the words tells these codes apart, and character n-grams cannot see it.
    rng, words = random.Random(0), "rent food phone fuel books work wage bill slow back happy lend".split()
    rows = [
        {"sentences": [" ".join(own)], "strategies": [own[0]]}
        for own in ([*rng.sample(["monday", "friday"], 2), *rng.sample(words, 2)] for _ in range(150))
    ]
    assert chosen(rows) == ("encoder", "measured")
    monkeypatch.setattr(choice, "MOST_SENTENCES", 100)
    assert chosen(rows) == ("fast", "large")


def test_a_teacher_with_its_vocabulary_in_another_order_gives_the_same_tags(quick, kept, tiny_encoder, tmp_path):
    encoder, tokenizer = AutoModel.from_pretrained(tiny_encoder), AutoTokenizer.from_pretrained(tiny_encoder)
    backend, last = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str()), len(tokenizer) - 1
    vocabulary = {token: id_ if id_ < 3 else last + 3 - id_ for token, id_ in tokenizer.get_vocab().items()}
    backend.model = models.WordLevel(vocabulary, unk_token="[UNK]")
    table = encoder.get_input_embeddings().weight.data
    table[3:] = table[3:].flip(0)
    encoder.save_pretrained(tmp_path / "other")
    PreTrainedTokenizerFast(tokenizer_object=backend, **tokenizer.special_tokens_map).save_pretrained(
        tmp_path / "other"
    )
    settings = replace(quick, tag_model="encoder", teacher=str(tmp_path / "other"))
    train(made_up_rows(150, labelled=40), tmp_path / "model", settings)
    first, second = load_pipeline(kept[0]), load_pipeline(tmp_path / "model")
    assert first.tokenizer.get_vocab() == second.tokenizer.get_vocab()
    assert first.predictions(NEW).probabilities == pytest.approx(second.predictions(NEW).probabilities, abs=1e-3)


@pytest.mark.parametrize("spare", [0, 60])
def test_no_code_is_stored_as_one_sentences_features(spare):
    features, labels = np.random.default_rng(0).normal(size=(41 + spare, 2, 300)), [0, 1] * 20 + [2]
    targets = np.pad(np.eye(3, dtype=np.float32)[labels], ((0, spare), (0, 0)))
    probe, rows = Probe(features.astype(np.float16), []), np.arange(len(targets))
    pool = Pool(0 * targets, rows >= 0, rows)
    [learned] = learn(probe, pool, [LabelSet(targets, targets.sum(1), rows > 40)], spelling=0, again=True)
    sentence, weights = probe.features[40].ravel(), learned.weights[:, 2]
    assert weights @ sentence <= 0.55 * np.linalg.norm(weights) * np.linalg.norm(sentence)
    assert (learned.logits[40].argmax() == 2) == bool(spare)


@pytest.mark.parametrize("kind", ["auto", "encoder"])
def test_a_codebook_alone_gives_a_tagger_that_says_it_is_unmeasured(cli, tiny_encoder, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "my rows.jsonl", [{"body": " ".join(row["sentences"])} for row in made_up_rows(100)])
    write_jsonl(tmp_path / "codes.jsonl", CODES)
    flags = ["--teacher", tiny_encoder, "--base-model", tiny_encoder, "--teacher-sentences", 400, "--epochs", 2]
    table = ["my rows.jsonl", "--text-column", "body", "--codebook", "codes.jsonl"]
    printed = cli("train", *table, "--output", "model", "--tag-model", kind, *flags)
    assert accuracy(pipe := load_pipeline("model")) > 0.8
    assert pipe.model.config.frozen_encoder == (kind == "encoder")
    assert "accuracy is unmeasured" in printed
    assert "“Thank" in printed
    stored = "".join((tmp_path / "model" / name).read_text() for name in ("README.md", "training.json", "config.json"))
    assert "accuracy is unmeasured" in stored
    assert "hf-persuasion sample" in stored
    assert not any(day in stored for day in ("Monday", "Tuesday", "Sunday", "“"))
    [command] = [line for line in printed.splitlines() if "hf-persuasion sample" in line]
    cli(*shlex.split(command)[1:])
    assert (tmp_path / "sheet.xlsx").exists()
    result = estimate("my rows.jsonl", "model", ReadOptions(text_column="body"))
    assert result.doubt == "No request is labelled."
    assert result.source.definitions["offer"] == CODES[1]["definition"]


def test_codes_between_which_the_tagger_wavers_are_named():
    logits = 6 * np.eye(5)[np.arange(500) % 5] + np.random.default_rng(0).normal(size=(500, 5))
    assert first_look(np.exp(logits), list("abcde"))["confused"] == []
    logits[:, 3:] += 6 * (np.arange(500) % 5 >= 3)[:, None] * (1 - np.eye(5)[np.arange(500) % 5][:, 3:])
    assert first_look(np.exp(logits), list("abcde"))["confused"] == [["d", "e"]]


def test_a_users_definition_stands_only_on_tags_that_were_learned_from_it(kept, tmp_path):
    rows, codes = made_up_rows(80, labelled=0, seed=3), write_jsonl(tmp_path / "codes.jsonl", CODES)
    for study in (estimate, orderings):
        result = study(rows, kept[0], codebook=codes)
        assert not {code["definition"] for code in CODES} & set(result.source.definitions.values())
        assert any("was not trained on this codebook" in note for note in result.notes)
        assert (
            study(made_up_rows(80, seed=3), kept[0], codebook=codes).source.definitions["ask"] == CODES[0]["definition"]
        )
    with pytest.raises(InputError, match="only be learned by a teacher"):
        train(rows, tmp_path / "model", Settings(teacher=None), codebook=codes)


@pytest.mark.parametrize(("labelled", "teacher"), [(0, True), (0, False), (30, True)])
def test_a_machines_labels_teach_a_fast_tagger_and_never_judge_it(quick, tmp_path, labelled, teacher):
    rows = [
        row | {"llm": own["strategies"]} for row, own in zip(tags_only(200, labelled), made_up_rows(200), strict=True)
    ]
    for row in rows[:labelled]:
        row["strategies"] = ["ask" if label == "story" else label for label in row["strategies"]]
    settings = replace(quick, teacher=quick.teacher if teacher else None, teacher_sentences=200)
    report = train(
        rows,
        tmp_path,
        settings,
        ReadOptions(prediction_column="llm"),
        codebook=write_jsonl(tmp_path.with_suffix(".jsonl"), CODES) if labelled else None,
    )
    assert not load_pipeline(tmp_path).model.config.frozen_encoder
    lines = " ".join(summarise(report))
    assert "predictions in the column “llm”" in lines
    if labelled:
        assert report["sentences"]["requests"] == labelled
        assert "story" not in report["sentences"]["f1"]
    else:
        assert report["sentences"] is None
        assert "unmeasured" in lines
        assert accuracy(load_pipeline(tmp_path)) > 0.95


def test_a_kept_encoder_can_be_given_a_new_outcome(kept, tmp_path):
    report = train(made_up_rows(120, labelled=0, seed=4), tmp_path, Settings(start_from=str(kept[0])))
    assert report["outcome"]["auc"]["value"] > 0.7
    first, second = (load_pipeline(folder).predictions(NEW).probabilities for folder in (kept[0], tmp_path))
    assert first == pytest.approx(second)


def test_e5_reads_every_sentence_after_its_prompt(quick, tiny_encoder, tmp_path, monkeypatch):
    (folder := tmp_path / "e5-tiny").symlink_to(tiny_encoder)
    prompt = AutoTokenizer.from_pretrained(folder)("query:", add_special_tokens=False)["input_ids"]
    encode, prefixes = TransformerEncoder._encode, set()
    monkeypatch.setattr(
        TransformerEncoder, "_encode", lambda *given: prefixes.add(tuple(given[0].prefix)) or encode(*given)
    )
    train(tags_only(60, 20), tmp_path / "model", replace(quick, teacher=str(folder), tag_model="encoder"))
    load_pipeline(tmp_path / "model")("Thanks a lot.")
    assert prefixes == {tuple(prompt)}


@pytest.mark.parametrize("config", [T5Config(), LongformerConfig()], ids=["t5", "longformer"])
@pytest.mark.parametrize("option", ["teacher", "encoder"])
def test_an_encoder_that_cannot_read_sentences_is_refused_by_name(quick, tiny_encoder, tmp_path, config, option):
    AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path / "odd")
    config.save_pretrained(tmp_path / "odd")
    with pytest.raises(InputError, match=f"name a BERT-style encoder.*--{option}"):
        train(tags_only(60, 20), tmp_path / "model", replace(quick, **{option: str(tmp_path / "odd")}))


def test_what_cannot_keep_an_encoder_is_refused(quick, kept, tmp_path):
    with pytest.raises(InputError, match="choose auto with --tag-model"):
        Settings(tag_model="encoder", arch="vae").checked()
    with pytest.raises(InputError, match="give away a table"):
        train(tags_only(8, 8), tmp_path, replace(quick, tag_model="encoder"))
    with pytest.raises(ValueError, match="drop --from"):
        train(tags_only(60, 20), tmp_path, Settings(start_from=str(kept[0])))


def test_one_bar_covers_the_whole_run(quick, tmp_path, monkeypatch):
    screens = []

    def bar(*arguments, **options):
        screens.append(io.StringIO())
        return tqdm(*arguments, **options | {"disable": False, "delay": 0, "mininterval": 0, "file": screens[-1]})

    monkeypatch.setattr(progress, "tqdm", bar)
    train(made_up_rows(60, labelled=20), tmp_path, replace(quick, tag_model="fast", epochs=1))
    [screen] = screens
    shown = [line for line in screen.getvalue().split("\r") if "% " in line or "%|" in line]
    assert all(any(stage in line for line in shown) for stage in ("teacher reads", "fold 4", "outcome", "left"))
    assert int(shown[-1].split("%")[0][-3:]) > 75
