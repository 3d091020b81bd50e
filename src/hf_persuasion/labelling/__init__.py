"""Codebooks, the sheets that coders fill, and what they wrote."""
