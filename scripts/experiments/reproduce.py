"""Reruns the papers' tables and ours. Each finished step is stored, so an interrupted run goes on where it stopped."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

from . import baselines, findings, latents, simulation, studies
from .common import run_once, speak_plainly
from .results_page import BUDGETS, SEEDS, write_results

_SMALL_MODELS = ("persuasion-hier", "persuasion-vae", "persuasion-hier-raop", "paper-hier", "paper-vae")
_ENCODER_MODELS = ("persuasion-minilm-taught", "persuasion-minilm", "persuasion-mpnet")


def steps() -> dict[str, Callable[[], Any]]:
    plan: dict[str, Callable[[], Any]] = {}
    for corpus in ("borrow", "raop"):
        plan |= {
            f"baseline-{corpus}-{name}-0": partial(baselines.classical, corpus, name) for name in baselines.CLASSICAL
        }
        plan |= {f"baseline-{corpus}-LSTM-{seed}": partial(baselines.supervised_lstm, corpus, seed) for seed in SEEDS}
    plan |= {f"model-{name}-{seed}": partial(studies.recipe, name, seed) for seed in SEEDS for name in _SMALL_MODELS}
    plan |= {f"latents-{name}": partial(latents.latent_evidence, name) for name in ("persuasion-vae", "paper-vae")}
    plan |= {f"simulation-{name}": partial(simulation.confirmation_rate, name) for name in simulation.SCENARIOS}
    for budget in BUDGETS[:2]:
        plan[f"few-labels-{budget}"] = partial(studies.few_labels, budget)
        plan[f"few-tfidf-{budget}"] = partial(baselines.classical, "borrow", "TF-IDF", budget)
    plan |= {
        f"ablation-{budget}-{condition}-{seed}": partial(studies.ablation, budget, condition, seed)
        for seed in SEEDS
        for budget in BUDGETS
        for condition in range(len(studies.ABLATIONS))
    }
    return plan | {
        "raop-cross-validation": studies.raop_cross_validation,
        "kiva": studies.kiva,
        "findings": findings.tables,
        **{f"model-{name}-0": partial(studies.recipe, name, 0) for name in _ENCODER_MODELS},
        "bert-0": partial(baselines.bert_outcome, "borrow"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__)
    parser.add_argument(
        "steps", nargs="*", help="run only the steps whose names start so, such as baseline or ablation-20"
    )
    speak_plainly()
    write_results(complete=run_once("results", steps(), parser.parse_args().steps))
