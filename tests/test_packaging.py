"""What we import, what we declare and what the Space installs agree."""

import ast
import sys
from importlib.metadata import packages_distributions

import pytest
from packaging.utils import canonicalize_name
from space_requirements import needed, pins
from support import ROOT

from hf_persuasion import extras

DISTRIBUTIONS = packages_distributions()


def distributions(modules):
    return {canonicalize_name(DISTRIBUTIONS[module][0]) for module in modules}


def test_we_declare_exactly_what_we_import():
    modules = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    assert distributions(modules - sys.stdlib_module_names - {"hf_persuasion"}) == needed("all")


@pytest.mark.parametrize("extra", extras._MODULES)
def test_an_extra_brings_all_that_its_check_asks_for(extra):
    assert distributions(extras._MODULES[extra]) <= needed(extra)


def test_the_spaces_requirements_are_current():
    assert (ROOT / "spaces" / "requirements.txt").read_text() == pins(), "run scripts/space_requirements.py"
