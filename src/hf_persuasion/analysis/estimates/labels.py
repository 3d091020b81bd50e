"""The labels as arrays, how many rows each stands for, and whether they can pass for a random sample."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from ...data.clusters import cluster_numbers
from ...data.request import Request
from ...labelling.matrix import LabelMatrix
from ...models.layout import Layout
from ...stats.balance import imbalance
from ...stats.regression import indicators, two_sided_p
from ..adjustment import context_columns
from ..nouns import Nouns

# Independent labelled requests, below which no correction is tried.
MIN_LABELLED = 10
# The chance that a random sample is taken for none.
_FALSE_ALARMS = 0.001
_RELATED = 0.01
# With more than this share of a table's requests labelled, or of those requests' sentences, the rest were skipped.
_NEARLY_ALL_REQUESTS, _MOST_SENTENCES = 0.9, 0.7


@dataclass
class Labels:
    """`drawn` are the indices of the requests that sheets record as drawn at random, and `reached` are those of
    them that a coder got to.
    """

    requests: list[Request]
    strategies: list[str]
    drawn: list[int]
    reached: list[int] = field(default_factory=list)
    multi_label: bool = False
    nouns: Nouns = field(default_factory=Nouns)

    @cached_property
    def sentences(self) -> Layout:
        return Layout(np.array([len(request.sentences) for request in self.requests]))

    @cached_property
    def clusters(self) -> np.ndarray:
        return cluster_numbers(self.requests)

    @cached_property
    def draws(self) -> np.ndarray:
        """The clusters of the labelled requests by themselves. A chain through unlabelled ones joins no labels."""
        numbers = np.zeros(len(self.requests), int)
        numbers[self.sampled] = cluster_numbers(list(compress(self.requests, self.sampled)))
        return numbers

    @cached_property
    def matrix(self) -> LabelMatrix:
        return replace(LabelMatrix.of_coders(self.requests, self.strategies), multi_label=self.multi_label)

    @property
    def values(self) -> np.ndarray:
        return self.matrix.values

    @property
    def known(self) -> np.ndarray:
        return self.matrix.judged

    @property
    def tied(self) -> int:
        return int(((self.values > 0) & (self.values < 1 - 1e-9)).any(1).sum())

    @cached_property
    def touched(self) -> np.ndarray:
        return self.sentences.total(self.known) > 0

    @cached_property
    def whole(self) -> np.ndarray:
        return self.sentences.total(self.known) == self.sentences.lengths

    @cached_property
    def scattered(self) -> bool:
        """Whether single sentences were labelled rather than requests, which says nothing of what a request lacks."""
        several = self.sentences.lengths > 1
        mostly_partial = 2 * (self.whole & several).sum() < (self.touched & several).sum()
        return bool(mostly_partial and self.known.sum() < _MOST_SENTENCES * self.sentences.lengths[self.touched].sum())

    @cached_property
    def sampled(self) -> np.ndarray:
        """The requests that were meant to be labelled."""
        if not self.drawn and self.touched.mean() > _NEARLY_ALL_REQUESTS:
            return np.ones(len(self.requests), bool)
        return self.touched | np.isin(np.arange(len(self.requests)), self.reached)

    @cached_property
    def skipped(self) -> np.ndarray:
        return self.sampled[self.sentences.owner] & ~self.known & (not self.scattered)

    @cached_property
    def request_weights(self) -> np.ndarray:
        drawn = self.sampled & np.isin(np.arange(len(self.requests)), self.drawn)
        if drawn.sum() < MIN_LABELLED:
            return self.sampled.astype(float)
        # The sheets were drawn from the rows without labels, so the table's own labels stand only for themselves.
        own = self.sampled & ~drawn
        return own + drawn * (~own).sum() / drawn.sum()

    @cached_property
    def whole_weights(self) -> np.ndarray:
        """Only a whole request shows which strategies it lacks, so those stand in for partial ones of like length."""
        weights, lengths = self.request_weights * self.whole, self.sentences.lengths
        open_to_gaps = self.touched & (lengths > 1)
        if 0 < self.whole[open_to_gaps].sum() < open_to_gaps.sum():
            from sklearn.linear_model import LogisticRegression

            sizes = np.log(lengths[open_to_gaps])[:, None]
            weights[open_to_gaps] /= (
                LogisticRegression().fit(sizes, self.whole[open_to_gaps]).predict_proba(sizes)[:, 1]
            )
        return weights

    @cached_property
    def sentence_weights(self) -> np.ndarray:
        return self.known.astype(float) if self.scattered else self.request_weights[self.sentences.owner]

    def independent(self, requests: np.ndarray) -> int:
        return len(np.unique(self.clusters[requests]))

    def accuracy(self, tagger: LabelMatrix) -> float | None:
        """On the labelled sentences that it tags. With several codes, this is the micro-F1."""
        both = self.known & tagger.judged
        return self._match(tagger.likeliest().in_codes(self.strategies).values, both) if both.any() else None

    @property
    def commonest(self) -> float | None:
        """The `accuracy` of giving every sentence the commonest code."""
        always = np.arange(len(self.strategies)) == self.values.sum(0).argmax()
        return self._match(np.broadcast_to(always, self.values.shape), self.known) if self.known.any() else None

    def _match(self, tags: np.ndarray, rows: np.ndarray) -> float:
        labels, tags = self.values[rows], tags[rows]
        most = max(labels.sum() + tags.sum(), 1) / 2 if self.multi_label else rows.sum()
        return float((labels * tags).sum() / most)

    def unusual(self, rows: np.ndarray) -> int:
        """How many of these rows have other than the commonest label, or set of codes."""
        if not self.multi_label:
            return round(rows.sum() - self.values[rows].sum(0).max())
        return int(rows.sum() - np.unique(self.values[rows], axis=0, return_counts=True)[1].max(initial=0))

    def as_machine(self, name: str, probabilities: np.ndarray) -> LabelMatrix:
        """With several codes, each is given to the likeliest sentences, about as many as the labels give it to."""
        if not self.multi_label:
            return LabelMatrix.of_machine(name, self.strategies, probabilities)
        lacking = 1 - self.values.sum(0) / max(self.known.sum(), 1)
        cuts = [np.quantile(own, share.clip(0, 1)) for own, share in zip(probabilities.T, lacking, strict=True)]
        return LabelMatrix.of_machine(name, self.strategies, probabilities, np.maximum(cuts, 1e-6).tolist())

    def unlike_the_rest(self, tags: np.ndarray, groups: dict[str, np.ndarray]) -> list[str]:
        """Name what the labelled rows differ in, past all chance. `tags` are cross-fitted probabilities."""
        owner, lengths = self.sentences.owner, self.sentences.lengths
        features = dict(self._features(groups))
        if self.scattered:
            weights, clusters = self.sentence_weights, self.clusters[owner]
            features = {name: values[owner] for name, values in features.items()}
            sizes = np.array([len(sentence) for request in self.requests for sentence in request.sentences])
            places = (self.sentences.position + 0.5) / lengths[owner]
            features |= {
                f"{self.nouns.unit} length": sizes[:, None],
                f"place in the {self.nouns.whole}": places[:, None],
            }
        else:
            weights, clusters = self.request_weights, self.clusters
            tags = indicators(owner) @ tags / lengths[:, None]
        features["the strategies that the tagger sees in them"] = tags
        level = _FALSE_ALARMS / len(features)
        differs = [imbalance(weights, clusters, values).min() * values.shape[1] < level for values in features.values()]
        return list(compress(features, differs))

    def follow(self, tags: np.ndarray) -> bool:
        """Whether the labels go with these cross-fitted probabilities, past chance."""
        labels, guesses = (values[self.known] - values[self.known].mean(0) for values in (self.values, tags))
        sums = indicators(self.draws[self.sentences.owner][self.known]) @ (labels * guesses).sum(1)
        score = sums.mean() * np.sqrt(len(sums)) / (sums.std(ddof=1) + 1e-12)
        return bool(score > 0 and two_sided_p(score, len(sums) - 1) / 2 < _RELATED)

    def lie_together(self) -> bool:
        """Whether labelled requests come in runs of rows that no cluster explains."""
        apart = self.clusters[1:] != self.clusters[:-1]
        follows = self.touched[1:][self.touched[:-1]] & apart[self.touched[:-1]]
        return bool(follows.sum() > MIN_LABELLED and follows.mean() > (1 + self.touched.mean()) / 2)

    def _features(self, groups: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
        yield "length", np.column_stack((self.sentences.lengths, [len(request.text) for request in self.requests]))
        outcomes = np.array([request.outcome for request in self.requests], dtype=float)
        if not (missing := np.isnan(outcomes)).all():
            yield "outcome", np.column_stack((np.where(missing, np.nanmean(outcomes), outcomes), missing))
        if context := [values for values in context_columns(self.requests) if values.size]:
            yield "context", np.column_stack(context)
        for name, numbers in groups.items():
            yield name, numbers[:, None] == np.arange(numbers.max() + 1)
