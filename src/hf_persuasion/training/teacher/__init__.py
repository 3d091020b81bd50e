"""The teacher: pretrained encoders that learn from the labelled sentences and label the rest for the student."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...data.request import Request
from ...files import atomic_file
from ...progress import log
from ..building import new_model
from ..examples import Examples
from ..loop import Workspace
from ..recipes import SCARCE_SENTENCES, fit_sentences
from ..settings import Settings
from ..stages import LABELLING, TEACHER
from .features import digest, sentence_features
from .learning import LabelSet, Pool, aligning_bias, learn
from .probe import Probe

_SPELLING_SHARE = 0.15


class Lessons(NamedTuple):
    """For each set of labels, each sentence's probabilities; and its hints. Zero where the teacher did not read it."""

    probabilities: list[np.ndarray]
    hints: np.ndarray


def fine_tunes(labels: int, settings: Settings) -> bool:
    """Fine-tuning beats a frozen encoder only when labels are plentiful."""
    return labels >= SCARCE_SENTENCES and settings.base_model is not None


def teach(
    sentences: list[str], pool: Pool, sets: list[LabelSet], codes: list[str], settings: Settings, workspace: Workspace
) -> Lessons:
    """The table's own sentences and the codebook's come first. The first set has every label, and the others fewer."""
    assert settings.teacher is not None
    labelled = sets[0].targets.any(1).sum()
    log.info("Teacher: learning from all %d labelled sentences, labelling %d", labelled, len(sentences))
    tunes, real = fine_tunes(labelled, settings), (pool.own | pool.lines.any(1)).sum()
    # The large encoder is slow, so it leaves the practice text to the small one if there is one.
    probed = real if tunes else len(sentences)
    probe = Probe(sentence_features(settings.teacher, sentences[:probed], workspace), sentences[:probed])
    read = [LabelSet(each.targets[:probed], each.spare[:probed]) for each in sets]
    found = learn(
        probe, Pool(pool.lines[:probed], pool.own[:probed]), read, _SPELLING_SHARE, labelled < SCARCE_SENTENCES
    )
    unread = ((0, len(sentences) - probed), (0, 0))
    lessons, hints = [np.pad(softmax(each.logits, axis=1), unread) for each in found], np.pad(probe.hints(), unread)
    del probe
    if tunes:
        targets = sets[0].targets + pool.lines
        labels = np.where(targets.any(1), targets.argmax(1), -1)
        logits = np.log(_fine_tuned(sentences, labels, codes, settings, workspace) + 1e-12)
        tuned = softmax(logits + aligning_bias(logits[pool.own], sets[0], targets.any(0)), axis=1)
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
    fit_sentences(TEACHER, model, examples.select(known), examples.select(known[:0]), tuning, workspace)
    probabilities = (
        examples.read_sentences(model, partial(workspace.stages.advance, LABELLING)).logits.softmax(1).cpu().numpy()
    )
    if workspace.accelerator.is_main_process:
        with atomic_file(path) as staged:
            np.save(staged, probabilities)
    return probabilities
