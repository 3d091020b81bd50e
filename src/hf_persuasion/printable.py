"""Keeps users' text from acting on a terminal or hiding in a page."""

import re

# Control codes, direction overrides, halves of surrogate pairs, and the two non-characters that XML refuses.
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    return _INVISIBLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text).replace("\r\n", "\n"))
