import re

import numpy as np
import pandas as pd
import pytest
from support import made_up_rows, write_jsonl

from hf_persuasion import PersuasionPipeline, estimate, orderings
from hf_persuasion.analysis.report import render_report, write_report
from hf_persuasion.analysis.report.figures import Plot, Point
from hf_persuasion.analysis.report.wording import number
from hf_persuasion.errors import InputError
from hf_persuasion.models.reasons import UNFAMILIAR

HOSTILE = "=<b>x</b>\x1b\"'"


@pytest.fixture(scope="module")
def pipe(make_model, tokenizer):
    return PersuasionPipeline(model=make_model("vae"), tokenizer=tokenizer, task="persuasion", device="cpu")


def visible(page):
    return re.sub(r"<style>.*</style>|<[^>]*>", " ", page, flags=re.DOTALL)


@pytest.mark.parametrize("command", [estimate, orderings])
@pytest.mark.parametrize("count", [3, 10, 40, 500])
@pytest.mark.parametrize("amounts", [False, True])
def test_any_size_gives_a_clean_page_with_a_csv_for_each_table(pipe, tmp_path, command, count, amounts):
    rows = [
        row
        | {"strategies": [name.replace("story", HOSTILE) for name in row["strategies"]], "shop": [HOSTILE, "b"][i % 2]}
        for i, row in enumerate(made_up_rows(count, seed=1))
    ]
    for index, row in enumerate(rows):
        row["sentences"][0] += f" <script>{index}</script>"
        row["outcome"] = index % 2 if count < 40 else row["outcome"]
        row["outcome"] = (5 + 20 * row["outcome"] + index % 7) if amounts else row["outcome"]
    command(rows, pipe, output=tmp_path, **({"by": "shop"} if command is estimate else {}))
    page = (tmp_path / "report.html").read_text()
    assert not any(raw in page for raw in ("<script", "<b>", "\x1b", "://", "nan%"))
    assert not re.search(r"\bnan\b|\binf\b|[-+]0(\.0)?(?![.\d])|n/a", visible(page))
    assert f"Used: {count} of {count} requests" in page
    assert page.index("What was found") < page.index("Methods")
    for name in re.findall(r">(\w+\.csv)<", page):
        assert not pd.read_csv(tmp_path / name).map(lambda cell: str(cell).startswith("=")).any(axis=None)
    for headings in re.findall(r"<thead>(.*?)</thead>", page):
        assert len(set(headings.split("</th>"))) == len(headings.split("</th>"))
    if command is orderings:
        assert ("<figure" in page) == (count > 10)
        assert ('class="heat"' in page) == (count > 40)


@pytest.mark.parametrize("command", [estimate, orderings])
def test_only_a_page_in_its_folder_mentions_the_files_beside_it(pipe, tmp_path, command):
    alone = render_report(command(made_up_rows(200), pipe, output=tmp_path))
    files = re.compile(r"\.(csv|svg|xlsx|tex)\b|CSV|beside this")
    assert files.search(visible((tmp_path / "report.html").read_text()))
    assert not files.search(visible(alone))


def test_attention_is_shown_only_with_enough_requests_and_explained(pipe):
    few, many = (render_report(orderings(made_up_rows(count), pipe)) for count in (90, 500))
    assert "Where the model looks" not in few
    assert "are not shown" in few
    assert "Attention shows where the model looks, not what persuades" in many


def test_attention_is_not_shown_for_a_model_without_it_or_without_scores(make_model, tokenizer):
    additive = PersuasionPipeline(model=make_model(), tokenizer=tokenizer)
    assert "Where the model looks" not in render_report(orderings(made_up_rows(500), additive))
    chance = PersuasionPipeline(
        model=make_model("vae", evidence={"outcome": {"gives_scores": False}}), tokenizer=tokenizer
    )
    assert "gives no score" in orderings(made_up_rows(500), chance).paper.doubt


@pytest.mark.parametrize("command", [estimate, orderings])
def test_uncorrected_tags_on_unfamiliar_text_come_with_a_warning(pipe, monkeypatch, command):
    rows = made_up_rows(40, labelled=0)
    assert "may mean little" not in render_report(command(rows, pipe))
    monkeypatch.setattr(pipe, "_reasons", lambda batch, _: np.full(len(batch.requests), UNFAMILIAR))
    assert "may mean little" in render_report(command(rows, pipe))


def test_rows_left_out_are_explained_before_the_findings(pipe):
    rows = [row | {"strategies": ["own"] * len(row["sentences"])} for row in made_up_rows(20)]
    page = render_report(orderings(rows + made_up_rows(580, labelled=0), pipe))
    top = page[: page.index("What was found")]
    assert "Used: 20 of 600 requests" in top
    assert "580 requests, because they lack labels" in top


@pytest.mark.parametrize("command", [estimate, orderings])
def test_a_report_replaces_only_an_earlier_one(pipe, tmp_path, command):
    table = write_jsonl(tmp_path / "a.jsonl", made_up_rows(40))
    result = command(table, pipe, output=tmp_path)
    write_report(result, tmp_path)
    (tmp_path / "report.html").write_text("my notes")
    with pytest.raises(InputError, match="not an unchanged output"):
        command(tmp_path / "missing.csv", pipe, output=tmp_path)
    write_report(result, tmp_path, overwrite=True)
    named_alike = tmp_path / result.FILES[0]
    pd.DataFrame({"text": ["Please.", "Thanks."], "outcome": [0, 1]}).to_csv(named_alike)
    with pytest.raises(InputError, match="input file"):
        write_report(command(named_alike, pipe), tmp_path, overwrite=True)


@pytest.mark.parametrize(("low", "high"), [(-3, 41), (0, 0), (0.2, 0.3), (-900, -1), (10, 100)])
def test_an_axis_takes_in_zero_and_every_interval(low, high):
    ticks = Plot("", "", "", "", [Point("a", "", low, low, high)]).ticks
    assert 0 in ticks
    assert ticks[0] <= low <= high <= ticks[-1]
    assert 2 <= len(ticks) <= 7


def test_numbers_are_rounded_for_reading():
    assert [number(value, "+") for value in (-0.04, 0.06, -9.96, 1234.4)] == ["0", "+0.1", "-10", "+1,234"]
