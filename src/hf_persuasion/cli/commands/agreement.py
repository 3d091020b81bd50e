"""Measure how far coders agree, and list what is left to settle."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...labelling.bars import RELIABLE, TENTATIVE, weakest_first
from ...phrasing import counted
from ..arguments import add_codebook, add_overwrite
from ..table_flags import add_label_columns, add_table, read_options
from ..terminal import Terminal

if TYPE_CHECKING:
    from ...labelling.coders import Agreement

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
        task = "Tick the disputed codes that apply" if result.study.multi_label else "Fill in its strategy column"
        next_step = f"Wrote {output} with {count}. {task}, and add it as one more --labels."
    else:
        next_step = f"To settle the {count}, add --output settle.xlsx"
    Terminal().show_lines([*_describe(result), *result.notes, next_step])


def _describe(result: "Agreement") -> Iterator[str]:
    summary, coders, study = result.summary, result.coders, result.study
    names, units = ", ".join(coders[:6]) + ", …" * (len(coders) > 6), f"{study.noun}s"
    match = summary.get("exact_match", {})
    interval = "" if match.get("low") is None else f" ({match['low']:.0%} to {match['high']:.0%})"
    among = "" if study.whole == study.noun else f", in {counted(summary['requests'], study.whole)}"
    yield (
        f"{len(coders)} coders ({names}) gave the same {'set of codes' if match else 'label'} to "
        f"{summary['unanimous']:.0%}{interval} of {summary['sentences']:,} {units}{among}."
    )
    yield from _verdicts_by_code(summary, study.whole) if match else [_verdict(summary["alpha"], study.whole)]
    columns = {"alpha": "Krippendorff's alpha"} | ({"kappa": "Cohen's kappa"} if summary["kappa"] else {})
    rows = [("sets of codes" if match else "all codes", summary), *summary["strategies"].items()]
    width = max(len(name) for name, _ in rows)
    yield ""
    yield f"{'':<{width}}  {units:>9}  " + "  ".join(f"{title:<22}" for title in columns.values()).rstrip()
    for name, row in rows:
        figures = "  ".join(f"{_figure(row[column]):<22}" for column in columns)
        yield f"{name:<{width}}  {row['sentences']:>9,}  {figures}".rstrip()
    yield "1 is full agreement and 0 is chance; 95% intervals are in brackets."
    if match:
        yield f"Sets that overlap count in part (MASI distance). A code's {units} are those that anyone gave it."
    if confusions := summary["confusions"][:_CONFUSIONS_SHOWN]:
        yield from ("", "Most often confused:")
        yield from (f"{pair['sentences']:>7,}  {' and '.join(pair['strategies'])}" for pair in confusions)
    yield ""


def _verdicts_by_code(summary: dict[str, Any], whole: str) -> Iterator[str]:
    if not (alphas := weakest_first(summary)):
        yield _verdict(summary["alpha"] | {"low": None}, whole)
    groups: dict[str, list[str]] = {}
    for code, alpha in alphas:
        if alpha["value"] < TENTATIVE:
            verdict = f"Below {TENTATIVE}, the usual floor for alpha, so sharpen the definition"
        else:
            verdict = _bar_met(alpha).capitalize()
        groups.setdefault(verdict, []).append(code)
    yield from (f"{verdict}: {', '.join(codes)}." for verdict, codes in groups.items())


def _verdict(alpha: dict[str, Any], whole: str) -> str:
    if alpha["value"] is None:
        return "They used only one code, so agreement beyond chance cannot be measured."
    if alpha["low"] is None:
        return f"That is too few {whole}s for an interval or a verdict."
    if alpha["value"] < TENTATIVE:
        return f"Alpha is below {TENTATIVE}, the usual floor: sharpen the definitions of the confused codes."
    return f"Alpha {_bar_met(alpha)}."


def _bar_met(alpha: dict[str, Any]) -> str:
    bar, meaning = (RELIABLE, "reliable coding") if alpha["value"] >= RELIABLE else (TENTATIVE, "tentative findings")
    doubt = ", though its interval reaches below that" if alpha["low"] < bar else ""
    return f"meets {bar}, the usual bar for {meaning}{doubt}"


def _figure(figure: dict[str, Any]) -> str:
    if figure["value"] is None:
        return "not measurable"
    interval = "" if figure["low"] is None else f" ({figure['low']:z.2f} to {figure['high']:z.2f})"
    return f"{figure['value']:z.2f}{interval}"
