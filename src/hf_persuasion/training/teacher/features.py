"""Sentence features from a frozen pretrained encoder, kept on disk because they are the slow part of teaching."""

import hashlib
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from accelerate.utils import gather_object

from ...files import atomic_file
from ...models.encoders import FROZEN_WINDOW, FrozenEncoder
from ...models.passages import Passages, cut_passages
from ...models.ragged import Batch, Segments
from ..loop import Workspace
from ..pretrained import described, sentence_encoder
from ..stages import READING, READING_COST
from ..vocabulary import pretrained_tokenizer, stop_token_ids

# Early layers tell how something is said, which suits a strategy better than the last layers' topic. Those are not run.
DEPTH = 2 / 3
# The features of this many windows stay on the device together. A short sentence is one window.
_WINDOWS_AT_ONCE, _ACCELERATED_WINDOWS = 256, 4096


class Features:
    """Reads each sentence once, and remembers it by its tokens."""

    def __init__(self, encoder: str, workspace: Workspace) -> None:
        self.name, self.workspace = encoder, workspace
        self.tokenizer = pretrained_tokenizer(encoder, "teacher")
        self._folder = workspace.cache / f"features-{digest(encoder, DEPTH, FrozenEncoder.DEPTHS, 'tokens')}"
        self._known: dict[str, np.ndarray] = {}

    def of(self, batch: Batch) -> np.ndarray:
        """Give [sentences, blocks, width]."""
        return np.stack([self._known[key] for key in self.read(batch)])

    def read(self, batch: Batch) -> list[str]:
        """Give the sentences' keys. Every process must ask for the same sentences, which they share out."""
        sentences, accelerator = np.split(batch.ids, batch.sentences.ends[:-1]), self.workspace.accelerator
        keys = [digest(ids.tolist()) for ids in sentences]
        if wanted := set(keys) - self._known.keys():
            self._known |= _read_cache(self._folder, wanted)
            accelerator.wait_for_everyone()
        if missing := {key: ids for key, ids in zip(keys, sentences, strict=True) if key not in self._known}:
            order = sorted(missing, key=lambda key: len(missing[key]))
            mine = order[accelerator.process_index :: accelerator.num_processes]
            rows = self._encode([missing[key] for key in mine])
            self._known.update(gather_object(list(zip(mine, rows, strict=True))))
            if accelerator.is_main_process:
                with atomic_file(self._folder / f"{digest(*order)}.npz") as staged:
                    np.savez(staged, keys=order, features=np.stack([self._known[key] for key in order]))
            # The next reader must find the same cache in every process.
            accelerator.wait_for_everyone()
        return keys

    def passages(self, batch: Batch, size: int) -> Passages | None:
        return cut_passages(batch, size, stop_token_ids(self.tokenizer), self.tokenizer.sep_token_id)

    @cached_property
    def _encoder(self) -> FrozenEncoder:
        device = self.workspace.device
        transformer = sentence_encoder(self.name, "teacher", DEPTH, quickest_dtype(device))
        return FrozenEncoder(described(transformer), self.tokenizer.cls_token_id, transformer).to(device).eval()

    def _encode(self, sentences: list[np.ndarray]) -> list[np.ndarray]:
        rows: list[np.ndarray] = []
        lengths = np.array([len(ids) for ids in sentences], int)
        tokens, windows = lengths.cumsum(), -(-lengths // FROZEN_WINDOW)
        advance = self.workspace.stages.part_of(READING, READING_COST * windows.sum())
        budget = _WINDOWS_AT_ONCE if self.workspace.device.type == "cpu" else _ACCELERATED_WINDOWS
        for count in np.unique((windows.cumsum() - 1) // budget, return_counts=True)[1]:
            chosen = slice(len(rows), len(rows) + count)
            batch = Batch(np.concatenate(sentences[chosen]), Segments(lengths[chosen]), Segments(np.ones(count, int)))
            rows += list(self._encoder.read(batch)[0].half().cpu().numpy())
            advance(tokens[len(rows) - 1] / tokens[-1])
        return rows


def quickest_dtype(device: torch.device) -> torch.dtype:
    """For the encoder's layers alone: pooling and the regressions stay in full precision."""
    if device.type == "cpu":
        capabilities = torch.cpu.get_capabilities()
        return torch.bfloat16 if capabilities.get("avx512_bf16") or capabilities.get("amx_bf16") else torch.float32
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def sentence_features(encoder: str, sentences: list[str], workspace: Workspace) -> np.ndarray:
    features = Features(encoder, workspace)
    return features.of(features.tokenizer.encode_requests([[sentence] for sentence in sentences]))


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
