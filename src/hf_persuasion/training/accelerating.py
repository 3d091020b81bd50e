"""An Accelerator, and repeatable arithmetic, that belong to one run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.state import AcceleratorState, PartialState

from ..errors import InputError
from .settings import Settings


@contextmanager
def own_accelerator(settings: Settings, device: torch.device, logs: Path) -> Iterator[Accelerator]:
    """Accelerate keeps the first precision and device for the whole process, so its state is set aside meanwhile."""
    outside = [(state, dict(state)) for state in (AcceleratorState._shared_state, PartialState._shared_state)]
    for state, _ in outside:
        state.clear()
    try:
        accelerator = Accelerator(
            device_placement=False,
            cpu=device.type == "cpu",
            mixed_precision=settings.mixed_precision,
            log_with=settings.log_with,
            project_dir=logs,
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
        )
        if accelerator.mixed_precision == "fp16" and device.type == "cpu":
            raise InputError("a CPU cannot train in fp16", "choose bf16 or no", "mixed_precision", ["bf16", "no"])
        yield accelerator
    finally:
        for state, values in outside:
            state.clear()
            state.update(values)


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """A GPU adds in whatever order its threads finish, unless it is told not to. A CPU needs no telling."""
    if device.type != "cuda":
        yield
        return
    was_on, warned = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    # Without a fixed workspace, cuDNN's recurrent layers vary.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(was_on, warn_only=warned)
