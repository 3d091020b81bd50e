"""Sentence features from a frozen pretrained encoder, kept on disk because they are the slow part of teaching."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from transformers import AutoModel, AutoTokenizer

from ..files import atomic_file
from ..progress import progress

# Early layers tell how something is said, which suits a strategy better than the last layer's topic alone.
_LAYERS = 5
_BATCH_SIZE = 32
_MAX_TOKENS = 96


def sentence_features(encoder: str, sentences: list[str], cache: Path, accelerator: Accelerator) -> np.ndarray:
    """Give [sentences, blocks, width]: the mean and the maximum over tokens, at evenly spaced layers."""
    folder = cache / f"features-{digest(encoder)}"
    keys = [digest(sentence) for sentence in sentences]
    known = _read_cache(folder, set(keys))
    missing = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in known}
    accelerator.wait_for_everyone()
    if missing:
        order = sorted(missing, key=lambda key: len(missing[key]))
        mine = order[accelerator.process_index :: accelerator.num_processes]
        rows = _encode(encoder, [missing[key] for key in mine], accelerator.device)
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
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    model = AutoModel.from_pretrained(encoder, dtype=torch.float32).to(device)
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
        states = torch.stack([layers[round(place)] for place in np.linspace(0, len(layers) - 1, _LAYERS)], 1)
        mask = inputs["attention_mask"][:, None, :, None].bool()
        pooled = torch.cat(((states * mask).sum(2) / mask.sum(2), states.masked_fill(~mask, -1e4).amax(2)), 1)
        rows.update(zip(chosen, pooled.half().cpu().numpy(), strict=True))
    return [rows[row] for row in range(len(order))]
