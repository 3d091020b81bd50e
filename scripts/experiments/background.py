"""Writes the package's table of how often other kinds of text use each token.

It counts the corpora's training splits and the tables' even rows, and keeps a token only if enough sources use it.
The donation pages in crowdfunding_stories are never counted.
"""

import numpy as np

from hf_persuasion import PersuasionTokenizer, load_pipeline
from hf_persuasion.data.clusters import cluster_numbers
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.request import Request
from hf_persuasion.files import atomic_file
from hf_persuasion.training.background import BACKGROUND_FILE, FOREIGN, LOANS, PIZZA, spellings
from hf_persuasion.training.examples import Examples
from hf_persuasion.training.familiarity import common_shares, learn_token_kinds, token_counts

from .common import shared_table, speak_plainly, splits_of
from .themes import FOREIGN_WORDS, THEMES, junk

# A theme's words are this share of its text, and the corpora's the rest.
_THEME_SHARE = 0.45


def _even_rows(table: str, text: str = "text", group: str | None = None) -> list[Request]:
    rows = shared_table(f"tables/{table}")[::2]
    return [Request.from_text(row[text], group=group and str(row[group])) for row in rows.to_dict("records")]


def _corpora() -> dict[str, list[list[Request]]]:
    """A genre's corpora count equally, whatever their sizes."""
    return {
        LOANS: [splits_of("borrow").train],
        PIZZA: [splits_of("raop").train],
        FOREIGN: [_even_rows("tydip")],
        "microloans": [[Request.from_text(row["text"]) for row in load_corpus("kiva") if row["split"] == "train"]],
        "projects": [_even_rows("kickstarter")],
        "conversation": [
            _even_rows("casino", group="doc"),
            _even_rows("charity_dialogues", "sentence", "dialogue"),
            _even_rows("politeness"),
        ],
        "headlines": [
            _even_rows("upworthy", group="test"),
            _even_rows("subject_lines", group="sender"),
            _even_rows("shop_snippets", group="page"),
        ],
    }


def _by_rank(words: str, tokenizer: PersuasionTokenizer) -> np.ndarray:
    batch = tokenizer.encode_requests([words.split()])
    weights = (batch.ids != tokenizer.sep_token_id) / (15 + batch.sentences.owner)
    return np.bincount(batch.ids, weights / weights.sum(), len(tokenizer))


def background() -> dict[str, np.ndarray]:
    pipe = load_pipeline()
    model, tokenizer = pipe.model, pipe.tokenizer
    learn_token_kinds(model, tokenizer)

    def counted(requests: list[Request]) -> np.ndarray:
        _, counts = token_counts(model, Examples.encode(requests, tokenizer, model.config))
        return common_shares(counts, cluster_numbers(requests, near_copies=True))

    shares = {name: np.mean(list(map(counted, corpora)), 0) for name, corpora in _corpora().items()}
    english = np.mean([row for name, row in shares.items() if name != FOREIGN], 0)
    for name, words in THEMES.items():
        shares[name] = _THEME_SHARE * _by_rank(words, tokenizer) + (1 - _THEME_SHARE) * english
    # The corpus has three languages. Other alphabets' letters, a few more languages' words and junk stand for the rest.
    letters = np.array([token.isalpha() and not token.isascii() for token in spellings(tokenizer)])
    noise = tokenizer.encode_requests([junk(5000, seed=0)]).ids
    noise = np.bincount(noise[noise != tokenizer.sep_token_id], minlength=len(english))
    kinds = shares[FOREIGN], letters / letters.sum(), _by_rank(FOREIGN_WORDS, tokenizer), noise / noise.sum()
    shares[FOREIGN] = np.average(kinds, 0, (3, 2, 1, 2))
    return {name: row.astype(np.float32) for name, row in shares.items()}


if __name__ == "__main__":
    speak_plainly()
    with atomic_file(BACKGROUND_FILE) as staged, staged.open("wb") as file:
        np.savez_compressed(file, **background())
    print(f"Wrote {BACKGROUND_FILE}")
