"""What a score is the sum of, and which sentences it left out."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .ragged import as_array
from .scored import ScoredText
from .states import Assessment

AFTERWORD = "marked as a later edit or update"
SAYS_LITTLE = "one word, or only courtesies"
ASIDE = "worded unlike the requests that the score was learned from"
REPEAT = "a repeat"


@dataclass
class Explanation:
    """One request's. `parts["words"]` and `left_out` have an entry a sentence."""

    parts: dict[str, Any] | None
    left_out: list[str | None]


def explanations(model: Any, assessment: Assessment) -> list[Explanation]:
    text, requests = assessment.text, assessment.text.whole.requests
    reasons, bounds = _left_out(text), list(pairwise([0, *requests.ends.tolist()]))
    if assessment.predictions is None:
        return [Explanation(None, [None] * (end - start)) for start, end in bounds]
    columns = {name: values.tolist() for name, values in _parts(model, assessment).items()}
    return [
        Explanation(
            {name: values[start:end] if name == "words" else values[index] for name, values in columns.items()},
            reasons[start:end],
        )
        for index, (start, end) in enumerate(bounds)
    ]


def _parts(model: Any, assessment: Assessment) -> dict[str, np.ndarray]:
    """In the units of a prediction. "words" has an entry a sentence, and the others an entry a request."""
    config, text = model.config, assessment.text
    network_weight, linear_weight, bias = model.calibration.coefficients.tolist()
    network = as_array(model.outcome_parts(text, assessment.requests)[0]).astype(float)
    parts = {name: np.zeros(len(network)) for name in ("base", "length", "context", "encoder")}
    parts["words"] = np.zeros(len(text.kept))
    if model.linear is not None:
        parts["base"], parts["length"], parts["context"], parts["words"][text.rows] = model.linear.parts(
            text.words, model.context_of(text.words)
        )
        if model.outcome_encoder is not None:
            parts["encoder"] = as_array(model.outcome_encoder(text))
    parts = {name: linear_weight * values for name, values in parts.items()}
    parts["base"] += bias
    # A recurrent level mixes tags, content and context, so that it cannot be taken apart.
    parts["network" if config.attends else "tags"] = network_weight * network
    return {
        name: config.kind.unscaled(values, config.outcome_mean * (name == "base"), config.outcome_scale)
        for name, values in parts.items()
    }


def _left_out(text: ScoredText) -> list[str | None]:
    reasons = np.full(len(text.kept), None, object)
    reasons[~text.kept] = REPEAT
    reasons[list(text.asides)] = ASIDE
    reasons[~text.says_enough] = SAYS_LITTLE
    if text.whole.afterword is not None:
        reasons[text.whole.afterword] = AFTERWORD
    return reasons.tolist()
