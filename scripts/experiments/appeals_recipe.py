"""Builds persuasion-appeals: a tagger for any appeal, joined to a score that is learned from Borrow alone."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from accelerate import Accelerator
from transformers import AutoModel

from hf_persuasion import load_pipeline
from hf_persuasion.analysis.suggestions.evidence import advice_evidence
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.request import Request, ordered_strategies
from hf_persuasion.files import atomic_folder
from hf_persuasion.judging.drift import profile
from hf_persuasion.judging.evaluation import score_tags
from hf_persuasion.judging.tags import predicted_tags
from hf_persuasion.judging.training_rows import TrainingRows, fingerprints
from hf_persuasion.models.configuration_persuasion import TASK
from hf_persuasion.models.pipeline_persuasion import PersuasionPipeline
from hf_persuasion.training import Settings, train
from hf_persuasion.training.familiarity import whose_requests
from hf_persuasion.training.loop import Workspace
from hf_persuasion.training.run import save_model
from hf_persuasion.training.settings import DEFAULT_BASE_MODEL, DEFAULT_TEACHER
from hf_persuasion.training.teacher.features import digest

from . import appeals_student, appeals_teacher
from .appeals_figures import card_table, tag_figures
from .appeals_sources import DATA, Appeal, spliced_appeals, training_appeals, unlabelled_appeals
from .common import RUNS, Figures, splits_of

_SENTENCE_LEVEL = ("embedding.", "encoder.", "word_attention.", "mixer.", "tagger.")


def build_appeals(folder: Path, seed: int) -> Figures:
    """Write the model, and give its report."""
    labelled = training_appeals()
    tagger = _tagger(labelled + unlabelled_appeals() + spliced_appeals(), seed)
    with TemporaryDirectory() as scratch:
        scorer, report = _scorer(Path(scratch) / "score", seed)
        pipe, rows = _joined(tagger, scorer), TrainingRows.of(scorer)
    taught = fingerprints(Request(appeal.sentences) for appeal in labelled)
    rows.arrays["labels"] = np.union1d(rows.fingerprints("labels"), taught)

    config, loans = pipe.model.config, splits_of("borrow").train
    figures = tag_figures(lambda requests: predicted_tags(pipe, requests))
    on_borrow = score_tags(pipe, splits_of("borrow").test, ordered_strategies(loans))
    config.evidence |= {
        "any_appeal": True,
        "sentences": on_borrow,
        "profile": profile(loans, pipe.predictions(loan.pipeline_input() for loan in loans), config),
        "advice": advice_evidence(loans, predicted_tags(pipe, loans), config.kind, seed),
    }
    _, _, sources = (DATA / "README.md").read_text(encoding="utf-8").partition("\n\n")
    report |= {
        "data": "borrow",
        "start_from": None,
        "base_model": DEFAULT_BASE_MODEL,
        "teacher": DEFAULT_TEACHER,
        "labelled_sentences": sum(bool(readings) for appeal in labelled for readings in appeal.readings),
        "sentences": on_borrow,
        "tagger_section": f"{sources}\n{card_table(figures)}",
    }
    with atomic_folder(folder) as staged:
        save_model(staged, folder.name, pipe, rows, report)
    return report


def _tagger(appeals: list[Appeal], seed: int) -> PersuasionPipeline:
    """It is kept for as long as its text and its code stay the same."""
    code = [Path(module.__file__).read_text(encoding="utf-8") for module in (appeals_teacher, appeals_student)]
    cache = RUNS / "cache"
    if not (folder := cache / f"appeals-tagger-{digest(appeals, code, seed)}").exists():
        workspace = Workspace(Accelerator(cpu=True), torch.device("cpu"), cache, cache, seed)
        pipe = appeals_student.learn(appeals, appeals_teacher.teach(appeals, workspace), workspace)
        with atomic_folder(folder) as staged:
            pipe.save_pretrained(staged)
    return load_pipeline(folder, "cpu")


def _scorer(folder: Path, seed: int) -> tuple[PersuasionPipeline, Figures]:
    """Starting from persuasion-hier, the score reads MiniLM's word vectors, which no other source has shaped."""
    rows = [row | {"strategies": None} for row in load_corpus("borrow")]
    settings = Settings(start_from="persuasion-hier", outcome_model="fast", seed=seed, score_reads_tags=False)
    report = train(rows, folder, replace(settings, config={"learned_from": whose_requests("borrow")}), device="cpu")
    return load_pipeline(folder, "cpu"), report


def _joined(tagger: PersuasionPipeline, scorer: PersuasionPipeline) -> PersuasionPipeline:
    config = scorer.model.config
    config.strategies = tagger.model.config.strategies
    model = AutoModel.from_config(config)
    weights = scorer.model.state_dict()
    weights |= {key: value for key, value in tagger.model.state_dict().items() if key.startswith(_SENTENCE_LEVEL)}
    weights["request_level.outcome.weight"] = torch.zeros_like(model.request_level["outcome"].weight)
    model.load_state_dict(weights)
    return PersuasionPipeline(model=model.eval(), tokenizer=scorer.tokenizer, task=TASK, device="cpu")
