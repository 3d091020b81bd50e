"""Measures any machine's labels against people's."""

from itertools import chain
from typing import Any

from ..data.clusters import cluster_numbers
from ..data.request import Request, duplicate_key
from ..labelling.predictions import Predictor
from ..labelling.reliability import summarise
from .tags import TagTally, tags_by_request


def judge_predictor(predictor: Predictor, requests: list[Request]) -> dict[str, Any]:
    """Sentences without a prediction are counted, and are in no figure. `alpha` takes the predictor as a coder."""
    tags = predictor.tags
    guesses = tags_by_request(tags, requests)
    pairs = [(request, own) for request, own in zip(requests, guesses, strict=True) if request.labelled]
    truth = [[guess and tag for tag, guess in zip(request.tags, own, strict=True)] for request, own in pairs]
    labelled, guessed = [request for request, _ in pairs], [own for _, own in pairs]
    measured = sum(map(bool, chain(*truth)))
    votes = (
        (duplicate_key(request.text), {"people": tag, "machine": guess})
        for request, own in pairs
        for tag, guess in zip(request.tags, own, strict=True)
    )
    return {
        "name": predictor.name,
        "unpredicted": sum(bool(tag) for request in labelled for tag in request.tags) - measured,
        "outside_codes": predictor.outside.total(),
        "sentences": TagTally(truth, guessed, cluster_numbers(labelled)).metrics() if measured else None,
        "agreement": summarise(votes, tags.codes),
    }
