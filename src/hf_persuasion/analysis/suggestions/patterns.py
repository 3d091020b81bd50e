"""What a finding can be about: having a strategy, opening or ending with one, or putting one before another."""

from collections.abc import Sequence
from typing import NamedTuple


class Pattern(NamedTuple):
    shape: str
    strategies: Sequence[str]

    def holds(self, tags: Sequence[str]) -> bool:
        own = self.strategies[0]
        if self.shape == "has":
            return own in tags
        if self.shape == "before":
            return self.concerns(tags) and tags.index(own) < tags.index(self.strategies[1])
        return tags[0 if self.shape == "first" else -1] == own

    def concerns(self, tags: Sequence[str]) -> bool:
        """Whether a request says anything about this pattern: an order needs its strategies."""
        return self.shape == "has" or all(name in tags for name in self.strategies)

    def describe_order(self, held: bool) -> str:
        """Completes "requests that ..."."""
        names = [f"“{name}”" for name in self.strategies]
        if self.shape == "before":
            return "put " + " before ".join(names if held else names[::-1])
        return f"{'' if held else 'did not '}{'open' if self.shape == 'first' else 'end'}{'ed' * held} with {names[0]}"
