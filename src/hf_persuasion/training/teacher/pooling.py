"""Fits how a long message's passages combine, on real long messages and on some that are made of short ones."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit, softmax

from ...models.passages import PassagePooling
from ...models.ragged import Segments

_PRIOR = 1.0
# The made-up messages together count for this many real ones, at most.
_MADE_UP, _MADE_UP_WORTH = 240, 30
_PASSAGES = 3, 64
_SPREAD = 0.25


class Pooled(NamedTuple):
    """For each message, what `PassagePooling.terms` gives, its label, and what that counts for."""

    plain: np.ndarray
    terms: np.ndarray
    truth: np.ndarray
    worth: np.ndarray


def pooled_terms(pooling: PassagePooling, logits: np.ndarray, messages: Segments) -> list[np.ndarray]:
    return [part.numpy() for part in pooling.terms(torch.from_numpy(logits).float(), messages)]


def made_up_messages(pooling: PassagePooling, logits: np.ndarray, truth: np.ndarray) -> list[Pooled]:
    """From short messages' held-out `logits`. A code is in one passage or in a third of them, and the rest lack it."""
    if not len(truth) or not (pooling.multi_label or pooling.catch_all is not None):
        return []
    rng = np.random.default_rng(0)
    messages = Segments(np.geomspace(*_PASSAGES, _MADE_UP).astype(int))
    labels = truth[rng.integers(len(truth), size=_MADE_UP)]
    coded = messages.position < np.where(rng.random(_MADE_UP) < _SPREAD, messages.lengths // 3, 1)[messages.owner]
    wanted, drawn = labels[messages.owner] * coded[:, None], np.zeros((len(coded), truth.shape[1]), np.float32)

    def draw(mask: np.ndarray, count: int) -> np.ndarray:
        return logits[rng.choice(np.flatnonzero(mask) if mask.any() else len(mask), count)]

    if pooling.catch_all is not None:
        wanted[~coded, pooling.catch_all] = 1
    for code, (want, has) in enumerate(zip(wanted.T >= 0.5, truth.T >= 0.5, strict=True)):
        if pooling.multi_label:
            drawn[want, code], drawn[~want, code] = draw(has, want.sum())[:, code], draw(~has, (~want).sum())[:, code]
        else:
            drawn[want] = draw(has, want.sum())
    plain, terms = pooled_terms(pooling, drawn, messages)
    return [Pooled(plain, terms, labels, np.full(_MADE_UP, min(len(truth), _MADE_UP_WORTH) / _MADE_UP))]


def pooling_weight(messages: list[Pooled], multi_label: bool) -> np.ndarray:
    """By logistic regression, drawn towards zero."""
    plain, terms, truth, worth = map(np.concatenate, zip(*messages, strict=True))
    # Centred, or messages of one length would put their bias down to it.
    usual = worth @ terms[:, 2] / max(worth.sum(), 1e-9)
    terms[:, 2] -= usual

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logits = plain + (terms * flat.reshape(terms.shape[1:])).sum(1)
        if multi_label:
            chances, totals = expit(logits), np.logaddexp(0, logits).sum(1)
        else:
            chances, totals = softmax(logits, 1), np.logaddexp.reduce(logits, 1)
        gradient = np.einsum("m,mtc,mc->tc", worth, terms, chances - truth).ravel() + _PRIOR * flat
        return worth @ (totals - (truth * logits).sum(1)) + _PRIOR * flat @ flat / 2, gradient

    # No passage counts against a code by having it.
    bounds = [(low, None) for low in (-1, 0, None, None) for _ in truth.T]
    weight = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.reshape(terms.shape[1:])
    weight[3] -= usual * weight[2]
    return weight.astype(np.float32)
