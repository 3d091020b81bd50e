"""How each of the project's models is trained."""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from hf_persuasion import checkpoint
from hf_persuasion.checkpoints import BUNDLED_MODELS, DEFAULT_MODEL
from hf_persuasion.files import atomic_folder
from hf_persuasion.judging.summary import summarise
from hf_persuasion.judging.training_rows import PRIVATE_FILE
from hf_persuasion.training import Settings, train
from hf_persuasion.training.settings import DEFAULT_BASE_MODEL

from .appeals_recipe import build_appeals
from .common import RUNS, speak_plainly

_BORROW = Settings(extra_text="raop", outcome_model="fast", teacher_sentences=12_000)
RECIPES = {
    "persuasion-hier": ("borrow", _BORROW),
    "persuasion-vae": ("borrow", replace(_BORROW, arch="vae", epochs=3)),
    "persuasion-hier-raop": ("raop", Settings(teacher_sentences=8000, outcome_model="fast")),
    "persuasion-hier-kiva": ("kiva", Settings(outcome_model="fast")),
    "fine-tuned-minilm": ("borrow", Settings(encoder=DEFAULT_BASE_MODEL, outcome_model="fast")),
    "paper-hier": ("borrow", Settings(preset="paper")),
    "paper-vae": ("borrow", Settings(arch="vae", preset="paper", epochs=12)),
}


def build(name: str, seed: int = 0) -> Path:
    """Train the model unless it is finished, and give its folder."""
    folder = RUNS / "models" / f"seed-{seed}" / name
    if name == DEFAULT_MODEL:
        report = build_appeals(folder, seed)
    else:
        data, settings = RECIPES[name]
        settings = replace(settings, tag_model="fast", seed=seed, cache=RUNS / "cache")
        report = train(data, folder, settings, resume=True, overwrite=True)
    print(*summarise(report), sep="\n")
    return folder


def bundle(folder: Path) -> None:
    """Copy a model into the package without its code, and with the large tables stored in half precision.

    config.json still says float32, so they are widened again on loading.
    """
    with atomic_folder(checkpoint(folder.name)) as staged:
        for name in ("config.json", "tokenizer_config.json", "training.json", "README.md", PRIVATE_FILE):
            shutil.copy(folder / name, staged)
        Tokenizer.from_file(str(folder / "tokenizer.json")).save(str(staged / "tokenizer.json"), pretty=False)
        weights = load_file(folder / "model.safetensors")
        weights = {key: v.half() if v.is_floating_point() and v.numel() > 50_000 else v for key, v in weights.items()}
        save_file(weights, staged / "model.safetensors", metadata={"format": "pt"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser("scripts/recipe", description=__doc__)
    parser.add_argument("name", choices=[DEFAULT_MODEL, *RECIPES])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bundle", action="store_true", help="replace the package's copy")
    arguments = parser.parse_args()
    if arguments.bundle and arguments.name not in BUNDLED_MODELS:
        parser.error(f"only {', '.join(BUNDLED_MODELS)} are bundled")
    speak_plainly()
    built = build(arguments.name, arguments.seed)
    print(f"The model is in {built}")
    if arguments.bundle:
        bundle(built)
