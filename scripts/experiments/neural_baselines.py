"""The papers' neural baselines. Each keeps the epoch that is best on validation."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.metrics import f1_score, roc_auc_score
from torch import nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_scheduler

from hf_persuasion.training.vocabulary import cbow_vectors, corpus_tokenizer

from .baselines import held_out_figures, labelled_sentences, texts_and_outcomes
from .common import Figures, splits_of

BERT = "google-bert/bert-base-cased"

Logits = Callable[[list[str]], torch.Tensor]


def supervised_lstm(corpus: str, seed: int, epochs: int = 10) -> Figures:
    """An LSTM over CBOW vectors that learns from the labelled sentences alone."""
    splits = splits_of(corpus)
    sentences, tags = labelled_sentences(splits.train)
    names = sorted(set(tags))
    tokenizer = corpus_tokenizer([[sentence] for sentence in sentences], np.arange(len(sentences)), fewest=2)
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

    held, truth = labelled_sentences(splits.validation)
    train = sentences, [names.index(name) for name in tags]
    _fit(network, logits, train, lambda: f1_score(truth, tag(held), average="macro"), epochs, 32, 3e-3, "constant")
    with torch.no_grad():
        return held_out_figures(corpus, tag, None)


def bert_outcome(corpus: str, epochs: int = 3) -> Figures:
    """Fine-tuned in bf16, on each request's first 160 tokens."""
    splits = splits_of(corpus)
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(BERT)
    model = AutoModelForSequenceClassification.from_pretrained(BERT, attention_probs_dropout_prob=0.0)
    model.get_input_embeddings().requires_grad_(False)

    @torch.autocast("cpu", torch.bfloat16)
    def logits(texts: list[str]) -> torch.Tensor:
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=160, return_tensors="pt")
        return model(**inputs).logits.float()

    def score(texts: list[str]) -> np.ndarray:
        order = np.argsort([len(text) for text in texts])
        parts = [logits([texts[row] for row in rows]) for rows in np.array_split(order, len(order) // 16)]
        return torch.cat(parts).softmax(1)[:, 1].numpy()[order.argsort()]

    held, truth = texts_and_outcomes(splits.validation)
    train = texts_and_outcomes(splits.train)
    _fit(model, logits, train, lambda: roc_auc_score(truth, score(held)), epochs, 16, 3e-5, "linear")
    with torch.no_grad():
        return held_out_figures(corpus, None, score)


def _fit(
    network: nn.Module,
    logits: Logits,
    train: tuple[list[str], list],
    quality: Callable[[], float],
    epochs: int,
    batch_size: int,
    rate: float,
    decay: str,
) -> None:
    texts, targets = train[0], torch.tensor(train[1]).long()
    optimizer, steps = torch.optim.AdamW(network.parameters(), rate, fused=True), len(texts) // batch_size
    schedule, best, kept = get_scheduler(decay, optimizer, steps // 5, steps * epochs), -1.0, {}
    for _ in range(epochs):
        network.train()
        by_length = np.argsort([len(text) for text in texts] * (0.85 + 0.3 * torch.rand(len(texts)).numpy()))
        batches = np.array_split(by_length, steps)
        for rows in (batches[index] for index in torch.randperm(steps)):
            nn.functional.cross_entropy(logits([texts[row] for row in rows]), targets[rows]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        network.eval()
        with torch.no_grad():
            if (value := quality()) > best:
                best, kept = value, {key: tensor.clone() for key, tensor in network.state_dict().items()}
    network.load_state_dict(kept)
