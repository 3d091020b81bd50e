"""Loads pretrained encoders, and says quickly when one cannot be had."""

from pathlib import Path
from typing import Any

import httpx2
import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from ..errors import InputError


def pretrained_encoder(name: str, option: str = "base_model", **changes: Any) -> PreTrainedModel:
    return load(AutoModel, name, option, **{"dtype": torch.float32} | changes)


def stock_tokenizer(name: str, option: str = "base_model") -> Any:
    return load(AutoTokenizer, name, option)


def load(auto: Any, name: str, option: str, **options: Any) -> Any:
    """`option` is the setting that named it."""
    try:
        return auto.from_pretrained(name, local_files_only=not _reachable(name), **options)
    except OSError as error:
        cause = f"{name} is not on this machine and cannot be downloaded"
        raise InputError(cause, "check its name and the network, or give a folder or none", option) from error


def described(encoder: PreTrainedModel) -> dict[str, Any]:
    """An encoder's configuration, as ours holds it."""
    settings = {key: value for key, value in encoder.config.to_dict().items() if not key.startswith("_")}
    # Attention dropout rules out the fused attention kernel on a CPU.
    return settings | dict.fromkeys({"attention_probs_dropout_prob"} & set(settings), 0.0)


def _reachable(name: str) -> bool:
    """One try: with no network, a download retries each file for half a minute."""
    try:
        return not Path(name).is_dir() and bool(get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=5))
    except (OSError, ValueError, httpx2.HTTPError):
        return False
