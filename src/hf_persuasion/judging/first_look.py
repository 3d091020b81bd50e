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
# Two codes that share this much of their joint count are on the same sentences two times in three.
_TOGETHER = 1 / 3
_SAMPLE_SIZE = 100
# The options that `sample` needs to find the same sentences.
_READING = (
    *("text_column", "sentence_column", "id_column", "split", "sheet", "header_row"),
    *("separator", "txt", "encoding", "format", "source"),
    *("multi_label", "unit", "speaker_column", "speaker"),
)


def first_look(probabilities: np.ndarray, codes: list[str], thresholds: list[float] | None = None) -> dict[str, Any]:
    """Each code's share of the tags, and the pairs of codes between which the tagger often wavers.

    With `thresholds` it need not choose, so those are the pairs that it mostly gives together.
    """
    if thresholds is not None:
        given = (probabilities >= thresholds).astype(float)
        both = given.T @ given
        pairs = combinations(range(len(codes)), 2)
        return {
            "shares": dict(zip(codes, given.mean(0).round(3).tolist(), strict=True)),
            "confused": [[codes[a], codes[b]] for a, b in pairs if both[a, b] > _TOGETHER * (both[a, a] + both[b, b])],
        }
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


def surest_sentences(
    sentences: list[str], probabilities: np.ndarray, codes: list[str], thresholds: list[float] | None = None
) -> dict[str, list[str]]:
    """These are for the user's eyes, and never for a file of the model's."""
    if thresholds is None:
        order, leads = _ranked(probabilities)
        sureness = np.where(np.eye(len(codes))[order[:, -1]], leads[:, None], -1)
    else:
        sureness = probabilities - thresholds
    found: dict[str, list[str]] = {}
    for code, column in zip(codes, sureness.T, strict=True):
        own: dict[str, str] = {}
        for row in np.argsort(-column, kind="stable"):
            if len(own) == _SUREST or column[row] < 0:
                break
            text = " ".join(sentences[row].split())
            own.setdefault(duplicate_key(text), text[:_LONGEST_SHOWN] + "…" * (len(text) > _LONGEST_SHOWN))
        found[code] = list(own.values())
    return found


def sample_command(data: Any = None, codebook: Any = None, read: ReadOptions | None = None) -> str:
    """The command that draws a sheet. What is no file has a stand-in."""

    def named(source: Any, stand_in: str) -> str:
        return str(source) if isinstance(source, str | Path) else stand_in

    words = ["hf-persuasion", "sample", named(data, "DATA"), "--size", str(_SAMPLE_SIZE)]
    for option in fields(ReadOptions) if read else ():
        if option.name in _READING and (value := getattr(read, option.name)) != option.default:
            words += [f"--{option.name.replace('_', '-')}", *([] if value is True else [str(value)])]
    return shlex.join([*words, "--codebook", named(codebook, "CODEBOOK"), "--output", "sheet.xlsx"])


def _ranked(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's codes from the least likely to the likeliest, and the log of the last one's lead."""
    second, first = np.log(np.sort(probabilities)[:, -2:].T + 1e-30)
    return probabilities.argsort(1), first - second
