"""How far tags and scores can be trusted, in words for someone who knows no statistics."""

import random
from typing import Any, NamedTuple

import numpy as np

from ..data.request import Corpus, with_outcomes
from ..judging.outcomes import Dependence, compare_scores
from ..judging.summary import describe_shortfall, unbeaten_rivals
from ..judging.training_rows import honest_results
from ..labelling.bars import RELIABLE, TENTATIVE, weakest_first
from ..labelling.coders import Agreement
from ..models.pipeline_persuasion import PersuasionPipeline
from ..phrasing import counted, joined, listed

_GOOD_F1, _FAIR_F1 = 0.75, 0.55
_FEWEST_CHECKED, _MOST_CHECKED, _FEWEST_OF_A_SIDE = 30, 5000, 5


class Verdict(NamedTuple):
    """`tone` is "good", "care" or "none"."""

    tone: str
    headline: str
    reason: str
    measured: bool = True


def on_tags(report: dict[str, Any]) -> Verdict:
    """`report` is a training's."""
    if report.get("first_look"):
        reason = "No person's labels were there to check them. To measure them, label a sample and train again."
        return Verdict("none", "Not measured", reason)
    if not (tags := report["sentences"]):
        if report.get("labelled_sentences"):
            return Verdict("none", "Not measured", "Too few requests have labels. Label more, and train again.")
        if report.get("start_from"):
            return Verdict("none", "The built-in tags", "You gave no labels or codebook, so they are as they were.")
        return Verdict("none", "None", "The built-in tags are for English. Give a codebook or labels.")
    figure = tags["macro_f1"]
    weak = [code for code, own in tags["f1"].items() if own["value"] is not None and own["value"] < _FAIR_F1]
    reason = (
        f"They match your labels at {with_range(figure, '.2f')}, where 1 is perfect, "
        f"on {counted(tags['requests'], 'request')} that the model had not learned from."
    ) + (f" Poor at {listed(weak)}." if weak else "")
    if (low := figure["low"] or 0) >= _FAIR_F1:
        return Verdict("good", "Good", reason) if low >= _GOOD_F1 else Verdict("care", "Fair", reason)
    return Verdict("care", "Weak" if figure["value"] < _FAIR_F1 else "Uncertain", reason)


def on_outcome(report: dict[str, Any]) -> Verdict:
    if not (outcome := report["outcome"]):
        return Verdict("none", "Not learned", "It was trained without outcomes, so it gives tags and no scores.")
    if outcome.get("gives_scores") is False:
        reason = "It does not tell how a request will fare any better than guessing, so it gives tags and no scores."
        return Verdict("care", "No reliable signal", reason)
    if "base rate" in outcome["not_beaten"]:
        return Verdict("care", "Not confirmed", f"Too few requests were kept back to be sure. {track_record(outcome)}")
    if rivals := unbeaten_rivals(outcome):
        return Verdict(
            "care", f"Not shown to beat {rivals}", joined(track_record(outcome), describe_shortfall(outcome))
        )
    return Verdict("good", "Better than guessing", f"{track_record(outcome)} That is an association, not a cause.")


def track_record(outcome: dict[str, Any]) -> str:
    opening = f"On {counted(outcome['requests'], 'request')} that it had not learned from,"
    if error := outcome.get("log_rmse"):
        guessing = outcome["baselines"]["base rate"]["log_rmse"]["value"]
        share = {key: value and value / guessing for key, value in error.items()}
        return f"{opening} its error was {with_range(share)} of that of always guessing the typical outcome."
    if (figure := outcome.get("auc") or outcome["pairs"])["value"] is None:
        return ""
    ranked = "a success above a failure" if "auc" in outcome else "the better of two versions first"
    return f"{opening} it ranked {_ranking(ranked, figure)}"


def on_table(pipe: PersuasionPipeline, corpus: Corpus) -> Verdict:
    """Check the scores against the table's own outcomes. Amounts are cut at their median."""
    requests = with_outcomes(corpus.requests)
    requests = random.Random(0).sample(requests, min(len(requests), _MOST_CHECKED))
    results = honest_results(pipe, (request.pipeline_input() for request in requests))
    scored = [
        (own, result["score"]) for own, result in zip(requests, results, strict=True) if result["score"] is not None
    ]
    requests, column = [request for request, _ in scored], f"“{corpus.outcome_column}”"
    too_few = Verdict("none", "Not checked", f"Too few scored requests have each outcome in {column}.", False)
    if len(requests) < _FEWEST_CHECKED:
        return too_few
    outcomes = np.array([request.outcome for request in requests])
    won = (outcomes > np.median(outcomes)) | (outcomes == outcomes.max())
    if min(won.sum(), (~won).sum()) < _FEWEST_OF_A_SIDE:
        return too_few
    design = Dependence(Dependence.of(requests).clusters)
    figure = compare_scores(won * 1.0, {"": [score for _, score in scored]}, "binary", design=design)[0][""]["auc"]
    ranked = "a success above a failure" if corpus.outcome == "binary" else "a high outcome above a low one"
    reason = f"Against {column}, on {counted(len(requests), 'request')}, they rank {_ranking(ranked, figure)}"
    if (figure["low"] or 0) > 0.5:
        caveat = describe_shortfall(pipe.model.config.evidence.get("outcome", {}))
        return Verdict("care" if caveat else "good", "The scores go with your outcomes", joined(reason, caveat))
    advice = "Do not rely on them here: a model trained on this table may do better."
    return Verdict("care", "The scores do not clearly go with your outcomes", f"{reason} {advice}")


def on_coders(found: Agreement) -> Verdict:
    summary, study, alpha, about = found.summary, found.study, found.summary["alpha"], "that is"
    if study.multi_label and (alphas := weakest_first(summary)):
        code, alpha = alphas[0]
        about = f"their weakest code, {code}, gets"
    reason = (
        f"They agreed on {summary['unanimous']:.0%} of {counted(summary['sentences'], study.noun)}. "
        f"Allowing for chance, {about} {with_range(alpha, 'z.2f')}, where the usual bar is {RELIABLE}."
    )
    if alpha["low"] is None:
        return Verdict("none", "Too little to judge by", reason)
    if alpha["value"] < TENTATIVE:
        return Verdict("care", "They agree too little", f"{reason} Sharpen the definitions of the weakest codes.")
    if alpha["value"] < RELIABLE:
        return Verdict("care", "They agree enough for tentative findings", reason)
    return Verdict("good", "They agree well" if alpha["low"] >= RELIABLE else "They probably agree well", reason)


def _ranking(ranked: str, figure: dict[str, Any]) -> str:
    return f"{ranked} {with_range(figure, of=' of the time')}, where a coin gets 50%."


def with_range(figure: dict[str, Any], form: str = ".0%", of: str = "") -> str:
    value, low, high = figure["value"], figure["low"], figure["high"]
    if value is None:
        return "not measurable"
    return f"{value:{form}}{of}" + ("" if low is None else f" (likely {low:{form}} to {high:{form}})")
