"""Sentence features from a frozen pretrained encoder, kept on disk because they are the slow part of teaching."""

import hashlib
import math
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import gather_object
from transformers import AutoConfig

from ...files import atomic_file
from ...progress import progress
from ..loop import Workspace
from ..pretrained import load, pretrained_encoder, stock_tokenizer

# Early layers tell how something is said, which suits a strategy better than the last layers' topic. Those are not run.
_DEPTH, _LAYERS = 2 / 3, 4
_BATCH_SIZE = 32
_MAX_TOKENS = 56


def sentence_features(encoder: str, sentences: list[str], workspace: Workspace) -> np.ndarray:
    """Give [sentences, blocks, width]: the mean and the maximum over tokens, at evenly spaced layers."""
    folder, accelerator = workspace.cache / f"features-{digest(encoder, _DEPTH, _LAYERS)}", workspace.accelerator
    keys = [digest(sentence) for sentence in sentences]
    known = _read_cache(folder, set(keys))
    missing = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in known}
    accelerator.wait_for_everyone()
    if missing:
        order = sorted(missing, key=lambda key: len(missing[key]))
        mine = order[accelerator.process_index :: accelerator.num_processes]
        rows = _encode(encoder, [missing[key] for key in mine], workspace.device)
        known.update(gather_object(list(zip(mine, rows, strict=True))))
        if accelerator.is_main_process:
            with atomic_file(folder / f"{digest(*order)}.npz") as staged:
                np.savez(staged, keys=order, features=np.stack([known[key] for key in order]))
    return np.stack([known[key] for key in keys])


def digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def _read_cache(folder: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    known: dict[str, np.ndarray] = {}
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as stored:
            keys = stored["keys"].tolist()
            if rows := [row for row, key in enumerate(keys) if key in wanted]:
                known.update(zip([keys[row] for row in rows], stored["features"][rows], strict=True))
    return known


@torch.inference_mode()
def _encode(encoder: str, sentences: list[str], device: torch.device) -> list[np.ndarray]:
    tokenizer = stock_tokenizer(encoder, "teacher")
    depth = math.ceil(_DEPTH * load(AutoConfig, encoder, "teacher").num_hidden_layers)
    capabilities = torch.cpu.get_capabilities()
    quick = device.type == "cpu" and (capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    dtype = torch.bfloat16 if quick else torch.float32
    model = pretrained_encoder(encoder, "teacher", num_hidden_layers=depth, dtype=dtype).to(device)
    limit = min(_MAX_TOKENS, getattr(model.config, "max_position_embeddings", _MAX_TOKENS + 2) - 2)
    texts = [sentence.encode(errors="replace").decode() for sentence in sentences]
    # The teacher only suggests labels, so the start of a very long sentence is enough for it.
    ids = tokenizer(texts, truncation=True, max_length=limit)["input_ids"] if texts else []
    order = np.argsort([len(row) for row in ids], kind="stable")
    rows: dict[int, np.ndarray] = {}
    for start in progress(range(0, len(order), _BATCH_SIZE), "Teacher reads"):
        chosen = order[start : start + _BATCH_SIZE]
        inputs = tokenizer.pad({"input_ids": [ids[row] for row in chosen]}, return_tensors="pt").to(device)
        layers = model(**inputs, output_hidden_states=True).hidden_states
        states = torch.stack([layers[math.ceil(depth * n / _LAYERS)] for n in range(1, _LAYERS + 1)], 1).float()
        mask = inputs["attention_mask"][:, None, :, None].bool()
        pooled = torch.cat(((states * mask).sum(2) / mask.sum(2), states.masked_fill(~mask, -1e4).amax(2)), 1)
        rows.update(zip(chosen, pooled.half().cpu().numpy(), strict=True))
    return [rows[row] for row in range(len(order))]
