"""What passes between a network's levels, and what `forward` gives."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor
from transformers.utils import ModelOutput

from .ragged import take
from .scored import ScoredText


@dataclass
class SentenceStates:
    """The sentence level's result: the first two have a row a sentence, and the others a row a token."""

    logits: Tensor
    content: Tensor
    word_attention: Tensor | None = None
    words: Tensor | None = None

    def select(self, rows: np.ndarray) -> "SentenceStates":
        return SentenceStates(take(self.logits, rows), take(self.content, rows))


@dataclass
class RequestStates:
    """The request level's result: `vectors` has a row a request, the attentions a row a sentence.

    There are no `vectors` where nothing would read them.
    """

    vectors: Tensor | None
    attention: Tensor
    strategy_attention: Tensor | None = None


@dataclass
class Assessment:
    """`predictions` are log odds of success or log(1 + amount). A sentence that is not scored gets no attention."""

    text: ScoredText
    requests: RequestStates
    predictions: Tensor | None
    attention: Tensor
    strategy_attention: Tensor | None


@dataclass
class PersuasionOutput(ModelOutput):
    """Sentence fields are [requests, sentences, ...], zero where `sentence_mask` is false.

    `logits` is (0, log odds of success), or log(1 + amount), or one for each strategy if the model
    `classifies_messages`. `strategy_probabilities` is the papers' p and l, and `content` the sentence vector or the
    VAE's z. `last_hidden_state` and `word_attention` line up with `input_ids`.
    """

    loss: Tensor | None = None
    last_hidden_state: Tensor | None = None
    logits: Tensor | None = None
    sentence_logits: Tensor | None = None
    strategy_probabilities: Tensor | None = None
    content: Tensor | None = None
    sentence_mask: Tensor | None = None
    word_attention: Tensor | None = None
    sentence_attention: Tensor | None = None
    strategy_attention: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
