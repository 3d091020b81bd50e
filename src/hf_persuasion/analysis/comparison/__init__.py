"""Shows how versions of one text differ, and ranks them only on evidence about versions."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from ...bundled import DEFAULT_MODEL, Model, as_pipeline
from ...data.request import Request, Row
from ...errors import InputError
from ...judging.training_rows import is_cross_validated
from ...models.configuration_persuasion import PersuasionConfig
from ...models.outcome_kinds import OutcomeKind
from ...phrasing import listed
from ..suggestions import advised
from ..suggestions.draft import Draft
from ..suggestions.findings import Gain, gains
from .differences import deciding_gain, differences

MAX_VERSIONS = 100
WINNER, TOO_CLOSE, NO_EVIDENCE, NOT_COMPARABLE = "winner", "too close to call", "no evidence", "not comparable"

_NO_EVIDENCE = (
    "No winner is named: this model has no record of picking between versions of one text, and no confirmed finding "
    "tells these apart. A higher score alone is no evidence."
)


def compare(
    texts: Iterable[str],
    model: Model = DEFAULT_MODEL,
    context: Mapping[str, Any] | None = None,
    *,
    device: Any = None,
) -> Row:
    """Give {"best", "verdict", "note", "versions", "pairs"}. `best` is the index of the text that beats all others.

    `versions` are {"index", "text", "score", "rank", "note", "sentences"}, with the "changes" from the first text and
    the strategies "gained" and "lost". They are in order of rank and then score. `pairs` are {"higher", "lower",
    "called", "record", "finding"}, where the last two are what a call can rest on.
    """
    texts = [texts] if isinstance(texts, str) else list(texts)
    if not 2 <= len(texts) <= MAX_VERSIONS:
        cause = "there is one version" if len(texts) == 1 else f"there are {len(texts):,} versions"
        raise InputError(cause, f"give from 2 to {MAX_VERSIONS} texts", "text")
    pipe = as_pipeline(model, device)
    config = pipe.model.config
    results = list(advised(pipe, [{"text": text, "context": context} for text in texts]))
    versions: list[Row] = []
    for index, (text, result) in enumerate(zip(texts, results, strict=True)):
        version = {"index": index, "text": text, "score": result["score"], "rank": None, "note": result["score_note"]}
        versions.append(version | {"sentences": result["sentences"]} | differences(results[0], result, config))
    scored = sorted((own for own in versions if own["score"] is not None), key=lambda own: -own["score"])
    known = gains(config)
    drafts = {own["index"]: Draft(own["text"], own["sentences"]) for own in scored if known}
    pairs = [_pair(higher, lower, config, known, drafts) for higher, lower in combinations(scored, 2)]
    called = [pair for pair in pairs if pair["called"]]
    wins, losses = (Counter(pair[side] for pair in called) for side in ("higher", "lower"))
    for own in scored:
        own["rank"] = 1 + losses[own["index"]]
    scored.sort(key=lambda own: own["rank"])
    unscored = [own for own in versions if own["score"] is None]
    verdict, note = _verdict(scored, unscored, pairs, config)
    return {
        "best": wins.most_common(1)[0][0] if verdict == WINNER else None,
        "verdict": verdict,
        "note": note,
        "versions": scored + unscored,
        "pairs": pairs,
    }


def pair_record(scores: Any, requests: list[Request], kind: OutcomeKind, seed: int = 0) -> dict[str, Any]:
    """Give, for each band of gaps between out-of-fold `scores`, the share of pairs called right.

    A gap is a difference in `kind.targets`. Only versions in one experiment are paired, and none
    that lacks a score (NaN) or an outcome.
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


def _bands(config: PersuasionConfig) -> list[Row]:
    """Some stored records are of different requests, which says nothing about versions of one."""
    record = config.evidence.get("pairs", {})
    return record["bands"] if record.get("within") else []


def _pair(higher: Row, lower: Row, config: PersuasionConfig, known: list[Gain], drafts: dict[int, Draft]) -> Row:
    gap = float(config.kind.targets(higher["score"]) - config.kind.targets(lower["score"]))
    record, called = record_at(gap, _bands(config))
    # A cross-validated score and a fresh one come from two models, so their gap is not one that was measured.
    called = called and is_cross_validated(higher) == is_cross_validated(lower)
    first, second = higher["index"], lower["index"]
    if known and not called:
        for winner, loser in ((first, second), (second, first)):
            if gain := deciding_gain(drafts[winner], drafts[loser], known):
                finding = gain.finding | {"reason": gain.reason}
                return {"higher": winner, "lower": loser, "called": True, "record": None, "finding": finding}
    return {"higher": first, "lower": second, "called": called, "record": record, "finding": None}


def _verdict(scored: list[Row], unscored: list[Row], pairs: list[Row], config: PersuasionConfig) -> tuple[str, str]:
    numbers = listed([str(own["index"] + 1) for own in unscored])
    without = f"version {numbers} has no score" if len(unscored) == 1 else f"versions {numbers} have no score"
    if not pairs:
        return NOT_COMPARABLE, f"Not comparable: {without}, so no winner is named."
    verdict, note = _among_scored(scored, pairs, config)
    return verdict, f"{note} Not comparable with these: {without}." if unscored else note


def _among_scored(scored: list[Row], pairs: list[Row], config: PersuasionConfig) -> tuple[str, str]:
    top = scored[0]["index"]
    own = [pair for pair in pairs if top in (pair["higher"], pair["lower"])]
    close = next((pair for pair in own if not pair["called"] or pair["lower"] == top), None)
    pair = close or own[0]
    record, first, second = pair["record"], pair["higher"] + 1, pair["lower"] + 1
    measured = record and record["value"] is not None
    figures = measured and (
        f"{record['value']:.0%} of {record['pairs']:,} held-out pairs "
        f"(95% interval {record['low']:.0%} to {record['high']:.0%})"
    )
    if close is None:
        lead = f"Version {first} is the likeliest to do best."
        if pair["finding"]:
            return WINNER, f"{lead} A finding sets it apart from version {second}. {pair['finding']['reason']}"
        return WINNER, f"{lead} At its gap over version {second}, the higher score won {figures}."
    if not _bands(config):
        return NO_EVIDENCE, _NO_EVIDENCE
    if len({is_cross_validated(version) for version in scored if version["index"] + 1 in (first, second)}) > 1:
        return NOT_COMPARABLE, f"Not comparable: the model trained on only one of versions {first} and {second}."
    if measured:
        why = f"at this gap the higher score won {figures}, and the model's record is not reliably better than a coin's"
    else:
        why = "at this gap the model has no record of doing better than a coin"
    return TOO_CLOSE, f"Too close to call between versions {first} and {second}: {why}."
