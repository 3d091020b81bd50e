"""How the teacher learns from long messages, whose labels do not say which passage has a code.

It first takes each for the mean of its passages. Then it learns from the passages that most seem to have each code:
where the message has that code they show it, and where it does not they are the hardest mistakes (Andrews et al. 2002).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ...models.markup import strip_markup
from ...models.passages import PassagePooling
from ...models.ragged import Segments
from .features import Features
from .learning import LabelSet, Learned, Pool
from .pooling import Pooled, made_up_messages, pooled_terms, pooling_weight
from .probe import Probe

_ROUNDS = 2

Learner = Callable[[Probe, Pool, list[LabelSet], float, bool], list[Learned]]


@dataclass
class LongMessages:
    """The probe has a row for every message, and then one for each of the `passages` of those at these `rows`."""

    rows: np.ndarray
    passages: Segments
    pooling: PassagePooling

    def learn(
        self, learner: Learner, probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool
    ) -> list[Learned]:
        """As the `learner`, with logits for the messages alone."""
        count = len(pool.own)
        owners, added = np.r_[:count, self.rows[self.passages.owner]], (0, len(self.passages.owner))
        wide = replace(pool.at(owners), whole=np.arange(len(owners)) < count)
        wide.lines[count:] = 0
        short = ~np.isin(owners, self.rows)
        given = [LabelSet(np.pad(v, (added, (0, 0))), np.pad(w, added), s[owners] & short) for v, w, s in sets]
        taught = given
        for _ in range(_ROUNDS * any(each.weights[self.rows].any() for each in sets)):
            found = learner(probe, replace(wide, sources=None), taught, spelling, False)
            taught = [self._telling(each, own.logits[count:]) for each, own in zip(given, found, strict=True)]
        found = learner(probe, wide, taught, spelling, again)
        return self._pooled(found, sets)

    def _pooled(self, found: list[Learned], sets: list[LabelSet]) -> list[Learned]:
        """Each set's pooling is fitted to its own labels, and to logits from a set that was not shown them."""
        count, rows = len(sets[0].weights), self.rows
        hidden = np.array([each.weights == 0 for each in sets])
        blind, is_long = hidden.argmax(0), np.isin(np.arange(count), rows)
        logits = np.array([each.logits for each in found])
        unseen = logits[np.r_[blind, blind[rows][self.passages.owner]], np.arange(logits.shape[1])]
        held_out, learned = pooled_terms(self.pooling, unseen[count:], self.passages), []
        for own, labels, judges in zip(found, sets, ~hidden & hidden.any(0), strict=True):
            real = Pooled(held_out[0], held_out[1], labels.values[rows], judges[rows])
            made_up = made_up_messages(
                self.pooling, unseen[:count][judges & ~is_long], labels.values[judges & ~is_long]
            )
            weight = pooling_weight([real, *made_up], self.pooling.multi_label)
            plain, terms = pooled_terms(self.pooling, own.logits[count:], self.passages)
            own.logits[rows] = plain + (terms * weight).sum(1)
            learned.append(own._replace(logits=own.logits[:count], pooling=weight))
        return learned

    def _telling(self, labels: LabelSet, logits: np.ndarray) -> LabelSet:
        """The labels, with each long message's moved to its most telling passages."""
        passages, rest = self.passages, self.pooling.catch_all
        margins, owners = self.pooling.margins(torch.from_numpy(logits)).numpy(), self.rows[passages.owner]
        ranked = np.stack([np.lexsort((-column, passages.owner)) for column in margins.T], 1)
        best = np.zeros(margins.shape, bool)
        np.put_along_axis(best, ranked[passages.starts], True, 0)
        own, chosen = (
            labels.values[owners] * (best | (margins > 0) & (rest is not None or self.pooling.multi_label)),
            best.any(1),
        )
        if rest is not None:
            own[:, rest] += 1 - own.sum(1)
        elif not self.pooling.multi_label:
            chosen = own.any(1)
        values, weights = labels.values.copy(), labels.weights.copy()
        weights[-len(own) :] = labels.weights[owners] * chosen
        values[-len(own) :] = own * (weights[-len(own) :, None] > 0)
        # The means steady it where most messages are long, and only blur what short ones teach.
        weights[self.rows] *= (weights[self.rows] > 0).sum() / max(int((labels.weights > 0).sum()), 1)
        return LabelSet(values, weights, labels.spare)


def read_texts(features: Features, texts: list[str], tags: dict[str, Any]) -> tuple[Probe, LongMessages | None]:
    """`tags` are the configuration's entries about them."""
    tokenizer, plain = features.tokenizer, [strip_markup(text) or "." for text in texts]
    batch = tokenizer.encode_requests([[text] for text in texts])
    pooling = PassagePooling(len(tags["strategies"]), tags["thresholds"] is not None, tags["catch_all"])
    if not (cut := features.passages(batch, tags["passage_tokens"])):
        none = LongMessages(np.arange(0), Segments(np.arange(0)), pooling)
        return Probe(features.of(batch), plain), none if tags["passage_tokens"] else None
    read, messages = features.of(cut.batch), cut.batch.requests
    long = np.flatnonzero(messages.lengths > 1)
    rows, passages = messages.select(long)
    values = read[np.r_[messages.starts, rows]]
    values[long] = [
        read[start:end].mean(0, np.float32)
        for start, end in zip(messages.starts[long], messages.ends[long], strict=True)
    ]
    ids = np.split(cut.batch.ids, cut.batch.sentences.ends)
    worded = tokenizer.batch_decode([ids[row][:-1].tolist() for row in rows])
    return Probe(values, plain + worded, len(texts)), LongMessages(long, passages, pooling)
