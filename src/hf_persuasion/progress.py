"""Messages and progress bars for long work. Both go to standard error."""

import logging
import os
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm

log = logging.getLogger("hf_persuasion")


def is_launched() -> bool:
    """Whether a launcher, such as Accelerate's, has started several processes."""
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_first_process() -> bool:
    """Under a launcher, only one process should speak or write."""
    return not is_launched() or os.environ.get("RANK", "0") == "0"


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    """A bar that shows on a terminal, for the first process, once the work has taken a second."""
    return tqdm(items, description, leave=False, delay=1, disable=None if is_first_process() else True, **options)
