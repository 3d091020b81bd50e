"""The report of `orderings`, in words and rows."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...data.request import NO_CODE, ordered_strategies
from ...phrasing import counted
from ..report.figures import Grid, Plot
from ..report.page import Example, Page, Table
from ..report.wording import ADJUSTED_P, LIKELY, Comparison, Wording, not_causes, percent, software
from ..source import LEFT_OUT
from .page_attention import add_attention
from .ranking import MIN_REQUESTS, pattern_name
from .steps import END, START, framed, has_sides

if TYPE_CHECKING:
    from . import Orderings

_TOLD, _PLOTTED, _MAPPED, _EXAMPLES, _EXAMPLE_CHARACTERS = 6, 16, 10, 4, 900
_CONFIRMED = (
    "A confirmed pattern is unlikely to be chance, even allowing for how many were tried. An ordering must also be "
    "found in one half of the {} and hold in the other."
)


def page(result: "Orderings") -> Page:
    words, patterns, strategies = Wording(result.scale), result.patterns, ordered_strategies(result.requests)
    ordered, single = patterns[patterns["kind"] != "strategy"], patterns[patterns["kind"] == "strategy"]
    uses = Counter(name for steps in result.steps for step in framed(steps) for name in step)
    spelled = {pattern_name([name]): name for name in uses} | {START: "(start)", END: "(end)"}
    nouns = result.source.nouns
    comparison = Comparison(result.adjusted_for, spelled.get(result.reference or ""), nouns)

    def in_words(pattern: str) -> str:
        return " → ".join(spelled.get(name, name) for name in pattern.split())

    def plot(name: str, title: str, caption: str, rows: pd.DataFrame, against: str = "") -> Plot:
        ranked = rows.sort_values("effect", ascending=False).itertuples()
        return Plot(
            name,
            title,
            caption,
            f"{words.axis}{against}; {nouns.wholes} in brackets",
            [words.point(f"{in_words(r.pattern)} ({r.requests:,})", r) for r in ranked],
        )

    columns = {
        "Pattern": lambda row: in_words(row.pattern),
        nouns.wholes.capitalize(): lambda row: f"{row.requests:,}",
        words.mean_name: lambda row: words.mean(row.rate),
    }
    report = Page(
        title=f"Which orderings of strategies{nouns.by_side} go with {words.good}?",
        source=result.source,
        used=_used(result, words, comparison),
        findings=_findings(ordered, single, words, spelled, len(result.requests), comparison),
        reading_aid=f"{LIKELY} {_CONFIRMED.format(nouns.wholes)} {not_causes(nouns)}",
        strategies=strategies + [NO_CODE] * result.multi_label,
        plots=[
            plot(
                "orderings.svg",
                "Orderings",
                f"An ordering is two or three strategies in a row. These {min(_PLOTTED, len(ordered))} of the "
                f"{len(ordered)} tested have the strongest evidence, which also makes them likely to be overestimates. "
                f"Each is set against {nouns.wholes} with the same strategies in another order; brackets say how many "
                f"{nouns.wholes} have it. Among so many, some intervals miss zero by chance.",
                ordered.head(_PLOTTED),
            ),
            plot(
                "effects.svg",
                "Single strategies",
                f"{nouns.that('use')} a strategy (counted in brackets), against {comparison.without}.",
                single,
                comparison.against,
            ),
        ],
        examples=[
            found
            for row in ordered.head(_EXAMPLES).itertuples()
            if (found := _example(in_words(row.pattern), row, result, words))
        ],
        tables=[
            Table(
                "patterns.csv",
                "Every tested pattern",
                f"{counted(len(ordered), 'ordering')} and {len(single)} single strategies. {ADJUSTED_P}",
                patterns,
                columns | words.columns(),
            )
        ],
        methods=_methods(result, words, comparison, len(ordered), len(single)),
    )
    if len(ordered):
        _add_transitions(report, result, uses)
        if result.paper and not result.paper.doubt:
            add_attention(report, result.paper, words, in_words)
    report.uncorrected = [figure.name for figure in report.figures if result.model_labelled]
    return report


def _used(result: "Orderings", words: Wording, comparison: Comparison) -> list[str]:
    used, own = len(result.requests), len(result.requests) - result.model_labelled
    nouns = result.source.nouns
    overall = words.overall([request.outcome for request in result.requests])
    reasons = [note for note in result.notes if note.startswith(LEFT_OUT)]
    lines = [" ".join([f"Used: {used:,} of {counted(result.source.rows, nouns.whole)}; {overall}.", *reasons])]
    lines += [words.outcome(result.source), comparison.held_equal, *_meaning(result)]
    lines += [note for note in result.notes if note not in reasons]
    lines.append(
        f"Labels: {own:,} of these {nouns.wholes} are labelled by coders, and {result.model_labelled:,} are "
        "model-labelled."
    )
    if result.model_labelled:
        lines[-1] += " Nothing here is corrected for the model's errors, which can weaken a pattern or suggest one."
    if result.paper and result.paper.doubt and len(result.patterns):
        lines.append(f"Views of what the model looks at are not shown: {result.paper.doubt}.")
    return lines


def _meaning(result: "Orderings") -> list[str]:
    """What an ordering is, where that is not plain."""
    nouns, lines = result.source.nouns, []
    if result.multi_label:
        lines.append(
            f"A {nouns.unit} can have several strategies. “A → B” means that one {nouns.unit} has A and the next has "
            f"B, whatever else they have. Two strategies in one {nouns.unit} are in no order, and the pairs that "
            f"often share a {nouns.unit} are held equal. If B usually comes with C, then “A → C” may show up too."
        )
    if nouns.side:
        lines.append(f"Orderings are of the {nouns.units}{nouns.by_side}, passing over what others say in between.")
    elif nouns.has_speakers:
        named = "and each step names its side" if has_sides(result.requests) else "whoever speaks"
        lines.append(f"Orderings run across speakers, {named}. For one side's own orderings, give --speaker.")
    return lines


def _findings(
    ordered: pd.DataFrame,
    single: pd.DataFrame,
    words: Wording,
    spelled: dict[str, str],
    used: int,
    comparison: Comparison,
) -> list[str]:
    nouns = comparison.nouns

    def finding(row: Any) -> str:
        names = row.pattern.split()
        middle = ", then ".join(spelled.get(name, name) for name in names if name not in (START, END))
        verb = "open with" if names[0] == START else "end with" if names[-1] == END else "use"
        others = comparison.without if row.kind == "strategy" else comparison.reordered
        return words.finding(f"{nouns.that(verb)} {middle}", row, others, f"; {row.requests:,} {nouns.wholes}")

    confirmed = ordered[ordered["confirmed"]]
    lines = [finding(row) for row in confirmed.head(_TOLD).itertuples()]
    if len(confirmed) > 1:
        lines.append(
            f"In all, {len(confirmed)} of {len(ordered)} orderings were confirmed. Those that overlap can be one "
            "finding seen twice."
        )
    elif ordered.empty:
        why = "could be compared with others of the same strategies" if nouns.dialogues else "is common enough to test"
        lines.append(
            f"No reliable signal: among {counted(used, nouns.whole)}, no ordering {why}. "
            f"It takes hundreds of {nouns.wholes} of several {nouns.units} each, and usually thousands."
        )
    elif confirmed.empty:
        lines.append(
            f"No reliable signal: none of {counted(len(ordered), 'tested ordering')} was confirmed. That does not show "
            f"that order is irrelevant. {words.unseen(ordered)}"
        )
    return lines + [finding(row) for row in single[single["confirmed"]].itertuples()]


def _example(title: str, row: Any, result: "Orderings", words: Wording) -> Example | None:
    wanted = row.pattern.split()
    for request, steps in zip(result.requests, result.steps, strict=True):
        if len(request.text) > _EXAMPLE_CHARACTERS:
            continue
        names = [pattern_name(step).split() for step in framed(steps)]
        starts = range(len(names) - len(wanted) + 1)
        place = next((i for i in starts if all(name in names[at] for at, name in enumerate(wanted, i))), None)
        if place is not None:
            inside = [place <= index < place + len(wanted) for index in range(1, len(names) - 1)]
            outcome = (
                ("a failure", "a success")[bool(request.outcome)]
                if words.binary
                else f"outcome {words.mean(request.outcome or 0)}"
            )
            remark = f"{'confirmed' if row.confirmed else 'not confirmed'}; this {result.source.nouns.whole}: {outcome}"
            return Example(title, remark, list(zip(request.sentences, map(" + ".join, steps), inside, strict=True)))
    return None


def _add_transitions(report: Page, result: "Orderings", uses: Counter[str]) -> None:
    counts = result.transitions.rename(index={START: "(start)"}, columns={END: "(end)"})
    totals = pd.Series([uses[name] for name in result.transitions.index], counts.index)
    shares = counts.div(totals, axis=0)
    steps = (
        pd.DataFrame({"times": counts.stack(), "share": shares.stack()}).rename_axis(["after", "next"]).reset_index()
    )
    columns = {"After": lambda row: row.after, "Next": lambda row: row.next}
    columns |= {"Times": lambda row: f"{row.times:,}", "Share": lambda row: percent(row.share)}
    caption = f"Counted over all {result.source.nouns.units}."
    report.tables.append(Table("transitions.csv", "What follows what", caption, steps, columns))
    shown = shares[totals >= MIN_REQUESTS].head(_MAPPED + 1)
    shown = shown[[name for name in shown.columns if name in shown.index or name == "(end)"]]
    caption = "After each row's strategy (counted in brackets), how often each column's comes next, in per cent."
    caption += " Several can come next at once, so a row can add up to more than 100." * result.multi_label
    if len(shown) < len(shares):
        caption += " The rarest strategies are only in the table below."
    report.grid = Grid(
        "transitions.svg", "What follows what", caption, shown.rename(index=lambda name: f"{name} ({totals[name]:,})")
    )


def _methods(result: "Orderings", words: Wording, comparison: Comparison, orderings: int, singles: int) -> str:
    nouns = result.source.nouns
    return (
        f"We analysed {counted(len(result.requests), nouns.whole)} of {result.source.rows:,}, without text added after "
        f"the outcome. In {result.model_labelled:,} of them, {nouns.units} were tagged by the model "
        f"{result.source.model}, with no correction for its errors. We tested the {orderings} sequences of two or "
        f"three strategies{nouns.by_side} (counting a {nouns.whole}'s start and end) and the {singles} single "
        f"strategies that occur in at least {MIN_REQUESTS} {nouns.wholes} and are missing from comparable ones. "
        f"{f'A sequence took any one strategy from each of its {nouns.units}. ' * result.multi_label}"
        f"{words.outcome(result.source)} {comparison.method(words)} Each sequence was added in turn, with the mix of "
        f"strategies{f', and of pairs that share a {nouns.unit},' * result.multi_label} held equal too. Copies of a "
        f"text and {nouns.wholes} of one group were treated as dependent ({counted(result.clusters, 'cluster')}), "
        "and 95% intervals use the larger of the classical and the cluster-robust error. The chance of any false "
        "confirmation was held to 5% by Holm's method, split evenly between sequences and strategies. A sequence also "
        f"had to replicate between two random halves of the clusters. {software(result.source)}"
    )
