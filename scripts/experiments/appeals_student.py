"""The tagger of persuasion-appeals: the default network, whose word vectors are made from two encoders' own.

MiniLM's vectors as they are leave the convolution too little to tell eleven strategies by. So a small network maps
frozen vectors of both encoders to ours, and its results are stored as the table. Tagging costs the same as before.
"""

from dataclasses import replace

import numpy as np
import torch
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from torch import Tensor, nn

from hf_persuasion.data.request import STRATEGIES, Request
from hf_persuasion.files import atomic_file
from hf_persuasion.models.configuration_persuasion import TASK
from hf_persuasion.models.pipeline_persuasion import PersuasionPipeline
from hf_persuasion.models.tokenization_persuasion import PersuasionTokenizer
from hf_persuasion.progress import progress
from hf_persuasion.training.building import new_model
from hf_persuasion.training.examples import Examples
from hf_persuasion.training.loop import Workspace
from hf_persuasion.training.objectives import SentenceObjective
from hf_persuasion.training.pretrained import pretrained_encoder, stock_tokenizer
from hf_persuasion.training.settings import DEFAULT_BASE_MODEL, DEFAULT_TEACHER, Settings
from hf_persuasion.training.vocabulary import pretrained_vectors

from .appeals_sources import Appeal
from .appeals_teacher import Teaching

# These hold donation pages that tell of real illnesses. They teach the convolution, and never a word's vector.
PRIVATE_SOURCES = ("read", "crowdfunding_stories")
# How often an epoch visits a source's labelled sentences, and its others.
_REPEATS = {"written": (4, 1), "charity_dialogues": (4, 1), "borrow": (5, 2), "read": (2, 1)}
# Added to its logit, since on validation it was missed far more often than it was wrongly given.
_COMMITMENT_BIAS = 0.6
_EPOCHS, _BATCH, _WIDTH, _TEACHER_DEPTH = 9, 640, 384, 8


class WordMap(nn.Module):
    """From a word's frozen vectors to ours. It starts near the default table, which is their first columns."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.dropout, self.direct = nn.Dropout(0.2), nn.Linear(inputs, outputs, bias=False)
        self.deep = nn.Sequential(nn.Linear(inputs, 256), nn.GELU(), nn.Linear(256, outputs))
        nn.init.eye_(self.direct.weight)

    def forward(self, vectors: Tensor) -> Tensor:
        vectors = self.dropout(vectors)
        with torch.autocast("cpu", torch.bfloat16):
            return (self.direct(vectors) + self.deep(vectors)).float()


def learn(appeals: list[Appeal], teaching: Teaching, workspace: Workspace) -> PersuasionPipeline:
    settings = Settings(seed=workspace.seed).for_language(english=True)
    model, tokenizer = new_model(settings, [], {"strategies": list(STRATEGIES), "outcome": None})
    examples = Examples.encode([Request([s]) for appeal in appeals for s in appeal.sentences], tokenizer, model.config)
    examples = replace(examples, lessons=teaching.lessons, hints=teaching.hints)
    visits = [_REPEATS.get(a.source, (1, 1))[not readings] for a in appeals for readings in a.readings]
    private = np.array([a.source in PRIVATE_SOURCES for a in appeals for _ in a.sentences])

    table, projection, frozen = model.embedding, model.encoder.projection, _frozen_vectors(tokenizer, workspace)
    words = WordMap(frozen.shape[1], table.embedding_dim)
    model.embedding, model.encoder.projection = nn.Embedding.from_pretrained(frozen), nn.Sequential(words, projection)
    model.dropout_rate = 0.05
    objective = SentenceObjective(model, np.ones(len(STRATEGIES), np.float32), 0.1, False, teaching.hints.shape[1], 0.3)
    fit(objective, words, examples, np.arange(len(examples)).repeat(visits), private)

    with torch.no_grad():
        vectors = words.eval()(frozen)
        # Fine-tuning expects vectors of the default table's size.
        table.weight.copy_(vectors / vectors.std())
        projection.weight *= vectors.std()
        model.tagger.bias[STRATEGIES.index("commitment")] += _COMMITMENT_BIAS
    model.embedding, model.encoder.projection, model.dropout_rate = table, projection, model.config.dropout
    return PersuasionPipeline(model=model.eval(), tokenizer=tokenizer, task=TASK, device="cpu")


def fit(objective: nn.Module, words: nn.Module, examples: Examples, rows: np.ndarray, private: np.ndarray) -> None:
    """Muon fits this small network far better than AdamW alone. No gradient of a private sentence reaches `words`."""
    weights = [weight for weight in objective.parameters() if weight.requires_grad]
    large, small = ([w for w in weights if (w.ndim == 2 and min(w.shape) > 32) == wanted] for wanted in (True, False))
    optimizers = (
        torch.optim.Muon(large, 1e-2, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(small, 5e-3, fused=True),
    )
    batches = [batch.numpy() for _ in range(_EPOCHS) for batch in torch.randperm(len(rows)).split(_BATCH)]
    steps = len(batches)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min(20 * (step + 1) / steps, 1 - step / steps))
        for each in optimizers
    ]
    objective.train()
    for batch in progress(batches, "The student learns"):
        for is_private in (True, False):
            words.requires_grad_(not is_private)
            if len(part := rows[batch][private[rows[batch]] == is_private]):
                (sum(objective(examples.select(part), 0.0).values()) * len(part) / _BATCH).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()


def _frozen_vectors(tokenizer: PersuasionTokenizer, workspace: Workspace) -> Tensor:
    """Each token's input vector in the base model, beside its state when the teacher's encoder reads it alone."""
    path = workspace.cache / "teacher-word-states.npy"
    if not path.exists():
        theirs = stock_tokenizer(DEFAULT_TEACHER)
        tokens = theirs.convert_tokens_to_ids(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))
        ids = torch.tensor([[theirs.cls_token_id, token, theirs.sep_token_id] for token in tokens])
        encoder = pretrained_encoder(DEFAULT_TEACHER, num_hidden_layers=_TEACHER_DEPTH, dtype=torch.bfloat16)
        with torch.inference_mode():
            states = torch.cat([encoder(part).last_hidden_state[:, 1] for part in ids.split(512)]).float().numpy()
        reduced = normalize(PCA(_WIDTH, svd_solver="covariance_eigh").fit_transform(normalize(states)))
        with atomic_file(path) as staged:
            np.save(staged, reduced / reduced.std())
    return torch.as_tensor(np.hstack((pretrained_vectors(DEFAULT_BASE_MODEL, _WIDTH), np.load(path))))
