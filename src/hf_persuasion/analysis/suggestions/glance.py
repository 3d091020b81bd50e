"""Rules out most phrases from a draft's words alone, since a draft is searched for hundreds. No result changes."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, reduce
from operator import or_
from string import ascii_lowercase
from typing import Any

# An escape, a class or a character, with what repeats it.
_PIECE = re.compile(r"(\\.|\[[^\]]*\]|\(\?(?::|<?[=!])|.)([?*+]|\{[\d,]+\})?")
_LETTERS_AND_STOPS = bytes(byte if chr(byte) in f"{ascii_lowercase}." else ord(" ") for byte in range(256))
_WORD_ENDS = (" ", "'", "-")
_MOST_KNOWN_WORDS, _LONGEST_START = 50_000, 30

# A piece, or a group's opening; what repeats it; and a group's options.
Atom = tuple[str, str, list[list[Any]]]


class Glanced(str):
    """A text that knows which phrases it may hold, and its folded form."""

    __slots__ = ("folded", "possible")
    folded: str
    possible: int


def fold(text: str) -> str:
    return "\n" + text.lower().replace("’", "'")


def glanced(texts: list[str], whole: str) -> list[str]:
    """`whole` has every word that `texts` have."""
    possible, made = PHRASES.possible(whole), list[Any](map(Glanced, texts))
    for text in made:
        text.folded, text.possible = fold(text), possible
    return made


class _Phrases(dict[bytes, int]):
    """Gives each word the needs that it meets, as bits. A phrase's needs lie together, just below its own bit."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._met_by_start: dict[str, int] = defaultdict(int)
        self._lowest, self._next = 0, 1
        self._by_place: dict[int, str] = {}

    def bit(self, phrase: str) -> int:
        """Every phrase is given when the package loads, before any text."""
        if phrase not in self._bits:
            self._lowest |= self._next
            for need in _needs(_parse(phrase)):
                for start in need:
                    self._met_by_start[start] |= self._next
                self._next <<= 1
            self._by_place[self._next.bit_length()] = phrase
            self._bits[phrase], self._next = self._next, self._next << 1
        return self._bits[phrase]

    def possible(self, text: str) -> int:
        """Adding one to a phrase's needs carries into its own bit only if all of them are met."""
        words = text.lower().encode("ascii", "replace").translate(_LETTERS_AND_STOPS).replace(b".", b" .").split()
        return reduce(or_, filter(None, map(self.__getitem__, set(words))), 0) + self._lowest

    def __missing__(self, word: bytes) -> int:
        if len(self) > _MOST_KNOWN_WORDS:
            self.clear()
        spelled = f"{word[:_LONGEST_START].decode()} "
        starts = [spelled[:end] for end in range(1, len(spelled) + 1)]
        met = reduce(or_, filter(None, map(self._met_by_start.get, starts)), 0)
        self[word] = met = met | self[word[1:]] if word.startswith(b".") else met
        return met

    def any_in(self, text: str, bits: int) -> bool:
        while bits:
            if _search_for(self._by_place[place := bits.bit_length()])(text):
                return True
            bits ^= 1 << (place - 1)
        return False


PHRASES = _Phrases()


@cache
def _search_for(phrase: str) -> Callable[[str], Any]:
    """It may also find the phrase inside a word. `re` is several times faster where a pattern starts with a letter."""
    start = "" if phrase[0].isalnum() else "\n" if phrase.startswith(r"(?<=\n)") else "[^a-z0-9]"
    return re.compile(rf"{start}{phrase}\b").search


def _parse(phrase: str) -> list[Atom]:
    opened: list[tuple[str, list[list[Atom]]]] = [("", [[]])]
    for piece, repeat in _PIECE.findall(phrase):
        if piece[0] == "(":
            opened.append((piece, [[]]))
        elif piece == "|":
            opened[-1][1].append([])
        else:
            kind, options = opened.pop() if piece == ")" else (piece, [])
            # To look around is to take no character.
            if not options or kind == "(?:":
                opened[-1][1][-1].append((kind, repeat, options))
    return opened[0][1][0]


def _needs(atoms: list[Atom]) -> list[list[str]]:
    """For each word that a phrase must have, the ways in which it can start."""
    needs, at_start = [], True
    for place, (piece, repeat, options) in enumerate(atoms):
        if at_start and (starts := _starts(atoms[place:])):
            needs.append(starts)
        elif (piece, repeat) == (r"\.", "") and (starts := _starts(atoms[place + 1 :])):
            needs.append([f".{start}" for start in starts])
        ends = all(option[-1][:2] == (" ", "") for option in options) if options else piece in _WORD_ENDS
        at_start = ends and (at_start or not repeat)
    return needs


def _starts(atoms: list[Atom], letters: str = "") -> list[str]:
    """A start ends in a space where the word does. There are none if the word could be any."""
    for place, (piece, repeat, options) in enumerate([*atoms, (" ", "", [])]):
        if repeat == "?" or (options and not repeat):
            chosen = [[(piece, "", options)], []] if repeat else options
            ways = [_starts([*way, *atoms[place + 1 :]], letters) for way in chosen]
            return [start for way in ways for start in way] if all(ways) else []
        if piece in _WORD_ENDS and not repeat:
            return [f"{letters} "] if letters else []
        if repeat or piece not in ascii_lowercase:
            break
        letters += piece
    return [letters] if letters else []
