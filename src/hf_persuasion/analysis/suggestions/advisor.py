"""Chooses a draft's edits from a model's evidence: first what a finding backs, then what is usual and missing."""

from collections.abc import Iterator, Sequence
from itertools import compress, islice

from ...data.request import Row
from ...models.afterwords import afterword_mask
from ...models.configuration_persuasion import PersuasionConfig
from ...models.markup import strip_markup
from ...models.pipeline_persuasion import Result
from . import wording
from .edits import apply_edit, new_edit
from .elements import DETAILS, Element, in_usual_order, sentence_for, strategy_element
from .patterns import Pattern

MAX_SUGGESTIONS = 3

_USUAL_SHARE = 0.4
_LOAN_SETTING_SHARE = 0.25
# A sentence this likely to be a strategy may well be one, so its writer is not asked for another.
_MAYBE_PRESENT = 0.35
_MOVES_TRIED = 20


class Advisor:
    def __init__(self, config: PersuasionConfig) -> None:
        self.kind = config.kind
        self.evidence = config.evidence.get("advice") or {}
        self._findings: list[Row] = self.evidence.get("findings", [])
        self.has_record = bool(self.evidence.get("strategies") or self.evidence.get("details"))
        self.elements = {name: own for name in config.strategies if (own := strategy_element(name, config.definitions))}
        self.voice_is_usual: bool = self.evidence.get("own_voice", True)
        self.loans_are_usual = self.evidence.get("details", {}).get("repayment date", 0) >= _LOAN_SETTING_SHARE

    def advise(self, text: str, sentences: Sequence[Result], familiar: bool = True) -> list[Row]:
        """`familiar` is whether the draft is like the requests behind the evidence. If not, no finding applies."""
        own = list(compress(sentences, [not later for later in afterword_mask([s["text"] for s in sentences])]))
        if not own:
            return []
        draft = _Draft(text, own, self.loans_are_usual and familiar, self.voice_is_usual)
        backed = [*self._backed_additions(draft), *self._backed_move(draft)] if familiar else []
        chosen: dict[str, Row] = {}
        for offers in (sorted(backed, key=lambda offer: -offer["score_change"]), self._questions(draft)):
            for offer in offers:
                chosen.setdefault(offer["edit"]["sentence"], offer)
                if len(chosen) == MAX_SUGGESTIONS:
                    return list(chosen.values())
        return list(chosen.values())

    def note(self, suggestions: list[Row], familiar: bool = True) -> str | None:
        """What the suggestions rest on, unless a finding backs one and says so itself."""
        if any(offer["score_change"] is not None for offer in suggestions):
            return None
        if not familiar:
            fine = "" if suggestions else "The draft lacks nothing that those requests usually have. "
            return f"{fine}No finding applies to such a draft, so no gain is claimed."
        if not self.has_record:
            fine = "" if suggestions else "Nothing seems to be missing from the draft. "
            return f"{fine}This model carries no findings and no record of what is usual, so no gain is claimed."
        fine = "" if suggestions else "The draft is fine: it lacks nothing that requests in this setting usually have. "
        if self._findings:
            return f"{fine}None of this model's confirmed findings calls for an edit here, so no gain is claimed."
        if tested := self.evidence["tested"]:
            return f"{fine}Among {tested:,} requests no edit was confirmed to do better, so no gain is claimed."
        return f"{fine}This model tested no edit against outcomes, so no gain is claimed."

    def _backed_additions(self, draft: "_Draft") -> Iterator[Row]:
        for finding in self._findings:
            name = finding["strategies"][0]
            if finding["shape"] == "has" and finding["effect"] > 0 and name in self.elements.keys() - set(draft.tags):
                element = self.elements[name]
                reason = self._quote(finding, f"{element.does} did better than others of the same length")
                yield from draft.addition(name, element, reason, finding)

    def _backed_move(self, draft: "_Draft") -> Iterator[Row]:
        """At most one, since moves undo each other. It must turn no other finding against the draft."""
        orders = [
            (Pattern(f["shape"], f["strategies"]), f["effect"] > 0, f) for f in self._findings if f["shape"] != "has"
        ]
        met = [(pattern, wanted) for pattern, wanted, _ in orders if pattern.holds(draft.tags) == wanted]
        for pattern, wanted, finding in sorted(orders, key=lambda order: -abs(order[2]["effect"])):
            if (pattern, wanted) in met or not pattern.concerns(draft.tags):
                continue
            flipped = {"effect": -finding["effect"], "low": -finding["high"], "high": -finding["low"]}
            gain = finding if wanted else finding | flipped
            reason = self._quote(gain, f"{pattern.describe_order(wanted)} did better than those in another order")
            for edit in islice(draft.moves(pattern, [(pattern, wanted), *met]), _MOVES_TRIED):
                if offer := draft.offer(edit, reason, gain):
                    yield from offer
                    return

    def _quote(self, finding: Row, claim: str) -> str:
        effect, low, high = (self.kind.format_difference(finding[key]) for key in ("effect", "low", "high"))
        return (
            f"Among {finding['requests']:,} requests, those that {claim}: {effect} (95% interval {low} to {high}). "
            "This was confirmed on held-out requests; it is an association, not a promise."
        )

    def _questions(self, draft: "_Draft") -> Iterator[Row]:
        harmful = {f["strategies"][0] for f in self._findings if f["shape"] == "has" and f["effect"] < 0}
        suits = {"repayment date": draft.is_loan, "amount": wording.asks_for_money(draft.words)}
        lacking = [("details", name, element) for name, element in DETAILS.items() if suits[name]]
        lacking += [
            ("strategies", name, self.elements[name])
            for name in (self.evidence["strategies"] if self.has_record else in_usual_order(self.elements))
            if name in self.elements and name not in draft.maybe_tags | harmful
        ]
        for part, name, element in lacking:
            if not self.has_record:
                ground = f"The draft gives no {name}." if part == "details" else f"No sentence reads as {name}."
            elif (share := self.evidence[part].get(name, 0)) >= _USUAL_SHARE:
                many = "Nearly all" if share >= 0.95 else f"{round(10 * share)} in 10"
                ground = f"{many} requests in this model's setting {element.does}."
            else:
                continue
            if not element.hinted(draft.words):
                yield from draft.addition(name, element, f"{ground} {element.question}")


class _Draft:
    def __init__(self, text: str, sentences: list[Result], loans_are_usual: bool, voice_is_usual: bool) -> None:
        self.text, self.voice_is_usual = text, voice_is_usual
        self.sentences: list[str] = [sentence["text"] for sentence in sentences]
        self.words = strip_markup(" ".join(self.sentences))
        self.tags: list[str] = [sentence["label"] for sentence in sentences]
        self.maybe_tags = set(self.tags).union(
            name for own in sentences for name, p in own.get("probabilities", {}).items() if p >= _MAYBE_PRESENT
        )
        self.is_loan = wording.asks_for_a_loan(self.words, loans_are_usual)

    def addition(self, name: str, element: Element, reason: str, finding: Row | None = None) -> list[Row]:
        sentence = sentence_for(element, self.words, self.is_loan, self.voice_is_usual)
        care = " Fill in the blanks, and keep it only if it is true." if "[" in sentence else ""
        return self.offer(new_edit("add", name, sentence), reason + care, finding)

    def moves(self, pattern: Pattern, goals: list[tuple[Pattern, bool]]) -> Iterator[Row]:
        """The moves of one sentence that meet every goal, shortest first."""
        count = len(self.tags)
        sources = [index for index, tag in enumerate(self.tags) if tag in pattern.strategies]
        for source, target in sorted(((s, t) for s in sources for t in range(count)), key=lambda m: abs(m[0] - m[1])):
            tags = self.tags.copy()
            tags.insert(target, tags.pop(source))
            if all(goal.holds(tags) == wanted for goal, wanted in goals):
                side = {"before" if target < source else "after": self.sentences[target]}
                yield new_edit("reorder", self.tags[source], self.sentences[source], **side)

    def offer(self, edit: Row, reason: str, finding: Row | None) -> list[Row]:
        """The suggestion, or nothing if the edit cannot be placed."""
        if (edited := apply_edit(self.text, edit)) is None:
            return []
        quoted = finding and {key: finding[key] for key in ("effect", "low", "high", "requests")}
        change = finding and finding["effect"]
        return [
            {"kind": edit["kind"], "text": edited, "score_change": change, "reason": reason}
            | {"edit": edit, "finding": quoted}
        ]
