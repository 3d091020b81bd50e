"""A DataFrame in gives a DataFrame out, with the user's index and the file's columns."""

import pandas as pd
import pytest
from support import TEXTS, read_jsonl

from hf_persuasion import ReadOptions, analyze, suggest

INDEXES = [
    pd.Index(["d", "c", "b", "a"], name="who"),
    pd.Index([7, 7, 0.5, 7]),
    pd.MultiIndex.from_product([["x", "y"], [2, 1]], names=["wave", "n"]),
]


def table(index=None):
    texts = [TEXTS[0], TEXTS[1], None, TEXTS[3]]
    return pd.DataFrame({"text": texts, "size": pd.Categorical(list("SLSL")), 3: range(4)}).set_axis(
        range(4) if index is None else index
    )


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("function", [analyze, suggest])
@pytest.mark.parametrize("index", INDEXES)
def test_the_users_rows_come_back_untouched_with_the_files_columns(bundled, tmp_path, function, index):
    given = table(index)
    frame = function(given, bundled, as_frame=True)
    pd.testing.assert_frame_equal(given, table(index))
    pd.testing.assert_frame_equal(frame[given.columns], given, check_column_type=False)
    function(given, bundled, output=tmp_path / "out.jsonl")
    assert records(frame.rename(columns=str)) == read_jsonl(tmp_path / "out.jsonl")
    assert frame["persuasion_score"].dtype == float
    assert list(function(frame, bundled, as_frame=True).columns) == list(frame.columns)


def test_sentences_have_the_index_of_the_row_that_holds_them(bundled):
    frame = analyze(table(INDEXES[0]), bundled, as_frame=True, rows="sentences")
    assert list(frame.index[:4]) == ["d", "d", "d", "c"]
    assert records(frame) == list(analyze(table(), bundled, rows="sentences"))
    apart = pd.DataFrame({"id": [1, 2, 1], "sentence": ["I need $5.", "Hello.", "Thanks!"]}, ["a", "b", "c"])
    found = analyze(apart, bundled, as_frame=True, rows="sentences")["text"]
    assert found.to_dict() == apart["sentence"].to_dict()
    own = analyze(apart, bundled, as_frame=True)["persuasion_sentences"]
    assert own.map(lambda sentences: sentences[0]["text"]).to_dict() == apart["sentence"].to_dict()


def test_a_split_a_series_and_a_file(bundled, tmp_path):
    given = table(INDEXES[0]).assign(split=["train", "test", "train", "test"])
    assert list(analyze(given, bundled, ReadOptions(split="test"), as_frame=True).index) == ["c", "a"]
    frame = analyze(given["text"].rename("message"), bundled, as_frame=True)
    assert frame.filter(like="_count_").sum(axis=1)[:3].to_dict() == {"d": 3, "c": 1, "b": 0}
    given.to_csv(tmp_path / "in.csv")
    assert analyze(tmp_path / "in.csv", bundled, as_frame=True)["who"].tolist() == list(given.index)


def test_without_as_frame_nothing_changes_or_the_error_names_it(bundled, tmp_path):
    assert next(analyze(table(), bundled)).keys() == {"score", "note", "sentences"}
    with pytest.raises(TypeError, match="as_frame=True"):
        suggest(table(), bundled)
    with pytest.raises(ValueError, match="not both"):
        analyze(table(), bundled, output=tmp_path / "out.csv", as_frame=True)
