"""The benchmark's measurements. A step times our code and its peer in one process, so that their ratio holds."""

import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch

from hf_persuasion import load_pipeline
from hf_persuasion.analysis.suggestions import suggest
from hf_persuasion.analysis.tagging import analyze_to_file
from hf_persuasion.data.corpora import load_corpus
from hf_persuasion.data.writers import chunks, write_rows
from hf_persuasion.models.splitter import UNITS

from .baselines import fasttext_tagger
from .common import Figures, shared_table, splits_of

# As many requests as the headline has.
_LIST = 400
# The slow calls get this many requests, whatever the others get.
_SAMPLE = 10_000
_SLOW_CALLS = ("analyze to XLSX", "suggest")


def texts_of(corpus: str, count: int) -> Iterator[str]:
    """A corpus repeats only after more requests than a batch holds, and no text is kept between batches."""
    return itertools.islice(itertools.cycle(_texts(corpus)), count)


@cache
def _texts(corpus: str) -> list[str]:
    texts = [row["text"] for row in load_corpus(corpus)]
    return [texts[index] for index in np.random.default_rng(0).permutation(len(texts))]


def _peer(texts: list[str], cleans: bool = False, unit: str = "sentence") -> list[str]:
    """fastText only tags, and gives bare labels."""
    split = UNITS[unit]
    return fasttext_tagger("borrow", cleans)([text[start:end] for text in texts for start, end in split(text)])


def seconds(calls: dict[str, Callable[[], Any]], rounds: int) -> dict[str, float]:
    """Median times. The calls take turns, so that a slow moment hits them alike."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


def headline() -> Figures:
    return _against_peers(load_pipeline(), [request.text for request in splits_of("borrow").test], 41)


def other_lists() -> dict[str, Figures]:
    """As the headline, on other text and other kinds of model.

    Speed does not depend on what the weights learned, so the other models are the bundled one with a setting changed.
    """
    pipe, several, whole = (load_pipeline() for _ in range(3))
    several.model.config.thresholds = [0.3] * len(several.model.config.strategies)
    whole.model.config.unit = "message"
    borrow, stories = list(texts_of("borrow", _LIST)), _sample_of("crowdfunding_stories")
    cases = {
        "Kiva": (pipe, list(texts_of("kiva", _LIST))),
        "Crowdfunding stories": (pipe, stories),
        "The same, twenty to a request": (pipe, [" ".join(chunk) for chunk in chunks(stories, 20)]),
        "Spanish, French and Hindi": (pipe, _sample_of("tydip")),
        "Borrow, several codes a sentence": (several, borrow),
        "Borrow, a code a message": (whole, borrow),
    }
    return {name: _against_peers(*case, 15) for name, case in cases.items()}


def _sample_of(table: str) -> list[str]:
    return shared_table(f"tables/{table}")["text"].sample(_LIST, random_state=0).tolist()


def _against_peers(pipe: Any, texts: list[str], rounds: int) -> Figures:
    """Requests a second. The first turn, which trains the peers and builds our tables, does not move a median."""
    peer = partial(_peer, texts, unit=pipe.model.config.unit)
    calls = {"pipeline": partial(pipe, texts), "raw": peer, "cleaned": partial(peer, cleans=True)}
    return {name: len(texts) / value for name, value in seconds(calls, rounds).items()}


def one_request(corpus: str, model: str) -> Figures:
    """Median milliseconds over different requests."""
    pipe, texts = load_pipeline(model), list(texts_of(corpus, 200))
    interfaces: dict[str, Callable[[str], Any]] = {
        "forward": lambda text: _forward(pipe, [text]),
        "pipeline": pipe,
        "suggest": lambda text: suggest(text, pipe),
        "fastText": lambda text: _peer([text]),
    }
    return {name: _milliseconds_each(call, texts) for name, call in interfaces.items()}


def _milliseconds_each(call: Callable[[str], Any], texts: list[str]) -> float:
    times = seconds({text: partial(call, text) for text in texts}, 3)
    return 1000 * statistics.median(times.values())


def many_requests(corpus: str, model: str, count: int) -> Figures:
    """Requests a second."""
    pipe, texts = load_pipeline(model), list(texts_of(corpus, count))
    dataset = datasets.Dataset.from_dict({"text": texts})
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "in.csv"
        write_rows(path, ["id", "text"], ({"id": index, "text": text} for index, text in enumerate(texts)))

        def analyze(data: Any, ending: str) -> None:
            analyze_to_file(data, path.with_name(f"out.{ending}"), pipe)

        calls = {
            "list": lambda: pipe(texts),
            **{f"analyze to {kind.upper()}": partial(analyze, path, kind) for kind in ("jsonl", "csv", "parquet")},
            "analyze to XLSX": partial(analyze, texts[:_SAMPLE], "xlsx"),
            "forward": lambda: sum(1 for chunk in chunks(texts, 250) if _forward(pipe, chunk)),
            "datasets.map": lambda: dataset.map(
                lambda rows: {"sentences": [own["sentences"] for own in pipe(rows["text"])]},
                batched=True,
                new_fingerprint="x",
            ),
            "suggest": lambda: suggest(texts[:_SAMPLE], pipe, output=path.with_name("advice.jsonl")),
            "fastText": partial(_peer, texts),
        }
        _peer(texts[:1])
        times = seconds(calls, 5 if count < _SAMPLE else 1)
    return {name: (min(count, _SAMPLE) if name in _SLOW_CALLS else count) / value for name, value in times.items()}


def start_up() -> Figures:
    commands = {
        "command": ["-m", "hf_persuasion", "analyze", "--text", "Thanks!"],
        "help": ["-m", "hf_persuasion", "--help"],
        "import": ["-c", "from transformers import pipeline"],
    }
    return seconds({name: lambda command=command: _run(*command) for name, command in commands.items()}, 3)


def whole_command(command: str, count: int) -> Figures:
    """Seconds and peak memory of a command on a file of `count` requests."""
    plain = command in ("analyze", "suggest")
    rows: Iterable[Any] = (
        ({"text": text} for text in texts_of("borrow", count)) if plain else _remixed(count, command == "train")
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / ("in.csv" if plain else "in.jsonl")
        write_rows(path, ["text"], rows)
        return _run("-m", "hf_persuasion", command, str(path), "--output", f"{folder}/out.csv")


def _remixed(count: int, labelled: bool) -> Iterator[dict[str, Any]]:
    """Distinct requests made of Borrow's training sentences, after 100 real labelled ones if asked for."""
    train, rng = splits_of("borrow").train, np.random.default_rng(0)
    first = train[:100] if labelled else []
    yield from ({"sentences": r.sentences, "strategies": r.strategies, "outcome": r.outcome} for r in first)
    for index in range(count - len(first)):
        main, other = (train[row] for row in rng.integers(len(train), size=2))
        # The number keeps the teacher from meeting a sentence twice.
        sentences = [f"{rng.integers(1000)} {sentence}" for sentence in [*main.sentences[:-1], other.sentences[-1]]]
        yield {"id": index, "text": " ".join(sentences), "outcome": main.outcome}


@torch.inference_mode()
def _forward(pipe: Any, texts: list[str]) -> Any:
    return pipe.model(**pipe.tokenizer(texts, padding=True, return_tensors="pt"))


def _run(*arguments: str) -> Figures:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(arguments)} failed")
    return {
        "seconds": time.perf_counter() - start,
        "gigabytes": usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6),
    }
