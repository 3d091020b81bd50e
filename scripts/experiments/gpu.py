"""Checks that a GPU trains repeatably, resumes, runs in half precision and agrees with the CPU, and times both.

It needs no network and no corpus: it learns the project's made-up appeals, with random outcomes.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from safetensors.torch import load_file

from hf_persuasion import InputError, PersuasionPipeline, Settings, load_pipeline, train
from hf_persuasion.devices import choose_device
from hf_persuasion.training.examples import Examples

from .appeals_sources import written_appeals
from .common import markdown_table, speak_plainly


class Interrupted(Exception):
    pass


class Bench:
    def __init__(self, folder: Path, device: str, settings: Settings, appeals: int) -> None:
        self.folder, self.device, self.settings, self._numbers = folder, device, settings, count()
        rng = np.random.default_rng(0)
        self.rows = [
            {"sentences": own.sentences, "strategies": [codes[0] if codes else None for codes in own.readings]}
            | {"outcome": int(rng.integers(2))}
            for own in islice(written_appeals(), appeals)
        ]

    def trained(self, device: str | None = None, output: Path | None = None, **changes: Any) -> Path:
        resume, output = output is not None, output or self.folder / str(next(self._numbers))
        train(self.rows, output, replace(self.settings, **changes), resume=resume, device=device or self.device)
        return output

    def quick(self, output: Path | None = None, **changes: Any) -> Path:
        """Short enough to run many times."""
        short = {"epochs": 2, "teacher_sentences": 200, "tag_model": "fast", "outcome_model": "fast"}
        return self.trained(output=output, **short | {"cache": self.folder / "cache"} | changes)

    def checks(self) -> Iterator[tuple[str, Callable[[], bool]]]:
        networks = {"default": {}, "VAE": {"arch": "vae"}, "fine-tuned": {"encoder": self.settings.base_model}}
        for name, changes in networks.items():
            yield f"{name}: one seed gives the same weights, also when resumed", partial(self.repeats, changes)
            yield f"{name}: trains in bf16", partial(self.trains, changes | {"mixed_precision": "bf16"})
        if self.device != "cpu":
            yield "default: trains in fp16", partial(self.trains, {"mixed_precision": "fp16"})
        for name in ("persuasion-appeals", "persuasion-vae"):
            yield f"{name}: tags and scores agree with the CPU's", partial(self.agrees, name)

    def repeats(self, changes: dict[str, Any]) -> bool:
        output, shuffle, epochs = self.folder / str(next(self._numbers)), Examples.shuffled_batches, count()

        def stopping(*arguments: Any) -> Any:
            if next(epochs):
                raise Interrupted
            return shuffle(*arguments)

        try:
            with patch.object(Examples, "shuffled_batches", stopping):
                self.quick(output, **changes)
        except Interrupted:
            runs = self.quick(**changes), self.quick(output, **changes)
            unbroken, resumed = (load_file(run / "model.safetensors") for run in runs)
            return all(torch.equal(value, resumed[key]) for key, value in unbroken.items())
        return False

    def trains(self, changes: dict[str, Any]) -> bool:
        return bool(np.isfinite(self.read(self.quick(**changes), self.device).probabilities).all())

    def agrees(self, model: str) -> bool:
        ours, reference = self.read(model, self.device), self.read(model, "cpu")
        pairs = (ours.probabilities, reference.probabilities), (ours.scores, reference.scores)
        return all(np.allclose(*pair, atol=5e-3) for pair in pairs)

    def read(self, model: str | Path, device: str) -> Any:
        return load_pipeline(model, device).predictions(self.rows)

    def speeds(self) -> Iterator[list[str]]:
        seconds = {}
        for device in ("cpu", self.device):
            start = time.perf_counter()
            self.trained(device, tag_model="fast")
            seconds[device] = time.perf_counter() - start
        yield _row("`train`, seconds", seconds["cpu"], seconds[self.device], seconds["cpu"] / seconds[self.device])
        models = {name: name for name in ("persuasion-appeals", "persuasion-vae")}
        for name, model in (models | {"A kept encoder": self.quick(tag_model="encoder", epochs=None)}).items():
            on_cpu, on_device = (self.rate(load_pipeline(model, device)) for device in ("cpu", self.device))
            yield _row(f"{name}, requests a second", on_cpu, on_device, on_device / on_cpu)

    def rate(self, pipe: PersuasionPipeline) -> float:
        """Lists double until one takes a second. The number keeps sentences from repeating."""
        size = 16
        while True:
            rows = enumerate(islice(cycle(self.rows), size))
            texts = [" ".join(f"{number} {sentence}" for sentence in row["sentences"]) for number, row in rows]
            start = time.perf_counter()
            pipe(texts)
            if (elapsed := time.perf_counter() - start) > 1 and size > 16:
                return size / elapsed
            size *= 2


def _row(name: str, on_cpu: float, on_device: float, gain: float) -> list[str]:
    return [name, f"{on_cpu:,.0f}", f"{on_device:,.0f}", f"{gain:.1f}x"]


def _verdict(check: Callable[[], bool]) -> str:
    """One check's crash must not hide the others' results."""
    try:
        return "ok" if check() else "FAILED"
    except RuntimeError as error:
        return f"FAILED: {error}"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("scripts/benchmark gpu", description=__doc__)
    parser.add_argument("--teacher", metavar="FOLDER", required=True, help="a copy of all-mpnet-base-v2")
    parser.add_argument("--base-model", metavar="FOLDER", required=True, help="a copy of all-MiniLM-L6-v2")
    parser.add_argument("--device", default="cuda", help="the device to check (default: cuda)")
    parser.add_argument("--appeals", type=int, default=300, help="how many to learn from (default: 300)")
    given = parser.parse_args(arguments)
    try:
        device = str(choose_device(given.device))
    except InputError as error:
        parser.error(str(error))
    speak_plainly()
    logging.getLogger("hf_persuasion").setLevel(logging.ERROR)
    name = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{name}, torch {torch.__version__}, against {torch.get_num_threads()} CPU threads")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), device, Settings(teacher=given.teacher, base_model=given.base_model), given.appeals)
        failures = 0
        for title, check in bench.checks():
            print(f"{title}: {(verdict := _verdict(check))}", flush=True)
            failures += verdict != "ok"
        print(markdown_table(["", "CPU", device, "Gain"], list(bench.speeds())))
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())
