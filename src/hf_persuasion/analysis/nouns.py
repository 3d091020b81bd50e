"""What a report calls the things that it counts."""

from dataclasses import dataclass

from ..data.request import Corpus, nouns_for
from ..phrasing import counted


@dataclass(frozen=True)
class Nouns:
    """A `unit` gets a label, and a `whole` has an outcome. `side` is the one speaker who is studied, if any."""

    unit: str = "sentence"
    whole: str = "request"
    side: str | None = None
    has_speakers: bool = False

    @classmethod
    def of(cls, corpus: Corpus) -> "Nouns":
        speakers = any(request.speakers for request in corpus.requests)
        return cls(*nouns_for(corpus.unit, corpus.dialogues), corpus.speaker, speakers)

    @property
    def units(self) -> str:
        return f"{self.unit}s"

    @property
    def wholes(self) -> str:
        return f"{self.whole}s"

    @property
    def undivided(self) -> bool:
        return self.unit == self.whole

    @property
    def dialogues(self) -> bool:
        return self.whole == "dialogue"

    @property
    def by_side(self) -> str:
        return f" by “{self.side}”" if self.side else ""

    def holding(self, units: int, form: str = ", with {}") -> str:
        """To follow a count of wholes, unless it would only repeat it."""
        return "" if self.undivided else form.format(counted(units, self.unit) + self.by_side)

    def that(self, verb: str) -> str:
        """The subject of a finding, such as "Requests that use"."""
        if not self.side:
            return f"{self.wholes.capitalize()} that {verb}"
        first, *rest = verb.split()
        return " ".join([f"Dialogues in which “{self.side}” {first}s", *rest])


DEFAULT_NOUNS = Nouns()
