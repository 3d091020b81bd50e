"""Ranks versions of one text, as far as the model's held-out record allows."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.request import Request, Row
from ...errors import InputError
from ...judging.training_rows import honest_results
from ...models.configuration_persuasion import PersuasionConfig
from ...models.outcome_kinds import OutcomeKind
from ..suggestions.elements import score_unless_unfinished

MAX_VERSIONS = 100
TOO_CLOSE = "Too close to call"

_OTHER_REQUESTS = (
    "That record comes from different requests, which also differ in writer and subject, so expect less of it for "
    "versions of one text."
)


def compare(
    texts: Iterable[str],
    model: Model = DEFAULT_MODEL,
    context: Mapping[str, Any] | None = None,
    *,
    device: Any = None,
) -> Row:
    """Give {"best", "note", "versions", "pairs"}. `best` is the index of the text that beats all others, or None.

    `versions` are {"index", "text", "score", "rank", "note"}, highest score first; versions too close to call share a
    rank. `pairs` are {"higher", "lower", "called", "record"}, where `record` is the held-out record at that gap.
    """
    texts = [texts] if isinstance(texts, str) else list(texts)
    if not 2 <= len(texts) <= MAX_VERSIONS:
        cause = "there is one version" if len(texts) == 1 else f"there are {len(texts):,} versions"
        raise InputError(cause, f"give from 2 to {MAX_VERSIONS} texts", "text")
    pipe = as_pipeline(model, device)
    config = pipe.model.config
    if config.outcome is None:
        raise InputError("this model was trained without outcomes", "give one that has them", "model")
    results = honest_results(pipe, [{"text": text, "context": context} for text in texts])
    versions: list[Row] = []
    for index, (text, result) in enumerate(zip(texts, results, strict=True)):
        score, note = score_unless_unfinished(text, result)
        versions.append({"index": index, "text": text, "score": score, "rank": None, "note": note})
    scored = sorted((own for own in versions if own["score"] is not None), key=lambda own: -own["score"])
    pairs = [_pair(higher, lower, config) for higher, lower in combinations(scored, 2)]
    for own in scored:
        own["rank"] = 1 + sum(pair["called"] and pair["lower"] == own["index"] for pair in pairs)
    alone_at_the_top = len(scored) > 1 and all(pair["called"] for pair in pairs[: len(scored) - 1])
    return {
        "best": scored[0]["index"] if alone_at_the_top else None,
        "note": _verdict(scored, pairs, config, len(texts)),
        "versions": scored + [own for own in versions if own["score"] is None],
        "pairs": pairs,
    }


def pair_record(scores: Any, requests: list[Request], kind: OutcomeKind, seed: int = 0) -> dict[str, Any]:
    """Give, for each band of gaps between out-of-fold `scores`, the share of pairs called right.

    A gap is a difference in `kind.targets`. A request with no score (NaN) or no outcome is left out.
    """
    # Only training has scipy.
    from .record import measure

    return measure(scores, requests, kind, seed)


def record_at(gap: float, bands: list[Row]) -> tuple[Row | None, bool]:
    """Give a gap's band, and whether to call it: only if this band and every wider one beat a coin.

    Going down from the widest and stopping at the first failure keeps several bands from finding one by chance.
    """
    own = [index for index, band in enumerate(bands) if band["gap"] <= gap]
    if not own:
        return None, False
    return bands[own[-1]], all((band["low"] or 0) > 0.5 for band in bands[own[-1] :])


def _pair(higher: Row, lower: Row, config: PersuasionConfig) -> Row:
    gap = float(config.kind.targets(higher["score"]) - config.kind.targets(lower["score"]))
    record, called = record_at(gap, config.evidence.get("pairs", {}).get("bands", []))
    # A cross-validated score and a fresh one come from two models, so their gap is not one that was measured.
    called = called and higher["note"] == lower["note"]
    return {"higher": higher["index"], "lower": lower["index"], "called": called, "record": record}


def _verdict(scored: list[Row], pairs: list[Row], config: PersuasionConfig, versions: int) -> str:
    if not pairs:
        return f"{TOO_CLOSE}: fewer than two versions have a score."
    if not config.evidence.get("pairs", {}).get("bands"):
        return f"{TOO_CLOSE}: this model carries no record of how often its higher score picks the better text."
    close = next((pair for pair in pairs[: len(scored) - 1] if not pair["called"]), None)
    pair = close or pairs[0]
    record, first, second = pair["record"], pair["higher"] + 1, pair["lower"] + 1
    measured = record and record["value"] is not None
    figures = measured and (
        f"{record['value']:.0%} of {record['pairs']:,} held-out pairs "
        f"(95% interval {record['low']:.0%} to {record['high']:.0%})"
    )
    if close is None:
        rest = "" if len(scored) == versions else " of those with a score"
        caveat = "" if config.evidence["pairs"]["within"] else f" {_OTHER_REQUESTS}"
        lead = f"Version {first} is the likeliest to do best{rest}."
        return f"{lead} At its gap over version {second}, the higher score won {figures}.{caveat}"
    if scored[0]["note"] != next(own["note"] for own in scored if own["index"] == pair["lower"]):
        why = "the model trained on only one of them, so their scores are not comparable"
    elif measured:
        why = f"at this gap the higher score won {figures}, and the model's record is not reliably better than a coin's"
    else:
        why = "at this gap the model has no record of doing better than a coin"
    return f"{TOO_CLOSE} between versions {first} and {second}: {why}."
