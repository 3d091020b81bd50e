"""The orderings report: one self-contained page, and patterns.csv beside it."""

from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ...data.request import Request, ordered_strategies
from ...data.writers import write_rows
from ...files import PathLike, atomic_file
from ...labelling.strategies import DEFINITIONS, colours
from ...printable import printable
from ..orderings import Orderings
from ..orderings.ranking import END, MIN_REQUESTS, START, pattern_name
from . import figures

_FINDINGS, _PLOTTED, _EXAMPLES, _EXAMPLE_CHARACTERS = 8, 16, 4, 900


def write_report(result: Orderings, folder: PathLike) -> None:
    page = render_report(result)
    with atomic_file(Path(folder) / "report.html") as staged:
        staged.write_text(page, encoding="utf-8")
        write_rows(Path(folder) / "patterns.csv", list(result.patterns.columns), result.patterns.to_dict("records"))


def findings(result: Orderings) -> list[str]:
    """The confirmed orderings in plain words, strongest evidence first."""
    patterns = result.patterns
    confirmed = patterns[patterns["confirmed"] & (patterns["kind"] != "strategy")]
    return [_finding(row, result.binary) for row in confirmed.itertuples()]


def render_report(result: Orderings) -> str:
    patterns, binary, paper = result.patterns, result.binary, result.paper
    ordered, single = patterns[patterns["kind"] != "strategy"], patterns[patterns["kind"] == "strategy"]
    strategies = ordered_strategies(result.requests)
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
    )
    environment.filters |= {
        "in_words": figures.in_words,
        "effect": lambda value: _effect(value, binary),
        "rate": lambda value: f"{value:.0%}" if binary else f"{value:,.1f}",
    }
    return environment.get_template("report.html").render(
        result=result,
        name=Path(result.name).name,
        mean=np.mean([request.outcome for request in result.requests]),
        findings=findings(result),
        shown_findings=_FINDINGS,
        strategy_findings=[_finding(row, binary) for row in single[single["confirmed"]].itertuples()],
        ordered=ordered,
        plotted=min(_PLOTTED, len(ordered)),
        min_requests=MIN_REQUESTS,
        typical_margin=((ordered["ci_high"] - ordered["ci_low"]) / 2).median() if len(ordered) else None,
        ordering_plot=figures.effect_plot(ordered.head(_PLOTTED), binary) if len(ordered) else None,
        strategy_plot=figures.effect_plot(single, binary) if len(single) else None,
        transition_map=figures.transition_map(result.transitions),
        triplet_plot=figures.triplet_plot(paper.triplets, binary) if paper and len(paper.triplets) else None,
        examples=[found for row in ordered.head(_EXAMPLES).itertuples() if (found := _example(row, result.requests))],
        colours=colours(strategies),
        definitions=DEFINITIONS,
    )


def _effect(value: float, binary: bool) -> str:
    return f"{100 * value:+.0f}" if binary else f"{np.expm1(value):+.0%}"


def _finding(row: Any, binary: bool) -> str:
    names = row.pattern.split()
    middle = ", then ".join(name for name in names if name not in (START, END))
    verb = "open with" if names[0] == START else "end with" if names[-1] == END else "use"
    others = "similar requests without it" if row.kind == "strategy" else "similar requests in another order"
    low, high = _effect(row.ci_low, binary), _effect(row.ci_high, binary)
    size = _effect(row.effect, binary)[1:]
    if binary:
        change = f"succeed {size} points {'more' if row.effect > 0 else 'less'} often"
    else:
        change = f"have outcomes {size} {'higher' if row.effect > 0 else 'lower'}"
    return f"Requests that {verb} {middle} {change} than {others} (likely {low} to {high}; {row.requests:,} requests)."


def _example(row: Any, requests: list[Request]) -> dict[str, Any] | None:
    """The first short request with the pattern, whatever its outcome."""
    wanted = row.pattern.split()
    for request in requests:
        names = pattern_name([START, *map(str, request.tags), END]).split()
        place = next((i for i in range(len(names)) if names[i : i + len(wanted)] == wanted), None)
        if place is not None and len(request.text) <= _EXAMPLE_CHARACTERS:
            inside = [place <= index < place + len(wanted) for index in range(1, len(names) - 1)]
            sentences = list(zip(request.sentences, request.tags, inside, strict=True))
            return {
                "pattern": row.pattern,
                "confirmed": row.confirmed,
                "outcome": request.outcome,
                "sentences": sentences,
            }
    return None
