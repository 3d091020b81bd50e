"""The labelled and unlabelled text that persuasion-appeals learns from and is judged on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from hf_persuasion.data.corpora import load_corpus, reddit
from hf_persuasion.data.corpora.sources import data_folder
from hf_persuasion.data.request import Request, duplicate_key
from hf_persuasion.labelling.keys import identities, sentences_at
from hf_persuasion.training.teacher.pool import made_up

from .common import shared_table

DATA = Path(__file__).with_name("appeals_data")
# The codes that fit a sentence, the labeller's first choice first. Empty where it has no label.
Readings = tuple[str, ...]

CHARITY_STRATEGIES = {
    "credibility-appeal": "credibility",
    "emotion-appeal": "emotion",
    "logical-appeal": "impact",
    "self-modeling": "commitment",
    "greeting": "politeness",
    "thank": "politeness",
    "praise-user": "politeness",
    "donation-information": "concreteness",
}
_CHARITY = {name: (code,) for name, code in CHARITY_STRATEGIES.items()} | {
    **dict.fromkeys(("proposition-of-donation", "ask-donation-amount", "ask-donate-more"), ("ask",)),
    **dict.fromkeys(("closing", "you-are-welcome"), ("politeness",)),
    **dict.fromkeys(("off-task", "source-related-inquiry", "personal-related-inquiry"), ("other",)),
    "foot-in-the-door": ("impact", "ask"),
    "acknowledgement": ("other", "politeness"),
}
_SHOP = {"Scarcity": ("scarcity",), "Urgency": ("scarcity",), "Not Dark Pattern": ("other", "concreteness")}
_VALIDATION_GENRES = ("charity-letters", "long-pages", "petitions")
# How many sentences of each source the teacher labels.
_UNLABELLED = {
    "crowdfunding_stories": 12_000,
    "borrow": 2500,
    "borrow_2026": 8000,
    "raop": 3000,
    "kiva": 1000,
    "kickstarter": 800,
    "subject_lines": 1200,
    "politeness": 800,
}
_SPLICED = {"written": 12_000, "charity_dialogues": 7000, "borrow": 6000}


@dataclass
class Appeal:
    source: str
    split: str
    sentences: list[str]
    readings: list[Readings]
    # A second labeller's, given without sight of the first's.
    second: list[Readings] | None = None


@cache
def labelled_appeals() -> list[Appeal]:
    """A copy of a test text is left out of the other parts."""
    appeals = [*written_appeals(), *_read(), *_reddit(), *_dialogues("fundraiser"), *_shops()]
    tested = {_key(appeal) for appeal in appeals if appeal.split == "test"}
    return [appeal for appeal in appeals if appeal.split == "test" or _key(appeal) not in tested]


def training_appeals() -> list[Appeal]:
    """The validation parts chose the recipe, and are then learned from too, except the papers' own."""
    return [
        appeal
        for appeal in labelled_appeals()
        if appeal.split == "train" or (appeal.split == "validation" and appeal.source not in ("borrow", "raop"))
    ]


def unlabelled_appeals() -> list[Appeal]:
    """None repeats a labelled text, so none is in a test part."""
    seen = set(map(_key, labelled_appeals()))
    appeals = []
    for source, quota in _UNLABELLED.items():
        texts, wanted = _texts(source, held_out=False), quota
        for row in np.random.default_rng(0).permutation(len(texts)):
            if wanted > 0 and (key := duplicate_key(texts[row])) not in seen:
                seen.add(key)
                appeals.append(_unlabelled(source, Request.from_text(texts[row])))
                wanted -= len(appeals[-1].sentences)
    return appeals + [appeal for appeal in _dialogues("donor") if appeal.split == "train"]


def spliced_appeals() -> list[Appeal]:
    """Cut, spliced and reworded training sentences, for the sources that have no unlabelled text of their kind."""
    appeals, rng = [], np.random.default_rng(0)
    for source, count in _SPLICED.items():
        own = [Request(a.sentences) for a in labelled_appeals() if (a.source, a.split) == (source, "train")]
        appeals += [_unlabelled(source, request) for request, _ in made_up(own, [0] * len(own), count, rng)]
    return appeals


def _key(appeal: Appeal) -> str:
    return duplicate_key(" ".join(appeal.sentences))


def _unlabelled(source: str, request: Request) -> Appeal:
    return Appeal(source, "train", request.sentences, [()] * len(request.sentences))


def _texts(source: str, held_out: bool = True) -> list[str]:
    if source in ("borrow", "raop", "kiva"):
        texts = [row["text"] for row in load_corpus(source) if held_out or row["split"] in ("train", "unlabeled")]
    else:
        texts = shared_table(f"tables/{source}").text.dropna().tolist()
    return [text for text in texts if text.strip()]


def _readings(cell: str) -> Readings:
    return () if cell == "-" else tuple(cell.split("/"))


def written_appeals() -> Iterator[Appeal]:
    for path in [*sorted((DATA / "written").glob("*.txt")), DATA / "written-test.txt"]:
        split = "test" if path.parent == DATA else "validation" if path.stem in _VALIDATION_GENRES else "train"
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            *labellers, sentences = zip(*(line.split("\t") for line in block.splitlines()[1:]), strict=True)
            yield Appeal("written", split, list(sentences), *([*map(_readings, cells)] for cells in labellers))


def _read() -> Iterator[Appeal]:
    tables = [pd.read_csv(DATA / name, sep="\t", dtype={"digest": str}) for name in ("read.tsv", "read-test.tsv")]
    requests = [Request([text]) for source in tables[0].source.unique() for text in _texts(source)]
    by_digest = {identity.digest: request for identity, request in zip(identities(requests), requests, strict=True)}
    for table in tables:
        labellers = table.columns[4:]
        for number, ((source, digest), rows) in enumerate(table.groupby(["source", "digest"], sort=False)):
            if digest not in by_digest:
                raise SystemExit(f"{source} has no text with the digest {digest}; see {DATA / 'README.md'}")
            split = "test" if len(labellers) > 1 else "train" if number % 6 else "validation"
            sentences = sentences_at(by_digest[digest], list(zip(rows.start, rows.end, strict=True)))
            yield Appeal("read", split, sentences, *([*map(_readings, rows[name])] for name in labellers))


def _reddit() -> Iterator[Appeal]:
    for corpus in ("borrow", "raop"):
        for row in reddit.labelled_rows(corpus, data_folder(None), fold_rare_labels=False):
            yield Appeal(corpus, row["split"], row["sentences"], [(name,) for name in row["strategies"]])


def _dialogues(speaker: str) -> Iterator[Appeal]:
    table = shared_table("tables/charity_dialogues")
    for name, rows in groupby(table[table.speaker == speaker].itertuples(), lambda row: row.dialogue):
        turns, number = list(rows), int(name[1:])
        split = "test" if number % 5 == 0 else "validation" if number % 5 == 1 else "train"
        codes = _CHARITY if speaker == "fundraiser" else {}
        readings = [tuple(code for label in turn.labels for code in codes.get(label, ())) for turn in turns]
        yield Appeal("charity_dialogues", split, [turn.sentence for turn in turns], readings)


def _shops() -> Iterator[Appeal]:
    table = shared_table("tables/shop_snippets").dropna()
    # Most of these lines differ from another only in a number.
    table = table[~table.text.str.replace(r"\d+", "0", regex=True).map(duplicate_key).duplicated()]
    for row in table[table.label.isin(list(_SHOP))].itertuples():
        yield Appeal("shop_snippets", "train", [row.text.strip()], [_SHOP[row.label]])
