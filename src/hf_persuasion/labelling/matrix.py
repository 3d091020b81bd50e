"""The one form of labels, whoever gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..data.request import Label, Request, codes_of
from .strategies import catch_all


class Origin(Enum):
    PEOPLE = "people"
    MACHINE = "machine"


@dataclass(frozen=True)
class LabelMatrix:
    """A row a sentence and a column a code. `judged` marks the rows that have an answer, and the rest are zero.

    A row is a label, shares of the coders' votes, or a model's probabilities. `name` says whose, for a report.
    It sums to one, unless the matrix is `multi_label`: each column is then a question of its own.
    """

    codes: list[str]
    values: np.ndarray
    judged: np.ndarray
    origin: Origin
    name: str
    multi_label: bool = False
    # From which value each code applies, in a multi-label matrix.
    thresholds: np.ndarray | float = 0.5

    @classmethod
    def of_coders(cls, requests: Sequence[Request], codes: Sequence[str]) -> "LabelMatrix":
        """Ties fall on hard sentences, so they are split, not dropped."""
        size, start, multi_label = sum(len(request.sentences) for request in requests), 0, False
        values, judged = np.zeros((size, len(codes))), np.zeros(size, bool)
        column = {name: index for index, name in enumerate(codes)}
        for request in requests:
            if request.strategies or request.coders:
                for row, (tag, *votes) in enumerate(zip(request.tags, *(request.coders or {}).values(), strict=True)):
                    chosen: list[Label] = [tag] if tag else list(filter(None, votes))
                    for label in chosen:
                        judged[start + row], multi_label = True, multi_label or isinstance(label, tuple)
                        for name in codes_of(label):
                            values[start + row, column[name]] += 1 / len(chosen)
            start += len(request.sentences)
        return cls(list(codes), values, judged, Origin.PEOPLE, "the coders", multi_label)

    @classmethod
    def of_machine(
        cls, name: str, codes: Sequence[str], probabilities: np.ndarray, thresholds: Sequence[float] | None = None
    ) -> "LabelMatrix":
        """Only a multi-label model has `thresholds`."""
        matrix = cls(list(codes), probabilities, np.ones(len(probabilities), bool), Origin.MACHINE, name)
        return matrix if thresholds is None else replace(matrix, multi_label=True, thresholds=np.array(thresholds))

    def of_rows(self, rows: np.ndarray) -> "LabelMatrix":
        return replace(self, values=self.values[rows], judged=self.judged[rows])

    def likeliest(self) -> "LabelMatrix":
        given = self.values >= self.thresholds if self.multi_label else np.eye(len(self.codes))[self.values.argmax(1)]
        return replace(self, values=(given * self.judged[:, None]).astype(float), thresholds=0.5)

    def in_codes(self, codes: Sequence[str]) -> "LabelMatrix":
        """A code that is not among these counts as their catch-all, or as none of them if they have none."""
        rest = None if self.multi_label else catch_all(codes)
        matching = np.array([[(own if own in codes else rest) == code for code in codes] for own in self.codes])
        matched = np.where(matching.any(0), np.broadcast_to(self.thresholds, len(self.codes)) @ matching, 0.5)
        thresholds = matched if self.multi_label else 0.5
        return replace(self, codes=list(codes), values=self.values @ matching, thresholds=thresholds)
