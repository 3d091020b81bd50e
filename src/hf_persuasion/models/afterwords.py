"""Text that was added once the outcome was known, such as "EDIT: funded, thanks!"."""

import re

EDIT_MARK = re.compile(r"\b(?:edit|update)[ \d#]{0,4}[:\-–][ \t]{0,3}\w{0,20}", re.IGNORECASE)
