"""The one form of labels, whoever gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from ..data.request import Request
from .strategies import catch_all


class Origin(Enum):
    PEOPLE = "people"
    MACHINE = "machine"


@dataclass(frozen=True)
class LabelMatrix:
    """A row a sentence and a column a code. `judged` marks the rows that have an answer, and the rest are zero.

    A row is a label, shares of the coders' votes, or a model's probabilities. `name` says whose, for a report.
    """

    codes: list[str]
    values: np.ndarray
    judged: np.ndarray
    origin: Origin
    name: str

    @classmethod
    def of_coders(cls, requests: Sequence[Request], codes: Sequence[str]) -> "LabelMatrix":
        """Ties fall on hard sentences, so they are split, not dropped."""
        values, start = np.zeros((sum(len(request.sentences) for request in requests), len(codes))), 0
        column = {name: index for index, name in enumerate(codes)}
        for request in requests:
            if request.strategies or request.coders:
                for row, (tag, *votes) in enumerate(zip(request.tags, *(request.coders or {}).values(), strict=True)):
                    chosen = [tag] if tag else list(filter(None, votes))
                    for name in chosen:
                        values[start + row, column[name]] += 1 / len(chosen)
            start += len(request.sentences)
        return cls(list(codes), values, values.sum(1) > 0, Origin.PEOPLE, "the coders")

    @classmethod
    def of_machine(cls, name: str, codes: Sequence[str], probabilities: np.ndarray) -> "LabelMatrix":
        return cls(list(codes), probabilities, np.ones(len(probabilities), bool), Origin.MACHINE, name)

    def of_rows(self, rows: np.ndarray) -> "LabelMatrix":
        return replace(self, values=self.values[rows], judged=self.judged[rows])

    def likeliest(self) -> "LabelMatrix":
        return replace(self, values=np.eye(len(self.codes))[self.values.argmax(1)] * self.judged[:, None])

    def in_codes(self, codes: Sequence[str]) -> "LabelMatrix":
        """A code that is not among these counts as their catch-all, or as none of them if they have none."""
        rest = catch_all(codes)
        matching = np.array([[(own if own in codes else rest) == code for code in codes] for own in self.codes])
        return replace(self, codes=list(codes), values=self.values @ matching)
