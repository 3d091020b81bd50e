"""The manual's `python` and `bash` blocks run here. Blocks marked `py` or `sh` need a server, a token or a launcher."""

import ast
import re
import shlex
import shutil

import pytest
from support import ROOT, made_up_rows

from hf_persuasion.data.writers import write_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = ["stats", "models", "data", "labelling", "coding", "judging", "analysis", "hub", "training", "app", "cli"]


def blocks(page):
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    rows = [row | {"text": " ".join(row["sentences"]), "amount": index} for index, row in enumerate(made_up_rows(80))]
    write_rows("messages.csv", ["id", "text", "outcome", "amount"], rows)
    for language, code in blocks(page):
        if language == "python":
            exec(code, {})
        else:
            for line in code.splitlines():
                assert cli(*shlex.split(line)[1:])


def test_the_readme_shows_real_output(cli):
    shown = re.search(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)[1]
    assert shown in cli("analyze", "--text", (ROOT / "examples" / "food-bank-email.txt").read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    package = ROOT / "src" / "hf_persuasion"
    for path in [*package.glob(f"{layer}/**/*.py"), *package.glob(f"{layer}.py")]:
        depth = len(path.relative_to(package).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                assert layer != "models", path
                assert (node.module or node.names[0].name).split(".")[0] not in LAYERS[LAYERS.index(layer) + 1 :], path
