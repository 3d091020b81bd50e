"""Writes spaces/requirements.txt: what pyproject.toml says the demo needs, at the versions in constraints.txt."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def needed(*extras: str) -> set[str]:
    """The distributions that the package declares, with these extras."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = project["dependencies"] + [line for extra in extras for line in project["optional-dependencies"][extra]]
    names: set[str] = set()
    for requirement in map(Requirement, lines):
        own = requirement.name == project["name"]
        names |= needed(*requirement.extras) if own else {canonicalize_name(requirement.name)}
    return names


def pins() -> str:
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").split()
    pinned = {canonicalize_name(Requirement(line).name): line for line in lines}
    return "".join(f"{pinned[name]}\n" for name in sorted(needed("demo")))


if __name__ == "__main__":
    (ROOT / "spaces" / "requirements.txt").write_text(pins(), encoding="utf-8", newline="\n")
