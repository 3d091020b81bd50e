"""The built-in codebook, in the manual and on a coder's sheet."""

import openpyxl
import pytest
from support import ROOT

from hf_persuasion import sample
from hf_persuasion.data.request import STRATEGIES
from hf_persuasion.labelling.built_in import BORDERS, EXAMPLES, TIES
from hf_persuasion.labelling.codebook import Codebook
from hf_persuasion.labelling.strategies import DEFINITIONS, catch_all, colours

DRAFTS = [{"text": "Our roof leaks. Will you give $10?"}, {"text": "Please sign by Friday."}]


def test_the_manual_gives_the_same_codebook():
    page = (ROOT / "docs" / "reference" / "codebook.md").read_text(encoding="utf-8")
    rows = [line.replace("`", "")[2:-2].split(" | ") for line in page.splitlines() if line.startswith("| `")]
    codes = {code: (f"{meaning}.", examples.split(" / ")) for code, meaning, examples in rows[: len(STRATEGIES)]}
    assert codes == {code: (DEFINITIONS[code], EXAMPLES[code]) for code in STRATEGIES}
    assert {between: f"{rule}." for between, rule in rows[len(STRATEGIES) :]} == BORDERS
    assert TIES in " ".join(page.split())


def test_each_strategy_has_its_own_colour():
    assert len(set(colours(STRATEGIES).values())) == len(STRATEGIES)


def cells(path):
    return "\n".join(str(cell) for tab in openpyxl.load_workbook(path) for row in tab.values for cell in row)


def test_a_sheet_shows_the_examples_and_border_rules_of_the_built_in_codes_alone(tmp_path):
    drawn = sample(DRAFTS, 2, tmp_path / "ours.xlsx")
    assert list(drawn.codebook.definitions) == list(STRATEGIES)
    shown = cells(tmp_path / "ours.xlsx")
    assert all(text in shown for text in (TIES, *BORDERS.values(), *EXAMPLES["ask"]))
    sample(DRAFTS, 2, tmp_path / "own.xlsx", codebook=Codebook({"ask": "A question.", "other": "The rest."}))
    assert TIES not in cells(tmp_path / "own.xlsx")


@pytest.mark.parametrize("code", ["Other", "none of the above", "non-strategic", "no_strategy", "other (specify)", "0"])
def test_a_code_that_only_begins_like_a_catch_all_is_not_taken_for_it(code):
    particular = ["no-need", "other-need", "Nothing to lose", "non-monetary gift"]
    assert catch_all(particular) is None
    assert catch_all([*particular, code]) == code
