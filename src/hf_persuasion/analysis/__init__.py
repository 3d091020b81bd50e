"""Metrics, orderings, edits and their reports."""
