import pytest
from experiments import common

PAGE = "Intro\n<!-- table: scores -->\n{}\n<!-- end -->\n<!-- table: times -->\nkept\n<!-- end -->\n"


def test_a_run_goes_on_where_it_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "RUNS", tmp_path)
    steps = dict.fromkeys(("first", "second"), iter((1, 2)).__next__)
    assert not common.run_once("results", steps, ["fi"])
    assert common.run_once("results", steps, [])
    assert [common.stored("results", name) for name in steps] == [1, 2]
    with pytest.raises(SystemExit, match="choose from first, second"):
        common.run_once("results", steps, ["third"])


def test_only_measured_tables_are_rewritten(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "ROOT", tmp_path)
    (manual := tmp_path / "docs" / "page.md").parent.mkdir()
    manual.write_text(PAGE.format("old\nrows"))
    common.fill_manual({"scores": "new", "times": None})
    assert manual.read_text() == PAGE.format("new")
