"""Bootstrap intervals."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

# {"value", "low", "high"}: an estimate with its 95% interval.
Figure = dict[str, Any]

_RESAMPLES = 1000


def bootstrap(statistic: Callable[[np.ndarray], np.ndarray], requests: int) -> list[Figure]:
    rows = np.arange(requests)
    values = statistic(rows)
    bounds = np.full((2, len(values)), np.nan)
    if requests > 1:
        with warnings.catch_warnings():
            # A resample may lack a rare class. Such resamples are skipped for that class.
            warnings.simplefilter("ignore", RuntimeWarning)
            draws = stats.bootstrap(
                (rows,), statistic, n_resamples=_RESAMPLES, batch=50, vectorized=False, method="percentile", rng=0
            ).bootstrap_distribution
            bounds = np.nanpercentile(draws, (2.5, 97.5), axis=-1)
    return [
        {
            name: None if np.isnan(x) else round(float(x), 6)
            for name, x in zip(("value", "low", "high"), figure, strict=True)
        }
        for figure in zip(values, *bounds, strict=True)
    ]
