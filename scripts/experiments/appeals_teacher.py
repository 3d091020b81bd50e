"""The teacher of persuasion-appeals. `train` takes one label a sentence, and these sources often allow several."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch
from torch import Tensor, nn

from hf_persuasion import load_pipeline
from hf_persuasion.data.request import STRATEGIES
from hf_persuasion.models.markup import strip_markup
from hf_persuasion.training.loop import Workspace
from hf_persuasion.training.settings import DEFAULT_TEACHER
from hf_persuasion.training.teacher.features import sentence_features
from hf_persuasion.training.teacher.probe import Probe

from .appeals_sources import Appeal

# People's codebooks have no `ask`, and RAOP's labellers call most of what the help is for `concreteness`.
_MAY_ALSO_BE = {
    ("borrow", "other"): ("ask",),
    ("raop", "concreteness"): ("ask", "impact", "credibility"),
    **dict.fromkeys((("raop", "other"), ("raop", "politeness"), ("raop", "impact")), ("ask",)),
}
# RAOP's labels are the least consistent, and the shops' lines are no appeals.
_SOURCE_WEIGHTS = {"raop": 0.4, "shop_snippets": 0.3}
# Unlabelled text is labelled with the mix of strategies of the source that it is most like.
_LIKE = {
    **dict.fromkeys(("crowdfunding_stories", "kiva", "kickstarter"), "read"),
    **dict.fromkeys(("subject_lines", "politeness"), "written"),
    "borrow_2026": "borrow",
}
# Flatter than that mix itself, which suits macro-F1.
_PRIOR_POWER = 0.6
# In a loan request these need more evidence, since people mostly read such a sentence as one of Borrow's six.
_NOT_BORROWS, _DOUBT = ("commitment", "scarcity", "identity", "emotion", "ask"), 0.3
_LABEL_WEIGHT, _SECOND_READING = 0.5, 0.5
_HEADS, _EPOCHS, _BATCH = 4, 4, 256


@dataclass
class Teaching:
    """A row a sentence: the teacher's probabilities plus any label, and the summary of its features."""

    lessons: np.ndarray
    hints: np.ndarray


def teach(appeals: list[Appeal], workspace: Workspace) -> Teaching:
    sentences = [strip_markup(sentence) or "." for appeal in appeals for sentence in appeal.sentences]
    sources = [appeal.source for appeal in appeals for _ in appeal.sentences]
    allowed = torch.tensor([_allowed(a.source, readings) for a in appeals for readings in a.readings])
    weights = torch.tensor([_SOURCE_WEIGHTS.get(source, 1.0) for source in sources])
    kinds = torch.as_tensor(np.unique([_LIKE.get(source, source) for source in sources], return_inverse=True)[1])
    # Each source's own mix is added to the logits, so that the heads need not learn it from the source's style.
    priors = (torch.zeros(int(kinds.max()) + 1, len(STRATEGIES)).index_add(0, kinds, allowed) + 3).log()[kinds]

    probe = Probe(sentence_features(DEFAULT_TEACHER, sentences, workspace), sentences)
    features = torch.as_tensor(probe.features).flatten(1).bfloat16() * probe.features.shape[2] ** 0.5
    torch.manual_seed(workspace.seed)
    logits = sum(_head_logits(features, allowed, weights, priors) for _ in range(_HEADS)) / _HEADS
    probabilities = (logits + _PRIOR_POWER * priors).softmax(1)
    reddit = torch.as_tensor(np.isin(sources, ("borrow", "borrow_2026", "raop")))
    probabilities[reddit] = _with_borrows_vote(probabilities[reddit], list(compress(sentences, reddit.tolist())))
    seldom = torch.as_tensor(np.outer(np.isin(sources, ("borrow", "borrow_2026")), np.isin(STRATEGIES, _NOT_BORROWS)))
    probabilities = nn.functional.normalize(torch.where(seldom, _DOUBT, 1.0) * probabilities, p=1)
    labels = nn.functional.normalize(probabilities * allowed, p=1) * weights[:, None]
    return Teaching((probabilities + _LABEL_WEIGHT * labels).numpy(), probe.hints())


def _allowed(source: str, readings: tuple[str, ...]) -> list[float]:
    fits = dict.fromkeys(readings, _SECOND_READING if source == "read" else 1.0) | dict.fromkeys(readings[:1], 1.0)
    fits |= dict.fromkeys(_MAY_ALSO_BE.get((source, *readings), ()), 1.0)
    return [fits.get(name, 0.0) for name in STRATEGIES]


def _with_borrows_vote(probabilities: Tensor, sentences: list[str]) -> Tensor:
    """Average with persuasion-hier. Its `other` is shared among the codes that it lacks, as we would share it."""
    pipe = load_pipeline("persuasion-hier", "cpu")
    names, theirs = pipe.model.config.strategies, pipe.predictions({"sentences": [s]} for s in sentences).probabilities
    group = torch.tensor([names.index(name if name in names else "other") for name in STRATEGIES])
    ours = torch.zeros(theirs.shape).index_add(1, group, probabilities)
    return probabilities * (1 + (torch.as_tensor(theirs) / ours)[:, group]) / 2


def _head_logits(features: Tensor, allowed: Tensor, weights: Tensor, priors: Tensor) -> Tensor:
    """Fit a small network that puts its probability on the allowed codes, and give its logits for every sentence."""
    known = allowed.any(1).nonzero().view(-1)
    head = nn.Sequential(nn.Linear(features.shape[1], 256), nn.GELU(), nn.Dropout(0.4), nn.Linear(256, len(STRATEGIES)))
    batches = [rows for _ in range(_EPOCHS) for rows in known[torch.randperm(len(known))].split(_BATCH)]
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, total_steps=len(batches), pct_start=0.1)
    for rows in batches:
        with torch.autocast("cpu", torch.bfloat16):
            logits = head(features[rows] * nn.functional.dropout(features.new_ones(features.shape[1]), 0.2))
        logs = (logits.float() + priors[rows]).log_softmax(1)
        loss = -((logs + allowed[rows].log()).logsumexp(1) * weights[rows]).mean() - 0.02 * logs.mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        return head.eval()(features).float()
