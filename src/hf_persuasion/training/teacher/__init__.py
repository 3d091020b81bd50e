"""The teacher: pretrained encoders that learn from the labelled sentences and label the rest for the student."""

from typing import NamedTuple

import numpy as np

from ...data.request import Request
from ...files import atomic_file
from ...models.markup import strip_markup
from ...progress import log
from ..building import new_model
from ..examples import Examples
from ..loop import Workspace
from ..recipes import SCARCE_SENTENCES, fit_sentences
from ..settings import Settings
from .features import digest, sentence_features
from .probe import Probe

# Flatter than the labels' own shares, which suits macro-F1.
_PRIOR_POWER = 0.9


class Lessons(NamedTuple):
    """For each set of labels, each sentence's probabilities; and its hints. Zero where the teacher did not read it."""

    probabilities: list[np.ndarray]
    hints: np.ndarray


def fine_tunes(labels: int, settings: Settings) -> bool:
    """Fine-tuning beats a frozen encoder only when labels are plentiful."""
    return labels >= SCARCE_SENTENCES and settings.base_model is not None


def teach(
    sentences: list[str],
    real: int,
    label_sets: list[np.ndarray],
    strategies: list[str],
    settings: Settings,
    workspace: Workspace,
) -> Lessons:
    """The first `real` sentences are the table's own. The first set has every label, and the others fewer."""
    assert settings.teacher is not None
    sentences, labels = [strip_markup(sentence) or "." for sentence in sentences], label_sets[0]
    log.info("Teacher: learning from all %d labelled sentences, labelling %d", (labels >= 0).sum(), len(sentences))
    tunes = fine_tunes((labels >= 0).sum(), settings)
    # The large encoder is slow, so it leaves the practice text to the small one if there is one.
    probed = real if tunes else len(sentences)
    features = sentence_features(settings.teacher, sentences[:probed], workspace)
    probe = Probe(features, sentences[:probed])
    found = probe.probabilities([each[:probed] for each in label_sets], len(strategies))
    unread = ((0, len(sentences) - probed), (0, 0))
    lessons = [np.pad(_align(p, each, real), unread) for p, each in zip(found, label_sets, strict=True)]
    hints = np.pad(probe.hints(), unread)
    del probe, features
    if tunes:
        tuned = _align(_fine_tuned(sentences, labels, strategies, settings, workspace), labels, real)
        lessons[0] = np.concatenate(((lessons[0][:real] + tuned[:real]) / 2, tuned[real:]))
    return Lessons(lessons, hints)


def _fine_tuned(
    sentences: list[str], labels: np.ndarray, strategies: list[str], settings: Settings, workspace: Workspace
) -> np.ndarray:
    assert settings.base_model is not None
    path = workspace.cache / f"lessons-{digest(settings.base_model, sentences, labels.tolist(), strategies)}.npy"
    cached = path.exists()
    workspace.accelerator.wait_for_everyone()
    if cached:
        return np.load(path)
    requests = [Request([s], [strategies[n]] if n >= 0 else None) for s, n in zip(sentences, labels, strict=True)]
    tuning = Settings(encoder=settings.base_model, batch_size=24, seed=settings.seed).checked()
    model, tokenizer = new_model(tuning, requests, {"strategies": strategies, "outcome": None})
    examples = Examples.encode(requests, tokenizer, model.config)
    known = np.flatnonzero(labels >= 0)
    model.to(workspace.device)
    fit_sentences("teacher", model, examples.select(known), examples.select(known[:0]), tuning, workspace)
    probabilities = examples.read_sentences(model, "The teacher labels").logits.softmax(1).cpu().numpy()
    if workspace.accelerator.is_main_process:
        with atomic_file(path) as staged:
            np.save(staged, probabilities)
    return probabilities


def _align(probabilities: np.ndarray, labels: np.ndarray, real: int) -> np.ndarray:
    """Rescale the classes until their shares among the real sentences follow the labels', so that rare ones survive."""
    counts = np.bincount(labels[labels >= 0], minlength=probabilities.shape[1])
    prior = np.where(counts, counts + 2.0, 0) ** _PRIOR_POWER
    for _ in range(30):
        probabilities = probabilities * prior / (probabilities[:real].mean(0) + 1e-9)
        probabilities /= probabilities.sum(1, keepdims=True) + 1e-12
    return probabilities.astype(np.float32)
