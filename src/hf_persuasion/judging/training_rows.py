"""What a model knows about the rows it learned from. It lies in a file beside the model that is never uploaded."""

import copy
import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from ..checkpoints import BUNDLED_MODELS, checkpoint
from ..data.request import Request, fingerprint
from ..models.context import encode_context
from ..models.pipeline_persuasion import PersuasionPipeline, Result
from ..phrasing import joined
from ..progress import log

PRIVATE_FILE = "training_rows.private"
CROSS_VALIDATED = "The model trained on this request, so this is its cross-validated score."
SEEN = "The model trained on this request and has no cross-validated score for it."
NO_FOLD = -1
THRESHOLDS = "thresholds"

_SCORES: WeakKeyDictionary[Any, dict[int, float]] = WeakKeyDictionary()


@dataclass
class TrainingRows:
    """Named arrays.

    "labels", "tagger" and "outcome" hold fingerprints: of the requests whose labels the tagger learned, whose
    outcomes it learned, and whose outcomes the score learned. "validation" holds those that helped to choose.
    "label_folds" lines up with "labels", and
    "fold.K.NAME" is a weight of the tagger that never saw fold K, or its THRESHOLDS.
    "scores" lines up with "score_keys".
    """

    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, pipe: PersuasionPipeline) -> "TrainingRows":
        path = Path(pipe.model.name_or_path) / PRIVATE_FILE
        if pipe.model.name_or_path and path.is_file():
            return cls(load_file(path))
        # Format 1 keeps its fingerprints among the weights.
        return cls({level: values.cpu().numpy() for level, values in pipe.model.seen.named_buffers()})

    def save(self, folder: Path) -> None:
        save_file(self.arrays, folder / PRIVATE_FILE)
        # git and `hf upload` both honour this.
        (folder / ".gitignore").write_text(f"{PRIVATE_FILE}\n")

    def fingerprints(self, level: str) -> np.ndarray:
        # Format 1 did not tell labelled requests from the rest.
        stored = "outcome" if level == "labels" and level not in self.arrays else level
        return self.arrays.get(stored, np.zeros(0, np.int32))

    @property
    def known(self) -> bool:
        """A model that was downloaded, or saved to another folder, has no record."""
        return any(map(len, self.arrays.values()))


def fingerprints(requests: Iterable[Request]) -> np.ndarray:
    return np.array([fingerprint(request.text) for request in requests], dtype=np.int32)


def was_seen(pipe: PersuasionPipeline, requests: list[Request], level: str) -> np.ndarray:
    """Which requests are among those of a `level` of `TrainingRows`."""
    return np.isin(fingerprints(requests), TrainingRows.of(pipe).fingerprints(level))


def fold_taggers(pipe: PersuasionPipeline, requests: list[Request]) -> tuple[np.ndarray, list[PersuasionPipeline]]:
    """Give each request's fold (or NO_FOLD), and for each fold the tagger that never saw its labels.

    There are no taggers unless the model's tags were judged by cross-validation. Only their tags mean anything.
    """
    arrays = TrainingRows.of(pipe).arrays
    if "label_folds" not in arrays:
        return np.full(len(requests), NO_FOLD), []
    fold_of = dict(zip(arrays["labels"].tolist(), arrays["label_folds"].tolist(), strict=True))
    taggers = []
    for fold in range(arrays["label_folds"].max() + 1):
        shared = {id(pipe.model.encoder): pipe.model.encoder} if pipe.model.config.frozen_encoder else {}
        prefix, model = f"fold.{fold}.", copy.deepcopy(pipe.model, shared)
        load_tagger(model, {key.removeprefix(prefix): v for key, v in arrays.items() if key.startswith(prefix)})
        taggers.append(PersuasionPipeline(model=model, tokenizer=pipe.tokenizer, task=pipe.task, device=pipe.device))
    return np.array([fold_of.get(key, NO_FOLD) for key in fingerprints(requests).tolist()]), taggers


def load_tagger(model: Any, weights: dict[str, np.ndarray]) -> None:
    model.load_state_dict({key: torch.tensor(values) for key, values in weights.items()}, strict=False)
    if THRESHOLDS in weights:
        model.config.thresholds = weights[THRESHOLDS].tolist()


def score_key(sentences: Iterable[str], context: Sequence[float]) -> int:
    """64 bits, so that a new row is never taken for a training row. Stored files hold these: never change it."""
    text = "".join("".join(sentences).casefold().split()) + "".join(f"|{value:.5f}" for value in context)
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _held_out_scores(pipe: PersuasionPipeline) -> dict[int, float]:
    """By `score_key`. The record is read once for a loaded model, and not for each draft or worker's task."""
    if (model := pipe.model) not in _SCORES:
        rows = TrainingRows.of(pipe)
        keys, scores = (rows.arrays.get(name, np.zeros(0)).tolist() for name in ("score_keys", "scores"))
        _SCORES[model] = dict(zip(keys, scores, strict=True))
        # A Space's copy of the package has no records, and its visitors can do nothing about that.
        bundled = model.name_or_path in map(checkpoint, BUNDLED_MODELS)
        if not (rows.known or bundled) and "outcome" in model.config.evidence:
            log.warning("This model has no %s, so any row that it trained on gets too sure a score", PRIVATE_FILE)
    return _SCORES[model]


def is_cross_validated(result: Result) -> bool:
    return (result["note"] or "").startswith(CROSS_VALIDATED)


def honest_results(pipe: PersuasionPipeline, inputs: Iterable[Any], **options: Any) -> Iterator[Result]:
    """The pipeline's results, except that a row it trained on gets its cross-validated score and a note."""
    if not (scores := _held_out_scores(pipe)):
        yield from pipe(iter(inputs), **options)
        return
    fields = pipe.model.config.context
    inputs, ahead = tee(inputs)
    for request, result in zip(inputs, pipe(ahead, **options), strict=True):
        if result["score"] is not None:
            context = encode_context(fields, (isinstance(request, dict) and request.get("context")) or {})
            score = scores.get(score_key([sentence["text"] for sentence in result["sentences"]], context))
            if score is not None:
                note = joined(CROSS_VALIDATED, result["note"])
                result.update({"score": None, "note": SEEN} if math.isnan(score) else {"score": score, "note": note})
                if "parts" in result:
                    # They add up to the model's own score, not to this one.
                    result["parts"] = None
        yield result
