"""Tells the line breaks that a writer meant from those that only wrap a sentence."""

import re
from itertools import pairwise

from .lexicon import CONNECTIVES, CONTINUATIONS, EMOJI, EMOJI_PART, OPENERS, TITLES
from .markup import BULLETS, DECORATION, Span

_BLANK_LINE = re.compile(r"\n[^\S\n]*+\n\s*+")
_LINE = re.compile(r"[^\n]++\s*+|\s++")
_LIST_ITEM = re.compile(
    rf"[-*+–—][ \t] | -[^\W\d] | \d{{1,2}}[.)][ \t] | \d\ufe0f?\u20e3 | [{BULLETS}] | [{EMOJI}][{EMOJI_PART}\s]*+\S",
    re.VERBOSE,
)
_ENDS_IN_EMOJI = re.compile(f"[{EMOJI_PART}]")
_FULL_STOP = re.compile(r"""[.。।](?:(?<!\.)|["'”’)]?(?!\S))""")
_LETTERS = re.compile(r"[^\W\d]*")
# Mail programs wrap at 60 to 80 characters, and narrow forms and pasted columns at less.
_NARROWEST, _USUAL, _WIDEST = 28, 55, 130
# A proportional font, or a writer who wraps by hand, leaves the margin ragged.
_NEARLY = 0.85


def find_blocks(text: str) -> list[Span]:
    """Cut the text at each line break that ends a sentence, whatever stands before it."""
    edges = [0]
    for blank in _BLANK_LINE.finditer(text):
        if not _interrupts_sentence(text, *blank.span()):
            edges += blank.span()
    edges.append(len(text))
    blocks = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if text.find("\n", start, end) < 0:
            blocks.append((start, end))
        else:
            blocks += pairwise([start, *(start + cut for cut in _meant_breaks(text[start:end])), end])
    return blocks


def _interrupts_sentence(text: str, start: int, end: int) -> bool:
    """Whether a blank line stands in mid-sentence, as in double-spaced text, or before the link that ends one."""
    if not text[end : end + 1].islower():
        return False
    line = text[max(start - 20, 0) : start].rstrip()
    return line[-1:] not in ".!?" if text.startswith("http", end) else line[-1:] != "." and _dangles(line)


def _meant_breaks(paragraph: str) -> list[int]:
    raw = _LINE.findall(paragraph)
    lines = [line.strip() for line in raw]
    punctuated = _FULL_STOP.search(paragraph) is not None
    cuts, position = [], 0
    for index, wraps in enumerate(_wrapping(lines, punctuated)):
        position += len(raw[index])
        if _is_meant(lines[index], lines[index + 1], wraps, punctuated):
            cuts.append(position)
    return cuts


def _wrapping(lines: list[str], punctuated: bool) -> list[bool]:
    """For each line but the last, whether it stops only because the next word would not fit."""
    width = max((len(line) for line in lines if " " in line), default=0)
    if not _NARROWEST <= width <= _WIDEST:
        return [False] * (len(lines) - 1)
    pairs = list(pairwise(lines))
    full = [len(line) + 1 + len(below.partition(" ")[0]) > _NEARLY * width for line, below in pairs]
    unfinished = [fills for fills, line in zip(full, lines, strict=False) if not line.endswith((*".!?:",))]
    if punctuated:
        runs_on = any(
            fills and (below[:1].islower() or _dangles(line)) for fills, (line, below) in zip(full, pairs, strict=True)
        )
        wrapped = 2 * sum(unfinished) >= len(unfinished) and (runs_on or _USUAL <= width <= 80)
    else:
        wrapped = width >= _USUAL and len(full) >= 3 and all(full) and any(map(_dangles, lines))
    return [wrapped and fills for fills in full]


def _is_meant(line: str, below: str, wraps: bool, punctuated: bool) -> bool:
    if not line.strip(DECORATION) or not below.strip(DECORATION) or _LIST_ITEM.match(below):
        return True
    if _dangles(line) or _ENDS_IN_EMOJI.match(below):
        return False
    first, word = below[0], _LETTERS.match(below)[0].lower()  # type: ignore[index]
    if first.isupper():
        return not wraps or (word in OPENERS and word != "i")
    if wraps or line.endswith(":") or word in CONTINUATIONS or word in ("http", "https"):
        return False
    if _ENDS_IN_EMOJI.match(line[-1]) or (first.isalpha() and not first.islower()):
        return True
    if punctuated:
        # A writer who uses capitals and full stops has not begun a sentence here.
        return first.isalnum() and _in_lower_case(line) and not _FULL_STOP.search(line)
    return first.islower() or _in_lower_case(line)


def _in_lower_case(line: str) -> bool:
    return line[0].islower() or line.islower()


def _dangles(line: str) -> bool:
    word = line.rpartition(" ")[2]
    if word.endswith("."):
        return word[:-1].lower() in TITLES
    return word.endswith((",", "，", "、")) or (word.lower() in CONNECTIVES and word != "A")
