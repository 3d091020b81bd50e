"""The analyses of the two papers, as published. They describe the model's attention, which is not importance."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ...data.clusters import cluster_numbers
from ...data.request import Label, Request
from ...models.pipeline_persuasion import PersuasionPipeline, Predictions
from ...models.ragged import Segments
from ...stats.regression import critical_t
from .ranking import pattern_name
from .steps import END, START, framed, steps_of

_RARE_TRIPLET_SHARE = 0.005
_MIN_TRIPLET_REQUESTS = 5
_MIN_WORD_COUNT = 5
_WORDS_PER_STRATEGY = 10


@dataclass
class PaperViews:
    """`doubt` says why the attention behind these means nothing here, if so. The report then leaves them out."""

    triplets: pd.DataFrame
    summary: dict[str, Any]
    usage: pd.DataFrame
    words: pd.DataFrame
    model: str
    doubt: str | None


@dataclass
class Reading:
    """A model's reading of requests. `tags` are the requests' own labels where they have them."""

    requests: list[Request]
    predictions: Predictions
    sentences: Segments
    tags: np.ndarray

    @classmethod
    def of(cls, requests: list[Request], pipe: PersuasionPipeline) -> "Reading":
        predictions = pipe.predictions({"sentences": request.sentences} for request in requests)
        guesses = np.array(pipe.model.config.strategies, dtype=object)[predictions.probabilities.argmax(1)]
        own = [tag for request in requests for tag in request.tags]
        tags = np.array([tag or guess for tag, guess in zip(own, guesses, strict=True)], dtype=object)
        return cls(requests, predictions, Segments(np.array([len(r.sentences) for r in requests])), tags)


def attended_triplets(reading: Reading) -> pd.DataFrame:
    """Each request's triplet around its most attended sentence; `first` and `end` delimit its sentences."""
    attention, shares = reading.predictions.attention, reading.predictions.strategy_attention
    rows = []
    for request, start, stop in zip(reading.requests, reading.sentences.starts, reading.sentences.ends, strict=True):
        peak = int(attention[start:stop].argmax())
        first, end = max(peak - 1, 0), min(peak + 2, stop - start)
        window = slice(start + first, start + end)
        labels = [START] * (peak == 0) + reading.tags[window].tolist() + [END] * int(start + peak + 1 == stop)
        share = np.nan if shares is None else shares[window].mean()
        rows.append((pattern_name(labels), request.outcome, attention[window].sum(), share, first, end))
    return pd.DataFrame(rows, columns=["pattern", "outcome", "attention_held", "strategy_attention", "first", "end"])


def triplet_table(reading: Reading, triplets: pd.DataFrame) -> pd.DataFrame:
    """Table 6 of Shaikh et al., best first, without rare triplets and those with "other".

    As in the paper, `rate` is over every request that contains the triplet, attended or not. `attended_rate` is over
    the `requests` whose most attended triplet it is.
    """
    table = triplets.groupby("pattern").agg(
        requests=("outcome", "size"),
        attended_rate=("outcome", "mean"),
        strategy_attention=("strategy_attention", "mean"),
    )
    common = table["requests"] >= max(_RARE_TRIPLET_SHARE * len(triplets), _MIN_TRIPLET_REQUESTS)
    table = table[common & np.array(["other" not in pattern.split() for pattern in table.index])]
    wholes = [f" {pattern_name([START, *tags, END])} " for tags in np.split(reading.tags, reading.sentences.ends[:-1])]
    outcomes = triplets["outcome"].to_numpy()
    clusters = cluster_numbers(reading.requests)
    masks = [np.array([f" {pattern} " in whole for whole in wholes]) for pattern in table.index]
    rates = np.array([outcomes[mask].mean() for mask in masks])
    # Each cluster counts once, and a triplet's few outcomes are not trusted to vary less than all do.
    counts = np.array([len(set(clusters[mask])) for mask in masks])
    spreads = np.array([max(outcomes[mask].std(), outcomes.std()) for mask in masks])
    margins = critical_t(np.maximum(counts - 1, 1)) * spreads / np.sqrt(counts)
    low, high = np.clip((rates - margins, rates + margins), outcomes.min(), outcomes.max())
    table = table.assign(containing=[mask.sum() for mask in masks], rate=rates, ci_low=low, ci_high=high)
    return table.sort_values("rate", ascending=False, kind="stable").reset_index()


def triplet_summary(triplets: pd.DataFrame, table: pd.DataFrame) -> dict[str, float | None]:
    """How much attention triplets hold, and the correlation of a triplet's strategy attention with its rate."""
    summary = {
        "requests": len(triplets),
        "attention_held": float(triplets["attention_held"].mean()),
        "attention_held_sd": float(triplets["attention_held"].std(ddof=0)),
        **dict.fromkeys(("correlation", "correlation_low", "correlation_high", "p_value")),
    }
    if len(table) > 3 and table["strategy_attention"].nunique() > 1 and table["rate"].nunique() > 1:
        result = stats.pearsonr(table["strategy_attention"], table["rate"])
        low, high = map(float, result.confidence_interval())
        summary |= {"correlation": float(result.statistic), "p_value": float(result.pvalue)}
        summary |= {"correlation_low": low, "correlation_high": high}
    return summary


def strategy_usage(reading: Reading) -> pd.DataFrame:
    """How often each strategy is used and where (0 is the start, 1 the end), and its attention (1 is an even share)."""
    segments = reading.sentences
    lengths = segments.lengths[segments.owner]
    sentences = pd.DataFrame(
        {
            "strategy": reading.tags,
            "position": (segments.position + 0.5) / lengths,
            "opens": segments.position == 0,
            "closes": segments.position == lengths - 1,
            "attention": reading.predictions.attention * lengths,
        }
    ).groupby("strategy")
    usage = sentences.mean()
    usage.insert(0, "sentences", sentences.size())
    usage.insert(1, "share", usage["sentences"] / len(reading.tags))
    return usage.sort_values("sentences", ascending=False).reset_index()


def attended_words(reading: Reading, pipe: PersuasionPipeline) -> pd.DataFrame:
    """Each strategy's words with the highest mean attention, 1 being an even share of the sentence's."""
    predictions = reading.predictions
    codes, strategies = pd.factorize(reading.tags)
    lengths, vocabulary = predictions.token_counts, pipe.model.config.vocab_size
    keys = codes.repeat(lengths) * vocabulary + predictions.token_ids
    counts = np.bincount(keys)
    frequent = np.flatnonzero(counts >= _MIN_WORD_COUNT)
    attention = np.bincount(keys, predictions.word_attention * lengths.repeat(lengths))[frequent] / counts[frequent]
    tokens = pipe.tokenizer.convert_ids_to_tokens((frequent % vocabulary).tolist())
    words = pd.DataFrame(
        {
            "strategy": strategies[frequent // vocabulary],
            "word": pd.Series([token.lstrip("Ġ▁") for token in tokens], dtype=str),
            "count": counts[frequent],
            "attention": attention,
        }
    )
    words = words[words["word"].str.fullmatch(r"[^\W\d_]{2,}")]
    ordered = words.sort_values(["strategy", "attention"], ascending=[True, False])
    return ordered.groupby("strategy").head(_WORDS_PER_STRATEGY).reset_index(drop=True)


def transitions(sequences: Sequence[Sequence[Label]]) -> pd.DataFrame:
    """How often each strategy (a row) is followed by each other (a column)."""
    moves = [move for tags in sequences for pair in pairwise(framed(steps_of(tags))) for move in product(*pair)]
    steps = pd.DataFrame(moves, columns=["from", "to"])
    names = [name for name in steps["from"].value_counts().index if name != START]
    return (
        steps.value_counts().unstack(fill_value=0).reindex(index=[START, *names], columns=[*names, END], fill_value=0)
    )
