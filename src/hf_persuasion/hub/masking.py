"""Masks user names, e-mail addresses and phone numbers."""

import re

_MASKS = {
    "[email]": r"(?<![\w.+-])[\w.+-]++(?:@| ?[\[(]at[\])] ?)[\w-]++(?:\.[\w-]++)+",
    "[user]": (
        r"(?:reddit\.com/u(?:ser)?|paypal\.me|venmo\.com|cash\.(?:me|app)|facebook\.com|twitter\.com|instagram\.com)"
        r"/[$\w.\\-]*\w|(?<![a-z0-9])/?u(?:ser)?\\?/ ?[\w\\-]+|(?<![\w@])[@$](?=[a-z_])[\w-]{3,}"
    ),
    "[phone]": (
        r"(?<![\w$€£/])(?:\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}|(?:1[ .-]?)?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4}"
        r"|0\d{2,4}[ -]?\d{3,4}[ -]?\d{3,4}|\d{3}-\d{4})(?![\w/])"
    ),
}
_PATTERNS = {mask: re.compile(pattern, re.IGNORECASE) for mask, pattern in _MASKS.items()}


def mask_personal_details(text: str) -> str:
    """A name written as an ordinary word, without u/ or @, is not recognised."""
    for mask, pattern in _PATTERNS.items():
        text = pattern.sub(mask, text)
    return text
