"""From a run's material to a finished model, with its evidence and its private record."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..analysis.comparison import pair_record
from ..analysis.suggestions.evidence import advice_evidence
from ..bundled import DEFAULT_MODEL, load_pipeline
from ..data.request import Request, with_outcomes
from ..data.splits import Splits, hold_out, label_counts
from ..errors import InputError
from ..judging.drift import profile
from ..judging.first_look import first_look, surest_sentences
from ..judging.reading_once import reading_once
from ..judging.tags import by_request, tags_of
from ..judging.training_rows import NO_FOLD, TrainingRows, fingerprints, score_key, was_seen
from ..models.afterwords import afterword_mask
from ..models.configuration_persuasion import TASK, VaeConfig
from ..models.context import encode_context
from ..models.pipeline_persuasion import PersuasionPipeline, Predictions
from ..models.privacy import MIN_SOURCES_KEY
from ..progress import log
from .building import continued_model, describe_outcome, new_model, same_tags, will_attend
from .examples import Examples
from .familiarity import learn_familiarity, learn_token_kinds
from .language import english_vocabulary
from .loop import Workspace
from .material import Material
from .outcome import OutcomeFit, OutcomeRows, fit_outcome
from .planning import other_costs, tagger_costs
from .privacy import MIN_SOURCES, Sources
from .settings import Settings
from .stages import FINISHING, OUTCOME, READING, TAGGER
from .tagger import TaggerFit, fit_tagger
from .tagger.choice import encoder_ruled_out, seconds_to_tag, try_encoder
from .tagger.frozen import FrozenTagger
from .tagger.texts import Texts, gather_texts
from .teacher.pool import count_labels, sizes

UNTAGGED = "untagged"


class Fitted(NamedTuple):
    """The model, what it knows of its rows, and the report. An unmeasured tagger also shows its `surest` sentences."""

    pipe: PersuasionPipeline
    rows: TrainingRows
    report: dict[str, Any]
    surest: dict[str, list[str]] | None


def fit_model(material: Material, settings: Settings, workspace: Workspace) -> Fitted:
    corpus, splits, labels = material.corpus, material.splits, material.strategies
    start_name = settings.start_from
    if not start_name and not labels and settings.language == "english":
        start_name = "persuasion-vae" if settings.arch == "vae" else DEFAULT_MODEL
    start = load_pipeline(start_name, workspace.device) if start_name else None
    attends = will_attend(settings, start.model.config if start else None)
    if settings.outcome_model == "encoder" and (attends or not settings.base_model):
        raise InputError(
            "only the default model with a base model can carry an encoder", "choose auto", "outcome_model"
        )

    # A recurrent request level is too slow to cross-validate, and needs a validation split to stop by.
    held = hold_out(splits, settings.seed) if attends and corpus.outcome else splits
    if settings.joint:
        splits = held
    held = Splits(*(with_outcomes(part) for part in (held.train, held.validation, held.test)))
    sources, form_letters = Sources.of(held.train)
    changes = describe_outcome(held.train, sources, corpus, attends) | _describe_tags(material, start)
    table, stages = splits.train + splits.validation + splits.test, workspace.stages
    stages.expect(other_costs(table, len(held.train)))
    texts = _texts(material, splits, start, changes, settings) if labels else None
    if texts:
        changes = texts.tag_entries(changes["strategies"]) | changes
    frozen, choice = _choose_tagger(texts, table, labels, settings, workspace) if texts else (None, None)
    pipe = _build(splits, changes, start, frozen, settings, workspace)
    config = pipe.model.config

    with frozen.remembering(pipe, table) if frozen else nullcontext():
        tagger = fit_tagger(pipe, texts, splits, start, frozen, settings, workspace) if texts else TaggerFit()
        stages.close(READING)
        stages.advance(TAGGER)
        outcome = _fit_outcome(pipe, held, sources, start, settings, workspace) if corpus.outcome else None
        stages.advance(OUTCOME)
        predictions = _predictions(pipe, splits.train)
    sentences = tagger.verdict
    unmeasured = texts is not None and not texts.labelled and not sentences
    tagged = predictions.probabilities, config.strategies, config.thresholds
    stages.advance(FINISHING, 0.5)
    rows = _training_rows(pipe, start, tagger, held.train, outcome)
    rows.arrays["validation"] = fingerprints(splits.validation + held.validation)
    # Findings need tags that are blind to the outcomes.
    seen = np.isin(fingerprints(splits.train), rows.fingerprints("tagger"))
    blind = [
        replace(request, outcome=None) if saw else request for request, saw in zip(splits.train, seen, strict=True)
    ]
    config.evidence = _evidence(pipe, predictions, blind, held.train, outcome, settings.seed) | {
        "sentences": sentences,
        "within": material.read.within,
    }
    # What a starting checkpoint holds of its own rows is passed on.
    clean_start = start is None or MIN_SOURCES_KEY in start.model.config.evidence
    if clean_start and not form_letters:
        config.evidence[MIN_SOURCES_KEY] = MIN_SOURCES

    late = [sum(afterword_mask(request.sentences)) for request in held.train + held.validation + held.test]
    counts = label_counts(splits.train)
    report = {
        "data": _public_name(corpus.name),
        "requests": {name: len(getattr(held if attends and outcome else splits, name)) for name in vars(splits)},
        "unit": corpus.unit,
        "labelled_sentences": count_labels(splits.train),
        "label_counts": dict.fromkeys(material.definitions if labels else (), 0) | counts,
        "preset": settings.preset,
        "seed": settings.seed,
        "language": settings.language,
        "start_from": _public_name(start_name),
        "start_rows_known": start is None or TrainingRows.of(start).known,
        "base_model": None if start else _public_name(settings.teacher if frozen else settings.base_model),
        "teacher": _public_name(tagger.teacher),
        "extra_text": _public_name(settings.extra_text),
        "afterwords": {"requests": int(np.count_nonzero(late)), "sentences": sum(late)},
        "agreement": material.agreement,
        "sentences": sentences,
        "tag_model": choice | {"seconds": seconds_to_tag(pipe, table)}
        if choice and settings.can_keep_encoder
        else None,
        "taught_by": {"codebook": bool(material.examples), "predictions": material.predictors},
        "first_look": first_look(*tagged) if unmeasured else None,
        "outcome": outcome and outcome.verdict,
        "outcome_model": outcome and outcome.choice,
    }
    surest = surest_sentences([s for r in splits.train for s in r.sentences], *tagged) if unmeasured else None
    return Fitted(pipe, rows, report, surest)


def _describe_tags(material: Material, start: PersuasionPipeline | None) -> dict[str, Any]:
    """With several codes, the thresholds are stand-ins until the tagger has learned."""
    corpus, labels, previous = material.corpus, material.strategies, start.model.config if start else None
    read = {"unit": corpus.unit, "speaker": corpus.speaker, "speaker_column": corpus.speaker_column}
    read["id_column"] = corpus.speaker_column and corpus.id_column
    known = previous and set(labels) <= set(previous.strategies) and not material.codebook_alone
    if previous and known and (not labels or previous.multi_label == corpus.multi_label):
        return read | {"strategies": previous.strategies, "definitions": previous.definitions | material.definitions}
    thresholds = [0.5] * len(labels) if labels and corpus.multi_label else None
    return read | {"strategies": labels or [UNTAGGED], "definitions": material.definitions, "thresholds": thresholds}


def _texts(
    material: Material, splits: Splits, start: PersuasionPipeline | None, changes: dict[str, Any], settings: Settings
) -> Texts:
    previous = start.model.config if start else None
    if previous and previous.frozen_encoder:
        raise ValueError(f"{settings.start_from} keeps its encoder as it is, so nothing is gained from it; drop --from")
    if material.codebook_alone and settings.teacher is None:
        raise InputError(
            "a codebook with no labels can only be learned by a teacher", "label some, or name one", "teacher"
        )
    # The checkpoint's tags may bear the codebook's names and mean something else.
    alike = previous is not None and same_tags(previous, changes) and previous.unit == material.corpus.unit
    self_taught = alike and not material.codebook_alone
    reconstructs = isinstance(previous, VaeConfig) if previous else settings.arch == "vae"
    if reconstructs and material.corpus.multi_label:
        cause = "the VAE draws one strategy for each sentence, so it cannot learn several"
        raise InputError(cause, "train the default model", "start_from" if previous else "arch")
    return gather_texts(splits.train, material, settings, self_taught=self_taught, reconstructs=reconstructs)


def _choose_tagger(
    texts: Texts, table: list[Request], codes: list[str], settings: Settings, workspace: Workspace
) -> tuple[FrozenTagger | None, dict[str, Any]]:
    frozen, reason = None, encoder_ruled_out(texts, sum(sizes(table, texts.unit)), settings)
    workspace.stages.expect(tagger_costs(texts, table, reason is None, settings))
    if reason is None:
        frozen, choice = try_encoder(texts, codes, settings, workspace)
        workspace.stages.expect(tagger_costs(texts, table, frozen is not None, settings))
    return frozen, ({"reason": reason} if reason else choice) | {"kind": "encoder" if frozen else "fast"}


def _build(
    splits: Splits,
    changes: dict[str, Any],
    start: PersuasionPipeline | None,
    frozen: FrozenTagger | None,
    settings: Settings,
    workspace: Workspace,
) -> PersuasionPipeline:
    if settings.language != "english" and not start and settings.base_model:
        log.info("The text is not all English, so it is read with %s", settings.base_model)
    tokenizer: Any
    if frozen:
        model, tokenizer = frozen.build(changes, settings)
    elif start:
        model, tokenizer = continued_model(start, settings, changes)
    else:
        model, tokenizer = new_model(settings, splits.train, changes)
    if settings.language != "english" and tokenizer.get_vocab() == english_vocabulary():
        cause = f"much of the text is not English, and {settings.start_from or settings.base_model} reads only English"
        raise InputError(cause, "leave that model out, or insist on english", "language", ["english"])
    tokenizer.init_kwargs["unit"] = model.config.unit
    if model.familiarity is not None:
        learn_token_kinds(model, tokenizer)
    device = workspace.device
    pipe = PersuasionPipeline(model=model.to(device).eval(), tokenizer=tokenizer, task=TASK, device=device)
    return reading_once(pipe) if start else pipe


def _fit_outcome(
    pipe: PersuasionPipeline,
    held: Splits,
    sources: np.ndarray,
    start: PersuasionPipeline | None,
    settings: Settings,
    workspace: Workspace,
) -> OutcomeFit:
    # A tagger that learned from these outcomes would pass them on.
    leaks = start is not None and was_seen(start, held.train + held.validation + held.test, "tagger").any()
    if start and pipe.model.config.attends:
        held.test = list(compress(held.test, ~was_seen(start, held.test, "tagger")))
    examples = Examples.encode(held.train + held.validation, pipe.tokenizer, pipe.model.config)
    unscored = learn_familiarity(pipe.model, pipe.tokenizer, examples.select(np.arange(len(held.train))), sources)
    workspace.stages.advance(OUTCOME, 0.3)
    outcome = fit_outcome(pipe, OutcomeRows(held, examples, sources, unscored), bool(leaks), settings, workspace)
    outcome.choice["encoder"] = _public_name(outcome.choice.get("encoder"))
    return outcome


def _predictions(pipe: PersuasionPipeline, requests: list[Request]) -> Predictions:
    # The outcome's encoder is slow, and nothing here reads a score.
    carried, pipe.model.outcome_encoder = pipe.model.outcome_encoder, None
    predictions = pipe.predictions({"sentences": request.sentences} for request in requests)
    pipe.model.outcome_encoder = carried
    return predictions


def _evidence(
    pipe: PersuasionPipeline,
    predictions: Predictions,
    train: list[Request],
    known: list[Request],
    outcome: OutcomeFit | None,
    seed: int,
) -> dict[str, Any]:
    config = pipe.model.config
    tags = by_request(tags_of(predictions.probabilities, config.strategies, config.thresholds), train)
    evidence = {
        "profile": profile(train, predictions, config),
        "advice": advice_evidence(train, tags, config.kind if outcome else None, seed),
    }
    if outcome:
        pairs = pair_record(outcome.scores, known, config.kind, seed)
        evidence |= {"outcome": outcome.verdict, "baselines": outcome.baselines, "pairs": pairs}
    return evidence


def _training_rows(
    pipe: PersuasionPipeline,
    start: PersuasionPipeline | None,
    tagger: TaggerFit,
    known: list[Request],
    outcome: OutcomeFit | None,
) -> TrainingRows:
    """What the starting checkpoint's tagger saw, this one has seen too."""
    before = TrainingRows.of(start or pipe)
    own, inherited = fingerprints(tagger.labelled), before.fingerprints("labels")
    arrays = {
        "labels": np.concatenate((own, inherited)),
        "tagger": np.union1d(fingerprints(tagger.saw_outcomes), before.fingerprints("tagger")),
        "outcome": fingerprints(known),
    }
    if tagger.fold_weights:
        folds = np.where(np.isin(own, inherited), NO_FOLD, tagger.folds)
        arrays["label_folds"] = np.concatenate((folds, np.full(len(inherited), NO_FOLD)))
        arrays |= {f"fold.{n}.{key}": v for n, weights in enumerate(tagger.fold_weights) for key, v in weights.items()}
    if outcome:
        fields = pipe.model.config.context
        keys = [score_key(request.sentences, encode_context(fields, request.context)) for request in known]
        arrays |= {"score_keys": np.array(keys, np.int64), "scores": outcome.scores.astype(np.float32)}
    return TrainingRows(arrays)


def _public_name(name: str | None) -> str | None:
    """A card may be published, so it names a local file without its folder."""
    return Path(name).resolve().name if name and Path(name).exists() else name
