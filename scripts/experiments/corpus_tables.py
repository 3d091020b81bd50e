"""The tables on the papers' corpora: our models beside the baselines, ablations, seeds and simulations."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hf_persuasion import checkpoint
from hf_persuasion.judging.summary import format_figure

from . import baselines, latents, neural_baselines, simulation, studies
from .baselines import CLASSICAL
from .common import HALVES, Figures, Steps, Tables, markdown_table, stored
from .recipes import RECIPES
from .simulation import SCENARIOS
from .studies import ABLATIONS

SEEDS = (0, 1, 2)
BUDGETS = (20, 100)
_HEADLINE_TESTS = ("Written", "Real pages", "Dialogues", "Borrow", "AUC")
HEADLINES = ("persuasion-appeals", "persuasion-hier")


def steps() -> Steps:
    plan: Steps = {"baseline-borrow-BERT": partial(neural_baselines.bert_outcome, "borrow"), "kiva": studies.kiva}
    plan["baseline-borrow-raw-fastText"] = partial(baselines.fasttext_figures, "borrow", cleans=False)
    plan["bundled-appeals"] = partial(studies.model_figures, Path(checkpoint()), "borrow")
    for corpus in ("borrow", "raop"):
        plan |= {f"baseline-{corpus}-{name}": partial(baselines.classical, corpus, name) for name in CLASSICAL}
        plan[f"baseline-{corpus}-fastText"] = partial(baselines.fasttext_figures, corpus)
        plan[f"baseline-{corpus}-LSTM"] = partial(neural_baselines.supervised_lstm, corpus, 0)
    plan |= {f"model-{name}": partial(studies.recipe, name) for name, (data, _) in RECIPES.items() if data != "kiva"}
    plan |= {f"seeds-{name}-{seed}": partial(studies.headline, name, seed) for name in HEADLINES for seed in SEEDS}
    plan |= {f"latents-{name}": partial(latents.latent_evidence, name) for name in ("persuasion-vae", "paper-vae")}
    plan |= {f"simulation-{name}": partial(simulation.confirmation_rate, name) for name in SCENARIOS}
    for budget in BUDGETS:
        plan[f"few-labels-{budget}"] = partial(studies.few_labels, budget)
        plan[f"few-tfidf-{budget}"] = partial(baselines.classical, "borrow", "TF-IDF", budget)
    return plan | {
        f"ablation-{budget}-{index}-{seed}": partial(studies.ablation, budget, condition, seed)
        for seed in SEEDS
        for budget in BUDGETS
        for index, condition in enumerate(ABLATIONS)
    }


def tables() -> Tables:
    borrow = {name: f"model-{name}" for name, (corpus, _) in RECIPES.items() if corpus == "borrow"}
    borrow |= {"BERT-base": "baseline-borrow-BERT", "fastText, uncleaned": "baseline-borrow-raw-fastText"}
    borrow |= _baselines("borrow")
    # The fine-tuned encoder is here for its tags.
    scorers = {"persuasion-appeals": "bundled-appeals"}
    scorers |= {name: step for name, step in borrow.items() if not name.startswith("fine-tuned")}
    raop = {"persuasion-hier-raop": "model-persuasion-hier-raop"} | _baselines("raop")
    published = [
        ["Published: VAE + LSTM", "0.61", "0.61"],
        ["Published: BERT-base", "0.64", "0.65"],
        ["Published: Naive Bayes", "0.62", "0.60"],
    ]
    return {
        "borrow-tags": _halves(
            borrow, "sentences", "macro_f1", [["Published: VAE", "", "0.75"], ["Published: LSTM", "", "0.74"]]
        ),
        "borrow-auc": _halves(scorers, "outcome", "auc"),
        "borrow-f1": _halves(scorers, "outcome", "macro_f1", published),
        "raop-tags": _halves(raop, "sentences", "macro_f1"),
        "raop-auc": _halves(raop, "outcome", "auc"),
        "kiva": _kiva(),
        "seeds": _seeds(),
        "few-labels": _few_labels(),
        "ablation": _ablation(),
        "latents": _latents(),
        "simulation": _simulation(),
    }


def _baselines(corpus: str) -> dict[str, str]:
    return {name: f"baseline-{corpus}-{name}" for name in ["LSTM", "fastText", *reversed(CLASSICAL)]}


def _runs(step: str) -> list[Figures]:
    return [run for seed in SEEDS if (run := stored("results", f"{step}-{seed}"))]


def _mean_and_sd(values: list[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}"


def _halves(systems: dict[str, str], level: str, metric: str, published: Any = ()) -> str:
    rows = [
        [name, *(format_figure(run[half][level][metric]) for half in HALVES)]
        for name, step in systems.items()
        if (run := stored("results", step)) and run["test"][level]
    ]
    return markdown_table(["System", "Validation", "Test"], [*rows, *published])


def _kiva() -> str:
    halves = [stored("results", "kiva")[half] for half in HALVES]
    rows = [
        [name, *(format_figure(own["baselines"][name]["log_rmse"]) for own in halves)]
        for name in halves[0]["baselines"]
    ]
    rows.append(["persuasion-hier-kiva", *(format_figure(own["log_rmse"]) for own in halves)])
    return markdown_table(["RMSE of log(1 + lenders)", "Validation", "Test"], rows)


def _seeds() -> str:
    def cell(name: str, test: str) -> str:
        return _mean_and_sd([run[test]["value"] for run in _runs(f"seeds-{name}")])

    rows = [[name, *(cell(name, test) for test in _HEADLINE_TESTS)] for name in HEADLINES]
    return markdown_table(["Recipe", *_HEADLINE_TESTS], rows)


def _few_labels() -> str:
    rows = [
        [budget, name, *(format_figure(run[half]["sentences"]["macro_f1"]) for half in HALVES)]
        for budget in BUDGETS
        for name, step in (("default `train`", "few-labels"), ("TF-IDF", "few-tfidf"))
        if (run := stored("results", f"{step}-{budget}"))
    ]
    return markdown_table(["Labelled requests", "System", "Validation", "Test"], rows)


def _ablation() -> str:
    def cell(runs: list[Figures]) -> str:
        return " / ".join(
            _mean_and_sd([run[half]["sentences"]["macro_f1"]["value"] for run in runs]) for half in HALVES
        )

    rows = [[name, *(cell(_runs(f"ablation-{budget}-{i}")) for budget in BUDGETS)] for i, name in enumerate(ABLATIONS)]
    return markdown_table(["Trained on", "20 labelled", "100 labelled"], rows)


def _latents() -> str:
    rows = [
        [name, f"{r['active_units']} of {r['units']}", f"{r['kl']:.1f}"]
        + [f"{r[key]:.2f}" for key in ("loss_with_z", "loss_without_z", "probe_f1", "tagger_f1")]
        for name in ("persuasion-vae", "paper-vae")
        if (r := stored("results", f"latents-{name}"))
    ]
    header = [
        "Model",
        "Active units",
        "KL of z",
        "Loss with z",
        "Loss without z",
        "Strategy F1 from z",
        "From q(l given x)",
    ]
    return markdown_table(header, rows)


def _simulation() -> str:
    about = ("Shuffled outcomes", "Outcomes depend on length", "Outcomes depend on the mix", "A planted triplet")
    rows = [
        [name, f"{result['confirmed']} of {result['runs']}"]
        for name, scenario in zip(about, SCENARIOS, strict=True)
        if (result := stored("results", f"simulation-{scenario}"))
    ]
    return markdown_table(["Scenario", "Runs that confirm an ordering (the planted one, in the last row)"], rows)
