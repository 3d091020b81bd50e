"""What we import, what we declare and what the Space installs agree."""

import ast
import json
import subprocess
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


WITHOUT_EXTRAS = """
import json, sys
absent, commands = map(json.loads, sys.argv[1:])
sys.modules.update(dict.fromkeys(absent))
from hf_persuasion.cli import main
sys.exit(max(map(main, commands)))
"""


def test_the_commands_that_need_no_extra_run_without_any(tmp_path):
    extra = needed("all") - needed()
    absent = [module for module, owners in DISTRIBUTIONS.items() if canonicalize_name(owners[0]) in extra]
    # transformers brings these itself.
    absent = sorted(set(absent) - {"jinja2", "markupsafe", "yaml", "_yaml"})
    study, draft = ROOT / "examples" / "study", "I need 80 for tyres. I will repay 95 on Friday."
    table, book = str(study / "messages.csv"), ["--codebook", str(study / "codes.csv")]
    commands = [
        ["analyze", "--text", draft, "--explain"],
        ["analyze", table, "--output", "tagged.xlsx"],
        ["suggest", "--text", draft],
        ["suggest", table, "--output", "advice.csv"],
        ["compare", "--text", draft, "--text", "I need 80 for tyres."],
        ["sample", table, "--size", "5", "--multi-label", *book, "--output", "sheet.xlsx"],
        ["agreement", str(study / "sheet-a.xlsx"), str(study / "sheet-b.xlsx"), "--output", "settle.xlsx"],
        ["code", table, *book, "--llm", "any", "--endpoint", "http://127.0.0.1:1", "--output", "c.csv", "--dry-run"],
    ]
    assert {"scipy", "pandas", "sklearn"} <= set(absent)
    arguments = [sys.executable, "-c", WITHOUT_EXTRAS, json.dumps(absent), json.dumps(commands)]
    run = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
