"""Measure how far coders agree, and list what is left to settle."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from ...phrasing import counted
from ..arguments import add_codebook, add_overwrite
from ..table_flags import add_label_columns, add_table, read_options
from ..terminal import Terminal

# The usual bars for alpha in content analysis.
_RELIABLE, _TENTATIVE = 0.8, 0.667
_CONFUSIONS_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sheets", metavar="SHEET", nargs="+", help="each coder's sheet, or one export with several")
    parser.add_argument("--output", metavar="FILE", help="write the disagreements as a sheet to settle")
    add_codebook(parser)
    add_overwrite(parser)
    add_label_columns(add_table(parser))


def run(arguments: Namespace) -> None:
    from ...labelling.coders import agreement

    output = arguments.output
    result = agreement(
        arguments.sheets, output, read_options(arguments), codebook=arguments.codebook, overwrite=arguments.overwrite
    )
    count = counted(len(result.disagreements), "disagreement")
    if not result.disagreements:
        next_step = "There is nothing to settle" + (f", so {output} was not written." if output else ".")
    elif output:
        next_step = f"Wrote {output} with {count}. Fill in its strategy column, and add it as one more --labels."
    else:
        next_step = f"To settle the {count}, add --output settle.xlsx"
    Terminal().show_lines([*_describe(result.summary, result.coders), *result.notes, next_step])


def _describe(summary: dict[str, Any], coders: list[str]) -> Iterator[str]:
    names = ", ".join(coders[:6]) + ", …" * (len(coders) > 6)
    yield (
        f"{len(coders)} coders ({names}) gave the same label to {summary['unanimous']:.0%} of "
        f"{summary['sentences']:,} sentences, in {summary['requests']:,} requests."
    )
    yield _verdict(summary["alpha"])
    columns = {"alpha": "Krippendorff's alpha"} | ({"kappa": "Cohen's kappa"} if summary["kappa"] else {})
    rows = [("all codes", summary), *summary["strategies"].items()]
    width = max(len(name) for name, _ in rows)
    yield ""
    yield f"{'':<{width}}  sentences  " + "  ".join(f"{title:<22}" for title in columns.values()).rstrip()
    for name, row in rows:
        figures = "  ".join(f"{_figure(row[column]):<22}" for column in columns)
        yield f"{name:<{width}}  {row['sentences']:>9,}  {figures}".rstrip()
    yield "1 is full agreement and 0 is chance; 95% intervals are in brackets."
    if confusions := summary["confusions"][:_CONFUSIONS_SHOWN]:
        yield from ("", "Most often confused:")
        yield from (f"{pair['sentences']:>7,}  {' and '.join(pair['strategies'])}" for pair in confusions)
    yield ""


def _verdict(alpha: dict[str, Any]) -> str:
    if alpha["value"] is None:
        return "They used only one code, so agreement beyond chance cannot be measured."
    if alpha["low"] is None:
        return "That is too few requests for an interval or a verdict."
    if alpha["value"] < _TENTATIVE:
        return f"Alpha is below {_TENTATIVE}, the usual floor: sharpen the definitions of the confused codes."
    bar, meaning = (_RELIABLE, "reliable coding") if alpha["value"] >= _RELIABLE else (_TENTATIVE, "tentative findings")
    doubt = ", though its interval reaches below that" if alpha["low"] < bar else ""
    return f"Alpha meets {bar}, the usual bar for {meaning}{doubt}."


def _figure(figure: dict[str, Any]) -> str:
    if figure["value"] is None:
        return "not measurable"
    interval = "" if figure["low"] is None else f" ({figure['low']:z.2f} to {figure['high']:z.2f})"
    return f"{figure['value']:z.2f}{interval}"
