"""The manual's `python` and `bash` blocks run here, and must print the `text` block that follows them.

Blocks marked `py` or `sh` need a download, a server, a token or a launcher. Output marked `txt` may vary with the CPU.
"""

import ast
import io
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "examples" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
LAYERS = ["stats", "models", "data", "labelling", "coding", "judging", "analysis", "hub", "training", "app", "cli"]
EXAMPLE = re.compile(r"^```(python|bash)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def name(page):
    return str(page.relative_to(ROOT))


def examples(page):
    return EXAMPLE.findall(page.read_text())


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def not_printed(shown, printed):
    """The manual wraps long lines, and shortens output with an ellipsis."""
    printed = " ".join(printed.split())
    return [piece for piece in re.split("[…\n]", shown) if " ".join(piece.split()) not in printed]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_examples_print_what_is_shown(page, cli, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")

    def run(line):
        program, *arguments = shlex.split(line)
        assert program == "hf-persuasion"
        if "<" in arguments:
            *arguments, _, file = arguments
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path(file).read_bytes())))
        return cli(*arguments)

    for language, code, shown in examples(page):
        if language == "python":
            exec(code, {})
            printed = capsys.readouterr().out
        else:
            printed = "".join(map(run, code.replace("\\\n", "").splitlines()))
        assert not_printed(shown, printed) == [], printed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in re.findall(r"\]\((?!http)([^)]+)\)", prose(page)) if not leads_somewhere(link)] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_one_way(layer):
    package = ROOT / "src" / "hf_persuasion"
    for path in [*package.glob(f"{layer}/**/*.py"), *package.glob(f"{layer}.py")]:
        depth = len(path.relative_to(package).parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == depth:
                assert layer != "models", path
                assert (node.module or node.names[0].name).split(".")[0] not in LAYERS[LAYERS.index(layer) + 1 :], path
