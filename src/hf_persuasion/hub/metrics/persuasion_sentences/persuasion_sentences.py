"""Sentence metrics for `evaluate.load`."""

from typing import Any

import datasets
import evaluate

from hf_persuasion.analysis.metrics import sentence_metrics


class PersuasionSentences(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        labels = datasets.List(datasets.Value("string"))
        if self.config_name == "multilabel":
            labels = datasets.List(labels)
        return evaluate.MetricInfo(
            description="Macro-F1, accuracy and per-class F1 of sentence tags, with intervals over requests.",
            citation="",
            inputs_description=(
                "One list of label names a request. A reference of None is unlabelled. In the 'multilabel' "
                "configuration each sentence has a list of names, and there is a micro-F1 too."
            ),
            features=datasets.Features({"predictions": labels, "references": labels}),
        )

    def _compute(self, predictions: list[list[Any]], references: list[list[Any]]) -> dict[str, Any]:
        return sentence_metrics(references, predictions)
