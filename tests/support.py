"""Requests written for these tests, and helpers for comparing results and starting processes."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

_PHRASES = {
    "ask": ["I need {n} dollars for {thing}.", "Could someone lend me {n} for {thing}?"],
    "offer": ["I will return {n} on {day}.", "You get {n} back by {day}."],
    "story": ["My {thing} bill went up on {day}.", "Work was slow and {thing} ate my wage."],
    "thanks": ["Thanks so much, and happy {day}!", "Thank you kindly."],
}
LABELS = tuple(_PHRASES)
TEXTS = [
    "I need 80 dollars for rent. I will return 90 on Friday. Thank you kindly.",
    "Thanks!",
    "",
    "Work was slow and food ate my wage and my phone bill went up on Monday and " * 3 + "so on. Zoë’s café 😢",
]


def made_up_rows(count, labelled=None, seed=0):
    """Requests that mostly succeed if they hold an offer. The first `labelled` have labels."""
    rng, rows = random.Random(seed), []
    for index in range(count):
        labels = rng.choices(LABELS, k=rng.randint(2, 4))
        sentences = [
            rng.choice(_PHRASES[label]).format(
                n=rng.randrange(20, 200, 10),
                thing=rng.choice(["rent", "food", "phone", "fuel", "books"]),
                day=rng.choice(["Monday", "Tuesday", "Friday", "Sunday"]),
            )
            for label in labels
        ]
        known = labelled is None or index < labelled
        outcome = int(rng.random() < (0.85 if "offer" in labels else 0.15))
        rows.append(
            {"id": f"{index:03}", "sentences": sentences, "strategies": labels if known else None, "outcome": outcome}
        )
    return rows


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def close_to(value):
    """Equal in structure, with floats equal up to rounding."""
    if isinstance(value, dict):
        return {key: close_to(item) for key, item in value.items()}
    if isinstance(value, list):
        return [close_to(item) for item in value]
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, float) else value


def run_python(code, *arguments, cwd=None, python=sys.executable, **environment):
    """Run code in a new process and give the JSON on its last line."""
    command = [python, "-c", code, *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def python_without_package(folder):
    """A new environment that has our dependencies but not hf_persuasion."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    [own] = folder.glob("lib/*/site-packages")
    # A path listed in a .pth file does not have its own .pth files read, so the editable install stays out.
    (own / "dependencies.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return folder / "bin" / "python"
