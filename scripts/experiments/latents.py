"""Evidence about the VAE's latents, and its training speed against the paper's padded layout."""

import copy
import time
from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from hf_persuasion import VaeConfig, VaeModel, load_pipeline
from hf_persuasion.models.modeling_vae import gaussian_kl
from hf_persuasion.training.examples import Examples
from hf_persuasion.training.objectives import SentenceObjective

from .common import Figures, splits_of
from .recipes import build


def latent_evidence(name: str) -> Figures:
    pipe, splits = load_pipeline(build(name)), splits_of("borrow")
    model = pipe.model
    train, test = (Examples.encode(part, pipe.tokenizer, model.config) for part in (splits.train, splits.test))
    with torch.no_grad():
        strategy = model.classify(test.batch).logits.softmax(1)
        mean, log_variance = model.infer_content(test.batch, strategy)
    known = train.strategies >= 0
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    probe.fit(train.read_sentences(model).content[known].numpy(), train.strategies[known])
    return {
        "active_units": int((mean.var(0) > 0.01).sum()),
        "units": mean.shape[1],
        "kl": gaussian_kl(mean, log_variance).sum(1).mean().item(),
        "loss_with_z": _refitted_decoder_loss(model, train, test, use_content=True),
        "loss_without_z": _refitted_decoder_loss(model, train, test, use_content=False),
        "probe_f1": f1_score(test.strategies, probe.predict(mean.numpy()), average="macro"),
        "tagger_f1": f1_score(test.strategies, strategy.argmax(1), average="macro"),
    }


def _refitted_decoder_loss(model: VaeModel, train: Examples, test: Examples, use_content: bool) -> float:
    """Nats a token on test. Both decoders get the same further training, so that the one without z can adapt."""
    model = copy.deepcopy(model).requires_grad_(False)
    optimizer = torch.optim.AdamW(model.decoder.requires_grad_(True).parameters(), 2e-3)
    torch.manual_seed(0)

    def loss(examples: Examples) -> torch.Tensor:
        strategy = model.classify(examples.batch).logits.softmax(1)
        mean, log_variance = model.infer_content(examples.batch, strategy)
        content = (mean + torch.randn_like(mean) * (log_variance / 2).exp()) * use_content
        return model.reconstruction_losses(examples.batch, content, strategy, word_dropout=0).mean()

    for rows in train.shuffled_batches(np.arange(len(train)).repeat(3), 32, np.random.default_rng(0)):
        loss(train.select(rows)).backward()
        optimizer.step()
        optimizer.zero_grad()
    with torch.no_grad():
        return loss(test).item()


def training_speed(batch_size: int = 24) -> Figures:
    """Requests a second through forward, backward and the optimiser."""
    pipe = load_pipeline("persuasion-vae")
    examples = Examples.encode(splits_of("borrow").train, pipe.tokenizer, pipe.model.config)
    batches = examples.shuffled_batches(np.arange(len(examples)), batch_size, np.random.default_rng(0))

    def rate(network: nn.Module, loss: Callable[[np.ndarray], torch.Tensor], steps: int) -> float:
        optimizer = torch.optim.AdamW([p for p in network.parameters() if p.requires_grad], fused=True)
        for step, rows in enumerate(batches[: steps + 1]):
            if step == 1:
                start = time.perf_counter()
            loss(rows).backward()
            optimizer.step()
            optimizer.zero_grad()
        return sum(map(len, batches[1 : steps + 1])) / (time.perf_counter() - start)

    def ours(model: VaeModel) -> float:
        objective = SentenceObjective(model.train(), np.ones(len(model.config.strategies), np.float32), 0.0)
        return rate(objective, lambda rows: sum(objective(examples.select(rows), 0.5).values()), 20)

    pipe.model.embedding.requires_grad_(False)
    padded = _PaddedVae()
    return {
        "the paper's layout": rate(padded, lambda rows: padded(torch.randint(13_944, (len(rows) * 7, 64))), 2),
        "ours, at the same sizes": ours(VaeModel(VaeConfig.paper(decoder_vocab_size=13_944))),
        "persuasion-vae, with a softmax of 2,000": ours(pipe.model),
    }


class _PaddedVae(nn.Module):
    """The published layout's work: 7 x 64 tokens a request, and a softmax over 13,944 words at each."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(13_944, 128)
        self.discriminator, self.inference = nn.LSTM(128, 128, batch_first=True), nn.LSTM(128, 128, batch_first=True)
        self.decoder = nn.LSTM(128 + 70, 128, batch_first=True)
        self.strategy, self.content, self.output = nn.Linear(128, 6), nn.Linear(128, 64), nn.Linear(128, 13_944)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        words = self.embedding(ids)
        strategy = nn.functional.gumbel_softmax(self.strategy(self.discriminator(words)[0][:, -1]))
        latents = torch.cat((strategy, self.content(self.inference(words)[0][:, -1])), 1)
        states, _ = self.decoder(torch.cat((words, latents[:, None].expand(-1, 64, -1)), 2))
        return nn.functional.cross_entropy(self.output(states).flatten(0, 1), ids.flatten())
