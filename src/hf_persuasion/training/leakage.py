"""Finds context columns and phrases that seem to give the outcome away."""

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeRegressor

from ..data.context import encoded_columns
from ..data.request import Request, with_outcomes
from ..models.afterwords import afterword_mask
from ..models.context import signed_log
from ..models.outcome_kinds import YES_NO, OutcomeKind

_MAX_REQUESTS = 5000
_MIN_REQUESTS = 20
_MAX_PHRASES = 3
_TELLING_AUC, _TELLING_CORRELATION, _TELLING_PURITY = 0.9, 0.97, 0.95


def find_leaks(requests: list[Request], kind: OutcomeKind) -> list[str]:
    known = with_outcomes(requests)
    if len(known) < _MIN_REQUESTS:
        return []
    leaks = []
    sample = [known[index] for index in np.random.default_rng(0).permutation(len(known))[:_MAX_REQUESTS]]
    outcomes = np.array([request.outcome for request in sample])
    if outcomes.std():
        leaks += _columns(sample, outcomes, kind is YES_NO)
        if kind is YES_NO:
            leaks += _phrases([_as_first_posted(request)[:5000] for request in sample], outcomes)
    return leaks


def _as_first_posted(request: Request) -> str:
    marks = afterword_mask(request.sentences)
    return " ".join(sentence for sentence, late in zip(request.sentences, marks, strict=True) if not late)


def _columns(requests: list[Request], outcomes: np.ndarray, binary: bool) -> list[str]:
    leaks = []
    for field, values in encoded_columns(requests):
        if not values.size:
            continue
        tree = DecisionTreeRegressor(min_samples_leaf=max(len(requests) // 100, 2), random_state=0)
        guesses = cross_val_predict(tree, values, signed_log(outcomes), cv=KFold(5))
        if binary:
            measure, strength, limit = "AUC", roc_auc_score(outcomes, guesses), _TELLING_AUC
        else:
            measure, strength, limit = "correlation", stats.spearmanr(outcomes, guesses).statistic, _TELLING_CORRELATION
        if strength >= limit:
            leaks.append(
                f"the column {field['name']!r} alone predicts the outcome ({measure} {strength:.2f}). "
                "If it was recorded afterwards, drop it from --context."
            )
    return leaks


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
