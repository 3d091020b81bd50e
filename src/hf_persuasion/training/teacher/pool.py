"""The text that the teacher labels."""

from collections import defaultdict

import numpy as np

from ...data.request import Request

_MADE_UP_PER_SENTENCE = 8
_REWORDED = 0.1
_SENTENCE_CHARACTERS = 150


def count_sentences(requests: list[Request]) -> int:
    return sum(len(request.sentences) for request in requests)


def count_labels(requests: list[Request]) -> int:
    return sum(bool(label) for request in requests for label in request.strategies or ())


def sizes(requests: list[Request], unit: str) -> list[int]:
    """In sentences. A long message counts as several, since it takes that much longer to read."""
    if unit == "sentence":
        return [len(request.sentences) for request in requests]
    return [sum(len(text) // _SENTENCE_CHARACTERS or 1 for text in request.sentences) for request in requests]


def made_up(
    requests: list[Request], folds: list[int], count: int, rng: np.random.Generator
) -> list[tuple[Request, int]]:
    """Sentences cut, spliced and reworded, four to a request. Each request comes from one fold, which goes with it."""
    by_fold = defaultdict[int, list[list[str]]](list)
    for request, fold in zip(requests, folds, strict=True):
        by_fold[fold] += [words for sentence in request.sentences if (words := sentence.split()[:40])]
    total, made = sum(map(len, by_fold.values())), []
    for fold, sentences in by_fold.items():
        vocabulary = [word for words in sentences for word in words]
        for _ in range(int(min(count / max(total, 1), _MADE_UP_PER_SENTENCE) * len(sentences) / 4)):
            made.append((Request([_spliced(sentences, vocabulary, rng) for _ in range(4)]), fold))
    return made


def _spliced(sentences: list[list[str]], vocabulary: list[str], rng: np.random.Generator) -> str:
    first, second = sentences[rng.integers(len(sentences))], sentences[rng.integers(len(sentences))]
    head, tail = first[: rng.integers(len(first) // 3, len(first)) + 1], second[rng.integers(len(second)) :]
    words = (head, tail, head[:10] + tail[-10:])[rng.integers(3)]
    return " ".join(vocabulary[rng.integers(len(vocabulary))] if rng.random() < _REWORDED else w for w in words)
