"""Loads any checkpoint by name: a bundled one, a folder or a Hub id."""

import os
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from torch import nn
from transformers import AutoConfig, AutoModel

from .checkpoints import BUNDLED_MODELS, DEFAULT_MODEL, checkpoint
from .devices import choose_device
from .errors import InputError
from .models.configuration_persuasion import TASK, PersuasionConfig
from .models.encoders import TransformerEncoder
from .models.pipeline_persuasion import PersuasionPipeline
from .models.recurrent import Recurrent
from .models.tokenization_persuasion import PersuasionTokenizer

Model = str | os.PathLike[str] | PersuasionPipeline


def load_pipeline(model: str | os.PathLike[str] = DEFAULT_MODEL, device: Any = None) -> PersuasionPipeline:
    """Load a bundled name, a folder or a Hub id. No code in the checkpoint runs.

    Without a `device`, a model goes on the GPU only if that makes it faster.
    """
    name, chosen = os.fspath(model), choose_device(device)
    source = checkpoint(name) if name in BUNDLED_MODELS else name
    if not Path(source).is_dir() and (source.count("/") != 1 or source.startswith(".") or Path(source).anchor):
        raise ValueError(f"there is no model {name!r}; give a folder, a Hub id or one of {', '.join(BUNDLED_MODELS)}")
    try:
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
        if not isinstance(config, PersuasionConfig):
            raise ValueError(f"it is a {config.model_type} model; give one that `hf-persuasion train` wrote")
        network, report = AutoModel.from_pretrained(
            source, config=config, use_safetensors=True, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError(f"its weights lack {min(report['missing_keys'])}; copy or download it again")
        tokenizer = PersuasionTokenizer.from_pretrained(source)
    except SafetensorError as error:
        raise ValueError(f"cannot load {name}: its weights are damaged ({error}); copy or download it again") from error
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot load {name}: {error}") from error
    if device is None and not _gains_from_gpu(network):
        chosen = choose_device("cpu")
    # Among several processes, a pipeline ignores its `device` and stays where its model is.
    return PersuasionPipeline(model=network.to(chosen), tokenizer=tokenizer, task=TASK, device=chosen)


def _gains_from_gpu(network: nn.Module) -> bool:
    """The default network does so little arithmetic that sending it a batch takes longer."""
    return any(isinstance(part, TransformerEncoder | Recurrent) for part in network.modules())


def as_pipeline(model: Model, device: Any = None) -> PersuasionPipeline:
    if not isinstance(model, PersuasionPipeline):
        return load_pipeline(model, device)
    if device is not None and choose_device(device) != choose_device(model.device):
        raise InputError(f"this pipeline is on {model.device}, not {device}", "load it there, or give the model's name")
    return model


def model_name(pipe: PersuasionPipeline) -> str:
    """A Hub id, or a folder's name without the path to it."""
    name = pipe.model.name_or_path
    return (Path(name).resolve().name if Path(name).is_dir() else name) if name else "an unsaved model"
