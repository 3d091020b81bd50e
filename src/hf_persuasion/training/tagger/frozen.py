"""The tagger that keeps the teacher: a frozen encoder with a linear layer, which is learned and judged in seconds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from ...data.request import Request
from ...judging.tags import tags_of
from ...judging.training_rows import THRESHOLDS, load_tagger
from ...models.modeling_persuasion import PersuasionModel
from ...models.passages import POOLING
from ...models.pipeline_persuasion import PersuasionPipeline
from ...models.ragged import Batch
from ...models.tokenization_persuasion import PersuasionTokenizer
from ..building import frozen_model
from ..loop import Workspace
from ..pretrained import sentence_encoder
from ..settings import Settings
from ..teacher import learn
from ..teacher.features import DEPTH, Features
from ..teacher.learning import Learned
from ..teacher.long_messages import read_texts
from ..teacher.pool import count_sentences
from ..teacher.probe import Probe
from ..vocabulary import pretrained_tokenizer
from .folds import Guesses, tally_of
from .texts import Texts


@dataclass
class FrozenTagger:
    """`learned` has an entry for each of the texts' masks."""

    texts: Texts
    codes: list[str]
    features: Features
    probe: Probe
    learned: list[Learned]
    # In cross-validation: the macro-F1 of TF-IDF on character n-grams alone, and how much better this tags.
    baseline: dict[str, Any] | None = None
    lead: dict[str, Any] | None = None
    # Each of the model's token ids in the teacher's own vocabulary.
    _teachers_ids: np.ndarray | None = None

    @classmethod
    def learn(cls, texts: Texts, codes: list[str], settings: Settings, workspace: Workspace) -> "FrozenTagger":
        assert settings.teacher is not None
        features, requests = Features(settings.teacher, workspace), texts.requests[: texts.real]
        probe, long = read_texts(features, [s for r in requests for s in r.sentences], texts.tag_entries(codes))
        pool, sets = texts.label_sets(codes, texts.real)
        pool.sources = texts.sources.repeat([len(request.sentences) for request in requests])
        tagger = cls(texts, codes, features, probe, learn(probe, pool, sets, spelling=0, again=True, long=long))
        if texts.checked and settings.tag_model == "auto":
            by_spelling = learn(probe, pool, sets[1 : 1 + len(texts.checked)], spelling=1, again=False, long=long)
            ours, rival = (
                tally_of(tagger._held_out(each), texts.labelled) for each in (tagger.learned[1:], by_spelling)
            )
            if ours and rival:
                tagger.baseline, tagger.lead = rival.macro_f1(), ours.lead_over(rival)
        return tagger

    def guesses(self) -> Guesses:
        folds = len(self.texts.checked)
        full, halved = self._held_out(self.learned[1:]), self._held_out(self.learned[1 + folds :])
        return Guesses(full, full, halved, [self._weights(each) for each in self.learned[1 : 1 + folds]])

    def build(self, changes: dict[str, Any], settings: Settings) -> tuple[PersuasionModel, PersuasionTokenizer]:
        """The model takes the base model's tokenizer if that cuts text as the teacher's does, as the defaults do."""
        own = self.features.tokenizer
        tokenizer = pretrained_tokenizer(settings.base_model) if settings.base_model else own
        vocabulary, sample = own.get_vocab(), [self.probe.sentences]
        tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
        ids = np.array([vocabulary.get(token, -1) for token in tokens])
        for name in ("sep", "cls", "unk"):
            if None not in (pair := [getattr(each, f"{name}_token_id") for each in (tokenizer, own)]):
                ids[pair[0]] = pair[1]
        alike = np.array_equal(ids[tokenizer.encode_requests(sample).ids], own.encode_requests(sample).ids)
        if not alike or ids.min() < 0 or (tokenizer.cls_token is None) != (own.cls_token is None):
            tokenizer, ids = own, np.arange(len(own))
        self._teachers_ids = ids
        model = frozen_model(sentence_encoder(self.features.name, "teacher", DEPTH), ids, tokenizer, changes, settings)
        scales = {"encoder.centre": self.probe.centre, "encoder.spread": self.probe.spread}
        model.load_state_dict(scales, strict=False)
        load_tagger(model, self._weights(self.learned[0]))
        return model, tokenizer

    @contextmanager
    def remembering(self, pipe: PersuasionPipeline, requests: list[Request]) -> Iterator[None]:
        """Meanwhile the model's encoder reads no sentence twice, and these requests are read at once."""

        def recall(batch: Batch) -> torch.Tensor:
            assert self._teachers_ids is not None
            features = self.features.of(replace(batch, ids=self._teachers_ids[batch.ids]))
            return torch.from_numpy(features).to(pipe.device).float()

        whole = self.features.tokenizer.encode_requests([request.sentences for request in requests])
        cut = self.features.passages(whole, pipe.model.config.passage_tokens)
        self.features.read(cut.batch if cut else whole)
        pipe.model.encoder.recall = recall
        try:
            yield
        finally:
            pipe.model.encoder.recall = None

    def _held_out(self, learned: list[Learned]) -> np.ndarray:
        """Each labelled request's tags from the entry that did not see its fold."""
        folds = self.texts.sentence_folds[: count_sentences(self.texts.labelled)]
        tags = np.full(len(folds), None)
        for fold, each in zip(self.texts.checked, learned, strict=False):
            logits = each.logits[: len(folds)][folds == fold]
            scores = expit(logits) if self.texts.multi_label else logits
            tags[folds == fold] = tags_of(scores, self.codes, each.thresholds)
        return tags

    def _weights(self, learned: Learned) -> dict[str, np.ndarray]:
        layer = {"tagger.weight": np.ascontiguousarray(learned.weights.T), "tagger.bias": learned.bias}
        if learned.pooling is not None:
            layer[POOLING] = learned.pooling
        return layer if learned.thresholds is None else layer | {THRESHOLDS: learned.thresholds}
