"""Outcome metrics for `evaluate.load`."""

from typing import Any

import datasets
import evaluate

from hf_persuasion.analysis.metrics import outcome_metrics


class PersuasionOutcome(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        number = datasets.Value("float64")
        return evaluate.MetricInfo(
            description="AUC, Brier score and macro-F1 of chances of success, or log RMSE of amounts, with intervals.",
            citation="",
            inputs_description="A score and an outcome a request. Options: kind ('binary' or 'amount') and threshold.",
            features=datasets.Features({"predictions": number, "references": number}),
        )

    def _compute(self, predictions: list[float], references: list[float], **options: Any) -> dict[str, Any]:
        return outcome_metrics(references, predictions, **options)
