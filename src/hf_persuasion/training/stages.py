"""One progress bar for a whole run."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..progress import log, progress

READING, TEACHER, LABELLING, TAGGER = "the teacher reads", "teacher", "the teacher labels", "tagger"
OUTCOME, OUTCOME_ENCODER, FINISHING = "outcome", "the encoder reads", "finishing"
# For each sentence, and for each token.
READING_COST, OUTCOME_ENCODER_COST = 0.006, 1.5e-4


def fold_stage(fold: int) -> str:
    return f"fold {fold + 1}"


class Stages:
    """A stage's cost is in rough seconds of one core. The pace so far turns what is left into this machine's time."""

    def __init__(self, bar: Any = None) -> None:
        self._bar = bar
        self._costs: dict[str, float] = {}
        self._spent: dict[str, float] = {}

    def expect(self, costs: Mapping[str, float]) -> None:
        """A later estimate of a stage replaces an earlier one."""
        self._costs |= costs

    def advance(self, stage: str, done: float = 1.0) -> None:
        """`done` is the share of the stage that is finished."""
        self._show(stage, done * self._costs.get(stage, 0))

    def part_of(self, stage: str, cost: float) -> Callable[[float], None]:
        """Give the `advance` of work whose size is known only now."""
        before = self._spent.get(stage, 0)
        self._costs[stage] = max(self._costs.get(stage, 0), before + cost)
        return lambda done: self._show(stage, before + done * cost)

    def close(self, *stages: str) -> None:
        """What these stages have not spent by now, as with a cache, they never will."""
        self._costs |= {stage: self._spent.get(stage, 0) for stage in stages}

    def _show(self, stage: str, spent: float) -> None:
        self._spent[stage] = spent
        if self._bar is not None:
            share = sum(self._spent.values()) / max(sum(self._costs.values()), 1e-9)
            self._bar.set_description_str(f"Training: {stage}", refresh=False)
            self._bar.update(min(int(100 * share), 100) - self._bar.n)


@contextmanager
def shown_stages() -> Iterator[Stages]:
    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"
    with progress(None, "Training", total=100, smoothing=0, miniters=0, bar_format=layout) as bar:

        def make_room(_: Any) -> bool:
            bar.clear()
            return True

        log.addFilter(make_room)
        try:
            yield Stages(bar)
        finally:
            log.removeFilter(make_room)
