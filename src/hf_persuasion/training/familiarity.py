"""Learns which text is like the training requests, and where to stop giving scores."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ..models.modeling_persuasion import PersuasionModel
from ..models.reasons import RECOGNISED
from ..models.scored import MARK, NUMBER, SLIGHT, WORD
from ..models.tokenization_persuasion import PersuasionTokenizer
from .background import FOREIGN, LOANS, PIZZA, filled, genres, has_english_vocabulary, spellings
from .examples import Examples
from .privacy import common, source_counts

# These genres, with the fewest tokens that is usual in each, get a contrast each. One more is against all together.
# The first also judges single sentences.
_RIVALS = {"small talk": 1, LOANS: 20, PIZZA: 20, FOREIGN: 1, "conversation": 1, "headlines": 1}
CONTRASTS = len(_RIVALS) + 1
# Had each been new, these shares of the training requests would fail a rival's contrast, and the last one.
_DECLINED_BY_RIVALS, _DECLINED_BY_ALL = 0.021, 0.014
# This share of their sentences would be left out as asides.
_ASIDES = 0.03
# A rival that claims more of the training requests than this is their own genre.
_OWN_GENRE = 0.13
# In the last contrast each token must bring this share of the usual evidence, so that length alone does not pass it.
# Form letters bring so much evidence that, without a limit, one fresh sentence would cost the score.
_TOLL, _HIGHEST_TOLL = 0.55, 1.0
_FOLDS, _MOST_REQUESTS, _DRAWN_TOKENS, _SMOOTHING = 4, 6000, 500_000, 0.05
# How much evidence it takes to say that a text is in another language, a loan request or a request for pizza.
_RECOGNISED_AT = {FOREIGN: 1.5, LOANS: 2.5, PIZZA: 3.5}
# Courtesies and the words that hold a sentence together. A sentence of these alone says nothing of the request.
_SLIGHT_WORDS = """
    thank thanks thankyou thx ty cheers please hi hello hey dear everyone everybody guys folks all very much so
    really anyway anyways well ok okay yes yeah oh lol i me my we us our you your it its this that these those
    there here a an the and or but is am are was were be been s m re to of in on at for as too then just""".split()
_WHOSE = {
    "borrow": "loan requests on Reddit's r/Borrow",
    "raop": "requests on Reddit's Random Acts of Pizza",
    "kiva": "loan descriptions on Kiva",
    "kiva-forum": "messages in Kiva's team forums",
}


def whose_requests(table: str, wholes: str = "requests") -> str:
    """The phrase may be published, so it names a file without its folder."""
    return _WHOSE.get(table) or f"the {wholes} in {Path(table).resolve().name if Path(table).exists() else table}"


def learn_token_kinds(model: PersuasionModel, tokenizer: PersuasionTokenizer) -> None:
    assert model.familiarity is not None
    slight = set(_SLIGHT_WORDS)
    kinds = np.array([SLIGHT if token.lower() in slight else _kind(token) for token in spellings(tokenizer)])
    kinds[tokenizer.all_special_ids] = MARK
    # An unknown token weighs against a request, but is no word that the model can read.
    kinds[tokenizer.unk_token_id] = NUMBER
    model.familiarity.kinds.copy_(torch.as_tensor(kinds))


def learn_familiarity(
    model: PersuasionModel, tokenizer: PersuasionTokenizer, examples: Examples, sources: np.ndarray
) -> np.ndarray:
    """Set the table and its thresholds, and say which of these requests would get no score if it were new."""
    assert model.familiarity is not None
    sentences, counts = token_counts(model, examples)
    unscored = counts.sum(1) == 0
    if unscored.all():
        return unscored
    own, others = _Own(counts[~unscored], sources[~unscored]), genres(tokenizer)
    everything = np.mean(list(others.values()), 0)
    rivals = [own.against(others[name], everything, shortest) for name, shortest in _RIVALS.items()]
    alike = {name for name, rival in zip(_RIVALS, rivals, strict=True) if (rival.held_out < 0).mean() > _OWN_GENRE}
    # A contrast with no weights and a wide margin passes every text.
    passed = _Contrast(np.zeros(counts.shape[1]), 100.0, np.full(len(own.roots), np.inf))
    rivals = [passed if name in alike else rival for name, rival in zip(_RIVALS, rivals, strict=True)]

    rest = own.against(np.mean([shares for name, shares in others.items() if name not in alike], 0), everything)
    toll = np.clip(_TOLL * (rest.held_out / own.roots).mean(), 0, _HIGHEST_TOLL)
    rest = _Contrast(rest.weights - toll, rest.intercept, rest.held_out - toll * own.roots)

    nearest = np.min([rival.held_out for rival in rivals], 0)
    least, least_of_rest = _least(nearest, _DECLINED_BY_RIVALS), _least(rest.held_out, _DECLINED_BY_ALL)
    columns = [(rival.weights, least - rival.intercept) for rival in rivals]
    columns.append((rest.weights, least_of_rest - rest.intercept))
    columns += _recognisers(others, alike if has_english_vocabulary(tokenizer) else set(others))
    fit = np.column_stack([weights for weights, _ in columns])
    fit[model.config.sep_token_id] = 0
    model.familiarity.fit.copy_(torch.as_tensor(fit))
    aside = _least(_scaled(sentences) @ fit[:, 0], _ASIDES)
    model.familiarity.threshold.copy_(torch.tensor([*(threshold for _, threshold in columns), aside]))
    unscored[~unscored] = (nearest < least) | (rest.held_out < least_of_rest)
    return unscored


def token_counts(model: PersuasionModel, examples: Examples) -> tuple[sparse.csr_array, sparse.csr_array]:
    """How often each token is in each sentence that says something, and in each request."""
    assert model.familiarity is not None
    words = model.familiarity.text_of(examples.batch).words
    spoken, size = words.ids != model.config.sep_token_id, model.config.vocab_size
    sentences, requests = (
        sparse.csr_array((np.ones(spoken.sum()), (parts.owner[spoken], words.ids[spoken])), shape=(len(parts), size))
        for parts in (words.sentences, words.request_tokens)
    )
    return sentences, requests


def common_shares(counts: sparse.csr_array, sources: np.ndarray) -> np.ndarray:
    """Each token's share of the text, or zero if too few sources use it."""
    rows, tokens = counts.nonzero()
    return counts.sum(0) * (common(source_counts(sources[rows], tokens, counts.shape[1])) > 0) / counts.sum()


@dataclass
class _Contrast:
    """The log odds that a text is of the training kind are `intercept` plus its weights' sum over its length's root."""

    weights: np.ndarray
    intercept: float
    # Those of each training request, from a fit without its source.
    held_out: np.ndarray


class _Own:
    """The training requests, and what the rest of them say for each fold."""

    def __init__(self, counts: sparse.csr_array, sources: np.ndarray) -> None:
        self.rng, self.lengths = np.random.default_rng(0), counts.sum(1).astype(int)
        self.roots, self.rows = np.sqrt(self.lengths), _scaled(counts)
        folds = self.rng.permutation(sources.max() + 1)[sources] % _FOLDS
        # Where a fold leaves nothing to learn from, its requests are judged by the whole.
        self.checked = [folds == fold for fold in np.unique(folds)]
        learned = [np.flatnonzero(~fold | fold.all()) for fold in self.checked] + [np.arange(len(folds))]
        self.lessons = [
            (self.rows[self.rng.permutation(rows)[:_MOST_REQUESTS]], common_shares(counts[rows], sources[rows]))
            for rows in learned
        ]

    def against(self, genre: np.ndarray, everything: np.ndarray, shortest: int = 1) -> _Contrast:
        """Tell the requests from texts of the same lengths that are drawn from the genre's tokens."""
        count = int(np.clip(4 * len(self.lengths), 500, _MOST_REQUESTS))
        count = min(count, 100 + int(_DRAWN_TOKENS / self.lengths.mean()))
        owners = np.arange(count).repeat(self.rng.choice(self.lengths, count).clip(shortest))
        places = owners, self.rng.choice(len(genre), len(owners), p=genre)
        drawn = _scaled(sparse.csr_array((np.ones(len(owners)), places), shape=(count, len(genre))))
        *fits, whole = (_regress(rows, shares, drawn, genre, everything) for rows, shares in self.lessons)
        held_out = np.zeros(len(self.roots))
        for fold, (weights, intercept) in zip(self.checked, fits, strict=True):
            held_out[fold] = self.rows[fold] @ weights + intercept
        return _Contrast(*whole, held_out)


def _regress(
    own: sparse.csr_array, shares: np.ndarray, drawn: sparse.csr_array, genre: np.ndarray, everything: np.ndarray
) -> tuple[np.ndarray, float]:
    """Logistic regression on tokens scaled by their log ratio. The rare ones share a weight, so none is given away."""
    usual, known = (everything + genre) / 2, shares > 0
    ratios = np.log(((1 - _SMOOTHING) * filled(shares, usual) + _SMOOTHING * usual) / genre)
    basis = sparse.hstack(
        (sparse.diags_array(ratios, format="csc")[:, known], np.column_stack((ratios * ~known, 0.3 * ratios)))
    ).tocsr()
    features = sparse.vstack((own, drawn), format="csr") @ basis
    features.indices, features.indptr = sparse.safely_cast_index_arrays(features)
    model = LogisticRegression(C=5, class_weight="balanced", solver="liblinear", random_state=0)
    model.fit(features, np.arange(features.shape[0]) < own.shape[0])
    return basis @ model.coef_[0], float(model.intercept_[0])


def _recognisers(others: dict[str, np.ndarray], unnamed: set[str]) -> list[tuple[np.ndarray, float]]:
    """A column for each of RECOGNISED: how much likelier a token is in that genre than in any other."""
    assert len(_RECOGNISED_AT) == len(RECOGNISED)
    columns = []
    for name, threshold in _RECOGNISED_AT.items():
        rest = np.mean([shares for other, shares in others.items() if other != name], 0)
        columns.append((np.log(others[name] / rest) * (name not in unnamed), threshold))
    return columns


def _least(held_out: np.ndarray, share: float) -> float:
    least = float(np.quantile(held_out, share, method="lower"))
    # Requests that follow one template would otherwise leave no room for any other way to say the same.
    return least if least < max(np.median(held_out) / 4, 0) else 0.0


def _scaled(counts: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(counts.sum(1) ** -0.5) @ counts


def _kind(token: str) -> int:
    classes = {unicodedata.category(character)[0] for character in token}
    return WORD if classes & {"L", "M"} else NUMBER if "N" in classes else MARK
