"""The inputs of the outcome, a matrix for each part, and where a part's weights go in the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from scipy import sparse
from sklearn.preprocessing import normalize

from ...models.modeling_persuasion import PersuasionModel
from ...models.outcome import EncoderOutcome, LinearOutcome
from ...models.ragged import Batch, as_array
from ..examples import Examples
from ..loop import Workspace
from ..privacy import MIN_SOURCES, common, source_counts
from ..stages import OUTCOME_ENCODER, OUTCOME_ENCODER_COST
from ..vocabulary import input_vectors

CONTEXT, WORDS, SIMILARITY, LENGTH, TAGS, ENCODER = "context", "words", "word meanings", "length", "tags", "encoder"
_MAX_VECTOR_SIZE = 128


class Parts:
    """Each text part's rows have a length of about 1, so that one range of penalties suits them all."""

    def __init__(self, model: PersuasionModel, examples: Examples, sources: np.ndarray, reads_tags: bool) -> None:
        """`sources` are those of the first examples, which are learned from."""
        assert model.linear is not None and examples.batch.context is not None
        self.model, self.linear = model, model.linear
        self.matrices: dict[str, Any] = {CONTEXT: examples.batch.context.astype(float)} if model.config.context else {}
        self._scales: dict[str, np.ndarray] = {}
        present, lengths, tags = [], [], []
        with torch.no_grad():
            for part in examples.in_parts():
                text = model.scored_text(part.batch)
                row, length = _presence(self.linear, text.words)
                present.append(row)
                lengths.append(length)
                if reads_tags:
                    states = model.read_sentences(part.batch).select(text.rows)
                    vectors = model.read_requests(text.words, states).vectors
                    assert vectors is not None
                    tags.append(as_array(vectors))
        values = sparse.vstack(present, format="csr")
        uses = values[: len(sources)].tocoo()
        counts = source_counts(sources[uses.row], uses.col, values.shape[1])
        # A term of too few sources looks like a term of none, since it might identify its writer.
        self._shared = np.flatnonzero(common(counts))
        rarity = (len(set(sources)) + MIN_SOURCES) / np.maximum(counts + 1, MIN_SOURCES)
        self._idf = (1 + np.log(rarity)).astype(np.float32)
        values.data = self._idf[values.indices]
        normalize(values, copy=False)
        self.matrices[WORDS] = values[:, self._shared]

        # A weight on a direction among the word vectors is shared by similar words, and folds into their own weights.
        self._vectors = normalize(input_vectors(model)[: self.linear.vocab_size, :_MAX_VECTOR_SIZE])
        # Rare words have no say in that direction, or it would point at them.
        learned = self._vectors * (counts[: self.linear.vocab_size, None] >= MIN_SOURCES)
        self.add(SIMILARITY, values[:, : self.linear.vocab_size] @ learned)
        self.add(LENGTH, np.concatenate(lengths)[:, None].astype(np.float32))
        if reads_tags:
            self.add(TAGS, np.concatenate(tags))

    def add(self, name: str, values: np.ndarray) -> None:
        spread = values.std(0)
        # The floor keeps a column that barely varies from being blown up.
        self._scales[name] = (spread + 0.1 * spread.mean() + 1e-6) * values.shape[1] ** 0.5
        self.matrices[name] = np.divide(values, self._scales[name], out=values)

    @torch.no_grad()
    def install(self, intercept: float, weights: Mapping[str, np.ndarray]) -> None:
        """Make the model's linear output `intercept` plus each part's matrix times its weights."""
        linear = self.linear
        raw = {name: values / self._scales.get(name, 1) for name, values in weights.items()}
        terms, dense = np.zeros(len(self._idf)), np.zeros(len(linear.dense_weight))
        terms[self._shared] = raw.get(WORDS, 0)
        if SIMILARITY in raw:
            terms[: linear.vocab_size] += self._vectors @ raw[SIMILARITY]
        dense[0], dense[1:2], dense[2:] = intercept, raw.get(LENGTH, 0), raw.get(CONTEXT, 0)
        for buffer, values in ((linear.idf, self._idf), (linear.term_weight, terms), (linear.dense_weight, dense)):
            buffer.copy_(torch.as_tensor(values))
        if not self.model.config.attends:
            head: Any = self.model.request_level["outcome"]
            head.weight.zero_()
            head.bias.zero_()
            if TAGS in raw:
                head.weight[0, : len(raw[TAGS])] = torch.as_tensor(raw[TAGS])
            self.model.calibration.coefficients.copy_(torch.tensor([1.0, 1.0, 0.0]))
        if self.model.outcome_encoder is not None:
            self.model.outcome_encoder.output.weight.copy_(torch.as_tensor(raw[ENCODER]))


@torch.no_grad()
def encoder_features(
    encoder: EncoderOutcome, model: PersuasionModel, examples: Examples, workspace: Workspace
) -> np.ndarray:
    """Read the requests by rising length, so that a batch has little padding. Processes share the work."""
    order = np.argsort(examples.batch.request_tokens.lengths, kind="stable")
    parts, accelerator, done = list(examples.select(order).in_parts()), workspace.accelerator, []
    mine = list(enumerate(parts))[accelerator.process_index :: accelerator.num_processes]
    advance = workspace.stages.part_of(OUTCOME_ENCODER, OUTCOME_ENCODER_COST * len(examples.batch.ids))
    for index, part in mine:
        done.append((index, as_array(encoder.features(model.scored_text(part.batch)))))
        advance(len(done) / len(mine))
    return np.concatenate([rows for _, rows in sorted(gather_object(done), key=lambda item: item[0])])[order.argsort()]


def _presence(linear: LinearOutcome, words: Batch) -> tuple[sparse.csr_matrix, np.ndarray]:
    terms, requests, _, lengths = linear.terms(words)
    pointers = np.concatenate(([0], requests.ends)).astype(np.int32)
    shape = (len(requests), len(linear.idf))
    return sparse.csr_matrix((np.ones(len(terms), np.float32), terms.astype(np.int32), pointers), shape), lengths
