"""How well appeals are tagged, on parts that were set aside before training."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from hf_persuasion import load_pipeline
from hf_persuasion.analysis.orderings import orderings
from hf_persuasion.data.clusters import cluster_numbers
from hf_persuasion.data.request import STRATEGIES, Request
from hf_persuasion.judging.summary import format_figure
from hf_persuasion.judging.tags import Tags, TagTally, predicted_tags
from hf_persuasion.stats.agreement import cohen_kappa

from .appeals_sources import CHARITY_STRATEGIES, Appeal, Readings, labelled_appeals, training_appeals
from .baselines import tuned
from .common import Figures, Steps, Tables, markdown_table, stored

Tagger = Callable[[list[Request]], Tags]
_NINE_AND_OTHER = tuple(name for name in STRATEGIES if name != "ask")


class Test(NamedTuple):
    """A label outside `codes` is not judged, and such a tag is wrong. If `other` is among them, both count as that."""

    source: str
    codes: tuple[str, ...] = STRATEGIES
    any_reading: bool = False


TESTS = {
    "Written": Test("written"),
    "Written, `ask` as `other`": Test("written", _NINE_AND_OTHER),
    "Real pages": Test("read"),
    "Real pages, either reading": Test("read", any_reading=True),
    "Dialogues": Test("charity_dialogues", tuple(dict.fromkeys(CHARITY_STRATEGIES.values()))),
    "Borrow": Test("borrow", ("other", "credibility", "reciprocity", "concreteness", "impact", "politeness")),
}
_SHOWN = "(kind == 'strategy' and requests >= 400) or confirmed"
_BY_STRATEGY = ("Written", "Real pages", "Dialogues")


def tag_figures(tagger: Tagger) -> Figures:
    return {name: _judged(test, tagger(_requests(test))) for name, test in TESTS.items()}


def figures() -> Figures:
    systems = {name: partial(predicted_tags, load_pipeline(name)) for name in ("persuasion-appeals", "persuasion-hier")}
    found = {name: tag_figures(tagger) for name, tagger in (systems | {"TF-IDF": _peer()}).items()}
    twice = {name: test for name, test in TESTS.items() if _appeals(test)[0].second}
    found["Second labeller"] = {name: _judged(test, _seconds(test)) for name, test in twice.items()}
    kappa = {name: _kappa(test) for name, test in twice.items() if not test.any_reading}
    return {"systems": found, "kappa": kappa, "kiva": _lenders()}


def steps() -> Steps:
    return {"appeals": figures}


def tables() -> Tables:
    result = stored("results", "appeals")
    systems, ours = result["systems"], result["systems"]["persuasion-appeals"]
    overall = [
        [name, f"{own['sentences']:,}"]
        + [format_figure(each[name]["macro_f1"]) if name in each else "" for each in systems.values()]
        + [format_figure(result["kappa"][name]) if name in result["kappa"] else ""]
        for name, own in ours.items()
    ]
    classes = [
        [code]
        + [f"{format_figure(f1)}, n={f1['sentences']}" if (f1 := ours[n]["f1"].get(code)) else "" for n in _BY_STRATEGY]
        for code in STRATEGIES
    ]
    return {
        "appeals": markdown_table(["Test", "Sentences", *systems, "Labellers' κ"], overall),
        "appeals-classes": markdown_table(["Strategy", *_BY_STRATEGY], classes),
        "appeals-kiva": markdown_table(["Pattern", "Loans", "Lenders", "Confirmed"], result["kiva"]),
    }


def card_table(found: Figures) -> str:
    about = ("Made-up appeals, model-labelled", "Pages, loans and blurbs, model-labelled", "Dialogues, people's labels")
    rows = [
        [text, len(found[name]["f1"]), found[name]["sentences"], format_figure(found[name]["macro_f1"])]
        for name, text in zip(_BY_STRATEGY, about, strict=True)
    ]
    return markdown_table(["Held-out text besides Borrow's", "Tags", "Sentences", "Macro-F1"], rows)


def _lenders() -> list[list[str]]:
    """What goes with lenders on Kiva: the commoner strategies, and any pattern that is confirmed."""
    patterns = orderings("kiva", "persuasion-appeals", scale="log").patterns.query(_SHOWN)
    return [
        [
            row.pattern,
            f"{row.requests:,}",
            "{:+.1%} [{:+.1%}, {:+.1%}]".format(*np.expm1([row.effect, row.ci_low, row.ci_high])),
            "yes" if row.confirmed else "no",
        ]
        for row in patterns.sort_values("requests", ascending=False).itertuples()
    ]


def _appeals(test: Test) -> list[Appeal]:
    return [appeal for appeal in labelled_appeals() if (appeal.source, appeal.split) == (test.source, "test")]


def _requests(test: Test) -> list[Request]:
    return [Request(appeal.sentences) for appeal in _appeals(test)]


def _seconds(test: Test) -> Tags:
    return [[readings[0] if readings else "other" for readings in appeal.second] for appeal in _appeals(test)]


def _pairs(test: Test, tags: Tags) -> list[list[tuple[str | None, str | None]]]:
    """Each sentence's label and tag, in the test's codes."""

    def coded(name: str) -> str | None:
        return name if name in test.codes else "other" if "other" in test.codes else None

    def label(readings: Readings, tag: str) -> str | None:
        # Among the dialogues, several readings mark a label of theirs that is no one strategy of ours.
        if not readings or (test.source == "charity_dialogues" and len(set(readings)) > 1):
            return None
        return coded(tag if test.any_reading and tag in readings else readings[0])

    return [
        [(label(readings, tag), coded(tag)) for readings, tag in zip(appeal.readings, own, strict=True)]
        for appeal, own in zip(_appeals(test), tags, strict=True)
    ]


def _judged(test: Test, tags: Tags) -> Figures:
    truth, guesses = ([[pair[side] for pair in own] for own in _pairs(test, tags)] for side in (0, 1))
    return TagTally(truth, guesses, cluster_numbers(_requests(test))).metrics()


def _kappa(test: Test) -> Figures:
    pairs = _pairs(test, _seconds(test))
    rows = [(number, *map(STRATEGIES.index, pair)) for number, own in enumerate(pairs) for pair in own if pair[0]]
    appeals, first, second = np.transpose(rows)
    return cohen_kappa(first, second, len(STRATEGIES), appeals)[0]


def _peer() -> Tagger:
    """Its strength is chosen on the validation parts, and it then learns from the same labels as our model."""

    def labels(appeals: list[Appeal]) -> tuple[list[str], list[str]]:
        pairs = [(s, own[0]) for a in appeals for s, own in zip(a.sentences, a.readings, strict=True) if own]
        return [sentence for sentence, _ in pairs], [label for _, label in pairs]

    parts = ([appeal for appeal in labelled_appeals() if appeal.split == split] for split in ("train", "validation"))
    peer = tuned("TF-IDF", *map(labels, parts)).fit(*labels(training_appeals()))

    def tag(requests: list[Request]) -> Tags:
        tags = iter(peer.predict([sentence for request in requests for sentence in request.sentences]).tolist())
        return [list(islice(tags, len(request.sentences))) for request in requests]

    return tag
