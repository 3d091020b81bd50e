"""What people do with any text classifier on the Hub, on each architecture."""

import copy
import pickle

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from support import TEXTS, close_to, made_up_rows
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
    pipeline,
)
from transformers.pipelines.pt_utils import KeyDataset


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    saved = tmp_path_factory.mktemp("model")
    tiny.save_pretrained(saved)
    return str(saved)


@pytest.fixture
def inputs(tiny):
    return tiny.tokenizer(TEXTS, padding=True, return_tensors="pt")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tracing_and_exporting_are_refused(tiny, inputs):
    for freeze in (torch.jit.trace, torch.export.export):
        with pytest.raises(RuntimeError, match="cannot be traced or exported"):
            freeze(tiny.model, (inputs["input_ids"],))


def test_compiling_changes_nothing(tiny, inputs):
    compiled = torch.compile(tiny.model)
    for batch in (inputs, tiny.tokenizer("I need food.", return_tensors="pt")):
        torch.testing.assert_close(compiled(**batch).logits, tiny.model(**batch).logits)


def test_other_label_counts_are_refused_and_other_names_kept(folder, tmp_path):
    for wrong in ({"num_labels": 3}, {"num_labels": 1}, {"id2label": dict(enumerate("abc"))}):
        with pytest.raises(ValueError, match="leave num_labels out"):
            AutoModelForSequenceClassification.from_pretrained(folder, **wrong)
    names = {"id2label": {0: "NO", 1: "YES"}, "label2id": {"NO": 0, "YES": 1}}
    AutoModelForSequenceClassification.from_pretrained(folder, num_labels=2, **names).save_pretrained(tmp_path)
    assert pipeline("text-classification", str(tmp_path), tokenizer=folder)(TEXTS[0])[0]["label"] in ("NO", "YES")


def test_feature_extraction_gives_a_vector_a_token_and_a_classifier_gives_logits_first(tiny, folder, inputs):
    vectors = np.array(pipeline("feature-extraction", folder)(TEXTS[0]))
    assert vectors.shape[:2] == (1, len(tiny.tokenizer(TEXTS[0])["input_ids"]))
    assert vectors.shape[2] > 2
    output = AutoModel.from_pretrained(folder)(**inputs, output_hidden_states=True)
    np.testing.assert_allclose(output.hidden_states[-1][0, : vectors.shape[1]].detach(), vectors[0], atol=1e-5)
    classifier = AutoModelForSequenceClassification.from_pretrained(folder)
    torch.testing.assert_close(classifier(**inputs, return_dict=False)[0], output.logits)


def test_truncation_and_padding_have_their_usual_meaning(tiny):
    whole = tiny(TEXTS)
    for options in (
        {"truncation": True},
        {"padding": True},
        {"truncation": False, "max_length": 3},
        {"max_length": 512},
    ):
        assert tiny(TEXTS, **options) == close_to(whole)
    cut = tiny(TEXTS[0], truncation=True, padding="max_length", max_length=10)
    assert [sentence["text"] for sentence in cut["sentences"]] == [s["text"] for s in whole[0]["sentences"][:2]]
    logits = tiny.model(**tiny.tokenizer(TEXTS[0], truncation=True, max_length=10, return_tensors="pt")).logits
    assert cut["score"] == pytest.approx(logits.softmax(1)[0, 1].item(), abs=1e-5)


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_a_missing_cell_is_a_blank_request(bundled, dtype):
    assert bundled(pd.Series([TEXTS[0], None, np.nan], dtype=dtype)) == close_to(bundled([TEXTS[0], "", ""]))


def test_a_torch_dataset_is_read_lazily(bundled):
    read = []

    class Counted(KeyDataset):
        def __getitem__(self, index):
            read.append(index)
            return super().__getitem__(index)

    results = bundled(Counted(datasets.Dataset.from_dict({"text": TEXTS * 5}), "text"), batch_size=2)
    assert next(results) == close_to(bundled(TEXTS[0]))
    assert len(read) == 2
    assert len(list(results)) == 19


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_gives_nearly_the_same(tiny, folder, inputs, dtype):
    model = AutoModel.from_pretrained(folder, dtype=dtype)
    torch.testing.assert_close(model(**inputs).logits, tiny.model(**inputs).logits, atol=0.1, rtol=0.05)
    for half in (model, copy.deepcopy(tiny.model).to(dtype)):
        result = pipeline("persuasion", model=half, tokenizer=tiny.tokenizer)(TEXTS[0])
        assert result["score"] == pytest.approx(tiny(TEXTS[0])["score"], abs=0.02)


def test_trainer_follows_the_task_guide(folder, tmp_path):
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSequenceClassification.from_pretrained(folder)
    model.config.evidence = {"outcome": {"gives_scores": True}}
    rows = [{"text": " ".join(row["sentences"]), "label": row["outcome"]} for row in made_up_rows(48)]
    data = datasets.Dataset.from_list(rows).map(lambda batch: tokenizer(batch["text"], truncation=True), batched=True)

    def compute_metrics(prediction):
        logits, labels = prediction
        return {"accuracy": (np.argmax(logits, axis=1) == labels).mean()}

    options = {"eval_strategy": "epoch", "save_strategy": "epoch", "load_best_model_at_end": True, "use_cpu": True}
    trainer = Trainer(
        model,
        TrainingArguments(tmp_path, num_train_epochs=2, learning_rate=0.02, disable_tqdm=True, **options),
        DataCollatorWithPadding(tokenizer),
        data,
        data,
        processing_class=tokenizer,
        compute_metrics=compute_metrics,
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < before
    assert trainer.predict(data).predictions.shape == (48, 2)
    trainer.save_model(tmp_path / "tuned")
    tuned = pipeline("persuasion", model=str(tmp_path / "tuned"))
    assert tuned.model.config.evidence == {}
    assert 0 < tuned(TEXTS[0])["score"] < 1


def test_what_would_give_nonsense_is_refused(tiny, inputs):
    with pytest.raises(ValueError, match="0 for failure"):
        tiny.model(**inputs, labels=torch.tensor([0, 1, 2, 0]))
    with pytest.raises(ValueError, match="word_attention"):
        tiny.model(**inputs, output_attentions=True)
    with pytest.raises(ValueError, match="tied to its vocabulary"):
        tiny.model.resize_token_embeddings(len(tiny.tokenizer) + 1)


def test_a_pipeline_survives_pickling(tiny):
    assert pickle.loads(pickle.dumps(tiny))(TEXTS) == close_to(tiny(TEXTS))
