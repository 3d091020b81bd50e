"""Metrics for plain lists of labels and scores. Each figure is {"value", "low", "high"}: a 95% bootstrap interval."""

from typing import Any

import numpy as np

from ..data.request import several
from ..judging.outcomes import Dependence, Values, compare_scores
from ..judging.tags import Tags, TagTally
from ..stats.intervals import Figure


def sentence_metrics(truth: Tags, predicted: Tags, clusters: np.ndarray | None = None) -> dict[str, Any]:
    """Compare one list of labels a request, None being unlabelled. Macro-F1 is over the classes of `truth`.

    Where a sentence has any number of codes, its label is a list of them, and there is a micro-F1 too.
    `clusters` numbers the requests that are resampled together.
    """
    truth, predicted = (
        [[several(label) if isinstance(label, list | tuple) else label for label in own] for own in tags]
        for tags in (truth, predicted)
    )
    return TagTally(truth, predicted, clusters).metrics()


def outcome_metrics(
    truth: Values, scores: Values, kind: str = "binary", threshold: float = 0.5, design: Dependence | None = None
) -> dict[str, Any]:
    """For yes/no: AUC, Brier score, and macro-F1 at `threshold`. For an amount: RMSE and MAE of log(1 + amount).

    `bias` is the mean score less the mean outcome. Within experiments there is only the share of `pairs` called right.
    """
    return compare_scores(truth, {"": scores}, kind, threshold, design)[0][""]


def advantage(
    truth: Values, scores: Values, rival: Values, kind: str = "binary", design: Dependence | None = None
) -> Figure:
    """How much higher the AUC or the share of pairs is than a rival's, or how much lower the RMSE."""
    return compare_scores(truth, {"": scores, "rival": rival}, kind, design=design)[1]["rival"]
