"""How far coders agree, as plain data."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, permutations, product
from typing import Any, NamedTuple

import numpy as np

from ..data.reader.votes import REJECTED
from ..data.request import Label, codes_of, several
from ..stats.agreement import cohen_kappa, exact_match, krippendorff_alpha, of_sets

# A sentence's request, and each coder's label for it.
Vote = tuple[Hashable, Mapping[str, Label | None]]
# The codes that a coder's sheet had a column for, by request and coder. Without an entry, all of them.
Asked = Mapping[tuple[Any, str], Collection[str]]
_Figure = dict[str, Any]
_Shared = list[tuple[Hashable, dict[str, Any]]]

# Resampling fewer requests than this gives intervals that are too narrow.
_FEWEST_REQUESTS = 10


def summarise(votes: Iterable[Vote], codes: Sequence[str] = (), asked: Asked | None = None) -> dict[str, Any] | None:
    """Measure the sentences that two or more coders labelled; None if there is none. The result holds no text or name.

    It has the counts `coders`, `requests` and `sentences`; `unanimous`, a share of the sentences; `alpha` and `kappa`;
    `strategies`, with `sentences`, `requests`, `alpha` and `kappa` for each; and `confusions`, commonest first.
    A figure is {"value", "low", "high"}, each None where it cannot be measured. `kappa` is None past two coders.

    Where labels are sets of codes, `distance` is "MASI", the overall figures compare the sets by it, `exact_match` is
    `unanimous` as a figure, and a code's figures are for yes against no.
    """
    shared = _shared((request, {c: label for c, label in labels.items() if label}) for request, labels in votes)
    if not shared:
        return None
    labels = {label for _, own in shared for label in own.values()}
    used = {code for label in labels for code in codes_of(label)}
    names = [code for code in codes if code in used] + sorted(used - set(codes))
    if any(isinstance(label, tuple) for label in labels):
        return _of_sets(shared, [name for name in names if name != REJECTED], asked or {})
    overall, strategies, present = _Panel(shared).nominal(names)
    together = np.triu(present.T.astype(float) @ present, 1)
    pairs = sorted(zip(*np.nonzero(together), strict=True), key=lambda pair: -together[pair])
    return overall | {
        "strategies": dict(zip(names, strategies, strict=True)),
        "confusions": [{"strategies": [names[a], names[b]], "sentences": int(together[a, b])} for a, b in pairs],
    }


def _shared(votes: Iterable[tuple[Hashable, dict[str, Any]]]) -> _Shared:
    return [(request, labels) for request, labels in votes if len(labels) > 1]


def _of_sets(shared: _Shared, names: list[str], asked: Asked) -> dict[str, Any]:
    """A code counts among the coders who had a column for it, and sets are compared in the codes that all had."""
    sets: _Shared = []
    confused = Counter[tuple[str, ...]]()
    for request, labels in shared:
        common = set(names).intersection(*(asked.get((request, coder), names) for coder in labels))
        own = {coder: common.intersection(codes_of(label)) for coder, label in labels.items()}
        sets.append((request, {coder: several(codes) for coder, codes in own.items()}))
        swaps = chain(*(product(one - two, two - one) for one, two in permutations(own.values(), 2)))
        confused.update({tuple(sorted(pair, key=names.index)) for pair in swaps})
    distinct = sorted({label for _, labels in sets for label in labels.values()})
    members, panel = sorted(set(chain(*distinct))), _Panel(sets)
    table = np.array([[code in own for code in members] for own in distinct])
    alpha, kappa = of_sets(panel.numbered(distinct), table, panel.clusters, len(panel.coders) == 2)

    strategies = {}
    for name in names:
        answers = _shared(
            (
                request,
                {c: name in codes_of(label) for c, label in labels.items() if name in asked.get((request, c), names)},
            )
            for request, labels in shared
        )
        if answers:
            strategies[name] = _Panel(answers).nominal([True, False]).by_label[0]
    pairs = sorted(confused, key=lambda pair: (-confused[pair], pair))
    return panel.overall(alpha, kappa) | {
        "distance": "MASI",
        "exact_match": exact_match(panel.unanimous, panel.clusters) | panel.hidden,
        "strategies": strategies,
        "confusions": [{"strategies": list(pair), "sentences": confused[pair]} for pair in pairs],
    }


class _Panel:
    """The sentences that coders share."""

    def __init__(self, shared: _Shared) -> None:
        self.labels = [own for _, own in shared]
        self.coders = sorted({coder for own in self.labels for coder in own})
        # Sorted, so that the order of the rows does not move an interval.
        self.clusters = np.unique([str(request) for request, _ in shared], return_inverse=True)[1]
        self.unanimous = np.array([len(set(own.values())) == 1 for own in self.labels])
        self.hidden = {"low": None, "high": None} if self.clusters.max() + 1 < _FEWEST_REQUESTS else {}

    def numbered(self, labels: Sequence[Hashable]) -> list[list[int]]:
        """Each sentence's votes, in the order of the coders."""
        number = {label: index for index, label in enumerate(labels)}
        return [[number[own[coder]] for coder in sorted(own)] for own in self.labels]

    def nominal(self, labels: Sequence[Hashable]) -> "_Nominal":
        votes = self.numbered(labels)
        counts = np.zeros((len(votes), len(labels)))
        np.add.at(counts, tuple(np.transpose([(unit, vote) for unit, own in enumerate(votes) for vote in own])), 1)
        alphas = krippendorff_alpha(counts, self.clusters)
        kappas: Sequence[_Figure | None] = [None] * len(alphas)
        if len(self.coders) == 2:
            first, second = np.transpose(votes)
            kappas = cohen_kappa(first, second, len(labels), self.clusters)
        present = counts > 0
        return _Nominal(
            self.overall(alphas[0], kappas[0]), list(map(self._figures, present.T, alphas[1:], kappas[1:])), present
        )

    def overall(self, alpha: _Figure, kappa: _Figure | None) -> dict[str, Any]:
        figures = self._figures(np.ones(len(self.labels), bool), alpha, kappa)
        return {"coders": len(self.coders), **figures, "unanimous": float(self.unanimous.mean())}

    def _figures(self, sentences: np.ndarray, alpha: _Figure, kappa: _Figure | None) -> dict[str, Any]:
        return {
            "requests": len(np.unique(self.clusters[sentences])),
            "sentences": int(sentences.sum()),
            "alpha": alpha | self.hidden,
            "kappa": kappa and kappa | self.hidden,
        }


class _Nominal(NamedTuple):
    overall: dict[str, Any]
    by_label: list[dict[str, Any]]
    # Whether any coder gave a label to a sentence.
    present: np.ndarray
