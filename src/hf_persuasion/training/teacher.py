"""The teacher: pretrained encoders that learn from the labelled sentences and label the rest for the student."""

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge

from ..data.request import Request
from ..data.splits import SCARCE_SENTENCES, count_labels
from ..files import atomic_file
from ..models.modeling_persuasion import UNLABELLED
from ..progress import log
from .building import new_model
from .examples import Examples
from .features import digest, sentence_features
from .loop import Workspace
from .objectives import class_weights
from .settings import Settings
from .stages import fit_sentences

_MAX_PROBE_LABELS = 5000
_ENOUGH_SENTENCES = 4000
_MADE_UP_PER_SENTENCE = 8
_REWORDED = 0.1
# Ridge scores lie between about 0 and 1; this makes probabilities of them.
_SHARPNESS = 8.0
# Flatter than the labels' own shares, which suits macro-F1, and more so when those shares are uncertain.
_SCARCE_PRIOR_POWER, _PRIOR_POWER = 0.8, 0.9


def choose_pool(requests: list[Request], limit: int, rng: np.random.Generator) -> tuple[list[Request], list[Request]]:
    """Divide the requests into the `limit` sentences that the teacher reads, labelled ones first, and the rest."""
    ordered = sorted((requests[index] for index in rng.permutation(len(requests))), key=lambda r: not r.labelled)
    pool = _within(ordered, limit) or ordered[:1]
    return pool, ordered[len(pool) :]


def practice_text(
    pool: list[Request], more: list[Request], settings: Settings, rng: np.random.Generator
) -> list[Request]:
    """Further text for the student: first from `more`, then the pool's sentences cut, spliced and reworded."""
    limit = settings.teacher_sentences
    # A transformer student is too slow for three times the text.
    if _fine_tunes(count_labels(pool), settings) and settings.encoder == "gru":
        real_limit, total = 2 * limit, 3 * limit
    else:
        real_limit, total = limit, min(limit, _ENOUGH_SENTENCES)
    added = [Request(request.sentences) for request in _within(more, real_limit - _count(pool))]
    sentences = [words for request in pool for sentence in request.sentences if (words := sentence.split()[:40])]
    vocabulary = [word for words in sentences for word in words]
    made_up = []
    for _ in range(min(total - _count(pool) - _count(added), _MADE_UP_PER_SENTENCE * len(sentences))):
        first, second = sentences[rng.integers(len(sentences))], sentences[rng.integers(len(sentences))]
        head, tail = first[: rng.integers(len(first) // 3, len(first)) + 1], second[rng.integers(len(second)) :]
        words = (head, tail, head[:10] + tail[-10:])[rng.integers(3)]
        made_up.append(
            " ".join(vocabulary[rng.integers(len(vocabulary))] if rng.random() < _REWORDED else w for w in words)
        )
    return added + [Request(made_up[start : start + 4]) for start in range(0, len(made_up), 4)]


def teach(
    pool: list[Request], practice: list[Request], strategies: list[str], settings: Settings, workspace: Workspace
) -> np.ndarray:
    """Give probabilities for each sentence of `pool`, then of `practice`."""
    assert settings.teacher is not None
    sentences = [sentence for request in pool + practice for sentence in request.sentences]
    tags = [tag for request in pool + practice for tag in request.tags]
    labels = np.array([strategies.index(tag) if tag else UNLABELLED for tag in tags])
    counts = np.bincount(labels[labels >= 0], minlength=len(strategies))
    log.info("Teacher: learning from %d labelled sentences, labelling %d", counts.sum(), len(sentences))
    prior = np.where(counts, counts + 2.0, 0) ** (
        _PRIOR_POWER if counts.sum() >= SCARCE_SENTENCES else _SCARCE_PRIOR_POWER
    )

    real, fine_tunes = _count(pool), _fine_tunes(counts.sum(), settings)
    # The large encoder is slow, so it leaves the practice text to the small one if there is one.
    probed = sentences[:real] if fine_tunes else sentences
    features = sentence_features(settings.teacher, probed, workspace.cache, workspace.accelerator)
    lessons = _probe(features, probed, labels[: len(probed)], real, len(strategies))
    del features
    lessons = _align(lessons, prior / prior.sum(), real)
    if fine_tunes:
        tuned = _align(_fine_tuned(sentences, labels, strategies, settings, workspace), prior / prior.sum(), real)
        lessons = np.concatenate(((lessons + tuned[:real]) / 2, tuned[real:]))
    return lessons


def _fine_tunes(labels: int, settings: Settings) -> bool:
    """Fine-tuning beats a frozen encoder only when labels are plentiful."""
    return labels >= SCARCE_SENTENCES and settings.base_model is not None


def _probe(features: np.ndarray, sentences: list[str], labels: np.ndarray, real: int, classes: int) -> np.ndarray:
    """Kernel ridge regression on the frozen features and on character n-grams."""
    known = np.flatnonzero(labels >= 0)[:_MAX_PROBE_LABELS]
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, dtype=np.float32)
    spelling = characters.fit(sentences[:real]).transform(sentences)
    kernel = np.empty((len(sentences), len(known)), dtype=np.float32)
    for start in range(0, len(sentences), 2048):
        kernel[start : start + 2048] = 0.15 * (spelling[start : start + 2048] @ spelling[known].T).toarray()
    for block in range(features.shape[1]):
        values = features[:, block].astype(np.float32)
        values = (values - values[:real].mean(0)) / (values[:real].std(0) + 1e-3)
        values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-6
        kernel += (0.85 / features.shape[1] * values) @ values[known].T
    ridge = KernelRidge(alpha=(len(known) / 350) ** 0.3, kernel="precomputed")
    weights = class_weights(labels[known], classes, power=1.0)[labels[known]]
    ridge.fit(kernel[known], np.eye(classes, dtype=np.float32)[labels[known]] - 1 / classes, sample_weight=weights)
    return softmax(_SHARPNESS * ridge.predict(kernel), axis=1)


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
    model, tokenizer = new_model(tuning, requests, strategies, {"outcome": None})
    examples = Examples.encode(requests, tokenizer, model.config)
    known = np.flatnonzero(labels >= 0)
    fit_sentences("teacher", model, examples.select(known), examples.select(known[:0]), tuning, workspace)
    probabilities = examples.read_sentences(model).logits.softmax(1).cpu().numpy()
    if workspace.accelerator.is_main_process:
        with atomic_file(path) as staged:
            np.save(staged, probabilities)
    return probabilities


def _align(probabilities: np.ndarray, prior: np.ndarray, real: int) -> np.ndarray:
    """Rescale the classes until their shares among the real sentences match `prior`, so that rare ones survive."""
    for _ in range(30):
        probabilities = probabilities * prior / (probabilities[:real].mean(0) + 1e-9)
        probabilities /= probabilities.sum(1, keepdims=True) + 1e-12
    return probabilities


def _count(requests: list[Request]) -> int:
    return sum(len(request.sentences) for request in requests)


def _within(requests: list[Request], sentences: int) -> list[Request]:
    return requests[: np.searchsorted(np.cumsum([len(r.sentences) for r in requests]), sentences, side="right")]
