"""How far coders agree, as plain data."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..stats.agreement import cohen_kappa, krippendorff_alpha

# A sentence's request, and each coder's label for it.
Vote = tuple[Hashable, Mapping[str, str | None]]

# Resampling fewer requests than this gives intervals that are too narrow.
_FEWEST_REQUESTS = 10


def summarise(votes: Iterable[Vote], codes: Sequence[str] = ()) -> dict[str, Any] | None:
    """Measure the sentences that two or more coders labelled; None if there is none. The result holds no text or name.

    It has the counts `coders`, `requests` and `sentences`; `unanimous`, a share of the sentences; `alpha` and `kappa`;
    `strategies`, with `sentences`, `requests`, `alpha` and `kappa` for each; and `confusions`, commonest first.
    A figure is {"value", "low", "high"}, each None where it cannot be measured. `kappa` is None past two coders.
    """
    given = ((request, {coder: label for coder, label in labels.items() if label}) for request, labels in votes)
    shared = [(request, labels) for request, labels in given if len(labels) > 1]
    if not shared:
        return None
    coders = sorted({coder for _, labels in shared for coder in labels})
    used = {label for _, labels in shared for label in labels.values()}
    names = [code for code in codes if code in used] + sorted(used - set(codes))
    number = {name: index for index, name in enumerate(names)}
    # Sorted, so that the order of the rows does not move an interval.
    clusters = np.unique([str(request) for request, _ in shared], return_inverse=True)[1]
    counts = np.zeros((len(shared), len(names)))
    cells = [(unit, number[label]) for unit, (_, labels) in enumerate(shared) for label in labels.values()]
    np.add.at(counts, tuple(np.transpose(cells)), 1)

    alphas = krippendorff_alpha(counts, clusters)
    kappas: Sequence[dict[str, Any] | None] = [None] * len(alphas)
    if len(coders) == 2:
        first, second = (np.array([number[labels[coder]] for _, labels in shared]) for coder in coders)
        kappas = cohen_kappa(first, second, len(names), clusters)

    hidden = {"low": None, "high": None} if clusters.max() + 1 < _FEWEST_REQUESTS else {}

    def figures(index: int, sentences: np.ndarray) -> dict[str, Any]:
        kappa = kappas[index]
        return {
            "requests": len(np.unique(clusters[sentences])),
            "sentences": int(sentences.sum()),
            "alpha": alphas[index] | hidden,
            "kappa": kappa and kappa | hidden,
        }

    present = counts > 0
    together = np.triu(present.T.astype(float) @ present, 1)
    pairs = sorted(zip(*np.nonzero(together), strict=True), key=lambda pair: -together[pair])
    return {
        "coders": len(coders),
        **figures(0, np.ones(len(shared), bool)),
        "unanimous": float(np.mean(present.sum(axis=1) == 1)),
        "strategies": {name: figures(index + 1, present[:, index]) for name, index in number.items()},
        "confusions": [{"strategies": [names[a], names[b]], "sentences": int(together[a, b])} for a, b in pairs],
    }
