"""Requests from users' tables and from the public corpora, in one record shape."""
