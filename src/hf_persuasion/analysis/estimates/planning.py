"""How many more labelled requests would bring a share's interval to a given width."""

import numpy as np
import pandas as pd

from ...errors import InputError
from .labels import Labels
from .tables import ALL, Tagged

DEFAULT_WIDTH = 0.05


def checked_width(width: float | None) -> float:
    if width is not None and not 0 < width < 1:
        cause = f"an interval's width is a share between 0 and 1, and {width:g} is not"
        raise InputError(cause, "give 0.05 for 5 points from end to end,", "width")
    return width or DEFAULT_WIDTH


def more_to_label(shares: pd.DataFrame, tagged: Tagged, groups: np.ndarray | None, width: float) -> pd.Series:
    """For each row of `shares`, the further requests to draw from the whole table. Missing where nothing shows that.

    A squared width falls as 1/labelled - 1/all. An interval's allowances for a small sample fall faster, so the count
    errs on the safe side.
    """
    labels = tagged.labels
    if not tagged.correctable or labels.scattered:
        return pd.Series(pd.NA, shares.index, "Int64")
    drawn, left = (labels.request_weights == labels.request_weights.max()).sum(), (~labels.sampled).sum()
    widths = (shares["ci_high"] - shares["ci_low"]).where(lambda own: own < 1)
    # What skipped sentences add does not shrink with more requests. It goes when they are filled in.
    partitions = [np.zeros(len(labels.known), int), *([] if groups is None else [groups])]
    skipped = np.concatenate([_skipped(labels, own) for own in partitions])
    widths = (widths - skipped.repeat(len(tagged.codes))).clip(lower=1e-9)
    needed = (drawn + left) / (1 + (width / widths) ** 2 * left / drawn)
    return np.ceil(needed - drawn - 1e-9).clip(0, left).astype("Int64")


def advice(shares: pd.DataFrame, width: float, labels: Labels) -> list[str]:
    nouns, skipped = labels.nouns, labels.skipped.any()
    overall = shares[shares["group"] == ALL].dropna(subset="more_to_label")
    widths = overall["ci_high"] - overall["ci_low"]
    if overall.empty or not widths.any():
        return []
    goal, more = f"{100 * width:.3g} points from end to end", overall["more_to_label"].max()
    if widths.max() <= width:
        once = "once the ties are settled, " * bool(labels.tied)
        return [f"More labels: {once}none are needed to keep every overall share's interval within {goal}."]
    steps = [f"fill in the skipped {nouns.units}"] * bool(skipped)
    steps += [f"label about {more:,} more at random, of the {_unlabelled(overall):,} {nouns.wholes} left"] * bool(more)
    return [f"More labels: to narrow every overall share's interval to {goal}, {' and '.join(steps)}."]


def _unlabelled(overall: pd.DataFrame) -> int:
    return int((overall["requests"] - overall["labelled_requests"]).max())


def _skipped(labels: Labels, groups: np.ndarray) -> np.ndarray:
    """The skipped share of each group's sampled sentences."""
    weights = labels.sentence_weights
    return np.bincount(groups, weights * labels.skipped) / np.maximum(np.bincount(groups, weights), 1e-12)
