"""A model's confirmed findings, each turned to say what did better."""

from typing import NamedTuple

from ...data.request import Row
from ...models.configuration_persuasion import PersuasionConfig
from .elements import strategy_element
from .patterns import Pattern


class Gain(NamedTuple):
    """Requests did better where `pattern.holds` gave `wanted`. `finding` has the effect, which is above 0."""

    pattern: Pattern
    wanted: bool
    finding: Row
    reason: str


def gains(config: PersuasionConfig) -> list[Gain]:
    """The largest first. None is about a message's sentences where the model never saw those."""
    found: list[Gain] = []
    if config.unit == "message":
        return found
    for finding in (config.evidence.get("advice") or {}).get("findings", []):
        pattern, wanted = Pattern(finding["shape"], finding["strategies"]), finding["effect"] > 0
        flipped = {"effect": -finding["effect"], "low": -finding["high"], "high": -finding["low"]}
        own = finding if wanted else finding | flipped
        if pattern.shape != "has" and config.multi_label:
            continue
        if pattern.shape != "has":
            claim = f"{pattern.describe_order(wanted)} did better than those in another order"
        elif element := strategy_element(pattern.strategies[0], config.definitions):
            claim = f"{'' if wanted else 'do not '}{element.does} did better than others of the same length"
        else:
            continue
        effect, low, high = (config.kind.format_difference(own[key]) for key in ("effect", "low", "high"))
        reason = (
            f"Among {own['requests']:,} requests, those that {claim}: {effect} (95% interval {low} to {high}). "
            "This was confirmed on held-out requests; it is an association, not a promise."
        )
        found.append(Gain(pattern, wanted, own, reason))
    return sorted(found, key=lambda gain: -gain.finding["effect"])
