"""Checks a draft and chooses its edits: first what a finding backs, then what was not found, then what is usual."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...data.request import Row
from ...models.configuration_persuasion import PersuasionConfig
from ...models.pipeline_persuasion import Result
from ...phrasing import joined, listed
from .checklist import checklist
from .draft import Draft
from .elements import DETAILS, Element, in_usual_order, is_ours, strategy_element
from .findings import gains
from .genres import asks_for_money, genre_of
from .points import DONATION, GENRES, LOAN, PETITION, POINTS, VOLUNTEERS

MAX_SUGGESTIONS = 3
NO_APPEAL = "I did not find a request to the reader, or other signs of an appeal, so nothing else was checked."

_USUAL_SHARE = 0.4
_LOAN_SETTING_SHARE = 0.25
_MOVES_TRIED = 20
_APPEALS_CODEBOOK = {"ask", "impact", "credibility", "politeness"}


class Advice(NamedTuple):
    genre: str | None
    checklist: list[Row]
    suggestions: list[Row]
    note: str | None

    @classmethod
    def none(cls, note: str | None = None) -> "Advice":
        return cls(None, [], [], note)


class Advisor:
    def __init__(self, config: PersuasionConfig) -> None:
        self.evidence = config.evidence.get("advice") or {}
        self.unit, self.gains = config.unit, gains(config)
        self.has_record = bool(self.evidence.get("strategies") or self.evidence.get("details"))
        self.elements = {name: own for name in config.strategies if (own := strategy_element(name, config.definitions))}
        self.our_tags = {name for name in config.strategies if is_ours(name, config.definitions)}
        self.tags_any_appeal = self.our_tags >= _APPEALS_CODEBOOK
        self.voice_is_usual: bool = self.evidence.get("own_voice", True)
        self.loans_are_usual = self.evidence.get("details", {}).get("repayment date", 0) >= _LOAN_SETTING_SHARE
        self._scores_from = config.learned_from if config.outcome else None
        self._harmful = {g.pattern.strategies[0] for g in self.gains if g.pattern.shape == "has" and not g.wanted}

    def advise(self, text: str, sentences: Sequence[Result], familiar: bool = True, genre: str | None = None) -> Advice:
        """`familiar` is whether the draft is like the requests behind the evidence. If not, no finding applies."""
        draft = Draft(text, sentences, self.voice_is_usual)
        if not draft.sentences:
            return Advice.none()
        genre = genre or genre_of(draft, self.loans_are_usual and familiar, self._trusted(familiar))
        # Among loans, words of sums and dates make any text familiar, a demand or a threat too.
        if genre is None and (
            not familiar or (self.loans_are_usual and not self.gains and asks_for_money(draft.words))
        ):
            return Advice.none(NO_APPEAL)
        familiar = familiar and not self._is_foreign(genre)
        points = checklist(draft, genre, self._trusted(familiar)) if genre else []
        backed = [*self._backed_additions(draft, genre, points), *self._backed_move(draft)] if familiar else []
        offers = chain(
            sorted(backed, key=lambda offer: -offer["score_change"]),
            self._not_found(draft, genre, points, familiar) if genre else (),
            self._usual(draft, genre, points, familiar),
        )
        chosen: dict[str, Row] = {}
        for offer in offers:
            chosen.setdefault(offer["edit"]["sentence"], offer)
            if len(chosen) == MAX_SUGGESTIONS:
                break
        suggestions = list(chosen.values())
        note = joined(self._checked(genre, points, suggestions), self._claim(suggestions, familiar))
        return Advice(genre, points, suggestions, note or None)

    def why_no_score(self, genre: str | None) -> str | None:
        if not (genre and self._scores_from and self._is_foreign(genre)):
            return None
        return f"Scores were learned from {self._scores_from}. This reads as {GENRES[genre]}, so it gets tags only."

    def _is_foreign(self, genre: str | None) -> bool:
        """Its sums and thanks can make a campaign pass for a loan request, but how loans fared says nothing of it."""
        return self.loans_are_usual and genre in (DONATION, PETITION, VOLUNTEERS)

    def _trusted(self, familiar: bool) -> set[str]:
        """A model that learned one kind of request misses strategies in another, which is no sign that they lack."""
        return self.our_tags if familiar or self.tags_any_appeal else set()

    def _checked(self, genre: str | None, points: list[Row], suggestions: list[Row]) -> str | None:
        if genre is None:
            return None if suggestions else "Checked only for this model's usual strategies, and I found none to add."
        note = f"Read as {GENRES[genre]}, and checked for {listed([own['point'] for own in points])}."
        checked = {own["about"] for own in points}
        if rest := [point.title for about, point in POINTS[genre].items() if about not in checked]:
            return (
                f"{note} This model knows {listed(rest)} only by set phrases, and saw none, so that is left open; "
                "the bundled persuasion-appeals looks further."
            )
        return note

    def _claim(self, suggestions: list[Row], familiar: bool) -> str | None:
        """What the suggestions rest on, unless a finding backs one and says so itself."""
        if not suggestions or any(offer["score_change"] is not None for offer in suggestions):
            return None
        if not familiar:
            why = "This model has not seen how such drafts fare"
        elif not self.has_record:
            why = "This model carries no findings and no record of what is usual"
        elif self.gains:
            why = "None of this model's confirmed findings calls for an edit here"
        elif tested := self.evidence["tested"]:
            why = f"Among {tested:,} requests no edit was confirmed to do better"
        else:
            why = "This model tested no edit against outcomes"
        return f"{why}, so no gain is claimed."

    def _backed_additions(self, draft: Draft, genre: str | None, points: list[Row]) -> Iterator[Row]:
        present = {own["about"] for own in points if own["found"]}.union(draft.tags)
        for pattern, wanted, finding, reason in self.gains:
            if pattern.shape == "has" and wanted and (name := pattern.strategies[0]) not in present:
                yield from self._addition(draft, genre, points, name, self.elements[name], reason, finding)

    def _backed_move(self, draft: Draft) -> list[Row]:
        """At most one, since moves undo each other. It must turn no other finding against the draft."""
        orders = [gain for gain in self.gains if gain.pattern.shape != "has"]
        met = [(pattern, wanted) for pattern, wanted, *_ in orders if pattern.holds(draft.tags) == wanted]
        for pattern, wanted, finding, reason in orders:
            if (pattern, wanted) not in met and pattern.concerns(draft.tags):
                for edit in islice(draft.moves(pattern, [(pattern, wanted), *met]), _MOVES_TRIED):
                    if offer := draft.move(edit, reason, finding):
                        return offer
        return []

    def _not_found(self, draft: Draft, genre: str, points: list[Row], familiar: bool) -> Iterator[Row]:
        for own in points:
            if not own["found"] and not (familiar and own["about"] in self._harmful):
                name, (title, question, sentence) = own["about"], POINTS[genre][own["about"]]
                usual = self._share(name) if familiar else None
                reason = joined(f"I did not find {title}.", usual, question)
                yield from draft.addition(name, sentence, title, reason, before=_placed_before(name, points))

    def _usual(self, draft: Draft, genre: str | None, points: list[Row], familiar: bool) -> Iterator[Row]:
        """Questions about what the checklist does not cover. Our own sentences suit only the model's own setting."""
        skipped = {own["about"] for own in points} | self._harmful | (set() if familiar else self.our_tags)
        # A loan's ask is its sum.
        of_money = familiar and not (genre == LOAN and "ask" in skipped) and asks_for_money(draft.words)
        lacking = [("amount", DETAILS["amount"])] if of_money else []
        names = self.evidence["strategies"] if self.has_record else in_usual_order(self.elements)
        lacking += [(name, self.elements[name]) for name in names if name in self.elements]
        for name, element in lacking:
            if name in skipped or name in draft.maybe_tags:
                continue
            ground = self._share(name) if self.has_record else f"I did not find a sentence of “{name}”."
            if ground and not element.hinted(draft.words):
                yield from self._addition(draft, genre, points, name, element, f"{ground} {element.question}")

    def _share(self, name: str) -> str | None:
        """How many requests have this, if it is usual."""
        share = self.evidence.get("details" if name in DETAILS else "strategies", {}).get(name, 0)
        if share < _USUAL_SHARE or not (element := DETAILS.get(name) or self.elements.get(name)):
            return None
        many = "Nearly all" if share >= 0.95 else f"{round(10 * share)} in 10"
        return f"{many} requests that this model learned from {element.does}."

    def _addition(
        self,
        draft: Draft,
        genre: str | None,
        points: list[Row],
        name: str,
        element: Element,
        reason: str,
        finding: Row | None = None,
    ) -> list[Row]:
        sentence = element.sentence
        if genre and name in self.our_tags:
            point = POINTS[genre].get("repayment date" if name == "reciprocity" else name)
            sentence = point.sentence if point else sentence
        return draft.addition(name, sentence, element.does, reason, finding, _placed_before(name, points))


def _placed_before(name: str, points: list[Row]) -> str | None:
    return next((own["sentence"] for own in points if name == "ask" and own["about"] == "how"), None)
