"""The teacher: pretrained encoders that learn from the labelled sentences and label the rest for the student."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ...data.request import Label, Request, several
from ...files import atomic_file
from ...progress import log
from ..building import new_model
from ..examples import Examples
from ..loop import Workspace
from ..recipes import SCARCE_SENTENCES, fit_sentences
from ..settings import Settings
from ..stages import LABELLING, TEACHER
from ..thresholds import shift_to_shares
from .features import Features, digest
from .learning import LabelSet, Learned, Pool
from .long_messages import LongMessages, read_texts
from .one_code import aligning_bias, learn_one
from .probe import Probe
from .several_codes import label_shares, learn_several

_SPELLING_SHARE = 0.15


class Lessons(NamedTuple):
    """For each set of labels, each sentence's probabilities; and its hints. Zero where the teacher did not read it.

    A teacher of messages also gives each set's weight for `pooling` passages.
    """

    probabilities: list[np.ndarray]
    hints: np.ndarray
    pooling: Sequence[np.ndarray | None] = ()


def fine_tunes(labels: int, settings: Settings) -> bool:
    """Fine-tuning beats a frozen encoder only when labels are plentiful."""
    return labels >= SCARCE_SENTENCES and settings.base_model is not None


def learn(
    probe: Probe, pool: Pool, sets: list[LabelSet], spelling: float, again: bool, long: LongMessages | None = None
) -> list[Learned]:
    """Learn from each set of labels, and if asked, `again` with guesses. `spelling` is the n-grams' share."""
    learner = learn_several if pool.multi_label else learn_one
    return (partial(long.learn, learner) if long else learner)(probe, pool, sets, spelling, again)


def teach(
    sentences: list[str],
    pool: Pool,
    sets: list[LabelSet],
    tags: dict[str, Any],
    settings: Settings,
    workspace: Workspace,
) -> Lessons:
    """The table's own sentences and the codebook's come first. The first set has every label, and the others fewer.

    `tags` are the configuration's entries about them.
    """
    assert settings.teacher is not None
    labelled = int(np.count_nonzero(sets[0].weights))
    log.info("Teacher: learning from all %d labelled sentences, labelling %d", labelled, len(sentences))
    tunes, real = fine_tunes(labelled, settings), (pool.own | pool.lines.any(1)).sum()
    # The large encoder is slow, so it leaves the practice text to the small one if there is one.
    probed = real if tunes else len(sentences)
    probe, long = read_texts(Features(settings.teacher, workspace), sentences[:probed], tags)
    read = [LabelSet(*(part[:probed] for part in each)) for each in sets]
    found = learn(probe, pool.at(slice(probed)), read, _SPELLING_SHARE, labelled < SCARCE_SENTENCES, long)
    unread, chances = ((0, len(sentences) - probed), (0, 0)), expit if pool.multi_label else partial(softmax, axis=1)
    lessons, hints = [np.pad(chances(each.logits), unread) for each in found], np.pad(probe.hints()[:probed], unread)
    del probe
    if tunes:
        values, codes = sets[0].values + pool.lines, tags["strategies"]
        labels = [
            (several(compress(codes, row >= 0.5)) if pool.multi_label else codes[row.argmax()]) if known else None
            for row, known in zip(values, (sets[0].weights > 0) | pool.lines.any(1), strict=True)
        ]
        logits = _fine_tuned(sentences, labels, tags, settings, workspace)
        if pool.multi_label:
            logits += shift_to_shares(logits[pool.own], label_shares(sets[0]))
        else:
            logits += aligning_bias(logits[pool.own], sets[0], values.any(0))
        tuned = chances(logits)
        lessons[0] = np.concatenate(((lessons[0][:real] + tuned[:real]) / 2, tuned[real:]))
    return Lessons(lessons, hints, [each.pooling for each in found])


def _fine_tuned(
    sentences: list[str], labels: list[Label | None], tags: dict[str, Any], settings: Settings, workspace: Workspace
) -> np.ndarray:
    """Give the logits."""
    assert settings.base_model is not None
    path = workspace.cache / f"logits-{digest(settings.base_model, sentences, labels, tags)}.npy"
    cached = path.exists()
    workspace.accelerator.wait_for_everyone()
    if cached:
        return np.load(path)
    requests = [Request([sentence], [label]) for sentence, label in zip(sentences, labels, strict=True)]
    tuning = Settings(encoder=settings.base_model, batch_size=24, seed=settings.seed).checked()
    model, tokenizer = new_model(tuning, requests, tags | {"outcome": None})
    examples = Examples.encode(requests, tokenizer, model.config)
    known = np.flatnonzero(examples.labelled)
    model.to(workspace.device)
    fit_sentences(TEACHER, model, examples.select(known), examples.select(known[:0]), tuning, workspace)
    logits = examples.read_sentences(model, partial(workspace.stages.advance, LABELLING)).logits.cpu().numpy()
    if workspace.accelerator.is_main_process:
        with atomic_file(path) as staged:
            np.save(staged, logits)
    return logits
