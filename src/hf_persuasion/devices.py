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
        # Apple's GPU lacks some of torch's operations, so it is used only when asked for.
        told_cpu = os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("true", "1")
        name = "cpu" if not gpu or gpu.type == "mps" or told_cpu else gpu.type
    else:
        # As in `pipeline`, a number counts GPUs and -1 is the CPU.
        name = str(device).lower()
        name = "cpu" if name in ("-1", "cpu:0") else f"{gpu.type}:{name}" if gpu and name.isdecimal() else name
    if gpu and name == gpu.type:
        name += f":{os.environ.get('LOCAL_RANK', '0') if is_launched() else 0}"
    if name not in present:
        raise InputError(f"this machine has no device {name!r}", f"choose {' or '.join(present)}", "device", present)
    return torch.device(name)
