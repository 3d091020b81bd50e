"""Fills docs/results.md from the stored results."""

from typing import Any

import numpy as np

from hf_persuasion.judging.summary import format_figure

from . import appeals_figures, declining
from .baselines import CLASSICAL
from .common import HALVES, Figures, fill_page, markdown_table, stored
from .few_labels import code_table, curve_table
from .outcomes import STUDIES
from .recipes import RECIPES
from .simulation import SCENARIOS
from .studies import ABLATIONS

SEEDS = (0, 1, 2)
BUDGETS = (20, 100)
HEADLINES = ("persuasion-appeals", "persuasion-hier")


def write_results(complete: bool) -> None:
    borrow = {name: f"model-{name}" for name, (corpus, _) in RECIPES.items() if corpus == "borrow"}
    borrow |= _baselines("borrow")
    raop = {"persuasion-hier-raop": "model-persuasion-hier-raop"} | _baselines("raop")
    published = [
        ["Published: VAE + LSTM", "0.61", "0.61"],
        ["Published: BERT-base", "0.64", "0.65"],
        ["Published: Naive Bayes", "0.62", "0.60"],
    ]
    tables = {
        "borrow-tags": _halves(
            borrow, "sentences", "macro_f1", [["Published: VAE", "", "0.75"], ["Published: LSTM", "", "0.74"]]
        ),
        "borrow-classes": _classes(borrow),
        "borrow-auc": _halves(borrow, "outcome", "auc"),
        "borrow-brier": _halves(borrow, "outcome", "brier"),
        "borrow-f1": _halves(borrow, "outcome", "macro_f1", published),
        "raop-tags": _halves(raop, "sentences", "macro_f1"),
        "raop-classes": _classes(raop),
        "raop-auc": _halves(raop, "outcome", "auc"),
        "outcomes": _outcomes(),
        **declining.tables(stored("results", "declined"), stored("results", "padded")),
        "few-labels": _few_labels(),
        "curve": curve_table(),
        "curve-codes": code_table(),
        "ablation": _ablation(),
        "latents": _latents(),
        "simulation": _simulation(),
    }
    fill_page("results.md", tables | appeals_figures.tables(), complete)
    if findings := stored("results", "findings"):
        fill_page("findings.md", findings, complete=True)


def _baselines(corpus: str) -> dict[str, str]:
    return {name: f"baseline-{corpus}-{name}" for name in ["LSTM", "fastText", *reversed(CLASSICAL)]}


def _runs(step: str) -> list[Figures]:
    return [run for seed in SEEDS if (run := stored("results", f"{step}-{seed}"))]


def _over_seeds(runs: list[Figures], half: str, level: str, metric: str) -> str:
    values = [run[half][level][metric]["value"] for run in runs]
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""


def _halves(systems: dict[str, str], level: str, metric: str, published: Any = ()) -> str:
    rows = [
        [name, *(format_figure(run[half][level][metric]) for half in HALVES)]
        for name, step in systems.items()
        if (run := stored("results", step)) and run["test"][level]
    ]
    return markdown_table(["System", "Validation", "Test"], [*rows, *published])


def _classes(systems: dict[str, str]) -> str:
    scores = {
        name: run["test"]["sentences"]["f1"]
        for name, step in systems.items()
        if name.startswith(("persuasion-hier", "persuasion-vae", "TF-IDF")) and (run := stored("results", step))
    }
    classes = next(iter(scores.values()), {})
    rows = [
        [name, f1["sentences"], *(format_figure(system[name]) for system in scores.values())]
        for name, f1 in classes.items()
    ]
    return markdown_table(["Strategy", "Sentences", *scores], rows)


def _outcomes() -> str:
    rows = [
        [study, f"{result['rows']:,}", name, format_figure(figure), format_figure(lead) if lead else ""]
        for index, study in enumerate(STUDIES)
        if (result := stored("results", f"outcomes-{index}"))
        for name, figure in result["figures"].items()
        for lead in [result["leads"].get(name)]
    ]
    return markdown_table(["Table and measure", "Rows held out", "System", "Figure", "Lead over the peer"], rows)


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
        return (
            " / ".join(_over_seeds(runs, half, "sentences", "macro_f1") for half in HALVES)
            if len(runs) > 1
            else "not run"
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
