"""Finds context columns and phrases that seem to give the outcome away."""

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

from ..data.giveaways import check_context, outcome_sample
from ..data.request import Request
from ..models.afterwords import afterword_mask
from ..models.outcome_kinds import YES_NO, OutcomeKind

_MAX_PHRASES = 3
_TELLING_PURITY = 0.95


def find_leaks(requests: list[Request], kind: OutcomeKind) -> list[str]:
    leaks = check_context(requests)
    if kind is YES_NO and (sample := outcome_sample(requests)):
        outcomes = np.array([request.outcome for request in sample])
        leaks += _phrases([_as_first_posted(request)[:5000] for request in sample], outcomes)
    return leaks


def _as_first_posted(request: Request) -> str:
    marks = afterword_mask(request.sentences)
    return " ".join(sentence for sentence, late in zip(request.sentences, marks, strict=True) if not late)


def _phrases(texts: list[str], outcomes: np.ndarray) -> list[str]:
    vectorizer = CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"\w+|^")
    present = vectorizer.fit_transform(texts).tocsc()
    counts, successes = present.getnnz(axis=0), present.T @ outcomes
    rate = outcomes.mean()
    chance = np.minimum(stats.binom.sf(successes - 1, counts, rate), stats.binom.cdf(successes, counts, rate))
    pure = np.maximum(successes, counts - successes) >= _TELLING_PURITY * counts
    # Where one outcome is nearly certain anyway, a phrase must make the other far rarer still.
    telling = np.minimum(successes / rate, (counts - successes) / (1 - rate)) <= 0.1 * counts
    suspects = np.flatnonzero(pure & telling & (chance * (counts >= 5).sum() < 0.01))
    names = vectorizer.get_feature_names_out()
    leaks: list[str] = []
    covered = np.zeros(len(texts), dtype=bool)
    for column in sorted(suspects, key=lambda column: (chance[column], -len(names[column]))):
        rows = present[:, [column]].indices
        if covered[rows].mean() < 0.5 and len(leaks) < _MAX_PHRASES:
            covered[rows] = True
            leaks.append(
                f"of {counts[column]} requests with the phrase {names[column].strip()!r}, "
                f"{successes[column]:.0f} succeed ({rate:.0%} do overall). If it was written afterwards, remove it."
            )
    return leaks
