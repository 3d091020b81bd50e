"""What the teacher learns from and what comes of it, whether a sentence has one code or several."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..privacy import MIN_SOURCES

# What a definition or an example counts for beside a labelled sentence, and what a guess does.
LINE_WEIGHT, GUESS_WEIGHT = 1.5, 0.1
NEVER = -30.0
# Guesses and labels together are about this many, but there is always room for some guesses.
_ROWS_AGAIN, _FEWEST_SPARE = 3000, 500
# With this many labels, their scarcity is one half.
_HALF_WAY = 100


@dataclass
class Pool:
    """A row a sentence that the teacher reads.

    `lines` has the code of each definition and example, and `own` marks the table's own sentences. `sources` are
    given if what is learned will be stored. `clusters`, which are left out together, are given for several codes.
    Where some rows are passages of others, `whole` marks the rest.
    """

    lines: np.ndarray
    own: np.ndarray
    sources: np.ndarray | None = None
    clusters: np.ndarray | None = None
    whole: np.ndarray | None = None

    @property
    def multi_label(self) -> bool:
        return self.clusters is not None

    @property
    def counted(self) -> np.ndarray:
        """The rows among which a code's share should be as it is among the labels."""
        return self.own if self.whole is None else self.own & self.whole

    def at(self, rows: np.ndarray | slice) -> "Pool":
        return Pool(*(None if part is None else part[rows] for part in vars(self).values()))  # type: ignore[arg-type]


class LabelSet(NamedTuple):
    """A row of `values` is a label, unless its weight is zero. The teacher may learn from its `spare` guesses."""

    values: np.ndarray
    weights: np.ndarray
    spare: np.ndarray

    @property
    def targets(self) -> np.ndarray:
        return self.values * self.weights[:, None]

    @property
    def scarcity(self) -> float:
        """From 1 with no labels towards 0."""
        return _HALF_WAY / (_HALF_WAY + np.count_nonzero(self.weights))


class Learned(NamedTuple):
    """Each sentence's `logits`. Where spelling has no share, they are its features times `weights`, plus `bias`.

    A long message's are those of its passages, combined with the weight in `pooling`.
    """

    weights: np.ndarray
    bias: np.ndarray
    logits: np.ndarray
    thresholds: np.ndarray | None = None
    pooling: np.ndarray | None = None


def offered_rows(labels: LabelSet, known: np.ndarray) -> np.ndarray:
    """The spare sentences whose guesses there is room for."""
    return labels.spare & (labels.spare.cumsum() <= max(_ROWS_AGAIN - known.sum(), _FEWEST_SPARE))


def spread_over_sources(column: np.ndarray, labelled: np.ndarray, ranked: np.ndarray, pool: Pool) -> None:
    """The weights of a code with one labelled sentence would be that sentence's features.

    So the surest guesses of other sources make up the number, as full labels. Failing those, only the codebook is left.
    """
    own, sources = pool.own, pool.sources
    assert sources is not None
    have = np.unique(sources[labelled[own[labelled]]])
    others = ranked[~np.isin(sources[ranked], have)]
    firsts = others[np.sort(np.unique(sources[others], return_index=True)[1])]
    if len(have) + len(firsts) < MIN_SOURCES:
        column[own] = 0
    else:
        column[firsts[: max(MIN_SOURCES - len(have), 0)]] = 1
