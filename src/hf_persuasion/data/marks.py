"""Phrases that go with a request's outcome without being persuasion."""

import re

EDIT_MARK = re.compile(r"\b(?:edit|update)[ \d#]{0,4}[:\-–][ \t]{0,3}\w{0,20}", re.IGNORECASE)
PRE_ARRANGED = re.compile(r"\bpre[- ]?arr?ange", re.IGNORECASE)
