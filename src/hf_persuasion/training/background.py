"""How often other kinds of text use each token. It ships with the package, so training needs no other corpus."""

from pathlib import Path

import numpy as np
from tokenizers.models import WordLevel

from ..models.tokenization_persuasion import PersuasionTokenizer
from .language import english_vocabulary

# A row a genre, with each English token's share of its text. What a row lacks of one is its rarer tokens' share.
# scripts/experiments/background.py writes it.
BACKGROUND_FILE = Path(__file__).with_suffix(".npz")
AT_LARGE, LOANS, PIZZA, FOREIGN = "text at large", "loans", "pizza", "other languages"
# A single character stands far earlier in a vocabulary than its use warrants.
_CHARACTER_RANK = 50
_SMOOTHING = 0.05


def genres(tokenizer: PersuasionTokenizer) -> dict[str, np.ndarray]:
    """Each genre's distribution over this tokenizer's ids. Any token has some chance in any genre."""
    usual = _at_large(tokenizer)
    with np.load(BACKGROUND_FILE) as stored:
        names, rows = list(stored), np.array(list(stored.values()), float)
    if not has_english_vocabulary(tokenizer):
        rows = _respelled(rows, tokenizer)
    found = {
        name: (1 - _SMOOTHING) * filled(row, usual) + _SMOOTHING * usual for name, row in zip(names, rows, strict=True)
    }
    return found | {AT_LARGE: usual}


def filled(shares: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Spread what `shares` lack of one over the tokens that have none, in proportion to `usual`."""
    rare = usual * (shares == 0)
    whole = shares + max(1 - shares.sum(), 0) * rare / max(rare.sum(), 1e-12)
    return whole / whole.sum()


def has_english_vocabulary(tokenizer: PersuasionTokenizer) -> bool:
    return tokenizer.get_vocab() == english_vocabulary()


def spellings(tokenizer: PersuasionTokenizer) -> list[str]:
    """Without the marks that say whether a piece starts a word."""
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [(token or "").removeprefix("##").lstrip("▁ĠĊ") for token in tokens]


def _at_large(tokenizer: PersuasionTokenizer) -> np.ndarray:
    """By Zipf's law, since a pretrained vocabulary is in order of use."""
    if isinstance(tokenizer.backend_tokenizer.model, WordLevel):
        # The vocabulary is the table's own, and other text is mostly outside it.
        weights = np.ones(len(tokenizer))
        weights[tokenizer.unk_token_id] = 3 * len(tokenizer)
    else:
        ranked = np.array([len(token) > 1 and token[0] not in "[<" for token in spellings(tokenizer)])
        weights = 1 / (2 + np.where(ranked, ranked.cumsum(), _CHARACTER_RANK))
    return weights / weights.sum()


def _respelled(rows: np.ndarray, tokenizer: PersuasionTokenizer) -> np.ndarray:
    """Pass each whole word's share to its ids in another vocabulary. Pieces of words join the rare tokens."""
    used = rows.sum(0) > 0
    words = {word: index for word, index in english_vocabulary().items() if used[index] and not word.startswith("##")}
    batch = tokenizer.encode_requests([[word] for word in words])
    origins = np.array(list(words.values()))[batch.sentences.owner]
    spoken = batch.ids != tokenizer.sep_token_id
    return np.array([np.bincount(batch.ids, row[origins] * spoken, len(tokenizer)) for row in rows])
