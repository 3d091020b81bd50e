"""What forms, e-mail and phones leave in a text that nobody wrote: tags, entities and invisible characters."""

import html
import re
from bisect import bisect_right
from html.entities import html5

Span = tuple[int, int]

BULLETS = "•◦‣⁃∙·●○▪▫■□►▶➢➤→\uf0b7\uf0a7"
# A line of nothing but these is a bare bullet, a rule or an empty quotation.
DECORATION = BULLETS + "-–—*+_=#>|~ \t\r\xa0"

# Only HTML's own names, so that "<3", "<url>" and "<ana@example.org>" stay text.
_BLOCK_TAGS = (
    "p|div|li|ul|ol|dl|dt|dd|h[1-6]|hr|table|thead|tbody|tfoot|tr|td|th|caption|colgroup|col|blockquote|pre|center|"
    "section|article|aside|header|footer|nav|main|figure|figcaption|details|summary|form|html|head|body|title"
)
_INLINE_TAGS = (
    "a|b|i|u|s|em|strong|span|font|small|big|sub|sup|strike|del|ins|mark|code|tt|kbd|q|cite|abbr|time|label|button|"
    "input|img|picture|source|video|audio|iframe|meta|link|wbr|nobr|nowiki|[ovw]:[a-z]{1,20}"
)
# A tag with attributes has a "=", which "a <b and c> d" lacks.
_TAG_END = r"(?: \s*+/?(?:>|&gt;) | \s[^<>=&]*+=[^<>]*+> )"
_INVISIBLE = "\xad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u2800\u3164\ufeff\ufffc"

# One leading character class lets the engine skip ordinary text. No repeat runs past the next opening of its kind.
_MARKUP = re.compile(
    rf"""[<&\\\r\x85\u2028\u2029{_INVISIBLE}] (?:
        (?: (?<=<) | (?<=&)lt; ) (?i:
            (?P<line> /?br {_TAG_END} (?:\r?\n|\\r\\n|\\n)? )
          | (?P<block> /?(?:{_BLOCK_TAGS}) {_TAG_END} )
          | /?(?:{_INLINE_TAGS}) {_TAG_END} )
      | (?<=<) (?is:
            !-- (?:(?!<!--).)*? -->
          | (?:!doctype|\?xml|!\[(?:end)?if) [^<>]*+ >
          | style\b (?:(?!<style).)*? </style>
          | script\b (?:(?!<script).)*? </script> (?=\s*+<) )
      | (?<=&) (?P<entity> (?:amp;){{0,3}} (?:\#\d{{1,7}}|\#[xX][\da-fA-F]{{1,6}}|[a-zA-Z][a-zA-Z\d]{{1,30}}); )
      | (?P<kept> (?<=\b[A-Za-z]:\\) \S*+ | (?<=\w\u200c) (?=\w) )  # a Windows path; Persian's half space
      | (?P<escape> (?<=\\) (?:r\\n|[rn]) | (?<=\r) (?![\r\n]) | (?<=[\x85\u2028\u2029]) )
      | (?P<tab> (?<=\\) (?<![a-mo-z]\\) t )
      | (?<=[{_INVISIBLE}])
    )""",
    re.VERBOSE,
)
_REPLACEMENTS = {"line": "\n", "escape": "\n", "block": "\n\n", "tab": " ", None: ""}
_HIDDEN = re.compile(f"[{_INVISIBLE}]")
_DECORATIONS = frozenset(DECORATION)
_DECORATED_LINE = re.compile(f"\n[{re.escape(DECORATION)}]++$", re.MULTILINE)
_OPENING_TAG = re.compile(rf"<(?:{_INLINE_TAGS})\b[^<>]*+>", re.IGNORECASE)
_CLOSING_TAG = re.compile(rf"</(?:{_INLINE_TAGS})>", re.IGNORECASE)


def strip_markup(text: str) -> str:
    """The text as a reader sees it: entities decoded, and no tags, invisible characters or bare bullets."""
    if has_markup(text):
        text = _MARKUP.sub(_replacement, text)
    return _DECORATED_LINE.sub("\n", "\n" + text)[1:] if "\n" in text or text[-1:] in _DECORATIONS else text


def has_markup(text: str) -> bool:
    suspect = "&" in text or "<" in text or "\\" in text or "\r" in text or not text.isascii()
    return suspect and _MARKUP.search(text) is not None


class Rendering:
    """A text with its tags, entities and invisible characters resolved, and the way back to the source's offsets."""

    def __init__(self, source: str) -> None:
        self._source = source
        # Stretches of the source, in order: text that was kept, then markup, and so on.
        self._stretches: list[Span] = []
        self._starts: list[int] = []
        parts: list[str] = []
        done = length = 0
        for found in _MARKUP.finditer(source):
            replacement = _replacement(found)
            if replacement != found[0]:
                start, end = found.span()
                parts += source[done:start], replacement
                self._stretches += (done, start), (start, end)
                self._starts += length, length + start - done
                done, length = end, length + start - done + len(replacement)
        self._stretches.append((done, len(source)))
        self._starts.append(length)
        self.text = "".join(parts) + source[done:]

    def source_span(self, span: Span) -> Span:
        """Tags at the edges are left out, but for one whose partner is inside, as in "<b>Rent</b> is due."."""
        start, end = self._source_of(span[0])[0], self._source_of(span[1] - 1)[1]
        inside = self._source[start:end]
        if "<" in inside:
            opened, closed = _OPENING_TAG.search(inside), _CLOSING_TAG.search(inside)
            if closed and not (opened and opened.start() < closed.start()):
                tag = self._source.rfind("<", max(start - 2000, 0), start)
                start = tag if tag >= 0 and _OPENING_TAG.fullmatch(self._source, tag, start) else start
            if opened and (closing := _CLOSING_TAG.match(self._source, end)):
                end = closing.end()
        return start, end

    def _source_of(self, position: int) -> Span:
        index = bisect_right(self._starts, position) - 1
        if index % 2:
            return self._stretches[index]
        start = self._stretches[index][0] + position - self._starts[index]
        return start, start + 1


def _replacement(found: re.Match[str]) -> str:
    if found.lastgroup == "kept":
        return found[0]
    if found.lastgroup != "entity":
        return _REPLACEMENTS[found.lastgroup]
    # Reddit's exports escape twice: "&amp;#x200B;".
    name = found["entity"].rpartition("amp;")[2] or "amp;"
    if name[0] != "#" and name not in html5:
        return found[0].replace("amp;", "")
    return _HIDDEN.sub("", html.unescape(f"&{name}"))
