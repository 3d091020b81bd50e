"""`sentences.csv`: what other software needs to repeat the correction.

It has no text and no `strategy` column, so nothing reads its predictions back as labels.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from ...data.formats.apostrophe import needs_apostrophe
from ...data.request import NO_CODE
from .labels import Labels
from .tables import Tagged

NAME = "sentences.csv"

_DECIMALS = 3


def sentence_table(tagged: Tagged) -> pd.DataFrame:
    labels, probabilities = tagged.labels, tagged.probabilities
    owner, requests, codes = labels.sentences.owner, labels.requests, np.array(labels.strategies)
    ids = [request.id for request in requests]
    rows = np.array([request.row for request in requests])
    names = np.full(len(owner), None, object)
    names[labels.known] = _named(labels.values[labels.known], codes, labels.multi_label)
    # Where every sentence is labelled and no model has the codes, the labels stand in for predictions.
    answered = probabilities.any(1) | (tagged.given > 0) & labels.multi_label
    predicted = answered & (not np.array_equal(probabilities, labels.values))
    if labels.multi_label:
        guesses = pd.Categorical(np.where(predicted, _named(probabilities.round(), codes, True), np.array(None)))
    else:
        guesses = pd.Categorical.from_codes(np.where(predicted, probabilities.argmax(1), -1), codes)
    speakers = [name for request in requests for name in request.speakers or ()]
    columns = {
        "id": (np.array(ids, object) if any(ids) else rows)[owner],
        "row": rows[owner],
        "position": labels.sentences.position + 1,
        **({"speaker": speakers} if speakers else {}),
        "cluster": labels.clusters[owner],
        "labelled": labels.known.astype(int),
        "chance_drawn": _chances(labels) if tagged.correctable else np.nan,
        "label": names,
        "prediction": guesses,
    }
    for prefix, values, given in (("label_", labels.values, labels.known), ("p_", probabilities, predicted)):
        columns |= {prefix + code: np.where(given, own, np.nan) for code, own in zip(codes, values.T, strict=True)}
    return pd.DataFrame(columns, copy=False)


def _named(values: np.ndarray, codes: np.ndarray, multi_label: bool) -> np.ndarray:
    """Each row's codes in one cell, which is empty where the coders are tied."""
    kinds, rows = np.unique(values, axis=0, return_inverse=True)
    no_code = NO_CODE if multi_label else None
    names = [None if (own % 1).any() else "|".join(codes[own > 0]) or no_code for own in kinds.round(6)]
    return np.array(names, object)[rows]


def write_sentences(tagged: Tagged, path: Path) -> None:
    """Each distinct value is spelled once, since spelling millions of cells would take as long as the analysis."""
    table = sentence_table(tagged)
    for name in table.columns.drop(["row", "position", "cluster", "labelled"]):
        numbers, values = pd.factorize(table[name].round(_DECIMALS) if name.startswith("p_") else table[name])
        table[name] = pd.Series(np.array([*map(_cell, values), ""], object)[numbers], dtype=object)
    table.to_csv(path, index=False, encoding="utf-8-sig", errors="backslashreplace", lineterminator="\r\n")


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if needs_apostrophe(value) else value
    return f"{value:.10g}"


def _chances(labels: Labels) -> np.ndarray:
    """A row that was not drawn had the chance of those that were, and the table's own labels were certain."""
    weights = labels.sentence_weights if labels.scattered else labels.request_weights
    chances = weights.mean() / np.where(weights > 0, weights, weights.max())
    return chances if labels.scattered else chances[labels.sentences.owner]
