"""Text that was added once the outcome was known, such as "EDIT: funded, thanks!"."""

import re
from collections.abc import Sequence

EDIT_MARK = re.compile(r"\b(?:edit|update)[ \d#]{0,4}[:\-–][ \t]{0,3}\w{0,20}", re.IGNORECASE)


def afterword_mask(sentences: Sequence[str]) -> list[bool]:
    """Which sentences came afterwards: marked ones at the top, and everything from the first mark below them."""
    mask: list[bool] = []
    at_top = True
    for sentence in sentences:
        marked = EDIT_MARK.search(sentence) is not None
        if marked and not at_top:
            return mask + [True] * (len(sentences) - len(mask))
        at_top = at_top and marked
        mask.append(marked)
    return mask
