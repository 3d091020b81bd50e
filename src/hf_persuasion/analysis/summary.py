"""Metrics in words, for the terminal and for cards."""

from typing import Any

from ..models.configuration_persuasion import PersuasionConfig

_OUTCOME_FIGURES = {"auc": "AUC", "brier": "Brier", "macro_f1": "macro-F1", "log_rmse": "RMSE of log(1 + amount)"}


def format_figure(figure: dict[str, Any] | None) -> str:
    if figure is None or figure["value"] is None:
        return "n/a"
    interval = "" if figure["low"] is None else f" [{figure['low']:.3f}, {figure['high']:.3f}]"
    return f"{figure['value']:.3f}{interval}"


def summarise(report: dict[str, Any]) -> list[str]:
    """Lines for the report of `evaluate` or `train`."""
    lines = []
    if tags := report["sentences"]:
        lines.append(f"Tags, on {tags['sentences']:,} sentences: macro-F1 {format_figure(tags['macro_f1'])}")
        width = max(map(len, tags["f1"]))
        lines += [f"  {name:<{width}}  F1 {format_figure(f1)}  n={f1['sentences']}" for name, f1 in tags["f1"].items()]
        if tags.get("before_refit"):
            lines.append("  Measured on a first model that had not seen these labels; the saved one learned from more.")
    elif report.get("start_from") and not report["labelled_sentences"]:
        lines.append(f"Tags come from {report['start_from']} and were not measured on this data.")
    elif report.get("labelled_sentences"):
        lines.append("Tags were not measured: no held-out request has labels.")
    if outcome := report["outcome"]:
        lines.append(f"Outcome, on {outcome['requests']:,} requests: {_outcome_figures(outcome)}")
        lines += [f"  {name:<12}  {_outcome_figures(other)}" for name, other in outcome.get("baselines", {}).items()]
        if "not_beaten" in outcome:
            lines.append(f"Verdict: {_verdict(outcome['not_beaten'])}")
    if seen := report.get("seen_in_training"):
        lines.append(
            f"{seen:,} of these {report['requests']:,} texts were in the training data, which flatters the model."
        )
    if report.get("possible_leaks"):
        lines.append("Possible leakage was reported before training, so the outcome figures may be too good.")
    return [*lines, "Brackets hold 95% bootstrap intervals."]


def _outcome_figures(figures: dict[str, Any]) -> str:
    parts = [f"{label} {format_figure(figures[key])}" for key, label in _OUTCOME_FIGURES.items() if key in figures]
    return ", ".join(parts) or "too few to measure"


def _verdict(not_beaten: list[str]) -> str:
    if "base rate" in not_beaten:
        return "no reliable signal. The model does not reliably beat the base rate."
    if not_beaten:
        rivals = " or ".join(name.removesuffix(" only") for name in not_beaten)
        return f"no reliable signal beyond {rivals}. The model beats the base rate, but not reliably {rivals} alone."
    return "the model reliably beats every baseline. That shows an association, not a cause."


def describe_score(score: float | None, config: PersuasionConfig) -> str:
    """A score beside what is usual, as in "chance of success 61% (base rate 50%)"."""
    if score is None:
        return "no score"
    kind = config.kind
    usual = kind.format(float(kind.from_targets(config.outcome_mean)))
    return f"{kind.meaning} {kind.format(score)} ({kind.typical} {usual})"


def describe_certainty(config: PersuasionConfig) -> str:
    """How far this model's scores can be trusted, in one or two plain sentences."""
    return "This model carries no record of how well it scored on held-out requests."
