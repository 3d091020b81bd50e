"""What can be said of a tagger that no label has judged."""

import shlex
from dataclasses import fields
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from ..data.reader import ReadOptions
from ..data.request import duplicate_key

_SUREST, _LONGEST_SHOWN = 3, 120
# On three codebooks, the pairs that had this share of close calls were among those most often mixed up.
_CLOSE_CALLS = 0.17
_FEWEST_CLOSE_CALLS = 5
_SAMPLE_SIZE = 100
# The options that `sample` needs to find the same sentences.
_READING = (
    *("text_column", "sentence_column", "id_column", "split", "sheet", "header_row"),
    *("separator", "txt", "encoding", "format", "source"),
)


def first_look(probabilities: np.ndarray, codes: list[str]) -> dict[str, Any]:
    """Each code's share of the tags, and the pairs of codes between which the tagger often wavers."""
    order, leads = _ranked(probabilities)
    counts, close = np.bincount(order[:, -1], minlength=len(codes)), np.zeros((len(codes), len(codes)))
    np.add.at(close, tuple(order[leads < np.median(leads), -2:].T), 1)
    return {
        "shares": dict(zip(codes, (counts / counts.sum()).round(3).tolist(), strict=True)),
        "confused": [
            [codes[a], codes[b]]
            for a, b in combinations(range(len(codes)), 2)
            # With few codes, half of all calls are close by this measure, whatever the tagger.
            if close[a, b] + close[b, a]
            >= max(_FEWEST_CLOSE_CALLS, max(_CLOSE_CALLS, 1.05 / len(codes)) * (counts[a] + counts[b]))
        ],
    }


def surest_sentences(probabilities: np.ndarray, codes: list[str], sentences: list[str]) -> dict[str, list[str]]:
    """These are for the user's eyes, and never for a file of the model's."""
    order, leads = _ranked(probabilities)
    found: list[dict[str, str]] = [{} for _ in codes]
    for row in np.argsort(-leads, kind="stable"):
        if len(own := found[order[row, -1]]) < _SUREST:
            text = " ".join(sentences[row].split())
            own.setdefault(duplicate_key(text), text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN))
    return {code: list(own.values()) for code, own in zip(codes, found, strict=True)}


def sample_command(data: Any = None, codebook: Any = None, read: ReadOptions | None = None) -> str:
    """The command that draws a sheet. What is no file has a stand-in."""

    def named(source: Any, stand_in: str) -> str:
        return str(source) if isinstance(source, str | Path) else stand_in

    words = ["hf-persuasion", "sample", named(data, "DATA"), "--size", str(_SAMPLE_SIZE)]
    for option in fields(ReadOptions) if read else ():
        if option.name in _READING and (value := getattr(read, option.name)) != option.default:
            words += [f"--{option.name.replace('_', '-')}", str(value)]
    return shlex.join([*words, "--codebook", named(codebook, "CODEBOOK"), "--output", "sheet.xlsx"])


def _ranked(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's codes from the least likely to the likeliest, and the log of the last one's lead."""
    second, first = np.log(np.sort(probabilities)[:, -2:].T + 1e-30)
    return probabilities.argsort(1), first - second
