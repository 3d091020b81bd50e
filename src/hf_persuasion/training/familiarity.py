"""Learns which text is like the training requests, and where to stop giving scores."""

import unicodedata
from typing import Any

import numpy as np
import torch
from tokenizers.models import WordLevel

from ..models.modeling_persuasion import PersuasionModel
from ..models.scored import MARK, NUMBER, WORD
from ..models.tokenization_persuasion import PersuasionTokenizer
from .examples import Examples

# This share of the training requests would get no score, had each been new.
_DECLINED = 0.0125
# However rare a token, it counts against a request by no more than the log of this.
_FLOOR = 0.1
# A single character stands far earlier in a vocabulary than its use warrants.
_CHARACTER_RANK = 50


def learn_token_kinds(model: PersuasionModel, tokenizer: PersuasionTokenizer) -> None:
    assert model.familiarity is not None
    kinds = np.array([_kind(token) for token in _spellings(tokenizer)])
    kinds[tokenizer.all_special_ids] = MARK
    # An unknown token weighs against a request, but is no word that the model can read.
    kinds[tokenizer.unk_token_id] = NUMBER
    model.familiarity.kinds.copy_(torch.as_tensor(kinds))


def learn_familiarity(model: PersuasionModel, tokenizer: PersuasionTokenizer, examples: Examples) -> np.ndarray:
    """Set the table and its threshold, and say which of these requests would get no score if it were new."""
    familiarity, config = model.familiarity, model.config
    assert familiarity is not None
    parts = [model.scored_text(part.batch).words for part in examples.in_parts()]
    size = config.vocab_size
    counts: Any = sum(
        np.bincount(np.unique(w.request_tokens.owner * size + w.ids) % size, minlength=size) for w in parts
    )
    counts *= familiarity.kinds.numpy(force=True) != MARK
    counts[config.unk_token_id] = 0
    expected = max(np.sum(counts), 1) * _at_large(tokenizer)

    def fits(counts: np.ndarray) -> np.ndarray:
        return np.log(_FLOOR + (counts * (counts > 1) + 0.1) / expected)

    # Each request is measured against all the others, so no row need be held out.
    without_own = fits(counts - 1)
    means = np.concatenate([familiarity.mean_fit(words, without_own) for words in parts])
    short = np.concatenate([words.requests.lengths == 0 for words in parts])
    usual = means if short.all() else means[~short]
    # Requests that follow one template would otherwise leave no room for any other way to say the same.
    threshold = min(np.quantile(usual, _DECLINED), np.median(usual) - abs(np.median(usual)) / 2)
    familiarity.fit.copy_(torch.as_tensor(fits(counts)))
    familiarity.threshold.fill_(float(threshold))
    return short | (means < threshold)


def _at_large(tokenizer: PersuasionTokenizer) -> np.ndarray:
    """Each token's share of text at large: by Zipf's law, since a pretrained vocabulary is in order of use."""
    if isinstance(tokenizer.backend_tokenizer.model, WordLevel):
        return np.full(len(tokenizer), 1 / len(tokenizer))
    ranked = np.array([len(token) > 1 and token[0] not in "[<" for token in _spellings(tokenizer)])
    return 0.1 / (2 + np.where(ranked, ranked.cumsum(), _CHARACTER_RANK))


def _spellings(tokenizer: PersuasionTokenizer) -> list[str]:
    """Without the marks that say whether a piece starts a word."""
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [(token or "").removeprefix("##").lstrip("▁ĠĊ") for token in tokens]


def _kind(token: str) -> int:
    classes = {unicodedata.category(character)[0] for character in token}
    return WORD if classes & {"L", "M"} else NUMBER if "N" in classes else MARK
