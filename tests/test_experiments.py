import pytest
from experiments import common

PAGE = "Intro\n<!-- table: scores -->\n{}\n<!-- end -->\n"


def test_a_run_goes_on_where_it_stopped_and_only_a_whole_one_rewrites_the_manual(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "ROOT", tmp_path)
    monkeypatch.setattr(common, "RUNS", tmp_path / "runs")
    (manual := tmp_path / "docs" / "page.md").parent.mkdir()
    manual.write_text(PAGE.format("old"))
    steps = dict.fromkeys(("first", "second"), iter((1, 2)).__next__)

    common.fill_page("page.md", {"scores": "part"}, common.run_once("results", steps, ["fi"]))
    assert manual.read_text() == PAGE.format("old")
    assert (tmp_path / "runs" / "page.md").read_text() == PAGE.format("part")

    common.fill_page("page.md", {"scores": "whole"}, common.run_once("results", steps, []))
    assert manual.read_text() == PAGE.format("whole")
    assert [common.stored("results", name) for name in steps] == [1, 2]
    with pytest.raises(SystemExit, match="choose from first, second"):
        common.run_once("results", steps, ["third"])
