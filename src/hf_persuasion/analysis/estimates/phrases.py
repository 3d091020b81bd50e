"""Words and phrases that go with the outcome: found in one half of the requests and measured in the other."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...data.request import Request
from ...models.markup import strip_markup
from ...stats.confirmation import confirm, deal
from ...stats.regression import Design, indicators, slopes
from .words import WORD

COLUMNS = ("phrase", "requests", "rate", "effect", "ci_low", "ci_high", "q_value", "confirmed", "example")
# Independent requests with the phrase, in each half.
MIN_USES = 10

_CANDIDATES, _MOST_OVERLAP, _EXAMPLE_CHARACTERS = 40, 0.6, 240


def rank_phrases(requests: list[Request], design: Design, seed: int) -> pd.DataFrame:
    """Every figure comes from the half that had no say in choosing the phrase, so being chosen does not inflate it."""
    finding = deal(design.clusters, 2, seed) == 0
    first, second = ([requests[i] for i in np.flatnonzero(rows)] for rows in (finding, ~finding))
    phrases, directions = _candidates(first, design.select(finding))
    if not phrases or not second:
        return pd.DataFrame(columns=COLUMNS).astype({"confirmed": bool})
    judging = design.select(~finding)
    present = sparse.csc_array(_vectorizer(vocabulary=phrases).transform(second), dtype=float)
    found, uses = slopes(present, judging), present.sum(0)
    tested = (_independent_uses(present, judging) >= MIN_USES) & ~np.isnan(found.effect)
    q, confirmed = confirm(np.where(tested, found.p_value, np.nan))
    table = pd.DataFrame(
        {
            "phrase": phrases,
            "requests": uses.astype(int),
            "rate": present.T @ np.array([request.outcome for request in second]) / np.maximum(uses, 1),
            "effect": found.effect,
            "ci_low": found.effect - found.margin,
            "ci_high": found.effect + found.margin,
            "q_value": q,
            "confirmed": confirmed & (found.effect * directions > 0),
        }
    )[tested]
    table["example"] = [
        _example(phrases[i], [second[row] for row in present[:, [i]].indices[:20]]) for i in table.index
    ]
    return table.sort_values(["confirmed", "q_value"], ascending=[False, True], ignore_index=True)


def _candidates(requests: list[Request], design: Design) -> tuple[list[str], np.ndarray]:
    """The strongest phrases and their signs, without those that mostly mark the same requests as a stronger one."""
    vectorizer = _vectorizer(min_df=MIN_USES, dtype=np.float32)
    try:
        present = sparse.csc_array(vectorizer.fit_transform(requests))
    except ValueError:
        # No phrase is common enough.
        return [], np.zeros(0)
    residuals = design.residual(design.outcomes[:, None])[:, 0]
    uses = present.sum(0)
    between = (design.members @ present).power(2).T @ (1 / design.members.sum(1))
    information = np.maximum(uses - between - np.square(present.T @ design.basis).sum(1), 1)
    scores = present.T @ residuals / np.sqrt(information) / (residuals.std() + 1e-9)
    scores[_independent_uses(present, design) < MIN_USES] = 0
    leading = np.argsort(-np.abs(scores), kind="stable")[: min(10 * _CANDIDATES, (np.abs(scores) > 2).sum())]
    names = vectorizer.get_feature_names_out()[leading]
    shared, sizes = (present[:, leading].T @ present[:, leading]).toarray(), uses[leading]
    chosen: list[int] = []
    for index, name in enumerate(names):
        # "credit card" is "credit" again, but a rare phrase is not a common word that happens to come with it.
        scale = [min if set(name.split()) & set(names[other].split()) else max for other in chosen]
        if all(
            shared[index, o] < _MOST_OVERLAP * of(sizes[index], sizes[o]) for o, of in zip(chosen, scale, strict=True)
        ):
            chosen.append(index)
    return names[chosen[:_CANDIDATES]].tolist(), np.sign(scores[leading[chosen[:_CANDIDATES]]])


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(analyzer=_phrases, **options)


def _independent_uses(present: sparse.csc_array, design: Design) -> np.ndarray:
    return ((indicators(design.clusters) @ present) > 0).sum(0)


def _phrases(request: Request) -> set[str]:
    found: set[str] = set()
    for sentence in request.sentences:
        words = WORD.findall(strip_markup(sentence).lower().replace("’", "'"))
        found.update(words, map(" ".join, pairwise(words)))
    return found


def _example(phrase: str, requests: list[Request]) -> str:
    """The first short sentence with the phrase, whatever its outcome."""
    sentences = [text for request in requests for text in request.sentences if phrase in _phrases(Request([text]))]
    text = min(map(strip_markup, sentences), key=lambda text: max(len(text), _EXAMPLE_CHARACTERS))
    if len(text) <= _EXAMPLE_CHARACTERS:
        return text
    start = max(text.lower().find(phrase.split()[0]) - _EXAMPLE_CHARACTERS // 2, 0)
    return f"…{text[start : start + _EXAMPLE_CHARACTERS]}…"
