"""Reruns the papers' tables and ours. Each finished step is stored, so an interrupted run goes on where it stopped."""

import argparse
from importlib import import_module

from .common import fill_manual, run_once, speak_plainly, stored

# Each module gives its `steps`, and once they have all run, its `tables`.
EXPERIMENTS = [
    import_module(f".{name}", __package__)
    for name in (
        *("corpus_tables", "appeals_figures", "few_labels", "several_codes", "outcomes", "declining", "findings"),
        *("checklist", "advising", "comparing"),
        *("coverage", "coverage_dialogues", "confirming", "trends", "predictions"),
    )
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__)
    parser.add_argument(
        "steps", nargs="*", help="run only the steps whose names start so, such as baseline or ablation-20"
    )
    speak_plainly()
    steps = {name: step for experiment in EXPERIMENTS for name, step in experiment.steps().items()}
    run_once("results", steps, parser.parse_args().steps)
    for experiment in EXPERIMENTS:
        if all(stored("results", name) is not None for name in experiment.steps()):
            fill_manual(experiment.tables())
