"""What a checkpoint holds of its training rows, and the one rule on whether it may be uploaded."""

from typing import Any

from tokenizers.models import WordLevel

# Training notes here, in `config.evidence`, how many sources a stored word has. Further training wipes the note.
MIN_SOURCES_KEY = "min_sources"


def row_values(config: Any = None, tokenizer: Any = None) -> list[str]:
    """Describe what the model needs in order to run and that was copied from its training rows."""
    fields = config.context if config else []
    found = [f"the values of the column {field['name']!r}" for field in fields if field.get("categories")]
    # Only a vocabulary that was learned from the rows is of whole words.
    if tokenizer is not None and isinstance(tokenizer.backend_tokenizer.model, WordLevel):
        found.append("a vocabulary of the training text's words, which may include names")
    if config is not None and MIN_SOURCES_KEY not in config.evidence:
        found.append(
            "weights that may give away one writer's words (from an older release, another trainer or form letters)"
        )
    return found


def check_shareable(config: Any = None, tokenizer: Any = None, say: str = "pass share_values=True") -> None:
    """Refuse to upload such values. `say` is how the user allows it."""
    if found := row_values(config, tokenizer):
        raise ValueError(f"nothing was uploaded: the model holds {' and '.join(found)}; if they may be shared, {say}")
