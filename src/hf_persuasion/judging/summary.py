"""Metrics in words, for the terminal, the app and cards."""

from typing import Any

from ..labelling.strategies import folding_note
from ..models.configuration_persuasion import PersuasionConfig
from ..models.outcome_kinds import outcome_kind
from ..phrasing import joined
from .drift import FEWEST_REQUESTS
from .first_look import sample_command

_OUTCOME_FIGURES = {
    "auc": "AUC",
    "brier": "Brier",
    "macro_f1": "macro-F1",
    "log_rmse": "RMSE of log(1 + amount)",
    "pairs": "share of pairs called right",
}
_METHODS = {
    "cross-validation": ", by cross-validation",
    "one fold": ", held out from a first model",
    "time": ", each scored by a model of earlier ones",
}
_RARE_SENTENCES = 10
_WORTHWHILE_GAIN = 0.02
# Where two taggers happen to agree, a bootstrap has no width. n sentences only rule out a gain above 3 / n.
_ENOUGH_FOR_A_PLATEAU = 3 / _WORTHWHILE_GAIN


def format_figure(figure: dict[str, Any] | None) -> str:
    if figure is None or figure["value"] is None:
        return "n/a"
    digits = 4 if 0 < max(abs(figure[key] or 0) for key in ("value", "low", "high")) < 0.01 else 3
    interval = "" if figure["low"] is None else f" [{figure['low']:.{digits}f}, {figure['high']:.{digits}f}]"
    return f"{figure['value']:.{digits}f}{interval}"


def summarise(report: dict[str, Any]) -> list[str]:
    """Lines for the report of `evaluate` or `train`."""
    lines = _tag_lines(report) + _tagger_lines(report) + _outcome_lines(report)
    for predictor in report.get("predictors", ()):
        lines += _predictor_lines(predictor, report)
    lines += report.get("notes", ())
    if seen := report.get("seen_in_training"):
        lines.append(f"{seen:,} of these {report['requests']:,} texts were in the training data, and are left out.")
    if report.get("rows_known") is False:
        lines.append("The model has no record of its training rows. If it saw these, the figures flatter.")
    if report.get("start_rows_known") is False:
        lines.append(
            f"{report['start_from']} has no record of its training rows. If it saw these, the figures flatter."
        )
    if report.get("possible_leaks"):
        lines.append("Possible leakage was reported before training, so the outcome figures may be too good.")
    if drift := report.get("drift"):
        changes = "; ".join(drift["reasons"])
        calm = "none that calls for retraining" if report["requests"] >= FEWEST_REQUESTS else "too few requests to tell"
        lines.append(f"Drift: {changes}. Consider retraining." if changes else f"Drift: {calm}.")
    unmeasured = report.get("first_look") and not report["outcome"]
    return lines if unmeasured else [*lines, "Brackets hold 95% bootstrap intervals."]


def _tag_lines(report: dict[str, Any]) -> list[str]:
    if report.get("first_look"):
        return _first_look_lines(report)
    if not (tags := report["sentences"]):
        if report.get("labelled_sentences"):
            return ["Tags were not measured: too few labelled requests are new to the model and can be held out."]
        if report.get("start_from"):
            return [f"Tags come from {report['start_from']} and were not measured on this data."]
        return ["Sentences are not tagged: no bundled tagger reads this language."] if "run" in report else []
    lines = _code_lines("Tags", tags, report)
    if long := tags.get("long"):
        which = f"  Over {long['characters']:,} characters ({long['in_table']:,} in the table)"
        if (judged := long["sentences"] or 0) < _RARE_SENTENCES:
            lines.append(f"{which}: too few were judged ({judged}) to measure. These are harder, so label more.")
        else:
            lines.append(f"{which}: macro-F1 {format_figure(long['macro_f1'])}  n={judged}")
    if (gain := tags.get("gain_from_doubling")) and gain["low"] is not None:
        if gain["low"] > 0 or gain["value"] > _WORTHWHILE_GAIN:
            advice = "more labels would probably help"
        elif gain["high"] < _WORTHWHILE_GAIN and tags["sentences"] >= _ENOUGH_FOR_A_PLATEAU and not _rare(tags, report):
            advice = "more labels would help little"
        else:
            advice = "more labels may or may not help"
        lines.append(
            f"  Learning curve: all the labels, against half, add {format_figure(gain)} macro-F1, so {advice}."
        )
    return lines


def _first_look_lines(report: dict[str, Any]) -> list[str]:
    look, taught = report["first_look"], report["taught_by"]
    teachers = ["the codebook"] * taught["codebook"] + [f"the predictions in {name}" for name in taught["predictions"]]
    bias = (
        "a machine's errors are in it" if taught["predictions"] else "a codebook alone draws all shares towards equal"
    )
    lines = [
        f"Tags: accuracy is unmeasured. They were learned from {' and '.join(teachers)}, with no person's labels.",
        f"  Each code's share of the tags is no estimate of its true share, since {bias}:",
    ]
    width = max(map(len, look["shares"]))
    for code, share in look["shares"].items():
        lines.append(f"  {code:<{width}}  {share:.0%}")
        lines += [f"      “{sentence}”" for sentence in report.get("surest", {}).get(code, ())]
    if pairs := "; ".join(map(" and ".join, look["confused"])):
        lines.append(f"  Hard to tell apart: {pairs}. Sharpen their definitions and examples, or join them.")
    command = report.get("sample_command") or sample_command()
    return [*lines, "  To measure it, fill in this sheet, and train again with it as --labels:", f"    {command}"]


def _tagger_lines(report: dict[str, Any]) -> list[str]:
    if not (choice := report.get("tag_model")):
        return []
    kept, seconds = choice["kind"] == "encoder", choice["seconds"]
    kind = f"keeps the encoder {report['teacher']}" if kept else "is a fast network"
    lead = format_figure(choice.get("lead"))
    reason = {
        "measured": f": in cross-validation the encoder's lead over character n-grams was {lead} macro-F1",
        "unmeasured": ", which is usually the better with labels too few to choose by",
        "unlabelled": ", which does as well as its teacher on a codebook alone",
        "large": ", since the table is large",
        "predictions": ", to carry the predictions over to much more text",
        "small": ", since an encoder's weights would give away so small a table",
    }.get(choice["reason"], "")
    other = "; --tag-model fast would be far quicker, and a point or two worse on such text" if kept else ""
    if not kept and choice["reason"] == "measured":
        other = "; for text that is worded otherwise, --tag-model encoder can be much better"
    if choice["reason"] in ("large", "predictions"):
        other = "; --tag-model encoder is often a point or two better, and hundreds of times slower"
    lines = [f"The tagger {kind}{reason}.", f"  Tagging this table takes {_duration(seconds)} here{other}."]
    if baseline := choice.get("baseline"):
        lines.append(f"  TF-IDF on character n-grams gets a macro-F1 of {format_figure(baseline)} in those folds.")
    if report["sentences"] and (machines := report["taught_by"]["predictions"]):
        lines.append(
            f"  It also learned from the predictions in {' and '.join(machines)}. Only people's labels judge it."
        )
    return lines


def _duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    return f"about {seconds:.0f} s" if seconds < 120 else f"about {seconds / 60:,.0f} minutes"


def _code_lines(title: str, tags: dict[str, Any], report: dict[str, Any], own: Any = None) -> list[str]:
    """`own` is the tagger's agreement with the labels, on the scale of the coders' own."""
    agreements = {"α with the labels": own, "coders' α": report.get("agreement")}

    def beside(code: str | None) -> str:
        found = {name: each and (each["strategies"].get(code) if code else each) for name, each in agreements.items()}
        return "".join(f"  {name} {format_figure(row['alpha'])}" for name, row in found.items() if row)

    micro = f", micro-F1 {format_figure(tags['micro_f1'])}" if "micro_f1" in tags else ""
    basis = _basis(tags, f"{tags['sentences']:,} {_units(report)}")
    lines = [f"{title}, on {basis}: macro-F1 {format_figure(tags['macro_f1'])}{micro}{beside(None)}"]
    width = max(map(len, tags["f1"]), default=0)
    for name, f1 in tags["f1"].items():
        lines.append(f"  {name:<{width}}  F1 {format_figure(f1)}  n={f1['sentences']}{beside(name)}")
    if folded := tags.get("counted_as"):
        lines.append(f"  {folding_note(folded)}")
    if rare := _rare(tags, report):
        lines.append(f"  Too rare to measure, with under {_RARE_SENTENCES} {_units(report)}: {', '.join(rare)}.")
    return lines


def _rare(tags: dict[str, Any], report: dict[str, Any]) -> list[str]:
    counts = {
        name: tags["f1"].get(name, {}).get("sentences", 0) for name in report.get("label_counts", {}) | tags["f1"]
    }
    return [f"{name} ({count})" for name, count in counts.items() if count < _RARE_SENTENCES]


def _predictor_lines(predictor: dict[str, Any], report: dict[str, Any]) -> list[str]:
    title = f"Predictions from {predictor['name']}"
    if not predictor["sentences"]:
        return [f"{title} were not measured: none is for a labelled sentence."]
    lines = _code_lines(title, predictor["sentences"], report, predictor["agreement"])
    if missing := predictor["unpredicted"]:
        lines.append(f"  Not counted: {missing:,} labelled {_units(report)} with no prediction among the codes.")
    return lines


def _outcome_lines(report: dict[str, Any]) -> list[str]:
    if not (outcome := report["outcome"]):
        return []
    basis = _basis(outcome, f"{outcome['requests']:,} requests")
    lines = [f"Outcome, on {basis}: {_outcome_figures(outcome)}"]
    lines += [f"  {name:<12}  {_outcome_figures(other)}" for name, other in outcome.get("baselines", {}).items()]
    if unscored := outcome.get("unscored"):
        lines.append(f"  {unscored:,} of them get no score, and count here at the base rate.")
    if bins := outcome.get("calibration"):
        show = outcome_kind(outcome["kind"]).format
        pairs = ", ".join(f"{show(part['predicted'])} → {show(part['observed'])}" for part in bins)
        lines.append(f"  Calibration, from low scores to high (predicted → observed): {pairs}")
    if (late := report.get("afterwords", {})).get("requests"):
        lines.append(
            f"  Left out of the outcome: {late['sentences']:,} sentences of {late['requests']:,} requests, "
            "marked as a later edit or update."
        )
    if (choice := report.get("outcome_model")) and "parts" in choice:
        lines.append(_choice(choice, (report.get("tag_model") or {}).get("kind") == "encoder"))
    return [*lines, f"Verdict: {_verdict(outcome)}"]


def _units(report: dict[str, Any]) -> str:
    return f"{report.get('unit', 'sentence')}s"


def _basis(figures: dict[str, Any], counted: str) -> str:
    own = " that training held out, and not on those given, which all helped to train the model"
    origin = own if figures.get("from_training") else ""
    return f"{counted}{_METHODS.get(figures.get('method', ''), '')}{origin}"


def _outcome_figures(figures: dict[str, Any]) -> str:
    parts = [f"{label} {format_figure(figures[key])}" for key, label in _OUTCOME_FIGURES.items() if key in figures]
    return ", ".join(parts) or "too few to measure"


def _choice(choice: dict[str, Any], tags_by_encoder: bool) -> str:
    reads = f"The score reads: {', '.join(choice['parts']) or 'nothing, since nothing helped'}."
    if not choice["encoder"]:
        return reads if tags_by_encoder else f"{reads} It is the fast model."
    cost = f"about {choice['slowdown']:,} times as long"
    if "encoder" in choice["parts"]:
        return f"{reads} It carries {choice['encoder']}, so scoring takes {cost} as with the fast model."
    return f"{reads} It is the fast model: {choice['encoder']} would take {cost}, and did not help enough."


def _verdict(outcome: dict[str, Any]) -> str:
    not_beaten, gives_scores = outcome["not_beaten"], outcome.get("gives_scores")
    if "base rate" in not_beaten and gives_scores:
        return "the test requests are too few to confirm it, but the model beats the base rate in cross-validation."
    if "base rate" in not_beaten:
        consequence = ", so it gives no scores" if gives_scores is False else ""
        return f"no reliable signal. The model does not reliably beat the base rate{consequence}."
    if rivals := unbeaten_rivals(outcome):
        return f"not shown to beat {rivals}. The model beats the base rate, but not reliably {rivals} alone."
    return "the model reliably beats every baseline. That shows an association, not a cause."


def unbeaten_rivals(outcome: dict[str, Any]) -> str:
    """Such as "length or context", for a model that does beat its base rate."""
    names = [name.removesuffix(" only") for name in outcome.get("not_beaten", ())]
    return "" if "base rate" in names else " or ".join(names)


def describe_shortfall(outcome: dict[str, Any]) -> str:
    rivals = unbeaten_rivals(outcome)
    return rivals and f"This model was not shown to beat going by {rivals} alone, though wording may still matter."


def describe_score(score: float | None, config: PersuasionConfig) -> str:
    """A score beside what is usual, as in "chance of success 61% (base rate 50%)"."""
    if score is None:
        return "no score"
    kind = config.kind
    usual = kind.format(float(kind.from_targets(config.outcome_mean)))
    return f"{kind.meaning} {kind.format(score)} ({kind.typical} {usual})"


def describe_certainty(config: PersuasionConfig) -> str:
    """What this model's scores mean and how far they can be trusted, in plain sentences."""
    wholes = "dialogues" if config.dialogues else "requests"
    if not config.evidence.get("outcome", {}).get("gives_scores", True):
        return f"On held-out {wholes} this model did not reliably beat its base rate, so it gives no scores."
    meaning = f"A score is not a grade: it says how similar {wholes} fared, among {config.learned_from}."
    return joined(meaning, _record(config, wholes), describe_shortfall(config.evidence.get("outcome", {})))


def _record(config: PersuasionConfig, wholes: str) -> str:
    record = config.evidence.get("outcome")
    figure = record and next((record[key] for key in ("auc", "pairs", "log_rmse") if key in record), None)
    if not record or not figure or figure["low"] is None:
        return f"This model carries no record of how well it scored on held-out {wholes}."
    opening = f"On {record['requests']:,} held-out {wholes}, this model"
    if "log_rmse" in record:
        guessing = record["baselines"]["base rate"]["log_rmse"]["value"]
        value, low, high = (figure[key] / guessing for key in ("value", "low", "high"))
        return (
            f"{opening}'s error was {value:.0%} of that of always giving the typical outcome "
            f"(95% interval {low:.0%} to {high:.0%})."
        )
    ranked = "a success above a failure" if "auc" in record else "the better of two versions first"
    return (
        f"{opening} ranked {ranked} {figure['value']:.0%} of the time "
        f"(95% interval {figure['low']:.0%} to {figure['high']:.0%}); a coin gets 50%."
    )
