"""Reruns the papers' tables and ours. Each finished step is stored, so an interrupted run goes on where it stopped."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from . import (
    appeals_figures,
    baselines,
    declining,
    few_labels,
    findings,
    latents,
    neural_baselines,
    outcomes,
    simulation,
    studies,
)
from .common import run_once, speak_plainly
from .recipes import RECIPES
from .results_page import BUDGETS, HEADLINES, SEEDS, write_results


def steps() -> dict[str, Callable[[], Any]]:
    plan: dict[str, Callable[[], Any]] = {}
    for corpus in ("borrow", "raop"):
        plan |= {
            f"baseline-{corpus}-{name}": partial(baselines.classical, corpus, name) for name in baselines.CLASSICAL
        }
        plan[f"baseline-{corpus}-fastText"] = partial(baselines.fasttext_figures, corpus)
        plan[f"baseline-{corpus}-LSTM"] = partial(neural_baselines.supervised_lstm, corpus, 0)
    plan["baseline-borrow-BERT"] = partial(neural_baselines.bert_outcome, "borrow")
    plan |= {f"model-{name}": partial(studies.recipe, name) for name, (data, _) in RECIPES.items() if data != "kiva"}
    plan |= {f"seeds-{name}-{seed}": partial(studies.headline, name, seed) for name in HEADLINES for seed in SEEDS}
    plan["kiva"] = studies.kiva
    plan |= {f"latents-{name}": partial(latents.latent_evidence, name) for name in ("persuasion-vae", "paper-vae")}
    plan |= {f"simulation-{name}": partial(simulation.confirmation_rate, name) for name in simulation.SCENARIOS}
    plan |= few_labels.steps()
    for budget in BUDGETS:
        plan[f"few-labels-{budget}"] = partial(studies.few_labels, budget)
        plan[f"few-tfidf-{budget}"] = partial(baselines.classical, "borrow", "TF-IDF", budget)
    plan |= {
        f"ablation-{budget}-{index}-{seed}": partial(studies.ablation, budget, condition, seed)
        for seed in SEEDS
        for budget in BUDGETS
        for index, condition in enumerate(studies.ABLATIONS)
    }
    plan |= {f"outcomes-{index}": study for index, study in enumerate(outcomes.STUDIES.values())}
    return plan | {
        "appeals": appeals_figures.figures,
        "declined": declining.declined,
        "padded": declining.padded,
        "findings": findings.tables,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__)
    parser.add_argument(
        "steps", nargs="*", help="run only the steps whose names start so, such as baseline or ablation-20"
    )
    speak_plainly()
    write_results(complete=run_once("results", steps(), parser.parse_args().steps))
