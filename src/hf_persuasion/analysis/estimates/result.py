"""What `estimate` gives back."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd

from ...labelling.sheets import Draw
from ..nouns import Nouns
from ..report.page import Page
from ..report.wording import Comparison
from ..scale import Scale
from ..source import Source
from .page import page
from .planning import DEFAULT_WIDTH
from .sentences import sentence_table
from .tables import REGRESSION_COLUMNS, Tagged
from .tags import Use
from .trends import Trends


@dataclass
class Estimates:
    """The tables are those of the report's CSV files. `notes` say what was left out and why."""

    FILES: ClassVar[tuple[str, ...]] = (
        *("shares.csv", "differences.csv", "trends.csv", "slopes.csv", "effects.csv", "regression.csv", "phrases.csv"),
        *("sentences.csv", "shares.svg", "groups.svg", "trends.svg", "effects.svg", "phrases.svg"),
        *("together.csv", "together.svg"),
    )

    source: Source
    shares: pd.DataFrame
    differences: pd.DataFrame
    effects: pd.DataFrame
    phrases: pd.DataFrame
    # The pairs of codes that share a sentence, where it can have several.
    together: pd.DataFrame
    by: str | None
    by_speaker: bool
    # Why nothing is corrected, and why a plain word tagger stood in for the model; each None if that is not so.
    doubt: str | None
    unfit_model: str | None
    requests: int
    clusters: int
    sentences: int
    labelled_requests: int
    labelled_sentences: int
    skipped_sentences: int
    # What tagged the sentences, and the codes that it cannot give.
    tagger: str
    untaggable: list[str]
    # How often its cross-fitted tags match the labels, and how often the commonest label would; or their micro-F1.
    accuracy: float | None
    commonest: float | None
    predictors: list[Use]
    draws: list[Draw]
    agreement: dict[str, Any] | None
    # How many sentences' labels were settled, and how many requests' were set aside for lack of a later code.
    settled: int
    set_aside: int
    about_tagger: str
    notes: list[str]
    tagged: Tagged = field(repr=False)
    # Of the intervals that `more_to_label` in `shares` aims at.
    width: float = DEFAULT_WIDTH
    trends: Trends | None = None
    regression: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=REGRESSION_COLUMNS))
    # Of the requests behind `effects` and `phrases`, if there are any.
    scale: Scale | None = None
    outcomes: list[Any] = field(default_factory=list, repr=False)
    adjusted_for: list[str] = field(default_factory=list)
    # The strategy that the others are set against, where requests seldom use several.
    reference: str | None = None
    # Whether the labels were too few for an effect to hold the other strategies equal.
    singly: bool = False
    # Whether some text was written after the outcome.
    afterwords: bool = False

    @property
    def comparison(self) -> Comparison:
        return Comparison(self.adjusted_for, self.reference, self.nouns, self.singly)

    @property
    def nouns(self) -> Nouns:
        return self.source.nouns

    @property
    def multi_label(self) -> bool:
        return self.tagged.labels.multi_label

    @property
    def exact(self) -> bool:
        return self.labelled_sentences == self.sentences

    def sentence_table(self) -> pd.DataFrame:
        return sentence_table(self.tagged)

    def page(self) -> Page:
        return page(self)
