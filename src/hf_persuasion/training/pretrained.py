"""Loads pretrained encoders, and says quickly when one cannot be had."""

import math
import re
from pathlib import Path
from typing import Any

import httpx2
import torch
from huggingface_hub import get_hf_file_metadata, hf_hub_url
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from ..errors import InputError

# The e5 family was trained with these words before every text.
_E5, _E5_PROMPT = re.compile(r"(?i)(^|[-_])e5([-_]|$)"), "query:"


def pretrained_encoder(name: str, option: str = "base_model", **changes: Any) -> PreTrainedModel:
    return load(AutoModel, name, option, **{"dtype": torch.float32} | changes)


def sentence_encoder(name: str, option: str, depth: float = 1, dtype: torch.dtype = torch.float32) -> PreTrainedModel:
    """An encoder that is to read sentences, with this share of its layers."""
    config = load(AutoConfig, name, option)
    unfit = {
        "is an encoder with a decoder": config.is_encoder_decoder or "t5" in config.model_type,
        "pads every sentence to a long document's length": hasattr(config, "attention_window"),
        "is no text encoder": not hasattr(config, "vocab_size") or not hasattr(config, "num_hidden_layers"),
    }
    for cause in filter(unfit.get, unfit):
        raise InputError(f"{name} {cause}", "name a BERT-style encoder, such as MiniLM, mpnet, e5 or XLM-R,", option)
    config.num_hidden_layers = math.ceil(depth * config.num_hidden_layers)
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[: config.num_hidden_layers]
    if _E5.search(Path(name).name):
        config.prompt_ids = stock_tokenizer(name, option)(_E5_PROMPT, add_special_tokens=False)["input_ids"]
    return pretrained_encoder(name, option, config=config, dtype=dtype)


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
