"""The default model on appeals that are no loan requests, and on tables that have only some of its codes."""

from pathlib import Path

import numpy as np
import pytest
import torch
from experiments import appeals_sources, appeals_student
from torch import nn

from hf_persuasion import checkpoint, evaluate, load_pipeline
from hf_persuasion.analysis.orderings import orderings
from hf_persuasion.analysis.preparation import unfamiliar_note
from hf_persuasion.data.request import STRATEGIES, Request
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.training_rows import fingerprints

LETTER = {
    "Dear Mrs Lindqvist,": "politeness",
    "The kitchen closed in March after the boiler failed.": "concreteness",
    "It breaks our hearts to turn hungry children away.": "emotion",
    "Our charity has been independently audited for twelve years.": "credibility",
    "You already gave so generously last autumn.": "commitment",
    "As fellow parents, we look after our own.": "identity",
    "Every $15 provides a week of hot lunches.": "impact",
    "Each donor will receive a free recipe book.": "reciprocity",
    "The deadline is midnight tomorrow.": "scarcity",
    "Will you donate today?": "ask",
}


@pytest.fixture(scope="module")
def default():
    return load_pipeline()


def test_a_letter_gets_every_strategy_and_no_score(default):
    result = default({"sentences": list(LETTER)})
    assert default.model.config.strategies == list(STRATEGIES)
    assert {sentence["text"]: sentence["label"] for sentence in result["sentences"]} == LETTER
    assert result["score"] is None


def test_the_model_is_small_and_its_score_reads_no_tag(default):
    assert sum(path.stat().st_size for path in Path(checkpoint()).iterdir()) < 10_000_000
    assert not default.model.request_level["outcome"].weight.any()


def rows_with(labels):
    return [{"sentences": list(LETTER)[: len(labels)], "strategies": labels}]


def test_tags_that_the_labels_lack_count_as_other(default):
    report = evaluate(rows_with(["politeness", "concreteness", "other"]), default)
    assert report["sentences"]["macro_f1"]["value"] == 1
    assert any("emotion, impact, ask, so those tags count as other" in line for line in summarise(report))


@pytest.mark.parametrize("labels", [["politeness", "concreteness", "impact"], ["politeness", "story", "other"]])
def test_they_stay_wrong_with_no_catch_all_or_another_codebook(default, labels):
    tags = evaluate(rows_with(labels), default)["sentences"]
    assert "counted_as" not in tags
    assert tags["f1"][labels[2]]["value"] == 0


def test_orderings_count_people_and_the_model_in_one_codebook(default):
    sentences, labels = list(LETTER)[:3], ["politeness", "concreteness", "other"]
    rows = [
        {"sentences": [f"Dear reader {n},", *sentences[1:]], "strategies": None if n % 3 else labels, "outcome": n % 2}
        for n in range(60)
    ]
    found = orderings(rows, default)
    assert {tuple(request.strategies) for request in found.requests} == {tuple(labels)}
    assert any("count as other" in note for note in found.notes)


@pytest.mark.parametrize(
    ("text", "warns"),
    [(" ".join(LETTER), False), ("Necesitamos su ayuda para que los niños puedan volver a la escuela.", True)],
)
def test_only_another_language_puts_the_tags_in_doubt(default, text, warns):
    assert bool(unfamiliar_note(default, [Request.from_text(text)])) == warns


def test_no_test_text_is_trained_on(corpora):
    tested = [Request(appeal.sentences) for appeal in appeals_sources.labelled_appeals() if appeal.split == "test"]
    taught = appeals_sources.training_appeals() + appeals_sources.unlabelled_appeals()
    assert len(tested) > 800
    assert not np.isin(fingerprints(tested), fingerprints(Request(appeal.sentences) for appeal in taught)).any()


class Rows(list):
    def select(self, rows):
        return torch.as_tensor(np.array(self)[rows], dtype=torch.float32)


class Objective(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.rest = nn.Linear(40, 40), nn.Linear(40, 40)

    def forward(self, rows, progress):
        return {"loss": self.rest(self.words(rows)).square().mean()}


@pytest.mark.parametrize("private", [True, False])
def test_private_text_teaches_everything_but_the_word_vectors(private):
    torch.manual_seed(0)
    objective, rows = Objective(), Rows(np.eye(40))
    before = objective.words.bias.clone(), objective.rest.bias.clone()
    appeals_student.fit(objective, objective.words, rows, np.arange(40), np.full(40, private))
    assert torch.equal(objective.words.bias, before[0]) == private
    assert not torch.equal(objective.rest.bias, before[1])
