"""The papers' baselines and the TF-IDF peer, on the splits that our models use."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np
import torch
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from torch import nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from hf_persuasion.analysis.metrics import outcome_metrics, sentence_metrics
from hf_persuasion.data.request import Request, with_outcomes
from hf_persuasion.progress import progress
from hf_persuasion.training.vocabulary import cbow_vectors, corpus_tokenizer

from .common import HALVES, Figures, splits_of


def tfidf(strength: float) -> Pipeline:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(
        make_union(words, characters), LogisticRegression(C=strength, class_weight="balanced", max_iter=1000)
    )


# Each gives a sentence tagger and an outcome model.
CLASSICAL: dict[str, Callable[[], tuple[Any, Any]]] = {
    "Majority": lambda: (DummyClassifier(), DummyClassifier()),
    "Random": lambda: tuple(DummyClassifier(strategy="stratified", random_state=0) for _ in range(2)),
    "Naive Bayes": lambda: tuple(make_pipeline(CountVectorizer(), MultinomialNB()) for _ in range(2)),
    "TF-IDF": lambda: (tfidf(10), tfidf(1)),
}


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
    tagger, scorer = CLASSICAL[name]()
    train = splits_of(corpus).train
    tagger.fit(*labelled_sentences(train[:budget]))
    scorer.fit(*texts_and_outcomes(train))
    return held_out_figures(corpus, tagger.predict, lambda texts: scorer.predict_proba(texts)[:, 1])


def supervised_lstm(corpus: str, seed: int, epochs: int = 10) -> Figures:
    """An LSTM over CBOW vectors that learns from the labelled sentences alone."""
    splits = splits_of(corpus)
    sentences, tags = labelled_sentences(splits.train)
    names = sorted(set(tags))
    tokenizer = corpus_tokenizer(sentences)
    torch.manual_seed(seed)
    vectors = cbow_vectors(tokenizer.encode_requests([sentences]), len(tokenizer), 128, seed)
    embedding = nn.Embedding.from_pretrained(torch.as_tensor(vectors), freeze=False)
    network = nn.ModuleList(
        [embedding, lstm := nn.LSTM(128, 128, batch_first=True), output := nn.Linear(128, len(names))]
    )

    def logits(texts: list[str]) -> torch.Tensor:
        batch = tokenizer.encode_requests([texts])
        states, _ = lstm(embedding(batch.sentences.pad(torch.as_tensor(batch.ids))))
        return output(states.masked_fill(~batch.sentences.mask(states.device)[..., None], -1).amax(1))

    def tag(texts: list[str]) -> list[str]:
        return [names[i] for start in range(0, len(texts), 64) for i in logits(texts[start : start + 64]).argmax(1)]

    def loss(rows: np.ndarray) -> torch.Tensor:
        targets = torch.tensor([names.index(tags[row]) for row in rows])
        return nn.functional.cross_entropy(logits([sentences[row] for row in rows]), targets)

    held_sentences, held_tags = labelled_sentences(splits.validation)
    _fit(network, loss, sentences, lambda: f1_score(held_tags, tag(held_sentences), average="macro"), epochs, 32, 3e-3)
    with torch.no_grad():
        return held_out_figures(corpus, tag, None)


def bert_outcome(corpus: str, epochs: int = 2, name: str = "google-bert/bert-base-cased") -> Figures:
    splits = splits_of(corpus)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, attention_probs_dropout_prob=0.0)
    model.get_input_embeddings().requires_grad_(False)
    texts, outcomes = texts_and_outcomes(splits.train)

    def logits(batch: list[str]) -> torch.Tensor:
        return model(**tokenizer(batch, padding=True, truncation=True, max_length=160, return_tensors="pt")).logits

    def score(batch: list[str]) -> np.ndarray:
        order = np.argsort([len(text) for text in batch])
        parts = [
            logits([batch[row] for row in rows]).softmax(1)[:, 1] for rows in np.array_split(order, len(order) // 8)
        ]
        return torch.cat(parts).numpy()[order.argsort()]

    def loss(rows: np.ndarray) -> torch.Tensor:
        return nn.functional.cross_entropy(
            logits([texts[r] for r in rows]), torch.tensor([int(outcomes[r]) for r in rows])
        )

    held_texts, held_outcomes = texts_and_outcomes(splits.validation)
    _fit(model, loss, texts, lambda: roc_auc_score(held_outcomes, score(held_texts)), epochs, 16, 3e-5)
    with torch.no_grad():
        return held_out_figures(corpus, None, score)


def _fit(
    network: nn.Module,
    loss: Callable[[np.ndarray], torch.Tensor],
    texts: list[str],
    validate: Callable[[], float],
    epochs: int,
    batch_size: int,
    rate: float,
) -> None:
    """Keep the epoch that is best on validation."""
    optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], rate, fused=True)
    steps = len(texts) // batch_size
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 5, steps * epochs)
    best, kept = -np.inf, None
    for _ in range(epochs):
        network.train()
        by_length = np.argsort([len(text) for text in texts] * (0.85 + 0.3 * torch.rand(len(texts)).numpy()))
        batches = np.array_split(by_length, steps)
        for index in progress(torch.randperm(steps), "Baseline"):
            loss(batches[index]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        network.eval()
        with torch.no_grad():
            if (value := validate()) > best:
                best, kept = value, {key: tensor.clone() for key, tensor in network.state_dict().items()}
    network.load_state_dict(kept)
