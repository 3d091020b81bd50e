"""The papers' baselines and our peers, on the splits that our models use. Each peer is tuned on held-out data."""

import tempfile
from collections.abc import Callable
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import Any

import fasttext
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline, make_union

from hf_persuasion.analysis.metrics import outcome_metrics, sentence_metrics
from hf_persuasion.data.request import Request, with_outcomes

from .common import HALVES, Figures, splits_of

STRENGTHS = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_SPACED_MARKS = str.maketrans({mark: f" {mark} " for mark in "!$%(),./:;?"} | {"\n": " "})


def tfidf_features() -> FeatureUnion:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    return make_union(words, TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True))


# Each gives its features, and the classifiers to choose among.
CLASSICAL: dict[str, Callable[[], tuple[Any, list[Any]]]] = {
    "Majority": lambda: (CountVectorizer(), [DummyClassifier()]),
    "Naive Bayes": lambda: (CountVectorizer(), [MultinomialNB(alpha=alpha) for alpha in (0.1, 0.3, 1, 3)]),
    "TF-IDF": lambda: (
        tfidf_features(),
        [LogisticRegression(C=strength, class_weight="balanced", max_iter=1000) for strength in STRENGTHS],
    ),
}


def tuned(name: str, train: tuple[list[str], list[Any]], validation: tuple[list[str], list[Any]]) -> Pipeline:
    """The classifier with the best macro-F1 on validation, or for outcomes the best AUC."""
    features, candidates = CLASSICAL[name]()
    known, held, truth = features.fit_transform(train[0]), features.transform(validation[0]), validation[1]

    def quality(classifier: Any) -> float:
        classifier.fit(known, train[1])
        if isinstance(truth[0], str):
            return f1_score(truth, classifier.predict(held), average="macro")
        return roc_auc_score(truth, classifier.predict_proba(held)[:, 1])

    return make_pipeline(features, max(candidates, key=quality))


@cache
def fasttext_tagger(corpus: str, cleans: bool) -> Callable[[list[str]], list[str]]:
    """With `cleans` it lowers the case and spaces the punctuation, as its authors advise, which takes time."""
    splits = splits_of(corpus)

    def lines(sentences: list[str]) -> list[str]:
        if cleans:
            return [sentence.lower().translate(_SPACED_MARKS) for sentence in sentences]
        return [sentence.replace("\n", " ") for sentence in sentences]

    def fitted(path: Path, epochs: int, rate: float, grams: int) -> Callable[[list[str]], list[str]]:
        options = {"epoch": epochs, "lr": rate, "wordNgrams": grams, "dim": 50, "bucket": 200_000}
        # With fewer than ten threads it leaves part of its weights uninitialised.
        model = fasttext.train_supervised(str(path), thread=10, verbose=0, **options)
        return lambda sentences: [label[9:] for (label,) in model.predict(lines(sentences))[0]]

    sentences, tags = labelled_sentences(splits.train)
    held, truth = labelled_sentences(splits.validation)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        rows = (f"__label__{tag} {line}\n" for tag, line in zip(tags, lines(sentences), strict=True))
        path.write_text("".join(rows), encoding="utf-8")
        taggers = (fitted(path, *choice) for choice in product((10, 25, 50), (0.2, 0.5, 1.0), (1, 2)))
        return max(taggers, key=lambda tag: f1_score(truth, tag(held), average="macro"))


def fasttext_figures(corpus: str, cleans: bool = True) -> Figures:
    return held_out_figures(corpus, fasttext_tagger(corpus, cleans), None)


def labelled_sentences(requests: list[Request]) -> tuple[list[str], list[str]]:
    pairs = [(sentence, tag) for r in requests for sentence, tag in zip(r.sentences, r.tags, strict=True) if tag]
    return [sentence for sentence, _ in pairs], [tag for _, tag in pairs]


def texts_and_outcomes(requests: list[Request]) -> tuple[list[str], list[float]]:
    known = with_outcomes(requests)
    return [request.text for request in known], [request.outcome for request in known]


def held_out_figures(corpus: str, tag: Callable[..., Any] | None, score: Callable[..., Any] | None) -> Figures:
    figures: Figures = {half: {"sentences": None, "outcome": None} for half in HALVES}
    for half in HALVES:
        requests = getattr(splits_of(corpus), half)
        if tag:
            guesses = iter(tag([sentence for request in requests for sentence in request.sentences]))
            predicted = [list(islice(guesses, len(request.sentences))) for request in requests]
            figures[half]["sentences"] = sentence_metrics([request.tags for request in requests], predicted)
        if score:
            texts, outcomes = texts_and_outcomes(requests)
            figures[half]["outcome"] = outcome_metrics(outcomes, score(texts))
    return figures


def classical(corpus: str, name: str, budget: int | None = None) -> Figures:
    train, validation = splits_of(corpus).train, splits_of(corpus).validation
    tagger = tuned(name, labelled_sentences(train[:budget]), labelled_sentences(validation))
    scorer = tuned(name, texts_and_outcomes(train), texts_and_outcomes(validation))
    return held_out_figures(corpus, tagger.predict, lambda texts: scorer.predict_proba(texts)[:, 1])
