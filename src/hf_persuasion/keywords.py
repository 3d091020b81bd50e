"""Answers a wrong keyword with the right one."""

from collections.abc import Callable, Collection
from dataclasses import fields
from difflib import get_close_matches
from functools import cache, wraps
from importlib import import_module
from inspect import signature
from typing import Any

# The parameters that hold further options, each with the exported class that has those as fields.
_HOLDERS = {"read": "ReadOptions", "settings": "Settings"}


@cache
def exported(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """`function` as the package gives it, under `name`."""
    parameters = signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for keyword in keywords:
            if keyword not in parameters:
                raise TypeError(f"{name}() has no keyword {keyword!r}; {_fix(keyword, parameters)}")
        return function(*arguments, **keywords)

    # Pickle finds a function again by these.
    checked.__module__, checked.__name__, checked.__qualname__ = __package__, name, name
    return checked


def _fix(keyword: str, parameters: Collection[str]) -> str:
    spellings = {
        field.name: f"{holder}={kind}({field.name}=...)"
        for holder, kind in _HOLDERS.items()
        if holder in parameters
        for field in fields(getattr(import_module(__package__), kind))
    }
    spellings |= {name: f"{name}=..." for name in parameters}
    if near := get_close_matches(keyword.lower(), spellings, 1):
        return f"write {spellings[near[0]]}" if near == [keyword] else f"did you mean {spellings[near[0]]}?"
    return f"it takes {', '.join(parameters)}"
