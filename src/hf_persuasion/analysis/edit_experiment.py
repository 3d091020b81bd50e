"""The editing experiment of Shaikh et al. (section 5, table 4)."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..bundled import Model, as_pipeline
from ..data.context import context_kinds
from ..data.dialogues import one_side
from ..data.reader import Reader, ReadOptions
from ..data.writers import table_output, write_rows
from ..errors import InputError
from ..files import PathLike
from ..judging.evaluation import score_requests
from ..judging.training_rows import was_seen
from ..progress import log, progress
from .orderings import PAPER_MODEL, usable_outcomes
from .orderings.paper_views import Reading, attended_triplets, triplet_table
from .scoring import options_for

_EXTREME_TRIPLETS = 3


def edit_experiment(
    data: Any,
    model: Model = PAPER_MODEL,
    read: ReadOptions | None = None,
    runs: int = 30,
    seed: int = 0,
    *,
    output: PathLike | None = None,
    overwrite: bool = False,
    device: Any = None,
) -> pd.DataFrame:
    """Edit the requests whose attended triplet is among the worst three, using a random one of the best three.

    Insert appends a good triplet, delete removes the bad one, and swap does both. The changes are in the model's
    prediction; nobody read the edited requests. A request that deletion would empty is left out of all three.
    """
    output = output and table_output(output, inputs=[data], overwrite=overwrite)
    pipe = as_pipeline(model, device)
    if pipe.model.config.multi_label or pipe.model.config.unit != "sentence":
        cause = "the experiment edits runs of sentences that have one strategy each, and this model does not tag those"
        raise InputError(cause, f"use orderings, or give a model such as {PAPER_MODEL}", "model")
    if not pipe.model.config.attends:
        log.warning("This model does not weigh sentences, so its triplets are not the paper's; %s does", PAPER_MODEL)
    corpus = Reader(data, options_for(pipe, read)).corpus(context_kinds=context_kinds(pipe.model.config))
    requests = usable_outcomes(one_side(corpus))[0].requests
    requests = list(compress(requests, ~was_seen(pipe, requests, "outcome")))
    too_few = ValueError(f"{corpus.name} has too few requests that the model was not trained on; give several hundred")
    if not requests:
        raise too_few
    reading = Reading.of(requests, pipe)
    triplets = attended_triplets(reading)
    ranked = triplet_table(reading, triplets)["pattern"].tolist()
    best, worst = ranked[:_EXTREME_TRIPLETS], ranked[_EXTREME_TRIPLETS:][-_EXTREME_TRIPLETS:]

    donors, targets, remainders = [], [], []
    for request, (pattern, first, end) in zip(requests, triplets[["pattern", "first", "end"]].to_numpy(), strict=True):
        if pattern in best:
            donors.append(request.sentences[first:end])
        elif pattern in worst and (rest := request.sentences[:first] + request.sentences[end:]):
            targets.append(request)
            remainders.append(rest)
    if not targets:
        raise too_few

    def mean_score(edited: list[list[str]]) -> float:
        changed = [replace(request, sentences=sentences) for request, sentences in zip(targets, edited, strict=True)]
        return float(score_requests(pipe, changed).mean())

    rng, original = np.random.default_rng(seed), float(score_requests(pipe, targets).mean())
    scores: dict[str, list[float]] = {"insert": [], "delete": [mean_score(remainders)] * runs, "swap": []}
    for _ in progress(range(runs), "Editing"):
        endings = [donors[index] for index in rng.integers(len(donors), size=len(targets))]
        scores["insert"].append(mean_score([r.sentences + end for r, end in zip(targets, endings, strict=True)]))
        scores["swap"].append(mean_score([rest + end for rest, end in zip(remainders, endings, strict=True)]))
    table = pd.DataFrame(
        {
            "edit": edit,
            "requests": len(targets),
            "original_prediction": original,
            "edited_prediction": np.mean(values),
            "prediction_change": np.mean(values) - original,
            "sd_over_runs": np.std(values),
        }
        for edit, values in scores.items()
    )
    if output:
        write_rows(output, list(table.columns), table.to_dict("records"))
    return table
