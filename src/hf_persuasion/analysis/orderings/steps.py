"""A request as steps: for each sentence, the names of what it does."""

from collections.abc import Sequence

from ...data.request import Label, Request

START, END = "SOS", "EOS"
# More speakers than this are people, and not sides that every dialogue has.
MOST_SIDES = 4

Steps = list[tuple[str, ...]]


def has_sides(requests: list[Request]) -> bool:
    return 1 < len({name for request in requests for name in request.speakers or ()}) <= MOST_SIDES


def steps_of(labels: Sequence[Label | None], sides: Sequence[str] | None = None) -> Steps:
    """With `sides`, the same strategy from another speaker is another step."""
    steps = [label if isinstance(label, tuple) else (str(label),) for label in labels]
    if sides:
        return [tuple(f"{side}: {name}" for name in step) for side, step in zip(sides, steps, strict=True)]
    return steps


def framed(steps: Steps) -> Steps:
    return [(START,), *steps, (END,)]
