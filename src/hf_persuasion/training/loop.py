"""The one training loop: several processes, mixed precision, early stopping and exact resumption."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn

from ..files import atomic_file
from ..progress import log
from .examples import Examples
from .stages import Stages

_WARM_UP = 0.06
# Pretrained layers need small steps, and the fresh layers on top of them do not.
_FRESH_LAYER_RATE = 2e-3


@dataclass
class Workspace:
    """What the stages of a run share."""

    accelerator: Accelerator
    device: torch.device
    folder: Path
    cache: Path
    seed: int
    stages: Stages = field(default_factory=Stages)
    logged_steps: int = 0


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    patience: int
    weight_decay: float = 0.01


def fit(
    name: str,
    objective: nn.Module,
    examples: Examples,
    rows: np.ndarray,
    score: Callable[[], float] | None,
    schedule: Schedule,
    workspace: Workspace,
) -> None:
    """Minimise the sum of `objective(examples, progress)`'s terms and keep the epoch with the highest `score`.

    An epoch visits `rows` of `examples`. Its randomness depends only on the seed and its number, so a run that
    restarts from the last finished epoch ends with the same weights.
    """
    accelerator, path = workspace.accelerator, workspace.folder / f"{name}.pt"
    weights = {key: value for key, value in objective.named_parameters() if value.requires_grad}
    optimizer = _optimizer(weights, schedule)
    state: dict[str, Any] = {"epoch": 0, "best_epoch": 0, "best_score": -math.inf, "best": None, "done": False}
    if path.exists():
        state = torch.load(path, map_location="cpu", weights_only=True)
        if scaler := state.pop("scaler", None):
            accelerator.scaler.load_state_dict(scaler)
        if not state["done"]:
            _assign(weights, state.pop("weights"))
            optimizer.load_state_dict(state.pop("optimizer"))
            log.info("%s: resuming after epoch %d", name, state["epoch"])
    prepared, optimizer = accelerator.prepare(objective, optimizer)

    while not state["done"]:
        epoch = state["epoch"]
        batches = examples.shuffled_batches(rows, schedule.batch_size, np.random.default_rng([workspace.seed, epoch]))
        torch.manual_seed(
            int(np.random.default_rng([workspace.seed, epoch, 1 + accelerator.process_index]).integers(2**62))
        )
        prepared.train()
        totals: dict[str, Tensor] = {}
        for step, batch in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
            workspace.stages.advance(name, done)
            for group in optimizer.param_groups:
                group["lr"] = group["peak_lr"] * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            share = batch[accelerator.process_index % len(batch) :: accelerator.num_processes]
            terms = prepared(examples.select(share), done)
            accelerator.backward(sum(terms.values()))
            accelerator.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            totals = {term: totals.get(term, 0) + value.detach() / len(batches) for term, value in terms.items()}

        prepared.eval()
        figures = {term: float(accelerator.reduce(total, "mean")) for term, total in totals.items()}
        if not all(map(math.isfinite, figures.values())):
            raise ValueError(f"training diverged in epoch {epoch + 1}; lower --learning-rate")
        if score:
            # Averaged so that every process stops at the same epoch.
            figures["validation"] = float(accelerator.reduce(torch.tensor(score(), device=workspace.device), "mean"))
        workspace.logged_steps += len(batches)
        accelerator.log({f"{name}/{term}": value for term, value in figures.items()}, step=workspace.logged_steps)
        log.debug("%s, epoch %d: %s", name, epoch + 1, {term: round(value, 4) for term, value in figures.items()})

        state["epoch"] = epoch + 1
        if (value := figures.get("validation", epoch)) > state["best_score"]:
            state.update(best_epoch=epoch + 1, best_score=value, best=_copy(weights))
        state["done"] = epoch + 1 >= min(schedule.epochs, state["best_epoch"] + schedule.patience)
        if accelerator.is_main_process:
            running = {} if state["done"] else {"weights": _copy(weights), "optimizer": optimizer.state_dict()}
            # In fp16 the loss's scale decides which steps are skipped.
            running["scaler"] = accelerator.scaler and accelerator.scaler.state_dict()
            with atomic_file(path) as staged, staged.open("wb") as file:
                torch.save(state | running, file)

    _assign(weights, state["best"])
    objective.eval()
    workspace.stages.advance(name)
    accelerator.wait_for_everyone()
    accelerator.free_memory()


def _optimizer(weights: dict[str, nn.Parameter], schedule: Schedule) -> torch.optim.Optimizer:
    pretrained = [value for key, value in weights.items() if ".transformer." in key]
    fresh = [value for key, value in weights.items() if ".transformer." not in key]
    groups = [{"params": fresh, "peak_lr": _FRESH_LAYER_RATE if pretrained else schedule.learning_rate}]
    if pretrained:
        groups.append({"params": pretrained, "peak_lr": schedule.learning_rate})
    return torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)


def _copy(weights: dict[str, nn.Parameter]) -> dict[str, Tensor]:
    return {key: value.detach().to("cpu", copy=True) for key, value in weights.items()}


@torch.no_grad()
def _assign(weights: dict[str, nn.Parameter], values: dict[str, Tensor]) -> None:
    for key, value in values.items():
        weights[key].copy_(value)
