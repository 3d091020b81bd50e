"""Where a model runs."""

import os
from typing import Any

import torch

from .errors import InputError
from .progress import is_launched


def choose_device(device: Any = None) -> torch.device:
    """The device asked for, or else a GPU if there is one. Under a launcher, each process has its own GPU."""
    gpu = torch.accelerator.current_accelerator(check_available=True)
    present = ["cpu", *(f"{gpu.type}:{index}" for index in range(torch.accelerator.device_count()))] if gpu else ["cpu"]
    if device is None:
        name = gpu.type if gpu and os.environ.get("ACCELERATE_USE_CPU", "").lower() not in ("true", "1") else "cpu"
    else:
        # As in `pipeline`, a number counts GPUs and -1 is the CPU.
        name = str(device).lower()
        name = "cpu" if name in ("-1", "cpu:0") else f"{gpu.type}:{name}" if gpu and name.isdecimal() else name
    if gpu and name == gpu.type:
        name += f":{os.environ.get('LOCAL_RANK', '0') if is_launched() else 0}"
    if name not in present:
        raise InputError(f"this machine has no device {name!r}", f"choose {' or '.join(present)}", "device", present)
    return torch.device(name)
