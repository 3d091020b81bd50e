"""How far coders agree, as plain data."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain, permutations, product
from typing import Any

import numpy as np

from ..data.reader.votes import REJECTED
from ..data.request import Label, codes_of, several
from ..stats.agreement import cohen_kappa, exact_match, krippendorff_alpha, masi_distances

# A sentence's request, and each coder's label for it.
Vote = tuple[Hashable, Mapping[str, Label | None]]
# The codes that a coder's sheet had a column for, by request and coder. Without an entry, all of them.
Asked = Mapping[tuple[Any, str], Collection[str]]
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
    tally = _Tally(shared, names)
    together = np.triu(tally.present.T.astype(float) @ tally.present, 1)
    pairs = sorted(zip(*np.nonzero(together), strict=True), key=lambda pair: -together[pair])
    return tally.overall() | {
        "strategies": {name: tally.of_label(name) for name in names},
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
    members = sorted(set(chain(*distinct)))
    tally = _Tally(sets, distinct, masi_distances(np.array([np.isin(members, own) for own in distinct], float)))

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
            strategies[name] = _Tally(answers, [True, False]).of_label(True)
    pairs = sorted(confused, key=lambda pair: (-confused[pair], pair))
    return tally.overall() | {
        "distance": "MASI",
        "exact_match": exact_match(tally.unanimous, tally.clusters) | tally.hidden,
        "strategies": strategies,
        "confusions": [{"strategies": list(pair), "sentences": confused[pair]} for pair in pairs],
    }


class _Tally:
    def __init__(self, shared: _Shared, labels: Sequence[Hashable], distances: np.ndarray | None = None) -> None:
        self.coders = sorted({coder for _, own in shared for coder in own})
        self.number = number = {label: index for index, label in enumerate(labels)}
        # Sorted, so that the order of the rows does not move an interval.
        self.clusters = np.unique([str(request) for request, _ in shared], return_inverse=True)[1]
        counts = np.zeros((len(shared), len(labels)))
        cells = [(unit, number[label]) for unit, (_, own) in enumerate(shared) for label in own.values()]
        np.add.at(counts, tuple(np.transpose(cells)), 1)
        self.present = counts > 0
        self.unanimous = self.present.sum(axis=1) == 1

        self.alphas = krippendorff_alpha(counts, self.clusters, distances)
        self.kappas: Sequence[dict[str, Any] | None] = [None] * len(self.alphas)
        if len(self.coders) == 2:
            first, second = (np.array([number[own[coder]] for _, own in shared]) for coder in self.coders)
            self.kappas = cohen_kappa(first, second, len(labels), self.clusters, distances)
        self.hidden = {"low": None, "high": None} if self.clusters.max() + 1 < _FEWEST_REQUESTS else {}

    def overall(self) -> dict[str, Any]:
        figures = self._figures(0, np.ones(len(self.present), bool))
        return {"coders": len(self.coders), **figures, "unanimous": float(self.unanimous.mean())}

    def of_label(self, label: Hashable) -> dict[str, Any]:
        return self._figures(self.number[label] + 1, self.present[:, self.number[label]])

    def _figures(self, index: int, sentences: np.ndarray) -> dict[str, Any]:
        kappa = self.kappas[index]
        return {
            "requests": len(np.unique(self.clusters[sentences])),
            "sentences": int(sentences.sum()),
            "alpha": self.alphas[index] | self.hidden,
            "kappa": kappa and kappa | self.hidden,
        }
